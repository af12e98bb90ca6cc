"""Carrying a new take into everything that was made from the old one."""

import asyncio
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager

from sayonce.cache.policy import Keep
from sayonce.cache.purger import batches
from sayonce.origin import Origin
from sayonce.publishing.needs import Needs
from sayonce.publishing.publisher import Interrupted
from sayonce.publishing.rendering import Recipe, rendered
from sayonce_edge.errors import Refusal
from sayonce_edge.model.formats import format_named
from sayonce_edge.model.records import Address, Pool, Record
from sayonce_edge.state.published import rendition_key
from sayonce_edge.state.purge_notices import HASH_LENGTH, Removal


@asynccontextmanager
async def replacing(origin: Origin, needs: Needs) -> AsyncIterator[None]:
    """Wraps the writing of a row's new clips. If only some were written, those are still carried through.

    Each object is overwritten in place, so a caller gets the old take or the new one, and never a miss.
    """
    job = needs.job
    try:
        yield
    finally:
        try:
            await _render_again(origin, job.access.tenant, job.generation, {part.key for part in needs.parts})
        finally:
            old_takes = Removal(pools=(), keys=frozenset(part.key[:HASH_LENGTH] for part in needs.parts))
            async with origin.purger.purging(job.access.tenant, old_takes):
                for part in needs.parts:
                    await origin.store.delete(job.spec(part, Keep.PUBLISHED).address(Pool.LEARNED))


async def _render_again(origin: Origin, tenant: str, generation: int, keys: Collection[str]) -> None:
    renditions = (each async for each in origin.store.scan(Pool.PUBLISHED, tenant) if rendition_key(each))
    async for batch in batches(renditions):
        for address, old in zip(batch, await asyncio.gather(*map(origin.store.head, batch)), strict=True):
            if old and any(key in keys for _, key in old.meta["clips"]):
                await _replace(origin, address, old, generation)


async def _replace(origin: Origin, address: Address, old: Record, generation: int) -> None:
    recipe = Recipe(old.meta["sources"], old.meta["clips"], old.meta["speed"])
    audio_format = format_named(address.key.partition(".")[2])
    try:
        rendition, takes = await rendered(
            origin.store, address.tenant, recipe, audio_format, timestamps=bool(old.meta["timings"])
        )
    except Refusal:
        # One of its other clips is gone. It must not go on playing the old take.
        await origin.store.delete(address)
        return
    record = Record(
        {**old.meta, **rendition.to_meta(), "takes": takes}, rendition.audio, origin.clock(), None
    )
    if takes != old.meta["takes"] and not await origin.tiers.put(address, record, generation):
        raise Interrupted
