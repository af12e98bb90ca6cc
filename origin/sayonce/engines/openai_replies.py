"""Reading a reply from OpenAI's speech route, with the signs by which a server says it stopped early."""

import re
from collections.abc import AsyncGenerator

import httpx

from sayonce.engines.hosted import MAX_LINE_BYTES
from sayonce.engines.interface import EngineFailure
from sayonce.engines.provider import parsed, read_audio, read_lines
from sayonce.engines.replies import audio_from

_EARLY_FINISH = re.compile(r"length|max|limit|trunc|incomplete|abort|cancel|error|fail|time|filter", re.I)
_REASON_FIELDS = ("finish_reason", "stop_reason", "status")
_CUT_SHORT = "The provider says that it stopped before the end of the text."


class SpeechReply:
    def __init__(self, response: httpx.Response) -> None:
        self._response = response
        self.headers = dict(response.headers)
        """Once an event has stated a `sample_rate`, it is here as `x-sample-rate`."""

    async def audio(self) -> AsyncGenerator[bytes, None]:
        if _EARLY_FINISH.search(self.headers.get("x-finish-reason", "")):
            raise EngineFailure(_CUT_SHORT)
        # A server that has no events ignores the request for them.
        has_events = self.headers.get("content-type", "").startswith("text/event-stream")
        async for audio in self._deltas() if has_events else read_audio(self._response):
            yield audio

    async def _deltas(self) -> AsyncGenerator[bytes, None]:
        """Reads on after `done`, so that the connection can be used again."""
        is_done = False
        async for line in read_lines(self._response, MAX_LINE_BYTES):
            field, _, data = line.partition(b":")
            if is_done or field != b"data" or data.strip() == b"[DONE]":
                continue
            event = parsed(data)
            if not isinstance(event, dict):
                continue
            if event.get("truncated") or any(_is_early(event.get(name)) for name in _REASON_FIELDS):
                raise EngineFailure(_CUT_SHORT)
            if "sample_rate" in event:
                self.headers["x-sample-rate"] = str(event["sample_rate"])
            match event:
                case {"type": "speech.audio.delta"}:
                    yield audio_from(event.get("audio", event.get("delta")))
                case {"type": "error" | "speech.audio.error"} | {"error": dict() | str()}:
                    raise EngineFailure("The provider reported an error partway through its reply.")
                case {"type": "speech.audio.done"}:
                    is_done = True
        if not is_done:
            raise EngineFailure("The provider's events ended before `speech.audio.done`.")


def _is_early(reason: object) -> bool:
    return isinstance(reason, str) and bool(_EARLY_FINISH.search(reason))
