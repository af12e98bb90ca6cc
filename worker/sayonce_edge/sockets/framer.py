"""A context's sentences as one stream, in small frames, with times on the client's clock. No I/O."""

import math
from collections import deque
from collections.abc import Callable, Iterator

from sayonce_edge.dialects.socket_protocol import Clock, Frame
from sayonce_edge.model.outcome import Fallback, Outcome
from sayonce_edge.model.rendition import Rendition
from sayonce_edge.model.request import SpeechRequest
from sayonce_edge.model.voice_params import VoiceParams
from sayonce_edge.sockets.batch import Batch
from sayonce_edge.sockets.splicing import splicer_for
from sayonce_edge.sockets.splicing.splicer import Packet
from sayonce_edge.text.breaks import breaks_at_edges
from sayonce_edge.text.durations import estimate_timings, spoken_ms
from sayonce_edge.timings import Piece, Timings

FRAME_BYTES = 16 * 1024
_FRAME_CHARACTERS = 400
_INTO_A_LINE_MS = 100
"""A report waits for this much of its line, since until then a fallback could still be what speaks it."""


class _LineReports:
    """Which frame tells the client how each line was served. Times count from the start of the batch."""

    def __init__(self, batch: Batch, outcome: Outcome, params: VoiceParams) -> None:
        self._batch = batch
        self._outcome = outcome
        self._params = params
        self._next = 0
        self._is_due = True
        self._ends: dict[int, float] = {}
        """Where the lines end, by their timings. Those that have none yet are estimated."""
        self._start_ms = 0.0
        """Where the line that was last reported begins."""
        self._expected_ms = 0.0

    @property
    def are_owed(self) -> bool:
        """An apology stands for all the lines after it."""
        is_cut_short = self._outcome.fallback is Fallback.APOLOGY
        return self._is_due or (self._next < len(self._batch.lines) and not is_cut_short)

    def line_ends(self, index: int, ms: float) -> None:
        self._ends[index] = ms

    def revise(self, outcome: Outcome) -> None:
        """A fallback is reported at once. If every line has had its report, the last gets a second."""
        if outcome.fallback != self._outcome.fallback:
            self._is_due, self._next = True, min(self._next, len(self._batch.lines) - 1)
        self._outcome = outcome

    def take(self, until_ms: float) -> dict[str, str] | None:
        """The report for a frame whose audio ends at this time."""
        if not self.are_owed:
            return None
        if self._next:
            end = self._ends.get(self._next - 1, self._start_ms + self._expected_ms)
            start = end + self._batch.lines[self._next - 1].pause_after_ms(self._params.speed)
            if not self._is_due and until_ms < start + _INTO_A_LINE_MS:
                return None
            self._start_ms = min(start, until_ms)
        index, self._next, self._is_due = self._next, self._next + 1, False
        if self.are_owed:
            ms = spoken_ms(self._batch.lines[index].said, self._params.language)
            self._expected_ms = ms / (self._params.speed or 1)
        return self._batch.report(index, self._outcome)


class Framer:
    """For each batch: `pause` (but for the first), `begin`, any number of `feed`s, `end`. Then `finish`."""

    def __init__(self, pattern: SpeechRequest, params: VoiceParams, clock: Callable[[], Clock]) -> None:
        """`params` is the pattern's over its profile's."""
        self._pattern = pattern
        self._params = params
        self._clock = clock
        self._splicer = splicer_for(pattern.format)
        self.source = self._splicer.source
        self._sent_ms = 0.0
        self._timed_ms = 0
        """Where the last character that was sent ends."""
        self._batch: Batch | None = None
        """`None` during an apology, whose timings are for its own words."""
        self._batch_start_ms = 0.0
        self._ends_with_break = False
        self._timed_characters = 0
        self._timings: deque[Timings] = deque()
        self._reports: _LineReports | None = None

    def pause(self, ms: int) -> Iterator[Frame]:
        untimed = max(self._sent_ms - self._timed_ms, 0) if self._timed_characters else 0
        return self._frames(self._splicer.pause(ms, untimed))

    def begin(self, batch: Batch, outcome: Outcome) -> None:
        self._batch, self._batch_start_ms, self._timed_characters = batch, self._sent_ms, 0
        self._reports = _LineReports(batch, outcome, self._params)
        opens_with_break, self._ends_with_break = breaks_at_edges(batch.text)
        if opens_with_break:
            self._splicer.keep_quiet()  # Nothing is held yet, so it gives no packets.
        self.revise(outcome)

    def revise(self, outcome: Outcome) -> None:
        """The outcome that holds from the next piece on."""
        if self._reports:
            self._reports.revise(outcome)
        if outcome.fallback is Fallback.APOLOGY:
            self._batch = None

    def feed(self, piece: Piece) -> Iterator[Frame]:
        if isinstance(piece, Timings):
            self._hold(piece)
        else:
            yield from self._frames(self._splicer.feed(piece))

    def feed_whole(self, rendition: Rendition) -> Iterator[Frame]:
        """A rendition that was published without timings gets an estimate."""
        packets = self._splicer.feed(rendition.audio)
        if self._batch and self._pattern.timestamps:
            start = round(self._splicer.skipped_ms)
            end = start + round(sum(packet.ms for packet in packets))
            text, language = self._batch.text, self._params.language
            self._hold(rendition.timings or estimate_timings(text, language, start, end))
        return self._frames(packets)

    def end(self) -> Iterator[Frame]:
        kept = self._splicer.keep_quiet() if self._ends_with_break else []
        yield from self._frames(kept + self._splicer.end())
        while self._timings or (self._reports and self._reports.are_owed):
            yield self._frame([], is_after_audio=True)

    def finish(self) -> Iterator[Frame]:
        return self._frames(self._splicer.finish())

    def _hold(self, timings: Timings) -> None:
        own = Timings.chained(self._callers_parts(timings, self._batch)) if self._batch else timings
        self._timed_characters += len(timings.text)
        for start in range(0, len(own.text), _FRAME_CHARACTERS):
            self._timings.append(own[start : start + _FRAME_CHARACTERS])

    def _callers_parts(self, timings: Timings, batch: Batch) -> Iterator[Timings]:
        """Each line ends with a space, by which Pipecat knows that a word is over."""
        for index, (line, start) in enumerate(zip(batch.lines, batch.starts, strict=True)):
            first = start + len(line.before) - self._timed_characters
            last = first + len(line.said)
            own = timings[max(first, 0) : max(last, 0)]
            # The request may have had the line with its markdown hidden.
            yield Timings(line.said[max(-first, 0) :][: len(own.text)], own.starts, own.ends)
            if own.text and last <= len(timings.text):
                yield Timings(" ", own.ends[-1:], own.ends[-1:])
                if self._reports:
                    self._reports.line_ends(index, own.ends[-1] - self._splicer.skipped_ms)

    def _frames(self, packets: list[Packet]) -> Iterator[Frame]:
        group: list[Packet] = []
        size = 0
        for packet in packets:
            if group and size + len(packet.data) > FRAME_BYTES:
                yield self._frame(group)
                group, size = [], 0
            group.append(packet)
            size += len(packet.data)
        if group:
            yield self._frame(group)

    def _frame(self, packets: list[Packet], *, is_after_audio: bool = False) -> Frame:
        timings = self._on_clock(self._timings.popleft()) if self._timings else None
        ms = sum(packet.ms for packet in packets)
        self._sent_ms += ms
        until_ms = math.inf if is_after_audio else self._sent_ms - self._batch_start_ms
        report = self._reports.take(until_ms) if self._reports else None
        audio = b"".join([packet.data for packet in packets])
        return Frame(audio, ms, self._pattern.format.content_type, timings, report)

    def _on_clock(self, timings: Timings) -> Timings:
        zeros = {Clock.CONTEXT: 0, Clock.FRAME: round(self._sent_ms), Clock.CHAINED: self._timed_ms}
        zero = zeros[self._clock()]
        shift = round(self._batch_start_ms - self._splicer.skipped_ms)
        earliest = max(self._timed_ms, round(self._batch_start_ms))
        moved = timings.moved(shift - zero, earliest - zero, max(earliest, timings.ends[-1] + shift) - zero)
        self._timed_ms = moved.ends[-1] + zero
        return moved
