import asyncio

import pytest_asyncio

from sayonce.listening.whisper_files import whisper_folder
from sayonce.transcription.transcriber import Kind
from tests.support.gateway import SECRET, running, until
from tests.support.transcription import TINY
from tests.support.worker import entered


@pytest_asyncio.fixture(scope="session", loop_scope="session")
async def shared_gateway(tmp_path_factory):
    """One for all the tests that need a model, since each process takes seconds to start."""
    whisper_folder("tiny")
    settings = {
        "server": {"listen": "127.0.0.1:0", "auth": "keys"},
        "store": {"url": str(tmp_path_factory.mktemp("store"))},
        "transcription": TINY | {"queue": 2, "sockets": 2, "upload_mb": 8, "upload_minutes": 3},
    }
    async with entered(running(settings), {"SAYONCE_SECRET": SECRET}) as gateway:
        yield gateway


@pytest_asyncio.fixture(loop_scope="session")
async def site(shared_gateway):
    yield shared_gateway
    async with asyncio.timeout(30):  # No test may leave a place taken.
        await until(lambda: not any(map(shared_gateway.origin.transcriber.callers, Kind)))
