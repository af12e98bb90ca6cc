"""A log's times, however they are written. Raises `ValueError` rather than guess."""

import math
import re
from contextlib import suppress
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


class Times:
    """`survey` every time, then `settle`, then ask for each one's `elapsed`."""

    def __init__(self, time_format: str | None) -> None:
        self._format = time_format
        # Whether 01/02 has its day first is open until some date in the log can be read only one way.
        self._readings = {True: _Reading(), False: _Reading()}
        self._day_first = True
        self._ambiguous: str | None = None
        self._all_like_days = time_format is None
        self.count = 0

    def survey(self, value: str) -> None:
        if self._format == "none":
            return
        moments = {}
        for day_first in self._readings:
            with suppress(ValueError, OverflowError):
                moments[day_first] = self._seconds(value, day_first)
        if not moments:
            raise ValueError(f"the time {value[:40]!r} cannot be read. {_FIX}")
        self._readings = {day_first: self._readings[day_first] for day_first in moments}
        for day_first, moment in moments.items():
            self._readings[day_first].add(moment)
        if len(set(moments.values())) > 1:
            self._ambiguous = self._ambiguous or value
        self._all_like_days &= bool(_NUMBER.fullmatch(value)) and int(moment) in _SPREADSHEET_DAYS
        self.count += 1

    def settle(self) -> None:
        if self._ambiguous and len(self._readings) > 1:
            raise ValueError(f"{self._ambiguous!r} could have its day or its month first. {_FIX}")
        if self.count and self._all_like_days:
            raise ValueError("the times could be a spreadsheet's days. Give --time-format days or seconds.")
        self._day_first = next(iter(self._readings))

    @property
    def disordered(self) -> int:
        """How many times go against the log's direction."""
        reading = self._readings[self._day_first]
        return min(reading.rises, reading.falls)

    def elapsed(self, value: str) -> float:
        """A log with its newest entry first is played backwards, which leaves every gap as it was."""
        reading = self._readings[self._day_first]
        since = self._seconds(value, self._day_first) - (reading.first or 0)
        return -since if reading.falls > reading.rises else since

    def _seconds(self, value: str, day_first: bool) -> float:
        if self._format not in (None, "days", "seconds"):
            return _timestamp(datetime.strptime(value, self._format))
        if _NUMBER.fullmatch(value):
            return _epoch(float(value.replace(",", "."))) * (_DAY if self._format == "days" else 1)
        if _ISO.fullmatch(value):
            return _timestamp(datetime.fromisoformat(value))
        date = _YEAR_LAST.search(value) if not value[:4].isdigit() else None
        day_first = bool(date and (day_first or date[2] == "."))
        moment = parser.parse(value, default=_NO_DATE, dayfirst=day_first, tzinfos=lambda _, gap: gap or 0)
        # dateutil swaps the day and the month where it must, which would hide that this reading is wrong.
        if date and moment.day != int(date[1 if day_first else 3]):
            raise ValueError(value)
        return _timestamp(moment)


class _Reading:
    def __init__(self) -> None:
        self.first: float | None = None
        self.rises = self.falls = 0
        self._last = 0.0

    def add(self, moment: float) -> None:
        if self.first is None:
            self.first = self._last = moment
        self.rises += moment > self._last
        self.falls += moment < self._last
        self._last = moment


def _epoch(number: float) -> float:
    """Seconds, from seconds or their thousandths, millionths or billionths."""
    if not math.isfinite(number):
        raise ValueError(number)
    while number > _LATEST_EPOCH_SECONDS:
        number /= 1000
    return number


def _timestamp(moment: datetime) -> float:
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
