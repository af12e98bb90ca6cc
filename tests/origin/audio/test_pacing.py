import asyncio
import os
import pickle
import signal
import threading

import psutil
import pytest

from loadtest.simulator import audio_for
from sayonce.audio import encoding_process, pacing
from sayonce.audio.encode import Encoder, encode
from sayonce.audio.pacing import Encoders, PacedEncoder
from sayonce_edge.errors import Refusal
from sayonce_edge.model.formats import FORMATS, AudioFormat, Codec
from tests.support.gateway import until

MP3 = FORMATS["mp3_44100_128"]
SPEECH = audio_for("a" * 100, "voice")


async def blocked(pool):
    """Keeps the pool's one thread busy until the event that it gives is set."""
    began, release = threading.Event(), threading.Event()
    task = asyncio.create_task(pool.run(lambda: (began.set(), release.wait())))
    await asyncio.to_thread(began.wait)
    return task, release


async def test_jobs_run_by_deadline_and_an_abandoned_one_never_does():
    pool, ran = encoding_process.encoding_thread(), []
    busy, release = await blocked(pool)
    jobs = {due: asyncio.create_task(pool.run(lambda due=due: ran.append(due), due)) for due in (9, 2, 4, 1)}
    await asyncio.sleep(0)
    jobs[4].cancel()
    await asyncio.wait([jobs.pop(4)])
    release.set()
    await asyncio.gather(busy, *jobs.values())
    assert ran == [1, 2, 9]


async def test_a_failure_reaches_its_own_caller_only():
    pool = encoding_process.encoding_thread()
    with pytest.raises(ZeroDivisionError):
        await pool.run(lambda: 1 / 0)
    assert await pool.run(lambda: b"next") == b"next"


async def whole(encoder):
    return b"".join([each async for each in encoder.encode(SPEECH)]) + await encoder.finish()


async def with_a_process():
    encoders = Encoders(1)
    encoders.grow()
    await until(lambda: encoders.processes[0].is_ready)
    return encoders, encoders.processes[0]


async def test_a_first_sound_goes_first_and_then_whoever_has_least_left_to_hear():
    encoders = Encoders(0)
    replies = {
        name: PacedEncoder(MP3, 24000, encoders).encode(SPEECH * 20) for name in ("far", "near", "new")
    }
    for name in ["far"] * 100 + ["near"]:
        await anext(replies[name])
    busy, release = await blocked(encoders.open(MP3, 24000)[1])
    order, waiting = [], [asyncio.ensure_future(anext(each)) for each in replies.values()]
    for task, name in zip(waiting, replies, strict=True):
        task.add_done_callback(lambda _, name=name: order.append(name))
    await asyncio.sleep(0)
    release.set()
    await asyncio.gather(busy, *waiting)
    assert order == ["new", "near", "far"]


@pytest.mark.parametrize("audio_format", [MP3, FORMATS["opus_48000_64"], AudioFormat(Codec.FLAC, 24000)])
async def test_it_gives_the_same_bytes_and_never_compresses_on_the_loop(audio_format, monkeypatch):
    expected, threads, feed = encode(SPEECH, 24000, audio_format), set(), Encoder.feed
    monkeypatch.setattr(Encoder, "feed", lambda *given: (threads.add(threading.get_ident()), feed(*given))[1])
    assert await whole(PacedEncoder(audio_format, 24000, Encoders(0))) == expected
    assert threads and threading.get_ident() not in threads


@pytest.mark.parametrize("name", ["ulaw_8000", "alaw_8000", "pcm_16000", "wav_44100"])
async def test_what_is_done_on_the_loop_lets_others_run_after_each_second(name, monkeypatch):
    plain = Encoder(FORMATS[name], 24000)
    expected, feed, since_a_turn, longest = plain.feed(SPEECH) + plain.finish(), Encoder.feed, [], 0

    def counting(encoder, pcm):
        nonlocal longest
        since_a_turn.append(len(pcm))
        longest = max(longest, sum(since_a_turn))
        asyncio.get_running_loop().call_soon(since_a_turn.clear)
        return feed(encoder, pcm)

    monkeypatch.setattr(Encoder, "feed", counting)
    assert await whole(PacedEncoder(FORMATS[name], 24000, Encoders(0))) == expected
    assert longest == 2 * 24000 < len(SPEECH)


async def test_only_a_copy_goes_unsliced():
    async def pieces(audio_format):
        return len(
            [each async for each in PacedEncoder(audio_format, 8000, Encoders(0)).encode(SPEECH[:32_000])]
        )

    assert [name for name, each in FORMATS.items() if await pieces(each) == 1] == ["pcm_8000", "wav_8000"]


@pytest.mark.parametrize(
    "audio_format",
    [MP3, FORMATS["opus_48000_64"], AudioFormat(Codec.FLAC, 24000), AudioFormat(Codec.AAC, 24000, 64)],
)
async def test_a_known_opening_does_not_wait_for_the_codec_and_the_stream_is_the_same(audio_format):
    encoders, openings, start = Encoders(0), {}, SPEECH[:30_000]
    first = PacedEncoder(audio_format, 24000, encoders, openings)
    opening = await anext(first.encode(start))
    busy, release = await blocked(encoders.open(MP3, 24000)[1])
    second = PacedEncoder(audio_format, 24000, encoders, openings)
    pieces = second.encode(start)
    try:
        heard = await asyncio.wait_for(anext(pieces), 10)
    finally:
        release.set()
        await busy
    assert heard == opening
    heard += b"".join([each async for each in pieces]) + await whole(second)
    assert heard == encode(start + SPEECH, 24000, audio_format)
    assert openings == {audio_format: opening}


async def test_openings_are_kept_in_three_formats_at_most():
    formats, openings = [each for each in FORMATS.values() if each.codec is Codec.MP3][:5], {}
    for each in formats:
        await anext(PacedEncoder(each, 24000, Encoders(0), openings).encode(SPEECH))
    assert list(openings) == formats[:3]


async def test_an_opening_that_the_codec_does_not_repeat_breaks_the_reply():
    with pytest.raises(Refusal, match="did not repeat"):
        await whole(PacedEncoder(MP3, 24000, Encoders(0), {MP3: b"other audio"}))


async def test_a_process_gives_each_of_many_replies_the_same_bytes(monkeypatch):
    formats = [FORMATS[name] for name in ("mp3_44100_128", "mp3_22050_32", "opus_48000_64")] * 3
    formats.append(AudioFormat(Codec.FLAC, 24000))
    expected = [encode(SPEECH, 24000, each) for each in formats]
    encoders, _ = await with_a_process()
    monkeypatch.delattr(Encoder, "feed")
    assert await asyncio.gather(*(whole(PacedEncoder(each, 24000, encoders)) for each in formats)) == expected


async def test_only_a_crowd_starts_a_process_and_only_up_to_the_limit():
    encoders = Encoders(1)
    held = [PacedEncoder(MP3, 24000, encoders) for _ in range(4)]
    held += [PacedEncoder(FORMATS["ulaw_8000"], 24000, encoders) for _ in range(20)]
    assert not encoders.processes
    held.append(PacedEncoder(MP3, 24000, encoders))
    await until(lambda: encoders.processes[0].is_ready)
    held += [PacedEncoder(MP3, 24000, encoders) for _ in range(20)]
    assert [len(process.encoders) for process in encoders.processes] == [20]


async def test_a_process_gets_its_share_of_a_busy_host_and_a_core_is_left_to_the_server():
    _, process = await with_a_process()
    assert psutil.Process(process.child.pid).nice() == psutil.Process().nice()
    assert pacing._ENCODERS._max_processes < os.cpu_count()


async def test_a_process_forgets_abandoned_replies():
    encoders, process = await with_a_process()
    sizes = []
    for _ in range(2):
        for _ in range(100):
            await anext(PacedEncoder(MP3, 24000, encoders).encode(SPEECH))
        sizes.append(psutil.Process(process.child.pid).memory_info().rss)
    assert sizes[1] - sizes[0] < 10 * 2**20  # A hundred open encoders take over 40 MB.


async def test_a_process_that_dies_breaks_its_replies_and_no_later_one():
    encoders, process = await with_a_process()
    begun = PacedEncoder(MP3, 24000, encoders)
    await anext(begun.encode(SPEECH))
    process.child.kill()
    process.child.wait()
    with pytest.raises(Refusal, match="encoder failed"):
        await begun.finish()
    assert await whole(PacedEncoder(MP3, 24000, encoders)) == encode(SPEECH, 24000, MP3)
    encoders.grow()
    assert len(encoders.processes) == 1


async def test_a_process_that_freezes_is_killed_and_an_idle_one_is_not(monkeypatch, caplog):
    encoders, process = await with_a_process()
    await whole(PacedEncoder(MP3, 24000, encoders))
    monkeypatch.setattr(encoding_process, "_TICK_SECONDS", 0.001)
    await asyncio.sleep(1.5)
    assert process.child.poll() is None
    process.child.send_signal(signal.SIGSTOP)
    with pytest.raises(Refusal, match="encoder failed"):
        await whole(PacedEncoder(MP3, 24000, encoders))
    assert "stopped answering" in caplog.text
    assert await whole(PacedEncoder(MP3, 24000, encoders)) == encode(SPEECH, 24000, MP3)


async def test_a_process_that_freezes_as_it_starts_is_killed(monkeypatch):
    monkeypatch.setattr(encoding_process, "_TICK_SECONDS", 0.01)
    child = (process := encoding_process.EncodingProcess()).child
    child.send_signal(signal.SIGSTOP)
    await until(lambda: child.poll() == -signal.SIGKILL)
    assert not process.is_ready


async def test_a_process_that_cannot_start_is_not_tried_again(monkeypatch):
    monkeypatch.setattr(encoding_process, "_MODULE", "no_such_module")
    encoders = Encoders(1)
    encoders.grow()
    encoders.processes[0].child.wait()
    crowd = [PacedEncoder(MP3, 24000, encoders) for _ in range(6)]
    assert not encoders.processes
    assert await whole(crowd[-1]) == encode(SPEECH, 24000, MP3)


async def test_a_process_ends_with_its_parent():
    _, process = await with_a_process()
    process.child.stdin.close()
    assert await asyncio.to_thread(process.child.wait) == 0


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
async def test_a_process_finishes_its_replies_when_the_whole_service_is_told_to_stop(number):
    encoders, process = await with_a_process()
    process.child.send_signal(number)
    assert await whole(PacedEncoder(MP3, 24000, encoders)) == encode(SPEECH, 24000, MP3)
    assert process.child.poll() is None


async def test_a_reply_that_was_not_read_never_reaches_the_next_caller(monkeypatch):
    def fail(_):
        raise MemoryError

    encoders, _ = await with_a_process()
    first, second = (PacedEncoder(MP3, 24000, encoders) for _ in range(2))
    with monkeypatch.context() as patch, pytest.raises((Refusal, MemoryError)):
        patch.setattr(pickle, "load", fail)
        await whole(first)
    with pytest.raises(Refusal, match="encoder failed"):
        await whole(second)
