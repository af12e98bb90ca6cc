"""`warm --like`: a request as a client sends it makes that client's requests hit."""

import pytest

from sayonce.publishing.example_request import pattern_from
from sayonce_edge.errors import Refusal
from tests.support.azure import PCM, posted, ssml
from tests.support.cartesia import fields_for
from tests.support.catalogue import warm
from tests.support.gateway import status
from tests.support.platforms import vapi_message

TEXT = "आपले स्वागत आहे."


def cartesia(text):
    return fields_for("asha", transcript=text, language="en", generation_config={"speed": 1.1})


def google(text):
    audio = {"audioEncoding": "MULAW", "speakingRate": 1.2}
    return {"input": {"text": text}, "voice": {"name": "asha", "languageCode": "en-US"}, "audioConfig": audio}


def jambonz(text):
    return {"text": text, "type": "text", "voice": "asha", "language": "en-US", "call_sid": text}


def azure(text):
    return ssml(f"<prosody rate='0.9'>{text}</prosody>")


async def test_each_dialects_request_is_a_hit_once_a_row_is_warmed_like_it(start):
    in_pcm = {"X-Microsoft-OutputFormat": PCM}
    azures = {"url": "http://127.0.0.1/cognitiveservices/v1", "headers": in_pcm, "body": azure("Hi.")}
    cases = [
        (cartesia("Hi.") | {"continue": True, "context_id": "a"}, "/tts/bytes", {"json": cartesia(TEXT)}),
        ({"path": "/v1/text:synthesize?session=a", "body": google("Hi.")}, None, {"json": google(TEXT)}),
        (jambonz("Hi."), "/jambonz", {"json": jambonz(TEXT)}),
        (vapi_message("Hi.", 8000), "/vapi/asha", {"json": vapi_message(TEXT, 8000)}),
        (azures, "/cognitiveservices/v1", {"content": azure(TEXT), "headers": in_pcm}),
    ]
    async with start(voices={"asha": {"voice": "ASHA_ID", "language": "mr"}}) as gateway:
        for like, path, sent in cases:
            assert await warm(gateway, {"welcome": TEXT}, voice="asha", like=like, formats=[])
            assert status(await gateway.client.post(path or like["path"], **sent)) == "hit published", like


async def test_rows_that_are_warmed_like_ssml_hit_with_elements_or_without(start, sim):
    paused = 'Hello there. <break time="1s"/> Tea &amp; cake.'
    like = {
        "url": "/cognitiveservices/v1",
        "headers": {"X-Microsoft-OutputFormat": PCM},
        "body": ssml(paused),
    }
    rows = {
        "paused": paused,
        "plain": "Good day.",
        "seat": ("Your seat is by the {place}.", {"place": ["door"]}),
    }
    engines = {"azure": {"kind": "azure", "base_url": sim.url}}
    async with start(
        engines=engines, voices={"asha": {"engine": "azure", "voice": "en-US-JennyNeural"}}
    ) as gateway:
        assert await warm(gateway, rows, voice="asha", like=like, formats=[])
        for content in (paused, "Good day."):
            assert status(await posted(gateway.client, ssml(content))) == "hit published"
        filled = await posted(gateway.client, ssml("Good day. <break/> Your seat is by the door."))
        assert status(filled).startswith("hit")
        assert not await warm(gateway, {"wait": "Wait <break/> here, {name}."}, voice="asha")


def test_a_grpc_streams_config_is_refused_and_not_taken_for_unknown_fields():
    with pytest.raises(Refusal, match="cannot be read"):
        pattern_from({"streaming_config": {"voice": {"name": "asha"}}})
