"""The grpcio server. Its calls go to the same ASGI application as HTTP's, so they meet the same rules."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any
from urllib.parse import urlencode

import grpc
from google.protobuf.json_format import Parse
from starlette.types import ASGIApp, Message

from sayonce.serving import asgi
from sayonce.serving.grpc import messages
from sayonce.serving.grpc.messages import Context, Metadata
from sayonce.serving.grpc.stream import StreamingCall
from sayonce_edge.dialects.google import errors
from sayonce_edge.dialects.google.http import PATH
from sayonce_edge.errors import Cause, Refusal
from sayonce_edge.http.messages import MAX_BODY_BYTES, Request

_SERVICES = [f"google.cloud.texttospeech.{version}.TextToSpeech" for version in ("v1", "v1beta1")]
_MAX_CALLS_A_CONNECTION = 100


class Service:
    port: int

    def __init__(self, app: ASGIApp, idle_seconds: float, cut_off: Callable[[int], None]) -> None:
        """`cut_off` drops the connection that comes from a given port."""
        self._app = app
        self._cut_off = cut_off
        self._calls: set[asyncio.Task[object]] = set()
        self._stopping = asyncio.Event()
        methods = {
            "SynthesizeSpeech": self._synthesize,
            "StreamingSynthesize": self._stream,
            "ListVoices": self._list_voices,
        }
        # On the wire a unary call is a stream of one message. Served as one, its waits can be bounded.
        handlers = {
            name: grpc.stream_stream_rpc_method_handler(partial(self._serve, method))
            for name, method in methods.items()
        }
        options = {
            "grpc.max_receive_message_length": MAX_BODY_BYTES,
            "grpc.max_concurrent_streams": _MAX_CALLS_A_CONNECTION,
            "grpc.max_connection_idle_ms": int(idle_seconds * 1000),
            "grpc.so_reuseport": 0,
        }
        services = [grpc.method_handlers_generic_handler(name, handlers) for name in _SERVICES]
        self._server = grpc.aio.server(handlers=services, options=list(options.items()))

    async def start(self) -> None:
        self.port = self._server.add_insecure_port("127.0.0.1:0")
        await self._server.start()

    async def stop(self, drain_seconds: float) -> None:
        self._stopping.set()
        await self._server.stop(drain_seconds)
        if self._calls:
            await asyncio.wait(self._calls)

    async def _serve(
        self, method: Callable[[Context], Awaitable[None]], _messages: object, context: Context
    ) -> None:
        """When the client cancels, or its deadline passes, grpcio cancels this task."""
        task = asyncio.current_task()
        assert task
        self._calls.add(task)
        try:
            await method(context)
        except Refusal as refusal:
            await messages.fail(context, errors.error(refusal))
        except OSError:
            await messages.fail(context, errors.error(Refusal(Cause.UNAVAILABLE, "The reply was not read.")))
        finally:
            self._calls.discard(task)

    async def _synthesize(self, context: Context) -> None:
        body = messages.as_json("SynthesizeSpeechRequest", await _only_message(context))
        request = Request("POST", PATH, "alt=media", messages.headers_of(context), body)
        reply = messages.message_type("SynthesizeSpeechResponse")
        await self._answer(context, request, lambda audio: reply(audio_content=audio))

    async def _list_voices(self, context: Context) -> None:
        query = urlencode(messages.as_dict("ListVoicesRequest", await _only_message(context)))
        request = Request("GET", "/v1beta1/voices", query, messages.headers_of(context))
        reply = messages.message_type("ListVoicesResponse")
        await self._answer(context, request, lambda listing: Parse(listing, reply()))

    async def _stream(self, context: Context) -> None:
        await StreamingCall(context, partial(self._write, context), self._stopping).run(self._app)

    async def _answer(self, context: Context, request: Request, reply: Callable[[bytes], Any]) -> None:
        """The reply is written within the last `send`, so it counts against `replies_mb` until it is sent."""
        inbox: asyncio.Queue[Message] = asyncio.Queue()
        inbox.put_nowait({"type": "http.request", "body": request.body})
        response = messages.HttpResponse()

        async def send(message: Message) -> None:
            response.take(message)
            if response.is_whole and response.status == 200:
                await self._write(context, reply(response.pop_body()).SerializeToString(), response.metadata)

        await self._app(asgi.scope_for(request), inbox.get, send)
        await response.fail_unless_ok(context)

    async def _write(self, context: Context, message: bytes, metadata: Metadata = ()) -> None:
        """Raises an `OSError` if the client has gone, or has stopped reading."""
        try:
            # A little before a socket's own limit, which would only cancel the write.
            async with asyncio.timeout(asgi.STALL_SECONDS * 0.9):
                if metadata:
                    await context.send_initial_metadata(metadata)
                await context.write(message)
        except TimeoutError:
            # Nothing less makes grpcio let go of a message that is not being read.
            self._cut_off(int(context.peer().rpartition(":")[2]))
            raise
        except grpc.aio.BaseError:
            raise ConnectionResetError from None


async def _only_message(context: Context) -> bytes:
    try:
        async with asyncio.timeout(asgi.STALL_SECONDS):
            message = await context.read()
    except TimeoutError:
        message = None
    if not isinstance(message, bytes):
        raise Refusal(Cause.INVALID_REQUEST, "The call brought no message.")
    return message
