"""Azure's official SDK on loopback, and a bare client of its socket."""

import asyncio
import json

import azure.cognitiveservices.speech as speech
from websockets.asyncio.client import connect

from sayonce_edge.dialects.azure.frames import parse_binary, parse_text, text_message

PCM = "raw-24khz-16bit-mono-pcm"


def ssml(content, voice="asha", lang="en-US"):
    return (
        f"<speak version='1.0' xml:lang='{lang}' xmlns='http://www.w3.org/2001/10/synthesis' "
        f"xmlns:mstts='http://www.w3.org/2001/mstts'><voice name='{voice}'>{content}</voice></speak>"
    )


def config_for(url, key, voice="asha", format="Raw24Khz16BitMonoPcm", by="host", path=""):
    config = speech.SpeechConfig(subscription=key, **{by: f"ws{url.removeprefix('http')}{path}"})
    config.set_property_by_name("SPEECH-TelemetryDataEnabled", "false")
    config.speech_synthesis_voice_name = voice
    config.set_speech_synthesis_output_format(speech.SpeechSynthesisOutputFormat[format])
    return config


def synthesizer(url, key, **options):
    return speech.SpeechSynthesizer(config_for(url, key, **options), audio_config=None)


async def completed(method, *arguments):
    """The SDK blocks, and the gateway is in this thread."""
    result = await asyncio.to_thread(method, *arguments)
    is_completed = result.reason is speech.ResultReason.SynthesizingAudioCompleted
    assert is_completed, result.cancellation_details.error_details
    return result


async def posted(client, document, key="any", format=PCM, **query):
    headers = {"Ocp-Apim-Subscription-Key": key, "X-Microsoft-OutputFormat": format}
    return await client.post("/cognitiveservices/v1", content=document, headers=headers, params=query)


def bare_socket(url, key):
    address = f"ws{url.removeprefix('http')}/cognitiveservices/websocket/v1"
    return connect(address, additional_headers={"Ocp-Apim-Subscription-Key": key}, proxy=None)


async def request(connection, id, document, **switches):
    audio = {"outputFormat": PCM, "metadataOptions": switches}
    await connection.send(text_message("synthesis.context", id, {"synthesis": {"audio": audio}}))
    await connection.send(text_message("ssml", id, document))


async def turn(connection, id):
    """The audio and the events of a request, whose messages must be the next."""
    audio, events = b"", []
    while True:
        data = await connection.recv()
        path, answered, body = parse_text(data.encode()) if isinstance(data, str) else parse_binary(data)
        assert answered == id
        if path == "turn.end":
            return audio, events
        audio += body if path == "audio" else b""
        events += json.loads(body)["Metadata"] if path == "audio.metadata" else []
