"""Deciding whether to accept a socket."""

import re
from collections.abc import Awaitable, Callable
from dataclasses import replace
from urllib.parse import urlencode

from sayonce_edge.auth.permissions import check_names
from sayonce_edge.dialects.elevenlabs import socket as elevenlabs
from sayonce_edge.dialects.parsing import CREDENTIALS
from sayonce_edge.dialects.sarvam import socket as sarvam
from sayonce_edge.dialects.socket_protocol import SocketProtocol
from sayonce_edge.errors import Cause, Refusal
from sayonce_edge.http.fields import query_fields
from sayonce_edge.http.messages import Request
from sayonce_edge.http.websocket import Socket
from sayonce_edge.sockets.caller import Services, SocketCaller, bare_key
from sayonce_edge.sockets.session import SocketSession

_PROTOCOLS: dict[re.Pattern[str], Callable[[re.Match[str], dict[str, str]], SocketProtocol]] = {
    elevenlabs.SPEECH_ROUTE: elevenlabs.SpeechSocket,
    elevenlabs.DIALOGUE_ROUTE: elevenlabs.DialogueSocket,
    sarvam.ROUTE: sarvam.SarvamSocket,
}

Serve = Callable[[Socket], Awaitable[None]]
"""Runs an accepted socket to its end, and closes it. Raises only what is unexpected."""


async def handshake(services: Services, request: Request) -> Serve:
    """Raises a `Refusal`, which the host sends as an HTTP response."""
    query = query_fields(request.query)
    keys = [key for name in ("key", *CREDENTIALS) if (key := query.pop(name, None))]
    # The guard takes only a public key from a URL, and knows it by one name.
    caller = SocketCaller(
        services, replace(request, query=urlencode({"key": bare_key(keys[0])} if keys else {})), dict(query)
    )
    try:
        await caller.check()
    except Refusal as refusal:
        has_key = keys or any(request.headers.get(name) for name in CREDENTIALS)
        # A browser cannot set headers, so its key may come in the first message.
        if has_key or refusal.cause is not Cause.UNAUTHORIZED:
            raise
    check_names(request.headers)
    protocol = _protocol_for(request.path, query)
    return lambda socket: SocketSession(protocol, caller, socket).run()


def _protocol_for(path: str, query: dict[str, str]) -> SocketProtocol:
    for pattern, protocol in _PROTOCOLS.items():
        if route := pattern.fullmatch(path):
            return protocol(route, query)
    raise Refusal(Cause.NOT_FOUND, "Sayonce has no such socket. It passes only speech to a provider.")
