"""A bare client for the socket routes."""

import json
import socket
from base64 import b64decode
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from urllib.parse import urlencode

import numpy as np
from websockets.asyncio.client import connect
from websockets.exceptions import ConnectionClosed

from loadtest.simulator.speech import audio_for
from tests.support.gateway import VOICE

SINGLE = f"/v1/text-to-speech/{VOICE}/stream-input"
MULTI = f"/v1/text-to-speech/{VOICE}/multi-stream-input"
DIALOGUE = "/v1/text-to-dialogue/multi-stream-input"
SARVAM = "/text-to-speech/ws"


def says(audio, *texts, voice=VOICE):
    """Whether this PCM is the simulator's for just these texts, at any level and with any pauses.

    A text may be a tuple of a text, its voice, and the other fields that it was asked for with.
    """

    def signs(pcm):
        return np.sign(np.frombuffer(pcm, "<i2")).astype("i1").tobytes()

    rest, edge = signs(audio), 480
    for text in texts:
        words, speaker, fields = text if isinstance(text, tuple) else (text, voice, {})
        expected = signs(audio_for(words, speaker, **fields))
        before, found, rest = rest.partition(expected[edge:-edge])
        if not found or len(before.replace(b"\0", b"")) > 2 * edge:
            return False
    return len(rest.replace(b"\0", b"")) <= edge


@dataclass
class Heard:
    """One context's messages, in any of the protocols."""

    messages: list = field(default_factory=list)

    @property
    def payloads(self):
        return [each.get("data", each) for each in self.messages]

    @property
    def audio(self):
        return b"".join(b64decode(each.get("audio") or "") for each in self.payloads)

    @property
    def text(self):
        return "".join("".join(each["alignment"]["chars"]) for each in self.payloads if each.get("alignment"))

    @property
    def reports(self):
        return [each["sayonce"] for each in self.payloads if "sayonce" in each]

    @property
    def results(self):
        """ "hit", "miss" or the like, for each sentence."""
        return [each["cache-status"].split("; ")[1].removeprefix("fwd=") for each in self.reports]

    @property
    def is_final(self):
        return any(
            each.get("isFinal") or each.get("is_final") or each.get("event_type") for each in self.payloads
        )

    @property
    def error(self):
        causes = (each.get("error") or each.get("details", {}).get("cause") for each in self.payloads)
        return next(filter(None, causes), None)


class Client:
    def __init__(self, connection):
        self.connection = connection
        self.contexts = {}

    async def send(self, **message):
        await self.connection.send(json.dumps(message))

    async def turn(self, context, *texts, **opening):
        """A turn on the multi-context socket, ended as the frameworks end one."""
        await self.send(context_id=context, text=" ", **opening)
        for text in texts:
            await self.send(context_id=context, text=text)
        await self.send(context_id=context, flush=True)
        await self.send(context_id=context, close_context=True)

    def stop_reading(self):
        """A fixed buffer keeps the kernel from taking in tens of megabytes on the client's behalf."""
        transport = self.connection.transport
        transport.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 128 * 1024)
        transport.pause_reading()

    def heard(self, context=None):
        return self.contexts.setdefault(context, Heard())

    async def read(self):
        message = json.loads(await self.connection.recv())
        self.heard(message.get("contextId") or message.get("context_id")).messages.append(message)

    async def until(self, condition):
        while not condition():
            await self.read()

    async def ended(self, context=None):
        """Reads until the context's final or error, and forgets it."""
        heard = self.heard(context)
        await self.until(lambda: heard.is_final or heard.error)
        return self.contexts.pop(context)

    async def closed(self):
        """Reads to the end, and gives the close code."""
        with suppress(ConnectionClosed):
            await self.until(lambda: False)
        return self.connection.close_code


@asynccontextmanager
async def socket_to(url, path, headers=None, **query):
    query = query if path.startswith(SARVAM) else {"output_format": "pcm_24000", **query}
    address = f"ws{url.removeprefix('http')}{path}?{urlencode(query)}"
    options = {"proxy": None, "open_timeout": None, "max_queue": None, "compression": None}
    async with connect(address, additional_headers=headers, **options) as connection:
        yield Client(connection)


async def streamed(url, *texts, path=SINGLE, headers=None, **query):
    """What `stream-input` gives for these pieces of text."""
    async with socket_to(url, path, headers, **query) as client:
        with suppress(ConnectionClosed):
            for text in (" ", *texts, ""):
                await client.send(text=text)
        await client.closed()
        return client.heard()
