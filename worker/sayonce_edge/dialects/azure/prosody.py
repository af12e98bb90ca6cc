"""The attributes of `prosody` as voice parameters."""

import math
import re
from collections.abc import Mapping
from dataclasses import replace

from sayonce_edge.http.fields import checked_name, invalid, present
from sayonce_edge.model.request import MAX_SPEED, MIN_SPEED, SEMITONES
from sayonce_edge.model.voice_params import VoiceParams

ATTRIBUTES = frozenset({"rate", "pitch", "volume"})
PITCH_RANGE = 0.5
"""Azure moves a voice's pitch by at most this share of it."""

_RATES = {"x-slow": 0.5, "slow": 0.64, "medium": 1, "default": 1, "fast": 1.55, "x-fast": 2}
_PITCHES = {"x-low": -0.45, "low": -0.2, "medium": 0, "default": 0, "high": 0.2, "x-high": 0.45}
_AMOUNT = re.compile(r"([-+]?(?:[0-9]{1,3}(?:\.[0-9]*)?|\.[0-9]+))(%|st|hz|)")
_USUAL_VOLUME = re.compile(r"default|100(?:\.0*)?|[-+]0(?:\.0*)?%?|0(?:\.0*)?%")
_DIGITS = 6


def with_prosody(params: VoiceParams, attributes: Mapping[str, str]) -> VoiceParams:
    rate, pitch, volume = (attributes.get(name, "").strip().lower() for name in ("rate", "pitch", "volume"))
    hertz = None
    if (amount := _AMOUNT.fullmatch(pitch)) and amount[2] == "hz":
        # No other engine's pitch can be set in hertz, and what share that is depends on the voice.
        pitch, hertz = "default", f"{amount[1]}Hz" if float(amount[1]) else None
    is_set = volume and not _USUAL_VOLUME.fullmatch(volume)
    options = present(pitch_hz=hertz, volume=checked_name("volume", volume) if is_set else None)
    return replace(
        params,
        speed=_speed(rate) if rate else params.speed,
        pitch=_pitch(pitch) if pitch else params.pitch,
        options={**params.options, **options},
    )


def _speed(rate: str) -> float:
    speed = _RATES.get(rate)
    if (amount := _AMOUNT.fullmatch(rate)) and amount[2] in ("", "%"):
        speed = round(1 + float(amount[1]) / 100 if amount[2] else float(amount[1]), _DIGITS)
    if speed is None or not MIN_SPEED <= speed <= MAX_SPEED:
        raise invalid(
            "rate", f"a word such as `slow`, or {MIN_SPEED:g} to {MAX_SPEED:g} times, as 1.1 or +10%"
        )
    return speed


def _pitch(pitch: str) -> float:
    share = _PITCHES.get(pitch)
    if (amount := _AMOUNT.fullmatch(pitch)) and amount[2]:
        share = float(amount[1]) / 100 if amount[2] == "%" else 2 ** (float(amount[1]) / 12) - 1
    if share is None or abs(share) > PITCH_RANGE:
        raise invalid("pitch", "a word such as `low`, or a change of at most half, as +10%, -2st or +5Hz")
    return round(12 * math.log2(1 + share) / SEMITONES, _DIGITS)


def share_of(pitch: float) -> float:
    """By what share of the voice's own frequency a `pitch` moves it, to a hundredth of a percent."""
    return round(math.pow(2, pitch * SEMITONES / 12) - 1, 4)
