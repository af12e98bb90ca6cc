"""A/B tests: which arm of a split profile speaks to a session."""

import math
from collections.abc import Sequence
from dataclasses import replace
from hashlib import sha256

from sayonce_edge.keys.profiles import Profiles
from sayonce_edge.model.request import Arm, SpeechRequest
from sayonce_edge.model.voice_params import VoiceParams


def with_arm(speech: SpeechRequest, voices: Profiles) -> SpeechRequest:
    """The request as if it had named its session's arm. Only the edge calls this, and only once.

    The origin takes every voice as it is named, so a fallback or an apology is never split again.
    """
    if not voices.has_splits:
        return speech
    session = speech.named_session
    named = [turn.voice for turn in speech.turns] or [speech.params.voice or voices.unnamed_voice(speech)]
    arms = {voice: arm for voice in named if (arm := arm_for(voice, session, voices))}
    if not arms:
        return speech
    params, turns = speech.params, speech.turns
    if first := arms.get(named[0]):
        params = in_arm(params, first, voices)
    turns = tuple(
        each._replace(voice=arms[each.voice].profile) if each.voice in arms else each for each in turns
    )
    return replace(speech, params=params, turns=turns, arm=next(iter(arms.values())))


def in_arm(params: VoiceParams, arm: Arm, voices: Profiles) -> VoiceParams:
    return replace(params.without(_tested_fields(arm, voices)), voice=arm.profile)


def arms_of(voice: str, voices: Profiles) -> list[Arm]:
    """Every arm that can speak for this voice, the usual one first. Empty unless it is split."""
    if (usual := arm_for(voice, None, voices)) is None:
        return []
    drawn = [name for name, weight in voices.profiles[usual.split].split if weight and name != usual.profile]
    return [usual, *(Arm(usual.split, name, has_session=True) for name in drawn)]


def arm_for(voice: str, session: str | None, voices: Profiles) -> Arm | None:
    """With no session, nothing ties a caller's requests together, so they all get the usual voice."""
    name = voice if voice in voices.profiles else voices.profile_named(voice)
    if name is None or not (profile := voices.profiles[name]).split:
        return None
    if not session:
        return Arm(name, profile.stands_for or name, has_session=False)
    return Arm(name, _drawn(name, session, profile.split), has_session=True)


def _drawn(split: str, session: str, weights: Sequence[tuple[str, float]]) -> str:
    """Weighted rendezvous hashing: when one weight is raised, sessions move only to that arm.

    It needs no state, so every edge agrees, also after a restart.
    """

    def score(arm: tuple[str, float]) -> float:
        digest = sha256("\0".join((split, arm[0], session)).encode()).digest()
        return arm[1] / -math.log((int.from_bytes(digest[:6]) + 0.5) / 2**48)

    return max(weights, key=score)[0]


def _tested_fields(arm: Arm, voices: Profiles) -> list[str]:
    """What this arm sets differently from another. The request yields on these.

    Most clients always send a model, which would otherwise make two arms that differ by it sound the same.
    """
    own = voices.profiles[arm.profile].params.flat()
    others = [voices.profiles[name].params.flat() for name, _ in voices.profiles[arm.split].split]
    differing = (name for name, value in own.items() if any(each.get(name) != value for each in others))
    return [name for name in differing if name != "language"]
