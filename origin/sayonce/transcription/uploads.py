"""An uploaded file's life: a place in the queue, its form, its steps and its reply."""

import time
from collections.abc import AsyncIterator
from contextlib import ExitStack

from sayonce.transcription.form import read_form
from sayonce.transcription.transcriber import Answer, Kind, Transcriber
from sayonce_edge.auth.access import Access
from sayonce_edge.dialects import DIALECTS
from sayonce_edge.errors import BrokenStream, Refusal
from sayonce_edge.http.messages import Response, json_bytes

WHOLE_REPLY_SECONDS = 5
"""A reply that takes longer is sent as it is made.

A proxy would give up on a silent one, and only a failed write tells a Worker that its caller has left.
"""
_CONTENT_TYPES = {
    "json": "application/json",
    "verbose_json": "application/json",
    "text": "text/plain; charset=utf-8",
    "srt": "text/plain; charset=utf-8",
    "vtt": "text/vtt; charset=utf-8",
}


async def transcribe_upload(
    transcriber: Transcriber, access: Access, content_type: str, length: str, body: AsyncIterator[bytes]
) -> Response:
    """The place is taken before the body is read, so the queue's length bounds the memory for uploads."""
    settings = transcriber.settings
    with ExitStack() as held:
        place = held.enter_context(transcriber.admitted(Kind.UPLOAD, access))
        form = await read_form(content_type, length, body, settings.upload_mb)
        await place.ready()
        answer = await place.ask(
            "upload",
            form.file,
            language=form.hints.language,
            vocabulary=form.hints.vocabulary,
            format="text" if form.streams else form.format,
            lists_words=form.lists_words,
            max_seconds=settings.upload_minutes * 60,
        )
        form.file.close()
        while "text" not in answer:  # The file is still being checked.
            answer = await place.ask("continue")
        said, due = answer["text"], time.monotonic() + WHOLE_REPLY_SECONDS
        while not (form.streams or answer.get("is_last") or time.monotonic() > due):
            answer = await place.ask("continue")
            said += answer["text"]
        headers = {"content-type": "text/event-stream" if form.streams else _CONTENT_TYPES[form.format]}
        if answer.get("is_last"):
            return Response(200, headers, said.encode())
        until_sent = held.pop_all()

    async def steps() -> AsyncIterator[Answer]:
        step: Answer = {"text": said}
        yield step
        try:
            while not step.get("is_last"):
                yield (step := await place.ask("continue"))
        except Refusal as refusal:
            transcriber.count_failure(Kind.UPLOAD, access.tenant, refusal)
            raise

    async def close() -> None:
        until_sent.close()

    return Response(200, headers, _events(steps()) if form.streams else _pieces(steps(), form.format), close)


async def _pieces(steps: AsyncIterator[Answer], format_name: str) -> AsyncIterator[bytes]:
    """JSON comes whole at the end, so until then it has spaces."""
    try:
        async for step in steps:
            if text := step["text"] or (" " if format_name.endswith("json") else ""):
                yield text.encode()
    except Refusal as refusal:
        raise BrokenStream(refusal.cause) from None


async def _events(steps: AsyncIterator[Answer]) -> AsyncIterator[bytes]:
    def event(fields: Answer) -> bytes:
        return b"data: %b\n\n" % json_bytes(fields)

    text = ""
    try:
        async for step in steps:
            if step.get("is_last"):
                yield event({"type": "transcript.text.done", "text": text})
            elif step["text"]:
                text += step["text"]
                yield event({"type": "transcript.text.delta", "delta": step["text"]})
    except Refusal as refusal:
        yield event(DIALECTS["openai"].error(refusal))
