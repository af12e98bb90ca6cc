"""What transcribing costs the callers who want speech, and what an hour on one socket costs in memory."""

import asyncio
import base64
import itertools
import json
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager

import aiohttp
import numpy as np

from devtools.programs import ToolError
from devtools.recorded_speech import read_aloud
from loadtest.bench.findings import Findings, Target
from loadtest.bench.misses import arriving
from loadtest.rig import servers
from loadtest.rig.client import TimedReply, client
from loadtest.rig.processes import usage
from loadtest.rig.servers import Server
from loadtest.traffic.sentences import sentence
from sayonce.workers import cancel_all
from sayonce_edge.model.wav import streaming_header, with_true_sizes

_RATE = 16_000
_HITS_A_SECOND = 200
_UPLOADERS = 2
_PADDING_SECONDS = 600
"""Of silence in every other upload, which makes it 20 MB. It is the gateway that handles those bytes."""
_FRAME_SECONDS = 0.02


def _utterances() -> list[bytes]:
    """Each is followed by a second of silence."""
    samples = (np.pad(each.samples(), (0, _RATE)) for each in read_aloud())
    return [(each * 32767).astype("<i2").tobytes() for each in samples]


class _Socket:
    def __init__(self, socket: aiohttp.ClientWebSocketResponse) -> None:
        self._socket = socket
        self.turns = 0

    async def append(self, pcm: bytes) -> None:
        await self._socket.send_json(
            {"type": "input_audio_buffer.append", "audio": base64.b64encode(pcm).decode()}
        )

    async def caught_up(self) -> None:
        """An update is answered once all the audio before it has been heard."""
        given = {"format": {"type": "audio/pcm", "rate": _RATE}, "transcription": {"language": "en"}}
        await self._socket.send_json({"type": "session.update", "session": {"audio": {"input": given}}})
        async for message in self._socket:
            if (event := json.loads(message.data))["type"] == "session.updated":
                return
            if "error" in event:
                raise ToolError(f"The socket failed: {event['error']['message']}")
            self.turns += bool(event.get("transcript"))
        raise ToolError("The socket closed.")


@asynccontextmanager
async def _connected(gateway: Server) -> AsyncIterator[tuple[aiohttp.ClientSession, _Socket]]:
    async with (
        aiohttp.ClientSession(gateway.url, headers={"Authorization": f"Bearer {gateway.key}"}) as http,
        http.ws_connect("/v1/realtime") as connection,
    ):
        await (socket := _Socket(connection)).caught_up()
        yield http, socket


async def _upload(http: aiohttp.ClientSession, file: bytes) -> None:
    async def pieces() -> AsyncIterator[bytes]:
        """Sent whole, it would stall this process, which also times the hits."""
        for start in range(0, len(file), 2**16):
            yield file[start : start + 2**16]
            await asyncio.sleep(0)

    form = aiohttp.FormData({"language": "en"})
    form.add_field("file", pieces(), filename="speech.wav")
    async with http.post("/v1/audio/transcriptions", data=form) as reply:
        if reply.status != 200 or not (await reply.json())["text"]:
            raise ToolError(f"An upload got {reply.status}: {await reply.text()}")


async def beside_hits(scale: float) -> list[Findings]:
    utterances, seconds, uploaded = _utterances(), 20 * scale, 0
    files = [utterances[1], utterances[1] + bytes(2 * _RATE * _PADDING_SECONDS)]
    files = [with_true_sizes(streaming_header(_RATE) + pcm) for pcm in files]
    async with (
        servers.engine() as engine,
        servers.gateway(servers.config_for(engine, "mr-IN")) as gateway,
        client(gateway, "mp3_44100_128") as caller,
        _connected(gateway) as (http, socket),
    ):

        async def hit() -> TimedReply:
            return (await caller.say(sentence(0))).expect("; hit")

        async def keep_uploading() -> None:
            nonlocal uploaded
            for file in itertools.cycle(files):
                await _upload(http, file)
                uploaded += 1

        await caller.say(sentence(0), store="shared")
        await _upload(http, files[0])
        quiet = await arriving(hit, _HITS_A_SECOND, seconds)
        load = [asyncio.create_task(keep_uploading()) for _ in range(_UPLOADERS)]
        load.append(asyncio.create_task(_keep_speaking(socket, b"".join(utterances))))
        try:
            busy = await arriving(hit, _HITS_A_SECOND, seconds)
            for task in filter(asyncio.Task.done, load):
                task.result()
        finally:
            await cancel_all(load)
        await socket.caught_up()
    rows: list[dict[str, str | float]] = [
        {"hits": "alone", **quiet, "uploads": 0, "turns": 0},
        {"hits": "while transcribing", **busy, "uploads": uploaded, "turns": socket.turns},
    ]
    targets = [
        Target("rise in a hit's P99, ms", busy["p99"] - quiet["p99"], 25),
        Target("the fewer of uploads and turns transcribed meanwhile", min(uploaded, socket.turns), 1, True),
    ]
    return [Findings("A hit's first audio in ms, beside uploads and a live socket", rows, targets)]


async def _keep_speaking(socket: _Socket, pcm: bytes) -> None:
    clock = asyncio.get_running_loop().time
    began = clock()
    for number, frame in enumerate(itertools.cycle(_pieces(pcm, _FRAME_SECONDS))):
        await asyncio.sleep(began + number * _FRAME_SECONDS - clock())
        await socket.append(frame)


def _pieces(pcm: bytes, seconds: float) -> Iterator[bytes]:
    size = 2 * round(_RATE * seconds)
    return (pcm[start : start + size] for start in range(0, len(pcm), size))


async def long_socket(scale: float) -> list[Findings]:
    """Each minute has one utterance, and is sent as fast as it is taken."""
    utterances, rows = itertools.cycle(_utterances()), list[dict[str, str | float]]()
    minutes = max(round(10 * scale), 1)
    async with (
        servers.gateway({"transcription": {"model": "tiny", "nice": 0}}) as gateway,
        _connected(gateway) as (_, socket),
    ):
        for part in range(1, 7):
            for _minute in range(minutes):
                for piece in _pieces(next(utterances).ljust(2 * _RATE * 60, b"\0"), 0.25):
                    await socket.append(piece)
                await socket.caught_up()
            memory = round(usage(*gateway.pids).memory_mb)
            rows.append({"minutes": part * minutes, "turns": socket.turns, "memory MB": memory})
    growth = float(rows[-1]["memory MB"]) - float(rows[0]["memory MB"])
    title = "The gateway and its process for sockets, with Whisper tiny"
    return [Findings(title, rows, [Target("growth after the first ten minutes, MB", growth, 30)])]
