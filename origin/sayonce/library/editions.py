"""The two filters that sum up what a tenant has published. Both can always be rebuilt from the pool."""

import asyncio
import logging
import random
import secrets
from contextlib import suppress
from dataclasses import dataclass

from sayonce.library.entries import WORDS, entries_in, holds_templates, is_entry
from sayonce.state.shared_state import SharedState
from sayonce.store.blobs import StoreError
from sayonce.store.store import Store
from sayonce_edge.hashing.bloom import BloomFilter
from sayonce_edge.model.records import Address, Pool, prefix_of
from sayonce_edge.state.published import filter_name, packed_filter, rendition_key

log = logging.getLogger(__name__)

_ATTEMPTS = 20
# A false positive has a sentence spoken whole instead of cut by its template.
_CLIP_ERROR_RATE = 1e-7
_MENDING_INTERVAL = 60


@dataclass(frozen=True, slots=True)
class Filters:
    for_edges: BloomFilter
    """Rendition keys, and the fingerprints of words."""
    for_origins: BloomFilter
    """Clip keys, and the folders that hold templates. Edges need neither, and theirs must stay small."""


def _packed(for_edges: set[bytes], for_origins: set[bytes]) -> tuple[bytes, bytes]:
    clips = BloomFilter.sized(len(for_origins), _CLIP_ERROR_RATE)
    for member in for_origins:
        clips.add(member)
    return packed_filter(for_edges), clips.to_bytes()


def _names(tenant: str) -> tuple[str, str]:
    return filter_name(tenant), f"v1/state/published-clips/{tenant}"


class Editions:
    def __init__(self, store: Store, state: SharedState) -> None:
        self._store = store
        self._state = state

    async def filters(self, tenant: str) -> Filters | None:
        """`None` if either is missing or damaged."""
        packed = await asyncio.gather(*map(self._store.blobs.get, _names(tenant)))
        try:
            return Filters(*(BloomFilter.from_bytes(each or b"") for each in packed))
        except ValueError:
            return None

    async def rebuild(self, tenant: str) -> None:
        """The versions are read before the listing, so an older listing can never replace a newer one."""
        blobs, names = self._store.blobs, _names(tenant)
        for attempt in range(_ATTEMPTS):
            before = await asyncio.gather(*map(blobs.get_versioned, names))
            packed = await asyncio.to_thread(_packed, *await self._members(tenant))
            swapped = [
                await blobs.swap(name, data, old[1] if old else None)
                for name, data, old in zip(names, packed, before, strict=True)
            ]
            if all(swapped):
                await self._state.update(
                    lambda state: state.with_tenant(tenant, published=secrets.token_hex(8))
                )
                return
            await asyncio.sleep(random.uniform(0, 0.02 * (attempt + 1)))
        raise StoreError("Too many commands are publishing at once.")

    async def _members(self, tenant: str) -> tuple[set[bytes], set[bytes]]:
        for_edges, for_origins = set[bytes](), set[bytes]()
        async for address in self._store.scan(Pool.PUBLISHED, tenant):
            with suppress(ValueError):  # A stray file.
                if holds_templates(address):
                    for_origins.add(address.fingerprint.encode())
                elif key := rendition_key(address):
                    for_edges.add(bytes.fromhex(key))
                elif not is_entry(address):
                    for_origins.add(address.key.encode())
        async for entry in entries_in(self._store, tenant, WORDS):
            for_edges.update(map(bytes.fromhex, entry.words))
        return for_edges, for_origins

    async def mend(self) -> None:
        """Rebuilds for each tenant whose edition or filter has been lost."""
        blobs, folder = self._store.blobs, filter_name("")
        filtered = {each.name.removeprefix(folder) async for each in blobs.list(folder)}
        current = {name for name, tenant in self._state.current.tenants.items() if tenant.published}
        lost = filtered ^ current
        if not (filtered or current):
            addresses = (Address.parse(each.name) async for each in blobs.list(prefix_of(Pool.PUBLISHED)))
            lost = {address.tenant async for address in addresses if address}
        for tenant in lost:
            await self.rebuild(tenant)

    async def keep_mended(self, tried: asyncio.Event) -> None:
        """Runs until cancelled, and sets `tried` after its first pass."""
        while True:
            try:
                if self._state.is_durable:
                    await self.mend()
            except StoreError as error:
                log.warning("Could not check the index of published audio. %s", error)
            tried.set()
            await asyncio.sleep(_MENDING_INTERVAL)
