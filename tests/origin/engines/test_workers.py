import asyncio
import os
import subprocess
import sys
from pathlib import Path

import pytest

from sayonce.engines.interface import EngineFailure
from sayonce.engines.local import pool as pool_module
from sayonce.engines.local.pool import ProcessPool
from tests.support.piper import PIPER_VOICE, piper_voices_dir


@pytest.fixture
async def pool(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parent), prepend=os.pathsep)
    pool = ProcessPool("Unruly", "unruly_worker", size=1, timeout=30)
    yield pool
    await pool.close()


async def worker_id(pool, then="finish"):
    [pid] = [frame async for frame in pool.run({"then": then, "text": "a secret"})]
    return int(pid)


def is_running(pid):
    """An orphan that nobody has reaped yet has still ended."""
    try:
        os.kill(pid, 0)
        stat = Path(f"/proc/{pid}/stat")
        return sys.platform != "linux" or stat.read_text().rpartition(") ")[2][0] != "Z"
    except (ProcessLookupError, FileNotFoundError):
        return False


async def test_a_worker_is_reused_until_it_retires(pool, monkeypatch):
    monkeypatch.setattr(pool_module, "_JOBS_PER_WORKER", 2)
    first, second, third = await asyncio.gather(*(worker_id(pool) for _ in range(3)))
    assert first == second != third
    assert not is_running(first)


@pytest.mark.parametrize(("then", "reason"), [("crash", "died"), ("raise", "failed: ValueError$")])
async def test_a_failed_worker_is_replaced_and_leaks_no_text(pool, capfd, then, reason):
    failed = await worker_id(pool)
    with pytest.raises(EngineFailure, match=reason):
        await worker_id(pool, then)

    assert not is_running(failed)
    assert await worker_id(pool) != failed
    assert capfd.readouterr() == ("", "")


async def test_a_hung_worker_is_replaced(pool, monkeypatch):
    hung = await worker_id(pool)
    with monkeypatch.context() as patch, pytest.raises(EngineFailure, match="no progress"):
        patch.setattr(pool, "_timeout", 0.05)
        await worker_id(pool, "hang")

    assert not is_running(hung)
    assert await worker_id(pool) != hung


@pytest.mark.parametrize("then", ["hang", "flood"])
async def test_a_cancelled_job_leaves_no_output_for_the_next(pool, then):
    frames = pool.run({"then": then})
    cancelled = int(await anext(frames))
    with pytest.raises(asyncio.CancelledError):
        await frames.athrow(asyncio.CancelledError())

    assert not is_running(cancelled)
    assert await worker_id(pool) != cancelled


async def test_closing_fails_the_running_job(pool):
    frames = pool.run({"then": "hang"})
    busy = int(await anext(frames))
    await pool.close()

    with pytest.raises(EngineFailure):
        await anext(frames)
    assert not is_running(busy)


async def test_a_busy_worker_dies_with_a_killed_gateway(pool):
    gateway = """
import asyncio
from sayonce.engines.local.pool import ProcessPool

async def main():
    async for pid in ProcessPool("Unruly", "unruly_worker", size=1, timeout=60).run({"then": "hang"}):
        print(int(pid), flush=True)

asyncio.run(main())
"""
    with subprocess.Popen([sys.executable, "-c", gateway], stdout=subprocess.PIPE) as process:
        worker = int(process.stdout.readline())
        assert is_running(worker)
        process.kill()

    async with asyncio.timeout(30):
        while is_running(worker):
            await asyncio.sleep(0.01)


def test_the_gateway_loads_no_gpl_code_and_no_http_stack_for_local_speech():
    gateway = """
import asyncio, pathlib, sys
from sayonce.engines.interface import Utterance
from sayonce.engines.registry import KINDS, build_engine
from sayonce_edge.model.voice_params import VoiceParams

async def speak(settings, voice):
    engine = build_engine(settings)
    await engine.start([voice])
    assert [chunk async for chunk in engine.speak(Utterance("Hello.", VoiceParams(voice)))]
    await engine.close()

asyncio.run(speak(KINDS["espeak"](), "mr"))
asyncio.run(speak(KINDS["piper"](voices_dir=sys.argv[1]), sys.argv[2]))
print(*{"piper", "espeakng_loader", "onnxruntime", "httpx", "aiohttp"} & set(sys.modules), end="")
if sys.platform == "linux":
    assert "espeak" not in pathlib.Path("/proc/self/maps").read_text()
"""
    command = [sys.executable, "-c", gateway, piper_voices_dir(), PIPER_VOICE]
    result = subprocess.run(command, capture_output=True, text=True)
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")
