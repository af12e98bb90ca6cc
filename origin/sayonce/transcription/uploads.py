"""An uploaded file's life: a place in the queue, its form, its steps and its reply."""

from collections.abc import AsyncIterator
from contextlib import ExitStack

from sayonce.transcription.form import read_form
from sayonce.transcription.transcriber import Answer, Kind, Place, Transcriber
from sayonce_edge.dialects import DIALECTS
from sayonce_edge.errors import Refusal
from sayonce_edge.http.messages import Response, json_bytes

_CONTENT_TYPES = {
    "json": "application/json",
    "verbose_json": "application/json",
    "text": "text/plain; charset=utf-8",
    "srt": "text/plain; charset=utf-8",
    "vtt": "text/vtt; charset=utf-8",
}


async def transcribe_upload(
    transcriber: Transcriber, tenant: str, content_type: str, length: str, body: AsyncIterator[bytes]
) -> Response:
    """The place is taken before the body is read, so the queue's length bounds the memory for uploads."""
    settings = transcriber.settings
    with ExitStack() as held:
        place = held.enter_context(transcriber.admitted(Kind.UPLOAD, tenant))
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
        # Even a stream waits for its first words, so that a bad file still gets an error status.
        while "body" not in answer and not (form.streams and answer.get("text")):
            answer = await place.ask("continue")
        if not form.streams:
            return Response(200, {"content-type": _CONTENT_TYPES[form.format]}, answer["body"].encode())
        until_sent = held.pop_all()

    async def events() -> AsyncIterator[bytes]:
        try:
            async for event in _events(place, answer):
                yield b"data: %b\n\n" % json_bytes(event)
        except Refusal as refusal:
            transcriber.count_failure(Kind.UPLOAD, tenant, refusal)
            yield b"data: %b\n\n" % json_bytes(DIALECTS["openai"].error(refusal))

    async def close() -> None:
        until_sent.close()

    return Response(200, {"content-type": "text/event-stream"}, events(), close)


async def _events(place: Place, answer: Answer) -> AsyncIterator[Answer]:
    while "body" not in answer:
        if answer.get("text"):
            yield {"type": "transcript.text.delta", "delta": answer["text"]}
        answer = await place.ask("continue")
    yield {"type": "transcript.text.done", "text": answer["body"].removesuffix("\n")}
