"""The Cloudflare adapter: between the Workers runtime's JavaScript objects and the edge's plain ones.

Imports are snapshotted at deploy time, so nothing here touches the runtime until a request comes.
"""

import asyncio
import json
import logging
import re
import time
from collections.abc import Awaitable, Callable, Coroutine, Mapping
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any, NamedTuple

import js
from pyodide.ffi import JsException, create_proxy, to_js
from workers import WorkerEntrypoint, import_from_javascript

from sayonce_edge.errors import BrokenStream, Cause, Refusal
from sayonce_edge.http.messages import MAX_BODY_BYTES, Arriving, Chunks, Request, Response
from sayonce_edge.http.websocket import CloseCode, Closed, Serve, Socket
from sayonce_edge.pipeline.origin_protocol import DISCARD_HEADER, DISCARD_SECONDS
from sayonce_edge.remote.buffered_socket import BufferedSocket
from sayonce_edge.remote.gateway import RemoteGateway, log_failure
from sayonce_edge.remote.platform import CacheEntry, Unreachable
from sayonce_edge.remote.settings import VARIABLES, Misconfigured, Settings
from sayonce_edge.routes.responses import refused
from sayonce_edge.routes.uploads import is_upload

log = logging.getLogger(__name__)

_URL = re.compile(r"(?P<site>(?P<scheme>[^:]*)://[^/?]*)(?P<path>[^?]*)\??(?P<query>.*)")
_RUNG = re.compile(r"RATE_([0-9]+)")
_LABEL_HEADER = "sayonce-label"
_SOCKET_EVENTS = ("message", "close", "error")

Handler = Callable[[Request, Arriving | None], Awaitable[Response | Serve]]


@dataclass(slots=True)
class _Invocation:
    """The request being served. Its JavaScript objects are useless to any other."""

    request: Any
    context: Any
    site: str
    task: asyncio.Task[Any] | None
    """The one that answers, until it is sure to finish."""

    def outlast_caller(self) -> None:
        """Before a long wait. If the caller left, the runtime would never wake it, nor free what it holds."""
        task, self.task = self.task, None
        if task and not task.done():
            finished = task.get_loop().create_future()
            task.add_done_callback(lambda _: finished.set_result(None))
            self.context.waitUntil(finished)


_invocation: ContextVar[_Invocation] = ContextVar("invocation")


class _Functions(NamedTuple):
    parse: Any
    stringify: Any
    from_entries: Any
    response: Any
    match: Any


@cache
def _js() -> _Functions:
    """What every hit calls. Each dot after `js` makes a new proxy, and a snapshot cannot hold one."""
    return _Functions(
        js.JSON.parse, js.JSON.stringify, js.Object.fromEntries, js.Response.new, js.caches.default.match
    )


class Default(WorkerEntrypoint):  # type: ignore[misc]
    async def fetch(self, request: Any) -> Any:
        incoming = request.js_object
        url = _URL.fullmatch(incoming.url)
        assert url
        _invocation.set(_Invocation(incoming, self.ctx, url["site"], asyncio.current_task()))
        return await _answer(incoming, url)


async def _answer(incoming: Any, url: re.Match[str]) -> Any:
    method = incoming.method
    headers = json.loads(_js().stringify(_js().from_entries(incoming.headers)))
    upload = incoming.body if is_upload(url["path"]) else None
    reading = None if upload or method in ("GET", "HEAD") else _start_reading(incoming, headers)
    answer = await _isolate.handler()(
        Request(method, url["path"], url["query"], headers, b"", url["scheme"], upload),
        partial(_body, reading) if reading else None,
    )
    if reading:
        # A refusal can come first, and the runtime resets a connection whose body is unread.
        with suppress(Refusal):
            await _arrived(reading)
    if upload and isinstance(answer, Response) and not (incoming.bodyUsed or upload.locked):
        answer = replace(answer, body=answer.chunks(), close=partial(_discard, upload))
    return await _outgoing(answer) if isinstance(answer, Response) else _upgraded(answer)


class _Isolate:
    """Cloudflare may keep an isolate when only its variables or secrets change, so each request looks."""

    def __init__(self) -> None:
        self._env: Any = None
        self._names: Any = None
        self._built: tuple[str, Handler] | None = None

    def handler(self) -> Handler:
        if self._env is None:
            self._env, self._names = import_from_javascript("cloudflare:workers").env, to_js(list(VARIABLES))
        variables = _js().stringify(self._env, self._names)
        if self._built is None or self._built[0] != variables:
            self._built = variables, self._build(json.loads(variables))
        return self._built[1]

    def _build(self, variables: Mapping[str, object]) -> Handler:
        try:
            settings = Settings.read(variables)
        except Misconfigured as error:
            refusal = Refusal(Cause.INTERNAL_ERROR, f"The Worker is not set up. {error}")
            log.error(refusal.message)

            async def refuse(request: Request, _: Arriving | None) -> Response:
                return refused(request.path, refusal)

            return refuse
        rungs = [int(rung[1]) for name in js.Object.keys(self._env) if (rung := _RUNG.fullmatch(name))]
        return RemoteGateway(settings, _Cloudflare(self._env), rungs, time.time).answer


_isolate = _Isolate()


class _Cloudflare:
    """The edge's `Platform`. If the cache or a limiter fails, requests go on without it."""

    def __init__(self, env: Any) -> None:
        self._env = env

    async def fetch(
        self, method: str, url: str, headers: Mapping[str, str], body: Any, stall_seconds: float | None
    ) -> Response:
        (invocation := _invocation.get()).outlast_caller()
        controller = js.AbortController.new()
        abort = controller.abort.bind(controller)
        signals = [controller.signal] if stall_seconds else [controller.signal, invocation.request.signal]

        async def answer(ask: Callable[[], Any]) -> Any:
            timer = stall_seconds and js.setTimeout(abort, stall_seconds * 1000)
            try:
                return await ask()
            except JsException as error:
                if not stall_seconds and invocation.request.signal.aborted:
                    raise Refusal(Cause.INVALID_REQUEST, "The caller has left.") from None
                raise Unreachable(error.message) from None
            except asyncio.CancelledError:
                # A socket outlives a context that fails, and the origin would go on with that context's call.
                abort()
                raise
            finally:
                if timer:
                    js.clearTimeout(timer)

        async def next_chunk() -> bytes | None:
            if reader is None or (read := await answer(reader.read)).done:
                return None
            chunk: bytes = read.value.to_bytes()
            return chunk

        async def close() -> None:
            abort()

        options = {"method": method, "headers": dict(headers), "redirect": "manual", "cache": "no-store"}
        sent = {"signal": js.AbortSignal.any(to_js(signals))} | ({"body": body} if body else {})
        response = await answer(lambda: js.fetch(url, _object(options | sent)))
        content_type = response.headers.get("content-type") or "application/octet-stream"
        reader = response.body.getReader() if response.body else None
        return Response(response.status, {"content-type": content_type}, Chunks(next_chunk), close)

    async def upload(self, url: str, headers: Mapping[str, str], upload: Any) -> Response:
        """The runtime pipes the caller's stream, so none of it passes through Python."""
        return await self.fetch("POST", url, {**headers, DISCARD_HEADER: "1"}, upload, None)

    async def connect(self, url: str, headers: Mapping[str, str]) -> Socket:
        options = {"headers": {**headers, "upgrade": "websocket"}, "redirect": "manual"}
        try:
            response = await js.fetch(url, _object(options))
            if response.webSocket:
                return _accepted(response.webSocket)
            if response.body:
                await response.body.cancel()
        except JsException as error:
            raise Unreachable(error.message) from None
        raise Unreachable(f"it answered {response.status}.")

    def later(self, work: Coroutine[Any, Any, None]) -> None:
        _later(work)

    async def cached(self, address: str) -> CacheEntry | None:
        with suppress(JsException):
            if entry := await _js().match(_cache_url(address)):
                headers, body = entry.headers, Chunks(partial(_all_of, entry), entry)
                size = headers.get("content-length")
                return CacheEntry(headers.get(_LABEL_HEADER) or "", int(size) if size else None, body)
        return None

    async def cache(self, address: str, label: str, data: bytes, ttl: int) -> None:
        headers = {"cache-control": f"max-age={ttl}", _LABEL_HEADER: label}
        entry = js.Response.new(to_js(data), headers=_object(headers))
        with suppress(JsException):
            await js.caches.default.put(_cache_url(address), entry)

    async def limit(self, rung: int, key_id: str) -> bool:
        with suppress(JsException):
            return bool((await getattr(self._env, f"RATE_{rung}").limit(key=key_id)).success)
        return True


async def _all_of(entry: Any) -> bytes | None:
    try:
        return None if entry.bodyUsed else bytes((await entry.arrayBuffer()).to_bytes())
    except JsException as error:
        raise Unreachable(error.message) from None


def _cache_url(address: str) -> str:
    """Only this Worker answers on its site, and an address holds a keyed hash, so no visitor can fetch it."""
    return f"{_invocation.get().site}/.sayonce/{address}"


def _object(values: Mapping[str, Any]) -> Any:
    return to_js(values, dict_converter=js.Object.fromEntries)


def _later(work: Coroutine[Any, Any, None]) -> None:
    async def run() -> None:
        try:
            await work
        except Exception as error:
            log_failure(error)

    _invocation.get().context.waitUntil(asyncio.ensure_future(run()))


def _start_reading(incoming: Any, headers: Mapping[str, str]) -> asyncio.Future[Any]:
    length = headers.get("content-length", "")
    is_small = length.isdecimal() and int(length) <= MAX_BODY_BYTES
    return asyncio.ensure_future(incoming.arrayBuffer() if is_small else _bounded_body(incoming))


async def _arrived(reading: asyncio.Future[Any]) -> Any:
    if not reading.done():
        _invocation.get().outlast_caller()
    try:
        return await reading
    except JsException:
        raise Refusal(Cause.INVALID_REQUEST, "The body was cut off.") from None


async def _body(reading: asyncio.Future[Any]) -> bytes:
    body = await _arrived(reading)
    return body if isinstance(body, bytes) else bytes(body.to_bytes())


async def _bounded_body(incoming: Any) -> bytes:
    """Stops reading once it has more than the edge accepts."""
    _invocation.get().outlast_caller()
    body = bytearray()
    if incoming.body:
        reader = incoming.body.getReader()
        while len(body) <= MAX_BODY_BYTES and not (read := await reader.read()).done:
            body += read.value.to_bytes()
    return bytes(body)


async def _discard(upload: Any) -> None:
    """After a refusal is sent, and before it ends. With a body unread, the runtime resets the connection."""
    with suppress(JsException):
        await upload.pipeTo(js.WritableStream.new(), signal=js.AbortSignal.timeout(DISCARD_SECONDS * 1000))


async def _outgoing(response: Response) -> Any:
    if isinstance(response.body, bytes):
        body = None if response.status in (204, 304) else to_js(response.body)
        await response.close()
    elif isinstance(response.body, Chunks) and response.body.handle is not None:
        body = response.body.handle.body
        await response.close()
    else:
        stream = js.IdentityTransformStream.new()
        body = stream.readable
        _later(_copy_body(response, stream.writable.getWriter()))
    # One string crosses to JavaScript faster than a dictionary does.
    options = json.dumps({"status": response.status, "headers": response.headers})
    return _js().response(body, _js().parse(options))


async def _copy_body(response: Response, writer: Any) -> None:
    """A write waits for the caller to read, and fails once the caller has left."""
    is_whole = False
    try:
        with suppress(BrokenStream, JsException):
            async for chunk in response.chunks():
                await writer.write(to_js(chunk))
            is_whole = True
    finally:
        await response.close()
        with suppress(JsException):
            await (writer.close() if is_whole else writer.abort(js.Error.new("The audio broke off.")))


def _upgraded(serve: Serve) -> Any:
    """The socket's tasks all belong to the request that opened it, which lasts as long as the socket."""
    client, server = js.Object.values(js.WebSocketPair.new())
    socket = _accepted(server)

    async def run() -> None:
        try:
            await serve(socket)
        finally:
            await socket.close(CloseCode.INTERNAL, "")

    _later(run())
    return js.Response.new(None, status=101, webSocket=client)


def _accepted(end: Any) -> BufferedSocket:
    """It must be closed, to free its listener. Only the first close counts."""
    is_closed = False

    def send(message: str | bytes) -> None:
        try:
            end.send(message if isinstance(message, str) else to_js(message))
        except JsException:
            raise Closed from None

    def close(code: int, reason: str) -> None:
        nonlocal is_closed
        if not is_closed:
            is_closed = True
            with suppress(JsException):
                end.close(code, reason)
            for event in _SOCKET_EVENTS:
                end.removeEventListener(event, listener)
            listener.destroy()

    def on_event(event: Any) -> None:
        if event.type != "message":
            socket.ended()
        else:
            socket.arrived(event.data.encode() if isinstance(event.data, str) else event.data.to_bytes())

    socket, listener = BufferedSocket(send, lambda: end.bufferedAmount, close), create_proxy(on_event)
    for event in _SOCKET_EVENTS:
        end.addEventListener(event, listener)
    end.binaryType = "arraybuffer"
    end.accept()
    return socket
