"""What the session offers a protocol, shown with one that is not JSON."""

import re

import pytest

from sayonce_edge.dialects import DIALECTS
from sayonce_edge.dialects.socket_protocol import EndOf, Input, Message, Opening, SocketProtocol
from sayonce_edge.http.fields import Fields, invalid
from sayonce_edge.model.formats import format_named
from sayonce_edge.model.request import SpeechRequest
from sayonce_edge.model.voice_params import VoiceParams
from tests.support.gateway import VOICE
from tests.support.sockets import says, socket_to

ONE, TWO = "The first one is here.", "The second one follows."


class Plain(SocketProtocol):
    def greeting(self):
        return ["hello", "there"]

    def decode(self, data):
        return Fields(dict(zip(("verb", "context", "text"), data.decode().split(" ", 2), strict=False)))

    def read(self, fields):
        verb, context, text = map(fields.text, ("verb", "context", "text"))
        return {
            "say": Message(context, True, [Input(text or "")], flush=True, confirms_flush=True),
            "end": Message(context, ending=EndOf.CONTEXT),
            "cancel": Message(context, cancels=True),
        }.get(verb, Message(context, refusal=invalid("verb", "known")))

    def opening(self, fields):
        return Opening(SpeechRequest("elevenlabs", "", VoiceParams(VOICE), format=format_named("pcm_24000")))

    def audio(self, context, frame):
        return [frame.audio]

    def flushed(self, context):
        return [f"flushed {context}"]

    def final(self, context):
        return [f"final {context}"]

    def cancelled(self, context):
        return [f"cancelled {context}"]

    def error(self, context, refusal):
        return [f"error {context}"]


@pytest.fixture
async def plain(gateway, monkeypatch):
    monkeypatch.setitem(DIALECTS["native"].sockets, re.compile("/plain"), lambda *_: Plain())
    async with socket_to(gateway.url, "/plain") as client:
        assert [await client.connection.recv() for _ in range(2)] == ["hello", "there"]
        yield client.connection


async def audio_until(connection, expected):
    audio = b""
    while isinstance(message := await connection.recv(), bytes):
        audio += message
    assert message == expected
    return audio


async def test_a_flush_is_confirmed_between_its_audio_and_the_next(plain):
    for message in (f"say a {ONE}", f"say a {TWO}", "say a", "end a"):
        await plain.send(message)
    assert says(await audio_until(plain, "flushed a"), ONE)
    assert says(await audio_until(plain, "flushed a"), TWO)
    assert not await audio_until(plain, "flushed a")
    await audio_until(plain, "final a")


async def test_a_cancelled_context_says_no_more_and_its_name_can_be_used_again(plain):
    for message in (f"say a {ONE}", "cancel a", f"say a {TWO}"):
        await plain.send(message)
    assert not await audio_until(plain, "cancelled a")
    assert says(await audio_until(plain, "flushed a"), TWO)


async def test_a_bad_message_can_end_only_its_context(plain):
    for message in ("shout a", f"say b {ONE}"):
        await plain.send(message)
    await audio_until(plain, "error a")
    assert says(await audio_until(plain, "flushed b"), ONE)
