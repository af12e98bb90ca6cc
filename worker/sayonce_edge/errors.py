"""Why a request gets no audio. Each dialect renders a `Refusal` in its own error shape."""

from dataclasses import KW_ONLY, dataclass, replace
from enum import StrEnum, auto


class Cause(StrEnum):
    """The stable code that a client sees."""

    INVALID_JSON = auto()
    INVALID_REQUEST = auto()
    UNSPEAKABLE_TEXT = auto()
    IMPLAUSIBLE_TEXT = auto()
    TEXT_TOO_LONG = auto()
    BODY_TOO_LARGE = auto()
    UNKNOWN_FORMAT = auto()
    UNSUPPORTED_OPTION = auto()
    VOICE_NOT_FOUND = auto()
    NOT_FOUND = auto()
    NOT_PUBLISHED = auto()
    METHOD_NOT_ALLOWED = auto()
    UNAUTHORIZED = auto()
    FORBIDDEN = auto()
    RATE_LIMITED = auto()
    BUDGET_SPENT = auto()
    PROVIDER_REFUSED = auto()
    ENGINE_FAILED = auto()
    ENGINE_BUSY = auto()
    UNAVAILABLE = auto()
    INTERNAL_ERROR = auto()


_STATUS = {
    Cause.INVALID_JSON: 400,
    Cause.TEXT_TOO_LONG: 400,
    Cause.UNAUTHORIZED: 401,
    Cause.FORBIDDEN: 403,
    Cause.VOICE_NOT_FOUND: 404,
    Cause.NOT_FOUND: 404,
    Cause.NOT_PUBLISHED: 404,
    Cause.METHOD_NOT_ALLOWED: 405,
    Cause.BODY_TOO_LARGE: 413,
    Cause.RATE_LIMITED: 429,
    Cause.BUDGET_SPENT: 429,
    Cause.INTERNAL_ERROR: 500,
    Cause.ENGINE_FAILED: 502,
    Cause.ENGINE_BUSY: 503,
    Cause.UNAVAILABLE: 503,
}


@dataclass(eq=False, repr=False)
class Refusal(Exception):
    """An answer in place of audio. The message is for the caller, so it is never logged."""

    cause: Cause
    message: str
    _: KW_ONLY
    status: int = 0
    """The cause's own, unless one is given."""
    retry_after: int | None = None
    provider_code: str | None = None

    def __post_init__(self) -> None:
        super().__init__(self.message)
        self.status = self.status or _STATUS.get(self.cause, 422)

    @property
    def code(self) -> str:
        """A provider's own code wins, because clients branch on it."""
        return self.provider_code or self.cause.value

    def copy(self) -> "Refusal":
        """For raising in several tasks, which would otherwise share one growing traceback."""
        return replace(self)


class BrokenStream(Exception):
    """Audio stopped before its end. The host must break the connection, never close it cleanly."""
