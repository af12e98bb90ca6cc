"""Runs in the frameworks' own environment: transcribes the PCM on standard input in each way."""

import asyncio
import json
import re
import sys
from pathlib import Path

from livekit import rtc
from livekit.agents.stt import SpeechEventType
from livekit.agents.utils import http_context
from pipecat.frames import frames
from pipecat.pipeline.pipeline import Pipeline
from pipecat.pipeline.worker import PipelineParams, PipelineWorker
from pipecat.processors.frame_processor import FrameProcessor
from pipecat.workers.runner import WorkerRunner

PAGE, ADDRESS, KEY = sys.argv[1:]
RATE, FRAME_BYTES = 16_000, 640
PATIENCE = 120
PCM = sys.stdin.buffer.read()
FRAMES = [PCM[start : start + FRAME_BYTES] for start in range(0, len(PCM), FRAME_BYTES)]


def keep_to_loopback(event, arguments):
    if event in ("socket.getaddrinfo", "socket.connect"):
        host = arguments[0] if event == "socket.getaddrinfo" else arguments[1][0]
        if host not in ("127.0.0.1", b"127.0.0.1"):
            raise PermissionError(f"{host} is not loopback")


def from_the_docs(framework, old="", new=""):
    recipe = re.search(rf"# {framework}\n(.*?)```", Path(PAGE).read_text(encoding="utf-8"), re.DOTALL)[1]
    assert "127.0.0.1:8787" in recipe
    assert old in recipe
    exec(recipe.replace("127.0.0.1:8787", ADDRESS).replace(old, new), names := {"KEY": KEY})
    return names["stt"]


class Reader(FrameProcessor):
    def __init__(self):
        super().__init__()
        self.text = asyncio.Future()

    async def process_frame(self, frame, direction):
        await super().process_frame(frame, direction)
        if isinstance(frame, frames.TranscriptionFrame) and not self.text.done():
            self.text.set_result(frame.text)
        await self.push_frame(frame, direction)


async def with_pipecat(stt, *ending):
    reader, runner, started = Reader(), WorkerRunner(handle_sigint=False), asyncio.Event()
    params = PipelineParams(audio_in_sample_rate=RATE)
    worker = PipelineWorker(
        Pipeline([stt, reader]), params=params, cancel_on_idle_timeout=False, enable_rtvi=False
    )
    worker.add_event_handler("on_pipeline_started", lambda *_: started.set())
    await runner.add_workers(worker)
    running = asyncio.create_task(runner.run())
    await started.wait()
    await worker.queue_frames([*(frames.InputAudioRawFrame(each, RATE, 1) for each in FRAMES), *ending])
    text = await reader.text
    await worker.cancel()
    await running
    return text


async def with_livekit(stt):
    async with stt.stream() as stream:
        for each in FRAMES:
            stream.push_frame(rtc.AudioFrame(each, RATE, 1, len(each) // 2))
        async for event in stream:
            if event.type == SpeechEventType.FINAL_TRANSCRIPT:
                return event.alternatives[0].text
    return None


async def main():
    committing = from_the_docs("Pipecat")
    detecting = from_the_docs("Pipecat", "KEY,", 'KEY, turn_detection={"type": "server_vad"},')
    heard = {
        "Pipecat, committing": await with_pipecat(committing, frames.VADUserStoppedSpeakingFrame()),
        "Pipecat, with server VAD": await with_pipecat(detecting),
    }
    async with http_context.open():
        heard["LiveKit's socket"] = await with_livekit(from_the_docs("LiveKit"))
        uploading = from_the_docs("LiveKit", "use_realtime=True", 'model="whisper-1"')
        event = await uploading.recognize(rtc.AudioFrame(PCM, RATE, 1, len(PCM) // 2))
        heard["LiveKit's upload"] = event.alternatives[0].text
    print(json.dumps(heard))


sys.addaudithook(keep_to_loopback)
asyncio.run(asyncio.wait_for(main(), PATIENCE))
