"""A clip, and an order for one."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from sayonce.cache.policy import Keep
from sayonce.replies.plan import Part
from sayonce_edge.formats import AudioFormat
from sayonce_edge.records import Address, Pool, Record
from sayonce_edge.timings import Timings
from sayonce_edge.voices import Resolved

_BYTES_PER_ENTRY = 1000
_BYTES_PER_CHARACTER = 84


def memory_size(audio_bytes: int, characters: int) -> int:
    """What an entry costs in memory, with its timings and bookkeeping."""
    return audio_bytes + characters * _BYTES_PER_CHARACTER + _BYTES_PER_ENTRY


def voice_labels(resolved: Resolved) -> dict[str, Any]:
    """What a stored object's header says of its voice."""
    return {
        "voice": resolved.voicing.voice,
        "profile": resolved.profile,
        "language": resolved.voicing.language,
    }


@dataclass(frozen=True, slots=True)
class Clip:
    """Whole, checked speech, as mono 16-bit PCM."""

    pcm: bytes
    sample_rate: int
    timings: Timings
    """For the text that the engine was given."""
    openings: dict[AudioFormat, bytes] = field(default_factory=dict, init=False, compare=False, repr=False)
    """The first few kilobytes of a reply that begins with this clip. They last as long as it does."""

    @property
    def size(self) -> int:
        return memory_size(len(self.pcm), len(self.timings.text))

    def to_meta(self) -> dict[str, Any]:
        timings = self.timings
        return {
            "text": timings.text,
            "sample_rate": self.sample_rate,
            "starts": timings.starts,
            "ends": timings.ends,
        }

    @classmethod
    def from_record(cls, record: Record) -> "Clip":
        meta: Mapping[str, Any] = record.meta
        return cls(
            record.body,
            meta["sample_rate"],
            Timings(meta["text"], tuple(meta["starts"]), tuple(meta["ends"])),
        )


@dataclass(frozen=True, slots=True)
class Order:
    """A clip that a reply needs, and what may be kept of it."""

    tenant: str
    generation: int
    """The tenant's when the request arrived. Nothing that a later purge names is kept."""
    resolved: Resolved
    part: Part
    keep: Keep
    key: str
    """The part's key; for a private clip, that key for one subject; for a public key, for one visitor."""
    subject: str | None = None
    """A private clip's subject, as `Keys.subject` tags it."""
    zero_retention: bool = False
    is_public: bool = False
    """A public key asked for it."""
    heard_by: str | None = None
    """The request's subject, as `Keys.subject` tags it, whatever the clip's class."""

    def address(self, pool: Pool) -> Address:
        return Address(
            pool, self.tenant, self.part.fingerprint, self.key if pool is Pool.PRIVATE else self.part.key
        )

    @property
    def pools(self) -> tuple[Pool, ...]:
        """Where to look, best first. A private request may use shared clips, but never adds to them."""
        return (
            (Pool.PUBLISHED, Pool.LEARNED, Pool.PRIVATE) if self.subject else (Pool.PUBLISHED, Pool.LEARNED)
        )
