"""The messages of Azure's socket, which the dialect and the engine both read and write.

A text message is header lines, a blank line and a body. A binary one is the length of its headers in two
bytes, the headers, and audio.
"""

import json
from typing import Any, NamedTuple

TICKS_PER_MS = 10_000


class Parsed(NamedTuple):
    path: str
    request_id: str
    body: bytes


def text_message(path: str, request_id: str, body: str | dict[str, Any], **headers: str) -> str:
    """A string is SSML. In `headers`, `_` stands for `-`."""
    kind = "application/ssml+xml" if isinstance(body, str) else "application/json; charset=utf-8"
    content = body if isinstance(body, str) else json.dumps(body, ensure_ascii=False)
    return f"{_headers(path, request_id, Content_Type=kind, **headers)}\r\n{content}"


def audio_message(request_id: str, content_type: str, audio: bytes) -> bytes:
    headers = _headers("audio", request_id, Content_Type=content_type, X_StreamId=request_id).encode()
    return len(headers).to_bytes(2) + headers + audio


def _headers(path: str, request_id: str, **others: str) -> str:
    headers = {"X_RequestId": request_id, **others, "Path": path}
    return "".join(f"{name.replace('_', '-')}:{value}\r\n" for name, value in headers.items())


def parse_text(data: bytes) -> Parsed:
    headers, _, body = data.partition(b"\r\n\r\n")
    return _parsed(headers, body)


def parse_binary(data: bytes) -> Parsed:
    end = 2 + int.from_bytes(data[:2])
    return _parsed(data[2:end], data[end:])


def _parsed(headers: bytes, body: bytes) -> Parsed:
    """A header that is missing is empty."""
    lines = (line.partition(":") for line in headers.decode("latin-1").split("\r\n", 32))
    values = {name.lower(): value.strip() for name, _, value in lines}
    return Parsed(values.get("path", "").lower(), values.get("x-requestid", ""), body)
