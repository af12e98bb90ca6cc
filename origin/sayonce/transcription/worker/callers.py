"""What a worker holds for each upload and socket, and the steps that it can take for them."""

from collections.abc import Iterator
from typing import Any

from sayonce.engines.local.frames import ATTACHED
from sayonce.listening.audio_input import AudioTooLong, BadAudio
from sayonce.listening.recogniser import BadHint, Recogniser
from sayonce.transcription.worker.live import LiveAudio
from sayonce.transcription.worker.recording import steps
from sayonce_edge.errors import Cause

Json = dict[str, Any]


class Callers:
    def __init__(self, recogniser: Recogniser) -> None:
        self._recogniser = recogniser
        self._uploads: dict[int, Iterator[Json]] = {}
        self._sockets: dict[int, LiveAudio] = {}

    def answer(self, job: Json) -> Json:
        try:
            return self._step(job)
        except AudioTooLong as error:
            return {"refusal": Cause.BODY_TOO_LARGE, "message": str(error)}
        except BadAudio as error:
            return {"refusal": Cause.INVALID_REQUEST, "message": f"`file` cannot be used. {error}"}
        except BadHint as error:
            return {"refusal": Cause.INVALID_REQUEST, "message": str(error)}
        except Exception as error:
            # Raising would end the process, and every other caller's work. The message might quote speech.
            return {"error": type(error).__name__}

    def _step(self, job: Json) -> Json:
        do, caller = job["do"], job.get("caller", -1)
        if do in ("load", "forget"):
            self._uploads.pop(caller, None)
            self._sockets.pop(caller, None)
            return {}
        if do == "upload":
            self._uploads[caller] = steps(self._recogniser, job.get(ATTACHED, b""), job)
        elif job["is_first"]:
            self._sockets[caller] = LiveAudio(self._recogniser)
        if upload := self._uploads.get(caller):
            return next(upload)
        if not (live := self._sockets.get(caller)):
            return {"lost": True}
        if do == "hear":
            return live.hear(job.get(ATTACHED, b""), job)
        if do == "check":
            self._recogniser.language_code(job["language"])
        elif do == "clear":
            live.clear()
        return {}
