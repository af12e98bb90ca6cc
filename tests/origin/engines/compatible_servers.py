"""Servers that copy OpenAI's speech route, each with the habits that its source shows. All speak one tone."""

import base64
import io
import json
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

import av
import numpy as np
from aiohttp import web
from aiohttp.test_utils import TestServer

from sayonce_edge.model.wav import streaming_header, with_true_sizes

AZURE_KEY = "not-a-real-azure-key"
AZURE_VERSION = "2025-04-01-preview"


def tone(rate=24000, seconds=1.0):
    return (8000 * np.sin(np.arange(round(rate * seconds)) * 2 * np.pi * 440 / rate)).astype("<i2").tobytes()


def pitch_and_seconds(pcm):
    samples = np.frombuffer(pcm, "<i2")
    seconds = len(samples) / 24000
    return round(np.abs(np.fft.rfft(samples)).argmax() / seconds), seconds


def kokoro_wav(pcm):
    """FFmpeg's muxer, with its buffer emptied after each piece, as in Kokoro-FastAPI before 0.4.0."""
    buffer = io.BytesIO()
    with av.open(buffer, "w", format="wav") as container:
        stream = container.add_stream("pcm_s16le", rate=24000, layout="mono")
        frame = av.AudioFrame.from_ndarray(np.frombuffer(pcm, "<i2")[None], format="s16", layout="mono")
        frame.sample_rate = 24000
        container.mux(stream.encode(frame))
        first = buffer.getvalue()
        buffer.seek(0)
        buffer.truncate()
    return [first, buffer.getvalue()]


def body_of(audio, content_type, **headers):
    named = {name.replace("_", "-"): value for name, value in headers.items()}
    return web.Response(body=audio, headers={"Content-Type": content_type, **named})


def events_of(audio, each=None, **done):
    pieces = [base64.b64encode(audio[at : at + 4801]).decode() for at in range(0, len(audio), 4801)]
    events = [{"type": "speech.audio.delta", "audio": piece, **(each or {})} for piece in pieces]
    events.append({"type": "speech.audio.done", **done})
    text = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
    return body_of(text.encode(), "text/event-stream")


def refusal(message, status=400):
    return web.json_response({"error": {"message": message, "code": status}}, status=status)


def wants_events(body):
    return body.get("stream_format") == "sse"


def vllm_omni(_, body):
    is_cut = "max_new_tokens" in body
    wav = streaming_header(24000) + tone(seconds=1 / body.get("speed", 1))
    if not wants_events(body):
        return body_of(with_true_sizes(wav), "audio/wav", x_finish_reason="length" if is_cut else "stop")
    if body.get("speed", 1) != 1:
        return refusal("A streamed reply can only have a speed of 1.0.")
    return events_of(wav, truncated=is_cut)


def early_vllm_omni(request, body):
    if wants_events(body):
        problem = {"loc": ["body", "stream_format"], "msg": "Value error, only 'audio' is supported"}
        return web.json_response({"detail": [problem]}, status=422)
    return vllm_omni(request, body)


def kokoro_fastapi(_, body):
    return body_of(b"".join(kokoro_wav(tone())), "audio/wav")


def speaches(_, body):
    """Its events ignore `response_format`, and do not say the model's rate."""
    rate = 22050 if "piper" in body["model"] else 24000
    if wants_events(body):
        return events_of(tone(rate))
    return body_of(streaming_header(rate) + tone(rate), "audio/wav")


def only_pcm(_, body):
    if body["response_format"] != "pcm":
        return refusal('This model needs response_format="pcm".')
    return body_of(tone(), "audio/pcm")


def only_pcm_and_no_events(request, body):
    return refusal("Unknown field: stream_format") if wants_events(body) else only_pcm(request, body)


def azure(request, body):
    if request.path != "/openai/deployments/speech/audio/speech" or "api-version" not in request.query:
        return refusal("Resource not found", 404)
    if request.headers.get("api-key") != AZURE_KEY or "authorization" in request.headers:
        return refusal("Access denied", 401)
    return events_of(streaming_header(24000) + tone())


@dataclass
class Served:
    url: str = ""
    statuses: list = field(default_factory=list)
    """Of each answer. Only a 200 is a synthesis."""
    requests: list = field(default_factory=list)
    bodies: list = field(default_factory=list)


@asynccontextmanager
async def serving(answer):
    served = Served()

    async def handle(request):
        body = await request.json()
        response = answer(request, body)
        served.statuses.append(response.status)
        served.requests.append(request)
        served.bodies.append(body)
        return response

    app = web.Application()
    app.router.add_post("/{path:.*}", handle)
    server = TestServer(app, host="127.0.0.1")
    await server.start_server(access_log=None)
    try:
        served.url = f"http://127.0.0.1:{server.port}"
        yield served
    finally:
        await server.close()
