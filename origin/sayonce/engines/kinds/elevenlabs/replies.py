"""Reading ElevenLabs' JSON: audio with its alignment, and what the account stores."""

from collections.abc import Mapping, Sequence
from typing import Any

from sayonce.engines.interface import Chunk, EngineFailure, audio_from, not_audio
from sayonce_edge.model.formats import AudioFormat, Codec
from sayonce_edge.text.screen import speakable
from sayonce_edge.timings import Timings

_LATEST_SECOND = 24 * 3600
# What a stored setting is when the reply leaves it out or gives null.
_UNSET_SETTINGS = {
    "stability": None,
    "similarity_boost": None,
    "style": 0,
    "use_speaker_boost": True,
    "speed": 1,
    "clone_strength": 0,
}
_MAX_VERSION_CHARACTERS = 128


class TimestampedReply:
    """Turns the objects of one reply into chunks whose timings share a clock and spell out `text`.

    From the first alignment that makes no sense there are no more timings. The audio is unaffected.
    """

    def __init__(self, text: str, audio_format: AudioFormat) -> None:
        self._text = text
        self._bytes_per_second = 2 * audio_format.sample_rate if audio_format.codec is Codec.PCM else None
        self._audio_bytes = 0
        self._timed = 0
        self._last_start = self._last_end = 0
        self._lost = False
        self._turns_begun = 0

    def chunk(self, message: Any) -> Chunk:
        if not isinstance(message, dict) or "audio_base64" not in message:
            raise not_audio()
        audio = audio_from(message["audio_base64"] or "")
        match message.get("voice_segments"):
            case [*_, {"dialogue_input_index": int(turn)}]:
                self._turns_begun = max(self._turns_begun, turn + 1)
        timings = None
        if message.get("alignment") and not self._lost:
            try:
                timings = self._timings(message["alignment"])
            except (AttributeError, KeyError, TypeError, ValueError):
                self._lost = True
        self._audio_bytes += len(audio)
        return Chunk(audio, timings)

    def check_turns(self, turns: Sequence[Mapping[str, str]]) -> None:
        """The provider may end a long dialogue early, with no error."""
        if self._turns_begun and any(speakable(turn["text"]) for turn in turns[self._turns_begun :]):
            raise EngineFailure("The provider's dialogue ended before its last turn.")

    def _timings(self, alignment: Any) -> Timings | None:
        starts = [_milliseconds(time) for time in alignment["character_start_times_seconds"]]
        ends = [_milliseconds(time) for time in alignment["character_end_times_seconds"]]
        offset = self._clock_offset(starts[0]) if starts else 0
        first = self._timed
        spans = []
        for characters, start, end in zip(alignment["characters"], starts, ends, strict=True):
            for character in characters:
                # The provider never sees the space between the turns of a dialogue.
                while not character.isspace() and self._text[self._timed : self._timed + 1].isspace():
                    self._timed += 1
                    spans.append((self._last_start, self._last_end))
                if self._text.startswith(character, self._timed):
                    self._timed += len(character)
                    self._last_start = max(start + offset, self._last_start)
                    self._last_end = max(end + offset, self._last_start)
                    spans.append((self._last_start, self._last_end))
                elif not character.isspace():  # The provider may pad the text with spaces.
                    raise ValueError("the alignment is of another text")
        if not spans:
            return None
        return Timings(self._text[first : self._timed], *zip(*spans, strict=True))

    def _clock_offset(self, first_start: int) -> int:
        """Zero if the clock ran on, or this chunk's start if it restarted: whichever fits better."""
        rate = self._bytes_per_second
        elapsed = self._audio_bytes * 1000 // rate if rate else self._last_end
        return min(0, elapsed, key=lambda offset: abs(first_start + offset - self._last_end))


def voice_settings_in(message: Any) -> dict[str, Any] | None:
    """Only settings that are known, so that a field which the provider adds moves no key."""
    if not isinstance(message, dict):
        return None
    given = {name: message[name] for name in _UNSET_SETTINGS if message.get(name) is not None}
    if not given or not all(isinstance(each, int | float) and 0 <= each <= 100 for each in given.values()):
        return None
    return _UNSET_SETTINGS | given


def dictionary_version_in(message: Any) -> dict[str, Any] | None:
    match message:
        case {"latest_version_id": str(version)} if 0 < len(version) <= _MAX_VERSION_CHARACTERS:
            return {"version": version} if version.isascii() else None
    return None


def _milliseconds(seconds: float) -> int:
    if not 0 <= seconds <= _LATEST_SECOND:
        raise ValueError("not a time in a clip")
    return round(seconds * 1000)
