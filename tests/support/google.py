"""Google's official client over each transport, always with a key and a loopback address of our choosing."""

import asyncio
from contextlib import asynccontextmanager

import grpc
from google.auth.api_key import Credentials
from google.cloud import texttospeech as tts

VOICE = "mr-IN-Chirp3-HD-Kore"
TRANSPORTS = ["rest", "grpc", "grpc_asyncio"]


def sections(sim, **more):
    """Keys, a profile on Google, and one on another engine."""
    voices = {
        "gauri": {"engine": "google", "voice": VOICE},
        "asha": {"engine": "eleven", "voice": "ASHA_ID", "language": "mr-IN"},
    }
    engines = {"google": {"kind": "google", "base_url": sim.url}}
    return {"server": {"auth": "keys"}, "engines": engines, "voices": voices, **more}


def request_for(text, voice="gauri", encoding="PCM", *, language="mr-IN", **audio):
    return {
        "input": {"text": text} if isinstance(text, str) else text,
        "voice": {"name": voice, "language_code": language} if isinstance(voice, str) else voice,
        "audio_config": {"audio_encoding": encoding, **audio},
    }


def config_for(voice="gauri", encoding="PCM", **audio):
    config = {
        "voice": {"name": voice, "language_code": "mr-IN"},
        "streaming_audio_config": {"audio_encoding": encoding, **audio},
    }
    return tts.StreamingSynthesizeRequest(streaming_config=config)


def input_for(text=None, **fields):
    return tts.StreamingSynthesizeRequest(input={"text": text} if text else fields)


class Client:
    """The same calls on the blocking clients, which run in a thread, and on the asynchronous one."""

    def __init__(self, sdk):
        self.sdk = sdk
        self._is_async = "Async" in type(sdk).__name__

    async def call(self, method, request, **options):
        call = getattr(self.sdk, method)
        return await (
            call(request, **options) if self._is_async else asyncio.to_thread(call, request, **options)
        )

    async def speak(self, *arguments, metadata=(), **options):
        reply = await self.call("synthesize_speech", request_for(*arguments, **options), metadata=metadata)
        return reply.audio_content

    async def stream(self, *requests, metadata=()):
        replies = await self.call("streaming_synthesize", iter(requests), metadata=metadata)
        heard = [each async for each in replies] if self._is_async else await asyncio.to_thread(list, replies)
        return b"".join(each.audio_content for each in heard)


@asynccontextmanager
async def client(url, transport, key="any", *, trusted=None, api=tts):
    kind = api.TextToSpeechAsyncClient if transport == "grpc_asyncio" else api.TextToSpeechClient
    if transport == "rest":
        sdk = kind(transport="rest", client_options={"api_endpoint": url, "api_key": key})
    else:
        channel = grpc.ssl_channel_credentials(trusted) if trusted else grpc.local_channel_credentials()
        options = {"host": url.partition("://")[2], "credentials": Credentials(key)}
        sdk = kind(transport=kind.get_transport_class(transport)(ssl_channel_credentials=channel, **options))
    try:
        yield Client(sdk)
    finally:
        if closing := sdk.transport.close():
            await closing
