"""`StreamingSynthesize` as a socket of one context. `sayonce.serving.grpc` carries it over gRPC.

In come a request's messages as JSON, and `END_OF_INPUT` when the client closes its side. Out go audio as
bytes, and each sentence's report or an error as JSON.
"""

import re
from dataclasses import replace
from typing import Any

from sayonce_edge.dialects.google import errors
from sayonce_edge.dialects.google.marked_text import has_tags, marked_as
from sayonce_edge.dialects.google.speech import (
    BY_LANGUAGE,
    STREAMED_CODECS,
    take_format,
    take_input,
    voice_params,
)
from sayonce_edge.dialects.socket_protocol import (
    EndOf,
    Frame,
    Input,
    Message,
    Opening,
    Outgoing,
    SocketProtocol,
)
from sayonce_edge.errors import Refusal
from sayonce_edge.http.fields import Fields, invalid, present
from sayonce_edge.model.request import SpeechRequest

PATH = "/google.cloud.texttospeech.v1.TextToSpeech/StreamingSynthesize"
ROUTE = re.compile(re.escape(PATH))
END_OF_INPUT = {"endOfInput": True}


class GoogleStream(SocketProtocol):
    has_one_context = True

    def __init__(self, _route: re.Match[str], _query: dict[str, str]) -> None:
        self._config: dict[str, Any] | None = None
        self._first: tuple[str, dict[str, Any]] | None = None
        """The first input's kind and its other fields, such as a prompt. They hold for the whole stream."""

    def read(self, fields: Fields) -> Message:
        if fields.rest == END_OF_INPUT:
            return Message(ending=EndOf.SOCKET)
        if ("streamingConfig" in fields.rest) == (self._config is not None):
            raise invalid("streamingConfig", "the first message, and only that")
        if self._config is None:
            self._config = fields.object("streamingConfig").rest
            self._pattern({})  # A bad config is refused before any text comes.
            return Message()
        given = fields.object("input")
        kind, text = take_input(given, ("text", "markup")) if given.rest else ("text", "")
        if not (text or self._first):
            return Message()
        first_kind, first_fields = self._first = self._first or (kind, given.rest)
        if kind != first_kind and has_tags(text):
            raise invalid("input", f"`{first_kind}` all through a stream")
        if given.rest and given.rest != first_fields:
            raise invalid("prompt", "as in the stream's first input")
        return Message(opens=True, inputs=[Input(text)])

    def opening(self, _fields: Fields) -> Opening:
        assert self._first
        kind, fields = self._first
        pattern = self._pattern(fields)
        return Opening(
            pattern if kind == "text" else replace(pattern, params=marked_as(kind, pattern.params))
        )

    def _pattern(self, given: dict[str, Any]) -> SpeechRequest:
        config = Fields(self._config or {})
        audio = config.object("streamingAudioConfig")
        given = given | present(customPronunciations=config.rest.pop("customPronunciations", None))
        audio_format = take_format(audio, STREAMED_CODECS, default="PCM")
        params = voice_params(config, Fields(given, "input."), audio, {})
        return SpeechRequest("google", "", params, audio_format, implied=BY_LANGUAGE)

    def audio(self, _context: str, frame: Frame) -> Outgoing:
        report = [{"sayonce": frame.report}] if frame.report else []
        return [*report, frame.audio] if frame.audio else report

    def final(self, _context: str) -> Outgoing:
        return []

    def error(self, _context: str | None, refusal: Refusal) -> Outgoing:
        return [errors.error(refusal) | present(retryAfter=refusal.retry_after)]
