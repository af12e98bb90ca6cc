"""How many different callers have asked for a text in the last day."""

import struct
from collections import OrderedDict

from sayonce.config.settings import DAY, KeepSettings

# When, then a hash of the session and of the subject; 0 is none. Packed, because there are very many.
_SIGHTING = struct.Struct("dII")


class Sightings:
    def __init__(self, settings: KeepSettings) -> None:
        self._settings = settings
        self._seen: OrderedDict[int, bytes] = OrderedDict()
        """By fingerprint, least recent first. 100,000 take 19 MB, and would take 25 MB in an `Lru`."""

    def count(
        self, fingerprint: str, session: str | None, subject: str | None, now: float, *, is_sighting: bool
    ) -> int:
        """The day's callers of a text, with this one if new. `is_sighting` records the sighting."""
        if (name := hash(fingerprint)) in self._seen:
            self._seen.move_to_end(name)
        seen = [each for each in _SIGHTING.iter_unpack(self._seen.get(name, b"")) if each[0] > now - DAY]
        session_tag, subject_tag = _tag(session), _tag(subject)
        if session or subject:
            is_new = not any(0 != session_tag == each[1] or 0 != subject_tag == each[2] for each in seen)
        else:
            is_new = not seen or now - seen[-1][0] >= self._settings.anonymous_seconds
        if is_new:
            seen = [*seen[1 - most_remembered(self._settings) :], (now, session_tag, subject_tag)]
            if is_sighting:
                self._seen[name] = b"".join([_SIGHTING.pack(*each) for each in seen])
                if len(self._seen) > self._settings.tracked_texts:
                    self._seen.popitem(last=False)
        return len(seen)

    def forget(self, fingerprint: str) -> None:
        self._seen.pop(hash(fingerprint), None)


def most_remembered(settings: KeepSettings) -> int:
    """How many sightings of one text are kept. More could not change its class."""
    return max(settings.hot_sightings + 1, settings.min_callers)


def _tag(name: str | None) -> int:
    """A collision only makes two callers count as one, which keeps less."""
    return (hash(name) & 0xFFFFFFFF or 1) if name else 0
