"""The real worker, whose download lasts until a file appears. It then hears only its own priority."""

import os
import sys
import time
from pathlib import Path
from types import SimpleNamespace

from sayonce.engines.local.frames import serve
from sayonce.transcription.worker import __main__ as worker


def download(model, _threads):
    while not Path(model).exists():
        time.sleep(0.01)


def answer(job):
    return {"text": str(os.nice(0)), "is_last": True, "heard": [], "now": 0}


sys.modules["sayonce.listening.recogniser"] = SimpleNamespace(Recogniser=download)
sys.modules["sayonce.transcription.worker.callers"] = SimpleNamespace(
    Callers=lambda _: SimpleNamespace(answer=answer)
)
serve(worker._Worker().answer)
