"""Speech to text. The edge checks the key and its rate, and passes the audio to the origin as it arrives."""

import asyncio
import json
import re
from collections.abc import Awaitable, Callable
from contextlib import suppress
from secrets import token_hex
from typing import NoReturn

from sayonce_edge.auth.access import Access, KeyRole
from sayonce_edge.dialects import owner_of
from sayonce_edge.dialects.socket_protocol import close_code
from sayonce_edge.errors import Cause, Refusal
from sayonce_edge.http.messages import MAX_BODY_BYTES, Request, Response, json_bytes
from sayonce_edge.http.websocket import CloseCode, Closed, Serve, Socket, SocketDone, Stopping, closing_after
from sayonce_edge.pipeline.origin_protocol import TRANSCRIPTIONS_PATH, OriginClient, refusal_from
from sayonce_edge.pipeline.relay_protocol import Down, Up
from sayonce_edge.routes.responses import wrong_method
from sayonce_edge.routes.uploads import passed_on
from sayonce_edge.sockets.caller import Services
from sayonce_edge.sockets.relay import OriginSocket

SOCKET_PATH = re.compile(r"/v1/realtime/?")
TURN_COMMITTED = "input_audio_buffer.committed"


def error_event(refusal: Refusal, client_event_id: str | None = None) -> dict[str, object]:
    """Without an id of its own."""
    error = owner_of("/v1/realtime").error(refusal)["error"]
    return {"type": "error", "error": error | {"event_id": client_event_id}}


def event_text(event: dict[str, object]) -> str:
    return json_bytes({**event, "event_id": f"event_{token_hex(10)}"}).decode()


def _check_role(access: Access) -> None:
    """Anyone can copy a public key from its page, and its budget counts only speech."""
    if access.role is KeyRole.PUBLIC:
        raise Refusal(Cause.FORBIDDEN, "A public key may not transcribe. Use a server key.")


class Transcriptions:
    def __init__(
        self, services: Services, origin: OriginClient, count: Callable[[Access], Awaitable[None]]
    ) -> None:
        """`count` counts one request against a key's rate, or raises a `Refusal`."""
        self._services = services
        self._origin = origin
        self._count = count

    async def upload(self, request: Request, access: Access) -> Response:
        if request.method != "POST":
            return wrong_method(request.path, "POST")
        _check_role(access)
        return await passed_on(self._origin, TRANSCRIPTIONS_PATH, request, access)

    async def handshake(self, request: Request) -> Serve:
        """Asks the origin whether it has room, so that a refusal can still be an HTTP response."""
        ports = self._services.ports

        async def check() -> Access:
            return self._services.guard(request, await ports.state(), ports.clock())

        async def count() -> None:
            await self._count(access)

        async def connect() -> Socket:
            if ports.origin_socket is None:
                raise Refusal(Cause.UNAVAILABLE, "This host cannot open a socket to the origin.")
            signed = self._services.signatures.signed("GET", TRANSCRIPTIONS_PATH, b"", access, ports.clock())
            return await ports.origin_socket(signed)

        access = await check()
        await count()
        _check_role(access)
        await (await self._origin.ask("GET", TRANSCRIPTIONS_PATH, b"", access)).read()
        return lambda client: _Relay(client, check, count).run(connect)


class _Relay:
    """The key is checked again for every message either way, and each turn counts as a request."""

    def __init__(
        self, client: Socket, check: Callable[[], Awaitable[Access]], count: Callable[[], Awaitable[None]]
    ) -> None:
        self._client = client
        self._check = check
        self._count = count

    async def run(self, connect: Callable[[], Awaitable[Socket]]) -> None:
        async with closing_after(self._client, self._refuse):
            await self._relay(OriginSocket(await connect()))

    async def _refuse(self, refusal: Refusal) -> None:
        with suppress(Closed):
            await self._client.send(event_text(error_event(refusal)))
        await self._client.close(close_code(refusal), refusal.cause)

    async def _relay(self, link: OriginSocket) -> None:
        try:
            async with asyncio.TaskGroup() as group:
                group.create_task(self._pass_up(link))
                group.create_task(self._pass_down(link))
        except ExceptionGroup as errors:
            raise errors.exceptions[0] from None
        finally:
            await link.socket.close(CloseCode.NORMAL, "")

    async def _pass_up(self, link: OriginSocket) -> NoReturn:
        while True:
            try:
                data = await self._client.receive()
            except Stopping:
                await link.send(Up.STOPPING, "")
                continue
            await self._check()
            if len(data) >= MAX_BODY_BYTES:  # The origin has the same limit, and the kind takes a byte.
                raise Refusal(Cause.BODY_TOO_LARGE, f"A message must be under {MAX_BODY_BYTES // 1024} KiB.")
            try:
                await link.send(Up.MESSAGE, data.decode())
            except UnicodeDecodeError:
                raise Refusal(Cause.INVALID_JSON, "A message must be JSON, with audio in base64.") from None
            # A burst of messages must not keep other callers waiting.
            await asyncio.sleep(0)

    async def _pass_down(self, link: OriginSocket) -> NoReturn:
        while True:
            kind, payload = await link.receive()
            if kind == Down.REFUSAL:
                raise refusal_from(payload.encode())
            if kind == Down.CLOSED:
                code, _, reason = payload.partition(" ")
                raise SocketDone(int(code), reason)
            await self._check()
            if json.loads(payload)["type"] == TURN_COMMITTED:
                await self._count()
            await self._client.send(payload)
