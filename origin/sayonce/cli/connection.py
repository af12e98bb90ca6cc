"""How a command reaches a gateway: the one at `--url`, or one started in this process on the store."""

import json
import os
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

import httpx

from sayonce.cli.common import CommandError, load_config
from sayonce.origin import Origin, Purpose
from sayonce.serving.gateway import Gateway
from sayonce_edge.auth.access import DEFAULT_TENANT, Access
from sayonce_edge.errors import BrokenStream
from sayonce_edge.http.messages import Request, Response

_CONNECT_SECONDS = 10


class GatewayClient:
    def __init__(self, send: Callable[[Request], Awaitable[Response]], origin: Origin | None = None) -> None:
        self._send = send
        self.origin = origin
        """The origin, if it runs in this process."""

    async def request(
        self, method: str, path: str, body: Any = None, headers: Mapping[str, str] | None = None
    ) -> tuple[Mapping[str, str], bytes]:
        """The headers and body of a successful reply."""
        try:
            payload = b"" if body is None else json.dumps(body, ensure_ascii=False).encode()
        except UnicodeError:
            raise CommandError("The text is not valid Unicode. Is the terminal set to UTF-8?") from None
        response = await self._send(Request(method, path, headers=headers or {}, body=payload))
        try:
            content = await response.read()
        except BrokenStream:
            raise CommandError("The audio broke off before its end.") from None
        if response.status != 200:
            raise CommandError(_cause(response.status, content))
        return response.headers, content

    async def admin(self, action: str, body: Any = None) -> Any:
        _, content = await self.request("GET" if body is None else "POST", f"/v1/admin/{action}", body)
        try:
            return json.loads(content)
        except ValueError:
            raise CommandError("The server at --url does not answer like Sayonce.") from None


def _cause(status: int, content: bytes) -> str:
    try:
        return str(json.loads(content)["error"]["message"])
    except (ValueError, KeyError, TypeError):
        return f"The gateway answered with status {status}."


@asynccontextmanager
async def connect(
    config: Path | None, url: str | None, tenant: str | None, purpose: Purpose = Purpose.SPEAK
) -> AsyncIterator[GatewayClient]:
    if url is None:
        access = Access(tenant or DEFAULT_TENANT)
        async with Origin(load_config(config)).running(purpose) as origin:
            yield GatewayClient(Gateway(origin, lambda *_: access).handle, origin)
        return
    if tenant is not None:
        raise CommandError("With --url, the tenant comes from SAYONCE_KEY. Leave out --tenant.")
    key = os.environ.get("SAYONCE_KEY", "").strip()
    if not (key.isascii() and key.isprintable()):
        raise CommandError("SAYONCE_KEY does not hold an access key.")
    headers = {"content-type": "application/json"} | ({"authorization": f"Bearer {key}"} if key else {})
    async with httpx.AsyncClient(
        headers=headers, timeout=httpx.Timeout(None, connect=_CONNECT_SECONDS)
    ) as client:

        async def send(request: Request) -> Response:
            try:
                reply = await client.request(
                    request.method,
                    url.rstrip("/") + request.path,
                    headers=dict(request.headers),
                    content=request.body,
                )
            except (httpx.HTTPError, httpx.InvalidURL) as error:
                raise CommandError(f"No whole answer from {url}: {error or type(error).__name__}") from None
            return Response(reply.status_code, dict(reply.headers), reply.content)

        yield GatewayClient(send)
