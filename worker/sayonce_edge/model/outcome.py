"""How a request was served. Headers, statistics and the command line all read this one value."""

from collections.abc import Mapping, Sequence
from dataclasses import field
from enum import StrEnum, auto
from urllib.parse import quote

from sayonce_edge.model.request import Arm
from sayonce_edge.read_only import read_only

CLIENT_MAX_AGE = 30
MAX_REPORTED_CLIPS = 32
OWN_REQUEST_ID = "sayonce"
"""The `request-id` of a reply that no one call to the provider made. It is never sent on as context."""
PROVIDER_HEADERS = ("request-id", "history-item-id", "x-character-count", "character-cost")
"""The provider's reply headers that clients read."""


class Source(StrEnum):
    """Where audio came from, nearest first."""

    EDGE = auto()
    PUBLISHED = auto()
    """A warmed rendition, which the edge read from the store."""
    MEMORY = auto()
    STORE = auto()
    STALE = auto()
    """An expired clip, served because the engine is down."""
    COLLAPSED = auto()
    """A synthesis that another request had already started."""
    ENGINE = auto()


class Result(StrEnum):
    HIT = auto()
    PARTIAL = auto()
    MISS = auto()
    BYPASS = auto()


class Fallback(StrEnum):
    """What stood in for an engine that could not speak."""

    VOICE = auto()
    APOLOGY = auto()


@read_only
class Outcome:
    result: Result
    source: Source
    """The furthest that any clip came."""
    total: int
    cached: int
    """The caller's characters that this request does not send to the engine."""
    edge_ttl: int = 0
    """Seconds for which the edge may keep the rendition."""
    key: str = ""
    generation: int = 0
    """With `key`, what the origin believes. An edge that disagrees is stale, and keeps nothing."""
    would_cache: int | None = None
    """In observe mode, what `cached` would have been."""
    language: str | None = None
    fallback: Fallback | None = None
    clips: Sequence[tuple[Source, int]] = ()
    """The first clips' sources, each with its length in the caller's characters."""
    spent: Sequence[tuple[str, float]] = ()
    """The origin's steps up to the first audio, in milliseconds."""
    provider_headers: Mapping[str, str] = field(default_factory=dict)
    may_fall_back: bool = False
    """A fallback could still take over, after the headers have gone. So clients may not keep the reply."""
    arm: Arm | None = None
    """The same URL then gives other sessions another voice, so clients may not keep the reply."""
    ignored: Sequence[str] = ()
    voice: str = ""
    """With `engine`, what the reply is counted under."""
    engine: str = ""
    learned: str = ""
    """Names the reply's learned clips. The edge keeps it beside the audio, and reports it for each hit."""

    def headers(self) -> dict[str, str]:
        is_keepable = self.edge_ttl and not (self.may_fall_back or self.arm)
        paid = str(self.total - self.cached)
        headers = {
            "cache-status": self._cache_status(),
            "cache-control": f"private, max-age={CLIENT_MAX_AGE}" if is_keepable else "no-store",
            "sayonce-characters": f"total={self.total}, cached={self.cached}",
            "request-id": OWN_REQUEST_ID,
            "x-character-count": paid,
            "character-cost": paid,
            **self.provider_headers,
        }
        if self.would_cache is not None:
            headers["sayonce-observed"] = f"total={self.total}, cached={self.would_cache}"
        if self.fallback:
            headers["sayonce-fallback"] = self.fallback
        if self.arm:
            headers["sayonce-arm"] = quote(self.arm.profile)
        if self.ignored:
            headers["sayonce-ignored"] = ", ".join(self.ignored)
        if self.clips:
            headers["sayonce-clips"] = ", ".join(f"{source}={length}" for source, length in self.clips)
        if self.spent:
            headers["server-timing"] = ", ".join(f"{step};dur={time:.1f}" for step, time in self.spent)
        return headers

    def _cache_status(self) -> str:
        """RFC 9211, with all of Sayonce's tiers as one cache."""
        if self.result is Result.HIT:
            return f"sayonce; hit; detail={self.source}"
        return f"sayonce; fwd={self.result}" + ("; collapsed" if self.source is Source.COLLAPSED else "")
