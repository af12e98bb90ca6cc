"""Real speech to transcribe, and a client of the realtime socket."""

import base64
import io
import json
import re
import wave
from contextlib import asynccontextmanager
from functools import cache

import numpy as np
from websockets.asyncio.client import connect

from devtools.recorded_speech import read_aloud
from tests.support.gateway import bearer

PATH = "/v1/audio/transcriptions"
# A low priority would leave the model almost no time while other tests run.
TINY = {"model": "tiny", "nice": 0}
WORDS = "young man"
"""From "He was not an ill disposed young man", as read for LibriVox."""
COMPLETED = "conversation.item.input_audio_transcription.completed"


@cache
def speech(rate=24_000):
    """Three seconds, as 16-bit PCM."""
    samples = next(each for each in read_aloud() if "disposed young man" in each.text).samples()
    moments = np.arange(len(samples) * rate // 16_000) * 16_000 / rate
    return (np.interp(moments, np.arange(len(samples)), samples) * 32767).astype("<i2").tobytes()


def silence(seconds, rate=24_000):
    return bytes(2 * round(seconds * rate))


def wav(pcm, rate=24_000):
    with wave.open(file := io.BytesIO(), "wb") as writer:
        writer.setparams((1, 2, rate, 0, "NONE", ""))
        writer.writeframes(pcm)
    return file.getvalue()


def plain(text):
    return " ".join(re.findall(r"[a-z]+", text.lower()))


async def upload(client, audio, headers=None, **fields):
    headers = bearer() if headers is None else headers
    return await client.post(PATH, files={"file": ("a.wav", audio)}, data=fields, headers=headers)


class Session:
    def __init__(self, socket):
        self.socket = socket

    async def send(self, kind, **fields):
        await self.socket.send(json.dumps({"type": kind, **fields}))

    async def update(self, **given):
        await self.send("session.update", session={"type": "transcription", "audio": {"input": given}})
        return await self.event()

    async def append(self, audio, size=48_000):
        for start in range(0, len(audio), size):
            piece = base64.b64encode(audio[start : start + size]).decode()
            await self.send("input_audio_buffer.append", audio=piece)

    async def event(self):
        return json.loads(await self.socket.recv())

    async def until(self, kind):
        events = [await self.event()]
        while events[-1]["type"] not in (kind, "error"):
            events.append(await self.event())
        assert events[-1]["type"] == kind, events[-1]
        return events

    async def commit(self):
        await self.send("input_audio_buffer.commit")
        return await self.until(COMPLETED)

    async def closing(self):
        await self.socket.wait_closed()
        return self.socket.close_code, self.socket.close_reason


@asynccontextmanager
async def session(url, headers=None):
    address = f"{url.replace('http', 'ws', 1)}/v1/realtime?intent=transcription"
    headers = bearer() if headers is None else headers
    async with connect(address, additional_headers=headers, proxy=None, ping_interval=None) as socket:
        opened = Session(socket)
        assert (await opened.event())["type"] == "session.created"
        yield opened
