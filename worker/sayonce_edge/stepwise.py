"""Slow work in small steps, so that one function serves a thread, a Worker and a caller in a hurry."""

import asyncio
from collections.abc import Generator
from typing import TypeVar

Result = TypeVar("Result")
Steps = Generator[int, None, Result]
"""Before each step it yields that step's cost, in about microseconds. A Worker's clock cannot time it."""

_COST_OF_A_TURN = 5000


def finished(steps: Steps[Result]) -> Result:
    try:
        while True:
            next(steps)
    except StopIteration as end:
        result: Result = end.value
        return result


def within(steps: Steps[Result], budget: int) -> Result | None:
    """`None` if the work would cost more."""
    try:
        while budget >= 0:
            budget -= next(steps)
    except StopIteration as end:
        result: Result = end.value
        return result
    return None


async def in_turns(steps: Steps[Result]) -> Result:
    """Lets other requests run every few milliseconds."""
    spent = 0
    try:
        while True:
            cost = next(steps)
            if (spent := spent + cost) > _COST_OF_A_TURN:
                await asyncio.sleep(0)
                spent = cost
    except StopIteration as end:
        result: Result = end.value
        return result
