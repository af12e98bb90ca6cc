"""Transcribing speech as it arrives. Blocks, and does no I/O, so a server can drive many streams.

Whisper hears the last few seconds again and again, made to start with the words that have settled. A new
word settles once enough audio has followed it: little if Whisper is sure of it, and more if not.
"""

from collections import deque
from dataclasses import dataclass, replace

from sayonce.listening.audio_input import Samples
from sayonce.listening.recogniser import Recogniser, token_limit, without_echo
from sayonce.listening.transcript import Word, joined
from sayonce.listening.voice_activity import (
    FRAME_SECONDS,
    MIN_SPEECH_FRAMES,
    SPEECH,
    STILL_SPEECH,
    Frame,
    Passage,
    VoiceDetector,
    frames,
)
from sayonce.listening.whisper import LanguageGuess

DEFAULT_SILENCE_SECONDS = 0.5

_STEP = frames(0.16)
_LEAD_IN = frames(0.4)
_PAUSE = frames(0.35)
_MAX_HELD = frames(16.0)
# Seconds of silence, and the padding's stride. A last pass gets more, as it has to notice the end.
_PADDING, _LAST_PADDING = (1.0, 3), (1.5, 2)
_SURE_OF_LANGUAGE, _LANGUAGE_WAIT_SECONDS = 0.45, 3.0
# Once the settled audio that is held reaches the first length, it is cut back to the second.
_MAX_CONTEXT_SECONDS, _CONTEXT_SECONDS = 3.5, 2.0
_MAX_CONTEXT_WORDS = 16
_MAX_UNHEARD_SECONDS, _MAX_UNHEARD_AT_END_SECONDS = 1.0, 0.5
_MAX_UTTERANCE_WORDS = 1000


@dataclass(frozen=True, slots=True)
class SpeechStarted:
    at: float


@dataclass(frozen=True, slots=True)
class WordsSettled:
    """These words will not change. Append each one's `spaced` to the utterance so far."""

    words: tuple[Word, ...]


@dataclass(frozen=True, slots=True)
class UtteranceEnded:
    """Follows each `SpeechStarted`, once all its words have settled. `text` joins them, and may be empty."""

    at: float
    text: str


Event = SpeechStarted | WordsSettled | UtteranceEnded


class Stream:
    """One speaker's audio. Call it from one thread at a time. Times count from the first sample fed.

    An utterance ends after `silence_seconds` of quiet, which may be changed between calls, or at `finish`.
    So that memory stays level, one also ends at a thousand words, and the next starts at once.
    """

    def __init__(
        self,
        recogniser: Recogniser,
        language: str | None = None,
        vocabulary: str = "",
        silence_seconds: float = DEFAULT_SILENCE_SECONDS,
    ) -> None:
        self.silence_seconds = silence_seconds
        self._whisper = recogniser.whisper
        self._guess = LanguageGuess(self._whisper, recogniser.language_code(language))
        self._vocabulary = self._whisper.vocabulary_tokens(vocabulary)
        self._detector = VoiceDetector()
        self._held: deque[Frame] = deque()
        self._events: list[Event] = []
        # Counts of frames: all, those up to the last pass, and the latest run of speech or of quiet.
        self._seen = self._decoded = self._voiced = self._quiet = 0
        self._utterance: list[Word] | None = None
        self._has_unsettled_speech = False
        self._context: list[Word] = []  # The settled words of the audio that is held.
        self._unsettled: list[Word] = []
        self._settled_until = 0.0

    @property
    def language(self) -> str | None:
        return self._guess.code

    def feed(self, samples: Samples) -> list[Event]:
        """Give it all the audio that has arrived since the last call: a larger batch costs less a second."""
        for frame in self._detector.feed(samples):
            self._take(frame)
        if self._has_unsettled_speech:
            if self._quiet >= _PAUSE:
                self._settle_all()
            elif self._seen - self._decoded >= _STEP:
                self._settle_some()
        return self._taken_events()

    def finish(self) -> list[Event]:
        """Ends the utterance now, if there is one. More audio may be fed afterwards."""
        for frame in self._detector.flush():
            self._take(frame)
        self._end_utterance()
        return self._taken_events()

    def _taken_events(self) -> list[Event]:
        events, self._events = self._events, []
        return events

    @property
    def _now(self) -> float:
        return self._seen * FRAME_SECONDS

    @property
    def _held_from(self) -> float:
        return (self._seen - len(self._held)) * FRAME_SECONDS

    def _take(self, frame: Frame) -> None:
        self._held.append(frame)
        self._seen += 1
        self._voiced = self._voiced + 1 if frame.speech >= SPEECH else 0
        self._quiet = 0 if frame.speech >= STILL_SPEECH else self._quiet + 1
        if self._voiced >= MIN_SPEECH_FRAMES and not self._has_unsettled_speech:
            self._has_unsettled_speech, self._decoded = True, self._seen
            if self._utterance is None:
                self._utterance = []
                self._events.append(SpeechStarted((self._seen - self._voiced) * FRAME_SECONDS))
        if self._quiet >= max(frames(self.silence_seconds), 1):
            self._end_utterance()
        if not self._has_unsettled_speech:
            if not self._context or self._quiet >= 2 * _LEAD_IN:
                self._forget(before=self._now - _LEAD_IN * FRAME_SECONDS)
        elif len(self._held) >= _MAX_HELD:
            self._settle_some()
            if len(self._held) >= _MAX_HELD // 2:  # It sounds like speech, but gives few words.
                self._settle_all()
                self._forget(before=self._now)

    def _end_utterance(self) -> None:
        if self._has_unsettled_speech:
            self._settle_all()
        if self._utterance is not None:
            self._events.append(
                UtteranceEnded(self._now - self._quiet * FRAME_SECONDS, joined(self._utterance))
            )
            self._utterance, self._voiced = None, 0
            self._forget(before=self._now - min(self._quiet, _LEAD_IN) * FRAME_SECONDS)
            self._context = []

    def _settle_all(self) -> None:
        self._settle(self._listen(is_last=True))
        self._has_unsettled_speech, self._unsettled = False, []

    def _settle_some(self) -> None:
        words = self._listen(is_last=False)
        earlier = [word.bare for word in self._unsettled]
        count = 0
        if (
            self._guess.confidence >= _SURE_OF_LANGUAGE
            or self._now - self._held_from >= _LANGUAGE_WAIT_SECONDS
        ):
            # The last word may be cut short, and its punctuation depends on what follows.
            for word in words[:-1]:
                agreed = earlier[count : count + 1] == [word.bare]
                is_first = not (count or self._utterance)
                if self._now - word.end < _seconds_to_wait(word, agreed, is_first):
                    break
                count += 1
        self._unsettled = words[count:]
        self._settle(words[:count])

    def _listen(self, is_last: bool) -> list[Word]:
        """One pass over the held audio. Gives the words after those that have settled."""
        self._decoded = self._seen
        passage = Passage.of(self._held_from, self._held)
        encoded = self._whisper.encode(passage.samples, *(_LAST_PADDING if is_last else _PADDING))
        before, language = self._guess.code, self._guess.hear(encoded)
        if language != before:  # Words in the wrong language would have Whisper translate the rest.
            self._context = []
        prefix = "".join(word.spaced for word in self._context)
        unsettled = passage.speech_between(self._settled_until, self._now)
        # Speech that is cut short invites a loop, whose tokens would only delay the next pass.
        limit = token_limit(unsettled) if is_last else 3 + round(unsettled * (7 if language == "en" else 30))
        decoded = self._whisper.decode(encoded, language, self._vocabulary, prefix=prefix, limit=limit)
        words = [] if decoded.is_noise else self._whisper.words(encoded, language, decoded, passage.start)
        words = without_echo(passage.fitted(words), self._context)
        if not self._context:
            return [word for word in words if word.start + word.end >= 2 * self._settled_until]
        unheard = passage.speech_between(max([self._settled_until, *(each.end for each in words)]), self._now)
        if (
            unheard > (_MAX_UNHEARD_AT_END_SECONDS if is_last else _MAX_UNHEARD_SECONDS)
            and not decoded.is_cut_off
        ):
            # Whisper took the settled words for all that there is. It hears the rest once they are gone.
            self._forget(before=self._settled_until)
            self._context = []
            return self._listen(is_last)
        return words

    def _settle(self, words: list[Word]) -> None:
        if not words:
            return
        assert self._utterance is not None
        for at, word in enumerate(words):  # Each pass times them a little differently.
            start = max(word.start, self._settled_until)
            self._settled_until = max(word.end, start)
            words[at] = replace(word, start=start, end=self._settled_until)
        self._events.append(WordsSettled(tuple(words)))
        self._utterance += words
        self._context += words
        if (
            self._settled_until - self._held_from >= _MAX_CONTEXT_SECONDS
            or len(self._context) > _MAX_CONTEXT_WORDS
        ):
            recent = self._context[-_MAX_CONTEXT_WORDS // 2 :]
            kept = [word for word in recent if word.end >= self._settled_until - _CONTEXT_SECONDS]
            self._forget(before=kept[0].start)
            self._context = kept
        if len(self._utterance) >= _MAX_UTTERANCE_WORDS:
            until = self._settled_until
            self._events += [UtteranceEnded(until, joined(self._utterance)), SpeechStarted(until)]
            self._utterance = []

    def _forget(self, before: float) -> None:
        while self._held and self._held_from + FRAME_SECONDS / 2 < before:
            self._held.popleft()
        self._context = [word for word in self._context if word.end > before]
        self._guess.move_on()


def _seconds_to_wait(word: Word, agreed: bool, is_first: bool) -> float:
    """How much audio must follow a word. `agreed` says that the pass before heard it too."""
    if word.probability >= 0.8:
        return 0.2
    if is_first:  # Its probability is split between a capital and a small letter, and a caller is waiting.
        return 0.25 if agreed or word.probability >= 0.4 else 0.45
    return 0.45 if agreed else 1.0
