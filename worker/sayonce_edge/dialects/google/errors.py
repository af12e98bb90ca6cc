"""Google's errors. Its SDK chooses an exception by the HTTP status over REST, and by `status` over gRPC."""

from typing import Any

from sayonce_edge.errors import Cause, Refusal

_NAMES = {
    400: "INVALID_ARGUMENT",
    401: "UNAUTHENTICATED",
    403: "PERMISSION_DENIED",
    404: "NOT_FOUND",
    405: "UNIMPLEMENTED",
    429: "RESOURCE_EXHAUSTED",
    500: "INTERNAL",
    503: "UNAVAILABLE",
}


def http_status(refusal: Refusal) -> int:
    """Google has no 413, 422 or 502, and takes an unknown voice for a bad argument."""
    if refusal.status in _NAMES and refusal.cause is not Cause.VOICE_NOT_FOUND:
        return refusal.status
    return 400 if refusal.status < 500 else 503


def error(refusal: Refusal) -> dict[str, Any]:
    code = http_status(refusal)
    cause = {
        "@type": "type.googleapis.com/google.rpc.ErrorInfo",
        "reason": refusal.cause,
        "domain": "sayonce",
    }
    return {"error": {"code": code, "message": refusal.message, "status": _NAMES[code], "details": [cause]}}
