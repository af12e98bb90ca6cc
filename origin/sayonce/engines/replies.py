"""Reading the parts of a provider's JSON that every provider has."""

from base64 import b64decode
from typing import Any

from sayonce.engines.interface import EngineFailure

NOT_AUDIO = "The provider sent something other than audio."


def audio_from(encoded: Any) -> bytes:
    try:
        return b64decode(encoded, validate=True)
    except (TypeError, ValueError):
        raise EngineFailure(NOT_AUDIO) from None


def read_error(body: Any) -> tuple[object, object]:
    """Whatever stands where the message and the code should. Many servers answer in FastAPI's shapes."""
    match body:
        case {"detail": dict(error)} | {"error": dict(error)}:
            return error.get("message"), error.get("code") or error.get("status")
        case {"detail": [{"loc": list(place), "msg": message}, *_]}:
            return f"{'.'.join(map(str, place))}: {message}", None
        case {"detail": message} | {"error": message} | {"message": message}:
            return message, None
    return None, None
