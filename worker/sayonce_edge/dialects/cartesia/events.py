"""What Cartesia's event stream and its socket both send: audio, timed words, the end, and errors."""

import re
from base64 import b64encode
from typing import Any
from uuid import uuid4

from sayonce_edge.dialects.cartesia.tags import EMPTY_TAG_START
from sayonce_edge.errors import Cause, Refusal
from sayonce_edge.text.characters import HAN
from sayonce_edge.timings import Timings

Event = dict[str, Any]

_FIRST_VERSION_WITH_JSON_ERRORS = "2026-03-01"
_PARTIAL, _UNPROCESSABLE = 206, 422
_CODES = {Cause.BUDGET_SPENT: "quota_exceeded"}
_UNSPACED = f"{HAN}\u3040-\u30ff"
_TOKEN = re.compile(
    rf"(?P<tag>{EMPTY_TAG_START}(?:>|\Z))|(?:[{_UNSPACED}][^\w\s<]*|(?:(?!{EMPTY_TAG_START})[^\s{_UNSPACED}])+)",
    re.IGNORECASE,
)
_LONGEST_HELD = 1000


class ContextEvents:
    """Makes the events of one stream of audio."""

    def __init__(self, context: str | None) -> None:
        self._context = context
        self._held = Timings("", (), ())
        """The start of a word or a tag, whose end may be in the next timings."""

    def chunk(self, audio: bytes) -> Event:
        return self.event("chunk", data=b64encode(audio).decode(), step_time=0)

    def words(self, timings: Timings) -> list[Event]:
        """For the words that `timings` completes."""
        timings = Timings.chained([self._held, timings])
        tokens = list(_TOKEN.finditer(timings.text))
        is_open = tokens and tokens[-1].end() == len(timings.text) and len(tokens[-1][0]) < _LONGEST_HELD
        self._held = timings[tokens.pop().start() if is_open else len(timings.text) :]
        return self._timed(timings, tokens)

    def done(self) -> list[Event]:
        last_word = self._timed(self._held, list(_TOKEN.finditer(self._held.text)))
        return [*last_word, self.event("done", done=True, status_code=200)]

    def error(self, refusal: Refusal, *, is_legacy: bool) -> Event:
        """LiveKit, which asks for an older version, takes any message that is `done` for a whole reply."""
        fields = error_fields(refusal) | ({"error": error_line(refusal)} if is_legacy else {})
        return self.event("error", done=not is_legacy, status_code=status_of(refusal), **fields)

    def event(self, kind: str, **fields: Any) -> Event:
        return {"type": kind, "context_id": self._context, "done": False, "status_code": _PARTIAL, **fields}

    def _timed(self, timings: Timings, tokens: list[re.Match[str]]) -> list[Event]:
        """Words are as the caller wrote them, `<spell>` included: LiveKit finds them in what it sent."""
        if not (words := [each for each in tokens if not each["tag"]]):
            return []
        columns = {
            "words": [word[0] for word in words],
            "start": [timings.starts[word.start()] / 1000 for word in words],
            "end": [timings.ends[word.end() - 1] / 1000 for word in words],
        }
        return [self.event("timestamps", word_timestamps=columns)]


def is_legacy(version: str | None) -> bool:
    return version is not None and version < _FIRST_VERSION_WITH_JSON_ERRORS


def status_of(refusal: Refusal) -> int:
    return 400 if refusal.status == _UNPROCESSABLE else refusal.status


def error_fields(refusal: Refusal) -> dict[str, Any]:
    return {
        "error_code": refusal.provider_code or _CODES.get(refusal.cause, refusal.code),
        "title": _title(refusal),
        "message": refusal.message,
        "request_id": str(uuid4()),
    }


def error_line(refusal: Refusal) -> str:
    return f"{_title(refusal)}: {refusal.message}"


def _title(refusal: Refusal) -> str:
    return refusal.cause.replace("_", " ").capitalize()
