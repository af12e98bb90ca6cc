"""The origin's decision, clip by clip, on what to keep. It does no I/O, so a replay can use it."""

from dataclasses import dataclass
from enum import StrEnum, auto

from sayonce.cache.segmented_lru import Segment
from sayonce.cache.sightings import Sightings
from sayonce.config.settings import DAY, MINUTE, KeepSettings
from sayonce.planning.parts import Part
from sayonce_edge.model.records import Pool
from sayonce_edge.model.request import SpeechRequest
from sayonce_edge.model.rules import StoreMode
from sayonce_edge.text.personal import MAY_STAY_IN_MEMORY


class Keep(StrEnum):
    """A clip's class, from the least kept to the most."""

    PERSONAL = auto()
    IMPLAUSIBLE = auto()
    UNWANTED = auto()
    """The store mode keeps nothing new."""
    PRIVATE = auto()
    NAMED = auto()
    """It names or locates a person, so only memory holds it, however many callers hear it."""
    ONCE = auto()
    AGAIN = auto()
    """Several callers have heard it, but too few for it to be stored."""
    REPEATED = auto()
    HOT = auto()
    PUBLISHED = auto()

    @property
    def rank(self) -> int:
        return _RANKS[self]


_RANKS = {keep: rank for rank, keep in enumerate(Keep)}
IN_MEMORY = (Keep.ONCE, Keep.AGAIN)
"""The classes that more callers would bring to the store."""


@dataclass(frozen=True, slots=True)
class Lifetime:
    """Where a class is kept, and for how many seconds."""

    seconds: float = 0
    pool: Pool | None = None
    at_edge: float = 0
    segment: Segment = Segment.ONCE
    """Its place in memory, until the store has it."""

    @property
    def is_prolonged(self) -> bool:
        """Whether a hit extends it. A private clip's is fixed, as is that of one with a single caller."""
        return self.segment is Segment.AGAIN or self.pool not in (None, Pool.PRIVATE)


class Policy:
    def __init__(self, settings: KeepSettings) -> None:
        self._hot_sightings = settings.hot_sightings
        self._min_callers = settings.min_callers
        self.sightings = Sightings(settings)
        long_at_edge = settings.hot_edge_minutes * MINUTE
        self._lives = {
            Keep.PRIVATE: Lifetime(settings.private_minutes * MINUTE, Pool.PRIVATE),
            Keep.NAMED: Lifetime(settings.once_minutes * MINUTE),
            Keep.ONCE: Lifetime(settings.once_minutes * MINUTE),
            Keep.AGAIN: Lifetime(DAY, segment=Segment.AGAIN),
            Keep.REPEATED: Lifetime(
                settings.repeated_days * DAY, Pool.LEARNED, settings.repeated_edge_minutes * MINUTE
            ),
            Keep.HOT: Lifetime(settings.hot_days * DAY, Pool.LEARNED, long_at_edge),
            Keep.PUBLISHED: Lifetime(float("inf"), Pool.PUBLISHED, long_at_edge),
        }

    def life(self, keep: Keep) -> Lifetime:
        return self._lives.get(keep) or Lifetime()

    def classify(
        self,
        part: Part,
        mode: StoreMode,
        speech: SpeechRequest,
        now: float,
        *,
        is_sighting: bool = True,
        is_public: bool = False,
    ) -> Keep:
        """With `is_sighting` off, what would be decided, without counting a sighting.

        A public key's requests are never sightings. Anyone can make them, so anyone could store a text, or
        tell how many had heard it before from how soon it was stored.
        """
        if mode in (StoreMode.NONE, StoreMode.CATALOGUE):
            return Keep.UNWANTED
        if part.composition:
            return Keep.PERSONAL
        if mode is StoreMode.PRIVATE:
            return Keep.PRIVATE
        if mode is StoreMode.AUTO and part.personal and part.personal not in MAY_STAY_IN_MEMORY:
            return Keep.PERSONAL
        if mode is StoreMode.AUTO and not part.plausible:
            return Keep.IMPLAUSIBLE
        if mode is StoreMode.AUTO and part.personal:
            return Keep.NAMED
        if is_public:
            return Keep.ONCE
        count = self.sightings.count(
            part.fingerprint, speech.named_session, speech.subject, now, is_sighting=is_sighting
        )
        keep = self.earned(count)
        return Keep.REPEATED if keep in IN_MEMORY and mode is StoreMode.SHARED else keep

    def earned(self, sightings: int) -> Keep:
        if sightings < self._min_callers:
            return Keep.AGAIN if sightings > 1 else Keep.ONCE
        return Keep.HOT if sightings > self._hot_sightings else Keep.REPEATED


def effective_keep(keep: Keep, pool: Pool | None) -> Keep:
    """The class of a clip found in `pool`. A restart loses sightings, so `keep` alone may be too low."""
    if pool is Pool.PUBLISHED:
        return Keep.PUBLISHED
    return Keep.REPEATED if pool is Pool.LEARNED and keep in IN_MEMORY else keep
