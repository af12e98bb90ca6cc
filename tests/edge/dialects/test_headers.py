"""A dialect that takes its format from a header, as Azure's does."""

import re
from dataclasses import replace

import pytest

from sayonce_edge.dialects import DIALECTS, native
from sayonce_edge.model.formats import format_named
from tests.support.gateway import SHARED, VOICE, status

PCM, WAV = ("pcm_24000", "audio/pcm"), ("wav_24000", "audio/wav")


def parse(request, route):
    audio_format = format_named(request.headers.get("x-output-format", "pcm_24000"))
    return replace(native.DIALECT.parse(request, route), format=audio_format)


@pytest.mark.parametrize("connection", ["keep-alive", "close"], ids=["shortcut", "ordinary"])
@pytest.mark.parametrize(
    ("declared", "expected"),
    [(("x-output-format",), [WAV, PCM]), ((), [PCM, PCM])],
    ids=["declared", "undeclared"],
)
async def test_a_repeat_gets_the_format_that_parsing_it_would(
    gateway, monkeypatch, connection, declared, expected
):
    dialect = replace(native.DIALECT, route=re.compile("/by-header"), parser=parse, headers=declared)
    monkeypatch.setitem(DIALECTS, "by-header", dialect)
    for (asked, _), (_, content_type) in zip([WAV, PCM], expected, strict=True):
        headers = SHARED | {"X-Output-Format": asked, "Connection": connection}
        body = {"text": "Please hold.", "voice": VOICE}
        replies = [await gateway.client.post("/by-header", json=body, headers=headers) for _ in range(3)]
        assert {each.headers["content-type"] for each in replies} == {content_type}
        assert status(replies[-1]) == "hit edge"
