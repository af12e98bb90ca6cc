"""Each access key's daily allowance of synthesised characters."""

import math
from collections import Counter
from collections.abc import Callable

from sayonce.cluster.connection import Cluster, LuaScript
from sayonce.config.settings import DAY
from sayonce_edge.auth.access import Access
from sayonce_edge.errors import Cause, Refusal

# ARGV: characters (negative for a refund), the budget, a day, and this origin's count, which stands in for
# one that Valkey has lost. Gives what had been spent before.
_SPEND = """
local spent = tonumber(redis.call('GET', KEYS[1]) or ARGV[4])
if tonumber(ARGV[1]) < 0 or spent + ARGV[1] <= tonumber(ARGV[2]) then
  redis.call('SET', KEYS[1], math.max(spent + ARGV[1], 0), 'EX', ARGV[3])
end
return spent
"""


class Budgets:
    """From midnight UTC. Valkey counts for all origins. Without it, each goes on from its last count."""

    def __init__(self, cluster: Cluster, clock: Callable[[], float]) -> None:
        self._cluster = cluster
        self._clock = clock
        self._day = 0
        self._spent: Counter[str] = Counter()

    async def charge(self, access: Access, characters: int) -> None:
        if access.budget is None or not characters:
            return
        day, elapsed = divmod(self._clock(), DAY)
        if day != self._day:
            self._day, self._spent = int(day), Counter()
        if (spent := await self._cluster.run(self._spend(access, characters))) is not None:
            self._spent[access.id] = spent
        left = access.budget - self._spent[access.id]
        if characters > left:
            message = (
                f"This key has {left} of its {access.budget} daily characters left, and needs {characters}."
            )
            raise Refusal(Cause.BUDGET_SPENT, message, retry_after=math.ceil(DAY - elapsed))
        self._spent[access.id] += characters

    def refund(self, access: Access, characters: int) -> None:
        if access.budget is not None and characters:
            self._cluster.run_later(self._spend(access, -characters))
            self._spent[access.id] = max(self._spent[access.id] - characters, 0)

    def _spend(self, access: Access, characters: int) -> LuaScript:
        arguments = [characters, access.budget or 0, DAY, self._spent[access.id]]
        return LuaScript(_SPEND, [f"budget:{self._day}:{access.id}"], arguments)


class Prepaid:
    """What one reply has taken from its key's budget, and not yet spent on the engine."""

    def __init__(self, budgets: Budgets, access: Access) -> None:
        self._budgets = budgets
        self._access = access
        self.left = 0

    async def top_up(self, characters: int) -> None:
        """Makes `left` at least this much. Raises a `Refusal` if the budget does not cover it."""
        more = max(characters - self.left, 0)
        await self._budgets.charge(self._access, more)
        self.left += more

    def refund(self) -> None:
        self._budgets.refund(self._access, self.left)
        self.left = 0
