"""Turning a context's text, in whatever pieces it comes, into the lines to speak. No I/O and no clock."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from sayonce_edge.dialects.parsing import text_and_turns
from sayonce_edge.dialects.socket_protocol import Input, Opening
from sayonce_edge.keys.profiles import ResolvedVoice
from sayonce_edge.model.request import SAID_BEFORE_LIMIT, DialogueTurn
from sayonce_edge.model.rules import Mode, Reuse
from sayonce_edge.model.voice_params import MARKUP
from sayonce_edge.text.breaks import SETTINGS
from sayonce_edge.text.durations import pause_ms
from sayonce_edge.text.markdown import Unmarker, unmarked
from sayonce_edge.text.screen import is_worth_saying, speakable
from sayonce_edge.text.split import Splitter, ends_in_abbreviation, split
from sayonce_edge.text.tagged import MANNERS, STRUCTURE

STOP_WAIT_SECONDS = 0.25
"""How long to wait after a stop that may not end the sentence: `98.` could be the start of `98.6`."""
REST_WAIT_SECONDS = 1.0
"""How long to wait for the rest of a sentence. Pipecat gives up on a context after three silent seconds."""

_ENDS_IN_STOP = re.compile(r"[.?!…;|।॥。！？｡؟۔։።။។\n][\"'’”»)\]）」』*_\s\x1a]*\Z")
_ENDS_IN_SPACED_STOP = re.compile(r"[.?!…;|।॥؟۔][\"'’”»)\]*_]*\Z")
_MAY_BE_DECIMAL = re.compile(r"\d\.\Z")
_NEXT_SENTENCE = " The next sentence."
_LONGEST_ENDING = 128
_LONGEST_GAP = 4
# Judging all that is held at each message is quadratic, so a long stretch just waits.
_LONGEST_JUDGED = 1000

_TAG = re.compile(r"<(?P<closes>/)?(?P<name>[A-Za-z][\w:-]*)(?:\s[^<>]*|/)?>|(?<!\[)\[(?P<cue>[^\[\]]+)\]")
_CLOSING_TAG = re.compile(r"</[^<>]*>")
_UNFINISHED_TAG = re.compile(r"(?:<(?:[A-Za-z/][^<>]*)?|\[[^\[\]]*)\Z")
_ELEMENTS = (*STRUCTURE, *MANNERS, "say-as", "sub", "phoneme", "w", "token", "spell")
"""Anything else, such as <Enter> or <x>, may be text that the engine reads out."""
# Saying [laughs] again before each sentence is worse than losing a mood, so only known manners last.
_MANNER = re.compile(
    r"whisper|shout|excited|happy|sad|angry|calm|curious|sarcastic|nervous|serious|cheerful|tired|sing"
    r"|\w+ly\Z|.* (?:accent|tone|voice)\Z",
    re.IGNORECASE,
)
_MAX_IN_FORCE = 8
_LONGEST_TAG = 256


@dataclass(frozen=True, slots=True)
class Line:
    """A sentence, or whatever else is looked up and reported as one."""

    said: str
    """The caller's characters, which the timings are for."""
    before: str = ""
    after: str = ""
    """With `before`, the tags that were open around `said` in the caller's text."""
    turns: Sequence[DialogueTurn] = ()
    said_before: str = ""
    shown: str = ""
    """`said` with its markdown hidden."""
    needs_context: bool = False
    """Alone it would not read as markdown (half of a link, say), so `shown` is requested instead."""
    gap: str = " "
    """The space that came before it."""

    @property
    def text(self) -> str:
        return self.before + (self.shown if self.needs_context else self.said) + self.after

    @property
    def said_so_far(self) -> str:
        """The next line's `said_before`."""
        return f"{self.said_before} {self.said}".lstrip()[-SAID_BEFORE_LIMIT:]

    def pause_after_ms(self, speed: float | None) -> int:
        return pause_ms(self.shown or self.said, speed)


class OpenMarkup:
    """Markup that still applies when a flush or a wait has cut the text, so the next line must repeat it."""

    def __init__(self) -> None:
        self._elements: list[tuple[str, str]] = []
        self._settings: dict[str, str] = {}

    @property
    def opening(self) -> str:
        """What to put before the next text."""
        return "".join([*self._settings.values(), *(tag for _, tag in self._elements)])

    @property
    def closing(self) -> str:
        """What to put after the text read so far."""
        return "".join(f"</{name}>" for name, _ in reversed(self._elements))

    def read(self, text: str) -> None:
        for found in _TAG.finditer(text):
            tag, name = found[0], found["name"]
            if len(tag) > _LONGEST_TAG:
                continue
            if found["cue"]:
                if _MANNER.match(found["cue"]):
                    self._settings[""] = f"{tag} "
            elif found["closes"]:
                if self._elements and self._elements[-1][0] == name:
                    self._elements.pop()
            elif name in SETTINGS and tag.endswith("/>"):
                self._settings[name] = tag
            elif name in _ELEMENTS and not tag.endswith("/>"):
                self._elements = [*self._elements, (name, tag)][:_MAX_IN_FORCE]


class SentenceBuffer:
    """One voice's text, cut where a whole text would be."""

    def __init__(
        self,
        language: str | None,
        *,
        cuts: bool = True,
        sends_sentences: bool = False,
        markdown: bool = True,
        carries_markup: bool = True,
    ) -> None:
        self._markdown = markdown
        self._language = language
        self._cuts = cuts
        self._sends_sentences = sends_sentences
        self._splitter = Splitter(language, markdown=markdown)
        self._unmarker = Unmarker()
        self._shown = ""
        """As much of `_text` as is settled, with its markdown hidden."""
        self._gap = ""
        self._markup = OpenMarkup()
        self._carries_markup = carries_markup
        self._text = ""
        self._came_whole = True
        """Every piece of `_text` ended as a sentence does. So the client cuts at sentences, or tries to."""
        self._is_flush_owed = False

    @property
    def held(self) -> int:
        """The characters not yet in a line."""
        return len(self._text)

    def feed(self, given: Input) -> list[Line]:
        lines = self.rest() if given.new_turn else []
        text = self._spaced(given.text) if self._text else given.text.lstrip()
        if not self._text:
            self._gap = (self._gap + given.text[: len(given.text) - len(text)])[-_LONGEST_GAP:]
        self._text += text
        self._shown += self._unmarker.feed(text) if self._markdown else text
        for piece in self._splitter.feed(text) if self._cuts else ():
            lines += self._take(len(piece))
        if not text.strip():
            return lines
        starts_afresh = self._sends_sentences and len(self._text) <= len(text)
        self._came_whole = (
            (self._came_whole or starts_afresh)
            and self._ends_in_stop(text)
            and speakable(self._text[-_LONGEST_JUDGED:])
        )
        if self._cuts and self._came_whole and not self._may_be_decimal() and self._is_sentence():
            return lines + self.rest()
        return lines + self.flush() if self._is_flush_owed and self._came_whole else lines

    def flush(self) -> list[Line]:
        """What is held, unless more is evidently on its way."""
        self._is_flush_owed = self._ends_in_abbreviation()
        return [] if self._is_flush_owed else self.rest()

    def rest(self) -> list[Line]:
        """All that is held."""
        pieces = self._splitter.flush() if self._cuts else [self._text]
        self._came_whole, self._is_flush_owed = True, False
        self._shown += self._unmarker.finish()
        self._unmarker = Unmarker()
        lines = [line for piece in pieces for line in self._take(len(piece))]
        self._gap = self._gap or " "  # Clients that cut at sentences strip it.
        return lines

    def wait_seconds(self) -> float | None:
        """The seconds of silence after which to speak the `rest`. `None` if silence changes nothing."""
        ends_inside_tag = _UNFINISHED_TAG.search(self._text[-_LONGEST_TAG:])
        if not self._text or (ends_inside_tag and not self._is_flush_owed):
            return None
        is_at_stop = self._cuts and self._ends_in_stop(self._text)
        return STOP_WAIT_SECONDS if is_at_stop and not self._ends_in_abbreviation() else REST_WAIT_SECONDS

    def _take(self, count: int) -> list[Line]:
        piece, self._text = self._text[:count], self._text[count:]
        start, end = len(piece) - len(piece.lstrip()), len(piece.rstrip())
        said, shown, self._shown = piece[start:end], self._shown[start:end], self._shown[count:]
        gap, self._gap = self._gap + piece[:start], piece[end:][-_LONGEST_GAP:]
        before = self._markup.opening
        if self._carries_markup:
            self._markup.read(shown)
        if not is_worth_saying(_CLOSING_TAG.sub("", shown)):
            return []
        line = Line(said, before, self._markup.closing, shown=shown, gap=gap)
        is_read_alike = not self._markdown or unmarked(line.text) == before + shown + line.after
        return [line if is_read_alike else replace(line, needs_context=True)]

    def _ends_in_stop(self, text: str) -> bool:
        ending = text[-_LONGEST_ENDING:]
        return bool(
            _ENDS_IN_STOP.search(ending)
            or (self._markdown and _ENDS_IN_STOP.search(unmarked(ending, in_line=True)))
        )

    def _spaced(self, text: str) -> str:
        """Clients that cut at sentences strip the space between them."""
        is_stripped = self._came_whole and _ENDS_IN_SPACED_STOP.search(self._text[-_LONGEST_ENDING:])
        is_decimal = self._may_be_decimal() and text[:1].isdigit()
        return f" {text}" if is_stripped and text[:1].isalnum() and not is_decimal else text

    def _may_be_decimal(self) -> bool:
        return not self._sends_sentences and bool(_MAY_BE_DECIMAL.search(self._text[-2:]))

    def _ends_in_abbreviation(self) -> bool:
        return ends_in_abbreviation(self._text[-_LONGEST_ENDING:], self._language)

    def _is_sentence(self) -> bool:
        """Whether the splitter would cut here if a sentence followed."""
        if len(self._text) > _LONGEST_JUDGED or self._ends_in_abbreviation():
            return False
        pieces = split(self._text + _NEXT_SENTENCE, self._language, markdown=self._markdown)
        return pieces[-1].strip() == _NEXT_SENTENCE.strip()


class DialogueBuffer:
    """Several voices' turns. The engine must hear them together, so everything up to a flush is one line."""

    def __init__(self) -> None:
        self._turns: list[dict[str, str]] = []
        self.held = 0

    def feed(self, given: Input) -> list[Line]:
        if given.new_turn or not self._turns or self._turns[-1]["voice_id"] != given.voice:
            self._turns.append({"text": "", "voice_id": given.voice or ""})
            self.held += 1
        self._turns[-1]["text"] += given.text
        self.held += len(given.text)
        return []

    def flush(self) -> list[Line]:
        return self.rest()

    def rest(self) -> list[Line]:
        """Raises a `Refusal` if there are too many turns."""
        inputs = [turn | {"text": turn["text"].strip()} for turn in self._turns if speakable(turn["text"])]
        self._turns, self.held = [], 0
        if not inputs:
            return []
        text, turns = text_and_turns(inputs)
        return [Line(text, turns=turns)]

    def wait_seconds(self) -> float | None:
        return REST_WAIT_SECONDS if self._turns else None


LineBuffer = SentenceBuffer | DialogueBuffer


def is_cut_into_sentences(resolved: ResolvedVoice) -> bool:
    """Whether the origin would make a clip of each line. SSML comes as one document, for it to cut."""
    is_one_text = resolved.is_ssml or "options.audio_effects" in resolved.parameters
    return resolved.rules.reuse is not Reuse.WHOLE and not is_one_text


def buffer_for(opening: Opening, resolved: ResolvedVoice, *, is_one_stream: bool = False) -> LineBuffer:
    """Clauses and numbers are the origin's to cut, since the personal test needs the whole sentence."""
    if len(opening.voices) > 1:
        return DialogueBuffer()
    cuts = is_cut_into_sentences(resolved) and not is_one_stream
    markdown = resolved.rules.strip_markdown and resolved.rules.mode is not Mode.OBSERVE
    reads_tags_out = resolved.dialect.has_ssml and not resolved.params.options.get(MARKUP)
    return SentenceBuffer(
        resolved.params.language,
        cuts=cuts,
        sends_sentences=opening.sends_sentences,
        markdown=markdown,
        carries_markup=opening.carries_markup and not reads_tags_out,
    )
