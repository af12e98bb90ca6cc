"""Cartesia's official SDK, with only its address changed, and what its replies hold."""

from cartesia import AsyncCartesia

PCM = {"container": "raw", "encoding": "pcm_s16le", "sample_rate": 24000}
SOCKET = "/tts/websocket"


def cartesia_sdk(url, key="any"):
    return AsyncCartesia(
        base_url=url, websocket_base_url=url.replace("http", "ws", 1), api_key=key, max_retries=0
    )


def fields_for(voice, **fields):
    return {"model_id": "sonic-3", "voice": {"mode": "id", "id": voice}, "output_format": PCM, **fields}


def audio_in(events):
    return b"".join(each.audio for each in events if each.type == "chunk")


def words_in(events):
    """Each word with its start and end."""
    timed = [each.word_timestamps for each in events if each.type == "timestamps"]
    return [word for each in timed for word in zip(each.words, each.start, each.end, strict=True)]


async def over_bytes(sdk, text, voice, **fields):
    """The audio, and how it was served."""
    reply = await sdk.tts.generate(transcript=text, **fields_for(voice, **fields))
    return await reply.read(), reply.headers["cache-status"]


async def over_events(sdk, text, voice, **fields):
    stream = await sdk.tts.generate_sse(transcript=text, **fields_for(voice, add_timestamps=True, **fields))
    return [event async for event in stream]


async def over_socket(sdk, texts, voice, **fields):
    async with sdk.tts.websocket_connect(websocket_connection_options={"proxy": None}) as connection:
        context = connection.context(**fields_for(voice, add_timestamps=True, **fields))
        for text in texts:
            await context.push(text)
        await context.no_more_inputs()
        return [event async for event in context.receive()]
