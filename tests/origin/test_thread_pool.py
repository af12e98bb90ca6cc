import asyncio
import threading

import pytest

from sayonce.workers import PoolClosed, ThreadPool


async def all_threads_of(pool, size):
    barrier = threading.Barrier(size)
    calls = (pool.run(lambda: (barrier.wait(10), threading.current_thread())[1]) for _ in range(size))
    return set(await asyncio.gather(*calls))


@pytest.mark.parametrize("is_closed", [True, False])
async def test_every_thread_ends_when_its_pool_is_closed_or_dropped(is_closed):
    pool = ThreadPool("test", 3, backlog=10)
    threads = await all_threads_of(pool, 3)
    if is_closed:
        pool.close()
        with pytest.raises(PoolClosed):
            await pool.run(list)
    else:
        del pool
    for thread in threads:
        thread.join(10)
    assert [thread.is_alive() for thread in threads] == [False] * 3


async def test_closing_lets_the_waiting_calls_run_in_their_order():
    pool, gate, ran = ThreadPool("test", 1, backlog=10), threading.Event(), []
    calls = [gate.wait, *(lambda n=n: ran.append(n) for n in range(5))]
    tasks = [asyncio.create_task(pool.run(call)) for call in calls]
    await asyncio.sleep(0)
    pool.close()
    gate.set()
    await asyncio.gather(*tasks)
    assert ran == [0, 1, 2, 3, 4]
