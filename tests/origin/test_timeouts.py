import asyncio
import time

import pytest

from sayonce.timeouts import within


async def test_a_call_that_never_answers_is_given_up():
    with pytest.raises(TimeoutError):
        await within(0.02, asyncio.Event().wait())


async def test_a_stall_of_this_process_is_not_held_against_the_call():
    async def answers_after_a_stall():
        time.sleep(0.1)
        for _ in range(5):
            await asyncio.sleep(0)
        return "answer"

    assert await within(0.02, answers_after_a_stall()) == "answer"
