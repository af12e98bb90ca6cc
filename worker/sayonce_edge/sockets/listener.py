"""When a context's listener will run out of audio, if they play it as it comes. No I/O and no clock."""

import math

_LATENCY_MARGIN = 1.25
_MARGIN_SECONDS = 0.1


class Listener:
    """Times are seconds on the caller's clock."""

    def __init__(self) -> None:
        self.latency = 0.0
        """The longest that the origin has kept this turn waiting for audio."""
        self.hears_until = -math.inf
        """When the audio that has been sent will have been played."""
        self._expected_until = -math.inf

    def sent(self, seconds: float, now: float) -> None:
        self.hears_until = max(self.hears_until, now) + seconds

    def expect(self, seconds: float, arrives: float) -> None:
        """About so much more audio has been asked for."""
        self._expected_until = max(self._expected_until, arrives) + seconds

    def postpone(self, seconds: float, arrives: float) -> None:
        """So much of the audio that was expected begins no sooner than this."""
        self._expected_until = max(self._expected_until, arrives + seconds)

    def expect_no_more(self) -> None:
        """All that was asked for has been sent, so its real length replaces the estimates."""
        self._expected_until = self.hears_until

    def ask_by(self) -> float:
        """The last moment to make the next request, if it takes as long as the ones before."""
        silent_at = max(self.hears_until, self._expected_until)
        return silent_at - self.latency * _LATENCY_MARGIN - _MARGIN_SECONDS
