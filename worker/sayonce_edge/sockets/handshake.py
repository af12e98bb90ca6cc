"""Accepting a socket: its key, if the handshake has one, and the protocol that its path speaks."""

from dataclasses import replace
from urllib.parse import urlencode

from sayonce_edge.auth.permissions import check_names
from sayonce_edge.dialects import CREDENTIALS, DIALECTS
from sayonce_edge.dialects.socket_protocol import SocketProtocol
from sayonce_edge.errors import Cause, Refusal
from sayonce_edge.http.fields import query_fields
from sayonce_edge.http.messages import Request
from sayonce_edge.http.websocket import Serve
from sayonce_edge.sockets.caller import Services, SocketCaller, bare_key
from sayonce_edge.sockets.session import SocketSession


async def handshake(services: Services, request: Request) -> Serve:
    """Raises a `Refusal`, which the host sends as an HTTP response."""
    query = query_fields(request.query)
    keys = [key for name in ("key", *CREDENTIALS) if (key := query.pop(name, None))]
    # Whatever the URL calls its key, the guard gets it as `key`, and accepts only a public key there.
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
    for dialect in DIALECTS.values():
        for pattern, protocol in dialect.sockets.items():
            if route := pattern.fullmatch(path):
                return protocol(route, query)
    raise Refusal(Cause.NOT_FOUND, "Sayonce has no such socket. It passes only speech to a provider.")
