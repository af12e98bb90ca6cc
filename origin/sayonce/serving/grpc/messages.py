"""Between gRPC's messages, metadata and statuses, and the JSON and headers of Google's REST dialect."""

import json
from collections.abc import Mapping
from typing import Any

import grpc
from google.cloud.texttospeech_v1beta1 import types
from google.protobuf.json_format import MessageToDict
from google.protobuf.message import DecodeError
from starlette.types import Message

from sayonce.serving import asgi
from sayonce_edge.errors import Cause, Refusal
from sayonce_edge.http.messages import json_bytes

Context = Any
"""A call, as `grpc.aio.ServicerContext`."""
Metadata = tuple[tuple[str, str], ...]

_HTTP_ONLY = ("content-type", "content-length", "cache-control", "vary", "www-authenticate")


def message_type(name: str) -> Any:
    """The plain protobuf class. On the wire, v1beta1's messages are v1's with a few more fields."""
    return getattr(types, name).pb()


def as_dict(name: str, data: bytes) -> dict[str, Any]:
    """A message as the SDK's REST transport would write it."""
    try:
        message = message_type(name).FromString(data)
    except DecodeError:
        raise Refusal(Cause.INVALID_REQUEST, f"The message is not a valid {name}.") from None
    size = message.ByteSize()
    message.DiscardUnknownFields()
    if message.ByteSize() != size:
        # It may change the sound, and without its name it cannot be passed on.
        advice = "Upgrade google-cloud-texttospeech there, or use REST."
        raise Refusal(Cause.UNSUPPORTED_OPTION, f"The message has a field that the gateway lacks. {advice}")
    values: dict[str, Any] = MessageToDict(message, use_integers_for_enums=True)
    return values


def as_json(name: str, data: bytes) -> bytes:
    return json_bytes(as_dict(name, data))


def headers_of(context: Context) -> dict[str, str]:
    return {name: value for name, value in context.invocation_metadata() if isinstance(value, str)}


async def fail(context: Context, error: Mapping[str, Any], metadata: Metadata = ()) -> None:
    """Ends the call with the JSON that the dialect has made of a refusal. It always raises."""
    status, message, details = (error["error"][name] for name in ("status", "message", "details"))
    await context.abort(
        grpc.StatusCode[status], message, (*metadata, ("sayonce-error", details[0]["reason"]))
    )


class HttpResponse:
    """Gathers one from ASGI's messages."""

    def __init__(self) -> None:
        self.status = 0
        self.metadata: Metadata = ()
        self.is_whole = False
        self._chunks: list[bytes] = []

    def take(self, message: Message) -> None:
        if "status" in message:
            self.status, headers = message["status"], asgi.decoded(message["headers"])
            self.metadata = tuple(each for each in headers.items() if each[0] not in _HTTP_ONLY)
        else:
            self._chunks.append(message.get("body", b""))
            self.is_whole = not message.get("more_body")

    def pop_body(self) -> bytes:
        chunks, self._chunks = self._chunks, []
        return b"".join(chunks)

    async def fail_unless_ok(self, context: Context) -> None:
        if not self.is_whole:
            raise Refusal(Cause.INTERNAL_ERROR, "The reply broke off.")
        if self.status != 200:
            await fail(context, json.loads(self.pop_body()), self.metadata)
