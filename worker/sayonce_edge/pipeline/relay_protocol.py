"""How the edge and the origin talk while they relay a provider's socket.

The edge opens a signed WebSocket that says what to dial. Each message on it is a kind, then a payload. The
origin never closes first, because a Worker's socket forgets what it has not yet read when that happens.
"""

from enum import StrEnum

WINDOW_BYTES = 512 * 1024
"""The origin waits while this much is unacknowledged. A Worker has no other way to slow a sender down."""
ACKNOWLEDGE_BYTES = WINDOW_BYTES // 4
_BYTES_TO_HOLD_A_MESSAGE = 64


class Up(StrEnum):
    """From the edge."""

    MESSAGE = "M"
    """The characters to charge, a space, and a message for the provider."""
    SAID = "S"
    """A `SpeechRequest` for a sentence that has gone to the provider, for the shadow cache to count."""
    ACKNOWLEDGED = "A"
    """The `weight` of messages that have been passed to the client."""
    STOPPING = "T"
    """The edge's host is about to stop."""


class Down(StrEnum):
    """From the origin."""

    OPEN = "O"
    MESSAGE = "M"
    CLOSED = "C"
    """The provider's close code, a space, and its reason."""
    REFUSAL = "R"
    STOPPING = "T"


def unpacked(data: bytes) -> tuple[str, str]:
    text = data.decode()
    return text[:1], text[1:]


def weight(message: str) -> int:
    return len(message.encode()) + _BYTES_TO_HOLD_A_MESSAGE
