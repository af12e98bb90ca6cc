"""A log's times, however they are written. Raises `ValueError` rather than guess."""

import math
import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime

from dateutil import parser

_FIX = "Say how with --time-format, such as '%d/%m/%Y %H:%M', or give --time-format none to ignore times."
_NUMBER = re.compile(r"-?\d+(?:[.,]\d+)?(?:[eE]\+?\d+)?")
_YEAR_LAST = re.compile(r"(\d{1,2})([/.-])(\d{1,2})\2\d{2,4}\b")
_ISO = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d[\d:.,]*(?:Z|[+-][\d:]+)?")
_NO_DATE = datetime(2000, 1, 1)
_LATEST_EPOCH_SECONDS = 1e11
_SPREADSHEET_DAYS = range(36_500, 55_000)
_DAY = 86400


@dataclass(slots=True)
class _Trend:
    """How often the times went forwards and backwards."""

    first: float | None = None
    last: float = 0
    rises: int = 0
    falls: int = 0

    def add(self, moment: float) -> None:
        if self.first is None:
            self.first = self.last = moment
        self.rises += moment > self.last
        self.falls += moment < self.last
        self.last = moment


class Times:
    """`scan` every time, call `finish_scan`, then ask for each one's `elapsed`.

    The scan tries each date both day first and month first, and drops the order that some date rules out.
    If both orders are left and they differ on a date, the log is refused.
    """

    def __init__(self, time_format: str | None) -> None:
        self._format = time_format
        self._trends = {day_first: _Trend() for day_first in (True, False)}
        self._ambiguous: str | None = None
        self._all_like_days = time_format is None
        self.count = 0

    def scan(self, value: str) -> None:
        if self._format == "none":
            return
        moments = {}
        for day_first in self._trends:
            with suppress(ValueError, OverflowError):
                moments[day_first] = self._seconds(value, day_first)
        if not moments:
            raise ValueError(f"the time {value[:40]!r} cannot be read. {_FIX}")
        self._trends = {day_first: self._trends[day_first] for day_first in moments}
        for day_first, moment in moments.items():
            self._trends[day_first].add(moment)
        if len(set(moments.values())) > 1:
            self._ambiguous = self._ambiguous or value
        self._all_like_days &= bool(_NUMBER.fullmatch(value)) and int(moment) in _SPREADSHEET_DAYS
        self.count += 1

    def finish_scan(self) -> None:
        if self._ambiguous and len(self._trends) > 1:
            raise ValueError(f"{self._ambiguous!r} could have its day or its month first. {_FIX}")
        if self.count and self._all_like_days:
            raise ValueError("the times could be a spreadsheet's days. Give --time-format days or seconds.")

    @property
    def disordered(self) -> int:
        """How many times go against the log's direction."""
        trend = next(iter(self._trends.values()))
        return min(trend.rises, trend.falls)

    def elapsed(self, value: str) -> float:
        """A log with its newest entry first is played backwards, which leaves every gap as it was."""
        day_first, trend = next(iter(self._trends.items()))
        since = self._seconds(value, day_first) - (trend.first or 0)
        return -since if trend.falls > trend.rises else since

    def _seconds(self, value: str, day_first: bool) -> float:
        if self._format not in (None, "days", "seconds"):
            return _timestamp(datetime.strptime(value, self._format))
        if _NUMBER.fullmatch(value):
            return _epoch(float(value.replace(",", "."))) * (_DAY if self._format == "days" else 1)
        if _ISO.fullmatch(value):  # Most logs. With dateutil, a whole replay takes over a third longer.
            return _timestamp(datetime.fromisoformat(value))
        date = None if value[:4].isdigit() else _YEAR_LAST.search(value)
        day_first = bool(date and (day_first or date[2] == "."))
        moment = parser.parse(value, default=_NO_DATE, dayfirst=day_first, tzinfos=lambda _, gap: gap or 0)
        # Asked for month first, dateutil still reads 13/01 as 13 January. That must rule this order out.
        if date and moment.day != int(date[1 if day_first else 3]):
            raise ValueError(value)
        return _timestamp(moment)


def _epoch(number: float) -> float:
    """Unix time in seconds, from seconds, milliseconds, microseconds or nanoseconds."""
    if not math.isfinite(number):
        raise ValueError(number)
    while number > _LATEST_EPOCH_SECONDS:
        number /= 1000
    return number


def _timestamp(moment: datetime) -> float:
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
