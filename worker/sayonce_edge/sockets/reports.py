"""When to tell the client how each line of a run was served. No I/O."""

from sayonce_edge.model.outcome import Fallback, Outcome
from sayonce_edge.model.voice_params import VoiceParams
from sayonce_edge.sockets.run import Run
from sayonce_edge.text.durations import pause_ms, spoken_ms

_INTO_A_LINE_MS = 100
"""A report waits for this much of its line, since until then a fallback could still be what speaks it."""


class Reports:
    """One for each line, in order. Times count from the start of the run's audio."""

    def __init__(self, run: Run, outcome: Outcome, params: VoiceParams) -> None:
        self._run = run
        self._outcome = outcome
        self._voice_params = params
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
        return self._is_due or (self._next < len(self._run.lines) and not is_cut_short)

    def line_ends(self, index: int, ms: float) -> None:
        self._ends[index] = ms

    def revise(self, outcome: Outcome) -> None:
        """A fallback is told of at once. If every line has had its report, the last gets a second."""
        if outcome.fallback != self._outcome.fallback:
            self._is_due, self._next = True, min(self._next, len(self._run.lines) - 1)
        self._outcome = outcome

    def take(self, until_ms: float) -> dict[str, str] | None:
        """The report for a frame whose audio ends at this time."""
        if not self.are_owed:
            return None
        if self._next:
            before = self._run.lines[self._next - 1]
            end = self._ends.get(self._next - 1, self._start_ms + self._expected_ms)
            start = end + pause_ms(before.shown or before.said, self._voice_params.speed)
            if not self._is_due and until_ms < start + _INTO_A_LINE_MS:
                return None
            self._start_ms = min(start, until_ms)
        index, self._next, self._is_due = self._next, self._next + 1, False
        if self.are_owed:
            ms = spoken_ms(self._run.lines[index].said, self._voice_params.language)
            self._expected_ms = ms / (self._voice_params.speed or 1)
        return self._run.report(index, self._outcome)
