"""Reading the multipart form of `POST /v1/audio/transcriptions`, in memory alone."""

import asyncio
import logging
import sys
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing
from dataclasses import dataclass
from typing import IO, Any

from starlette.datastructures import FormData, Headers, UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser

from sayonce.config.settings import MEGABYTE
from sayonce.transcription.hints import Hints
from sayonce_edge.errors import Cause, Refusal
from sayonce_edge.http.fields import Fields, invalid

_FORMATS = ("json", "text", "srt", "vtt", "verbose_json")
_LISTS = ("timestamp_granularities", "keywords", "languages")
_FIELDS_BYTES = 64 * 1024
"""What a body may hold beside its file."""
_MAX_FIELDS = 500

# It warns of a malformed body by quoting from it.
logging.getLogger("python_multipart").setLevel(logging.CRITICAL)


class _InMemoryParser(MultiPartParser):
    spool_max_size = sys.maxsize


@dataclass(frozen=True, slots=True)
class Form:
    file: IO[bytes]
    hints: Hints
    format: str
    lists_words: bool
    streams: bool


async def read_form(content_type: str, length: str, body: AsyncIterator[bytes], max_mb: float) -> Form:
    """`length` is what the caller declared, if anything. Too large a body is refused unread."""
    max_bytes = max_mb * MEGABYTE
    too_large = Refusal(Cause.BODY_TOO_LARGE, f"The file is over {max_mb:g} MB. Compress it, or cut it up.")
    if not content_type.lower().startswith("multipart/form-data"):
        raise invalid("Content-Type", "multipart/form-data, with the audio in the field `file`")
    if length.isdecimal() and float(length) > max_bytes + _FIELDS_BYTES:
        raise too_large

    async def bounded() -> AsyncGenerator[bytes, None]:
        size = 0
        async for chunk in body:
            if (size := size + len(chunk)) > max_bytes + _FIELDS_BYTES:
                raise too_large
            yield chunk
            await asyncio.sleep(0)

    headers = Headers(raw=[(b"content-type", content_type.encode())])
    try:
        async with aclosing(bounded()) as chunks:
            parser = _InMemoryParser(
                headers, chunks, max_files=1, max_fields=_MAX_FIELDS, max_part_size=_FIELDS_BYTES
            )
            data = await parser.parse()
    except MultiPartException as error:
        raise Refusal(Cause.INVALID_REQUEST, f"The form cannot be read. {error.message}") from None
    if not isinstance(file := data.get("file"), UploadFile):
        raise invalid("file", "a whole audio file, sent with a file name")
    if (file.size or 0) > max_bytes:
        raise too_large
    return _checked(file.file, _fields(data))


def _fields(data: FormData) -> Fields:
    """OpenAI's SDKs send a list as `name[]`, once for each item."""
    values: dict[str, Any] = {}
    for key, value in data.multi_items():
        if (name := key.removesuffix("[]")) in _LISTS:
            values.setdefault(name, []).append(value)
        elif value:
            values[name] = value
    return Fields(values)


def _checked(file: IO[bytes], fields: Fields) -> Form:
    """`model` is never read, so no caller can choose what is downloaded."""
    response_format = fields.text("response_format") or "json"
    if response_format not in _FORMATS:
        raise Refusal(Cause.UNKNOWN_FORMAT, f"`response_format` must be one of {', '.join(_FORMATS)}.")
    granularities = fields.items("timestamp_granularities") or []
    if any(each not in ("word", "segment") for each in granularities):
        raise invalid("timestamp_granularities", "`word`, `segment` or both")
    stream = (fields.text("stream") or "false").lower()
    if stream not in ("true", "false"):
        raise invalid("stream", "true or false")
    if stream == "true" and response_format not in ("json", "text"):
        raise invalid("response_format", "json or text when `stream` is true, since events hold only text")
    return Form(file, Hints().updated(fields), response_format, "word" in granularities, stream == "true")
