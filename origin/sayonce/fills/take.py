"""The audio of one engine call as it arrives, and the checks that show when it is surely broken."""

from bisect import bisect_right

from sayonce.alignment.engine_timings import missing_words, usable
from sayonce.alignment.words import last_word, without_markup
from sayonce.audio.levels import frame_size, is_silent, speech_span
from sayonce.engines.interface import Chunk, Utterance
from sayonce_edge.errors import Cause, Refusal
from sayonce_edge.text.durations import estimate_timings, plausible_ms, spoken_ms
from sayonce_edge.timings import Timings

# Audio is searched for its first sound this many frames at a time.
_SEARCHED_FRAMES = 50
# Finding the speech in more audio than this would hold up the event loop.
_MOST_MEASURED_BYTES = 2 * 1024 * 1024
# With its pauses, a slow voice takes this multiple of the usual time, after this much silence.
_SLOW_VOICE = 1.7
_LONG_OPENING_MS = 300


class Take:
    def __init__(self, utterance: Utterance, sample_rate: int) -> None:
        self.utterance = utterance
        self.sample_rate = sample_rate
        self.pcm = bytearray()
        """The last `len(pcm)` bytes of the audio: all of it, unless some was dropped."""
        self.size = 0
        self._text = utterance.text
        self._language = utterance.params.language
        self._shortest, self._longest = plausible_ms(self._text, self._language, utterance.params.speed)
        self._timings: list[Timings] = []
        self._timed_characters = 0
        self._usable: Timings | None = None
        self._unheard: bytes | None = b""
        """The start of a frame that is not yet whole. `None` once there has been a sound."""

    def add(self, chunk: Chunk) -> None:
        self.pcm += chunk.audio
        self.size += len(chunk.audio)
        if self._milliseconds(self.size) > self._longest:
            raise _rejected("far too long for its text")
        self._listen(chunk.audio)
        if chunk.timings and chunk.timings.text and self._timed_characters <= 2 * len(self._text):
            self._timings.append(chunk.timings)
            self._timed_characters += len(chunk.timings.text)
            self._usable = None

    def drop(self, upto: int) -> None:
        """Forget the audio before byte `upto` of the take."""
        del self.pcm[: max(upto - (self.size - len(self.pcm)), 0)]

    def finish(self) -> None:
        """Call this after a clean end. Raises a `Refusal` if the take is surely broken."""
        length = self._milliseconds(self.size)
        if self.size % 2:
            raise _rejected("cut in the middle of a sample")
        if length < self._shortest:
            raise _rejected("far too short for its text")
        given = self.engine_timings()
        is_truncated = len(given.text) == self._timed_characters
        if problem := missing_words(given, self._text, self._language, length, is_truncated=is_truncated):
            raise _rejected(problem)
        if self._unheard is not None and is_silent(self._unheard, self.sample_rate):
            raise _rejected("silent")

    def said(self, offset: int) -> int:
        """How many characters were surely spoken in the first `offset` bytes."""
        heard = self._milliseconds(min(offset, self.size))
        if (given := self.engine_timings()).text:
            return bisect_right(given.ends, heard) if heard else 0
        slowest = (
            _SLOW_VOICE * spoken_ms(self._text, self._language) / min(self.utterance.params.speed or 1, 1)
        )
        slowly = estimate_timings(
            self._text, self._language, _LONG_OPENING_MS, _LONG_OPENING_MS + int(slowest)
        )
        # An estimate never vouches for the last word.
        return min(bisect_right(slowly.ends, heard), last_word(without_markup(self._text)).start)

    def engine_timings(self) -> Timings:
        """For as much of the start of the text as the engine really timed, which may be none of it."""
        if self._usable is None:
            self._usable = usable(Timings.chained(self._timings), self._text)
        return self._usable

    def timings(self) -> Timings:
        """For the whole text: the engine's as far as they go, and an estimate from there on."""
        given, length = self.engine_timings(), self._milliseconds(self.size)
        start, end = 0, length
        if len(self.pcm) == self.size <= _MOST_MEASURED_BYTES and len(given.text) < len(self._text):
            start, end = speech_span(bytes(self.pcm[: self.size // 2 * 2]), self.sample_rate)
        start = given.ends[-1] if given.text else start
        rest = estimate_timings(self._text[len(given.text) :], self._language, start, end)
        whole = Timings.chained([given, rest])
        return Timings(self._text, _at_most(whole.starts, length), _at_most(whole.ends, length))

    def _listen(self, audio: bytes) -> None:
        if self._unheard is None:
            return
        audio, frame = self._unheard + audio, 2 * frame_size(self.sample_rate)
        whole, step = len(audio) - len(audio) % frame, frame * _SEARCHED_FRAMES
        stretches = (audio[at : min(at + step, whole)] for at in range(0, whole, step))
        self._unheard = (
            audio[whole:] if all(is_silent(each, self.sample_rate) for each in stretches) else None
        )

    def _milliseconds(self, size: int) -> int:
        return size * 500 // self.sample_rate


def _at_most(times: tuple[int, ...], latest: int) -> tuple[int, ...]:
    """For times that are in order."""
    within = bisect_right(times, latest)
    return times[:within] + (latest,) * (len(times) - within)


def _rejected(problem: str) -> Refusal:
    """The breaker does not count this: a caller could cause it with a text that the voice cannot read."""
    return Refusal(Cause.ENGINE_FAILED, f"The engine's audio was {problem}.")
