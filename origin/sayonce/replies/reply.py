"""A reply whose first audio is ready, so that its status is certain."""

from collections.abc import AsyncGenerator, AsyncIterator, Callable
from dataclasses import dataclass

from sayonce_edge.model.outcome import Outcome
from sayonce_edge.timings import Piece


@dataclass(slots=True)
class Reply:
    outcome: Outcome
    """It can change while the reply is read, as when a fallback takes over."""
    first: Piece
    rest: AsyncGenerator[Piece, None]
    release: Callable[[], None] = lambda: None
    revised: Callable[[Outcome], Outcome] = lambda outcome: outcome

    async def pieces(self) -> AsyncIterator[Piece]:
        """Raises a `Refusal` if the reply breaks off."""
        yield self.first
        async for piece in self.rest:
            self.outcome = self.revised(self.outcome)
            yield piece
        self.outcome = self.revised(self.outcome)

    async def close(self) -> None:
        """Must be called, however much was read."""
        try:
            await self.rest.aclose()
        finally:
            self.release()
