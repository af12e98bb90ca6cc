"""This process's copy of the edge state, kept in step with the store."""

import asyncio
import logging
import secrets
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

from sayonce.config.loading import Config
from sayonce.config.settings import MINUTE
from sayonce.state.document import Document
from sayonce.state.issued_keys import IssuedKeys
from sayonce.state.readings import ProviderReading, with_readings
from sayonce.store.blobs import Blobs, StoreError
from sayonce_edge.keys.profiles import Profiles
from sayonce_edge.keys.provider_state import Histories, Resource, histories_from_json, histories_to_json
from sayonce_edge.state.edge_state import STATE_NAME, EdgeState
from sayonce_edge.state.known_words import word_fingerprint
from sayonce_edge.state.recent_words import CAPACITY

log = logging.getLogger(__name__)

StateChange = Callable[[EdgeState], EdgeState]


def _with_histories(state: EdgeState, histories: Histories) -> EdgeState:
    """Unchanged voices stay the same object, which keeps the edge's remembered repeats valid."""
    if histories == state.voices.histories:
        return state
    return replace(state, voices=replace(state.voices, histories=histories))


class SharedState:
    """Until the store has answered, the salt is provisional: callers get audio, but only memory keeps it."""

    def __init__(self, blobs: Blobs, config: Config, clock: Callable[[], float]) -> None:
        self._document = Document(blobs, STATE_NAME)
        self._salt = Document(blobs, "v1/state/salt")
        self._histories = Document(blobs, "v1/state/provider")
        self._issued = IssuedKeys(blobs)
        self._clock = clock
        self.current = EdgeState(
            secrets.token_bytes(32),
            replace(config.voices, is_watched=True),
            revoked=None,
            first_generation=int(clock()),
            published_ttl=int(config.keep.hot_edge_minutes * MINUTE),
        )
        self.is_durable = self.is_failing = False
        self._last_parsed: tuple[Any, EdgeState] | None = None
        self._lock = asyncio.Lock()
        self._reads_begun = self._newest_read = 0
        self._listeners: list[Callable[[str], None]] = []
        self._learnt: dict[str, set[str]] = {}
        self._tenants = set[str]()
        self._voices_unpublished = False
        self._readings: dict[Resource, ProviderReading] = {}

    def on_move(self, listener: Callable[[str], None]) -> None:
        """`listener` gets a tenant's name when its generation moves."""
        self._listeners.append(listener)

    def watch(self, tenant: str) -> None:
        """Tells listeners of this tenant from now on. Call it before caching anything for the tenant."""
        self._tenants.add(tenant)

    def may_keep(self, tenant: str, generation: int) -> bool:
        """Whether audio made or read under `generation` is clear of every purge known here."""
        self.watch(tenant)
        state = self.current.tenant(tenant)
        return state.generation == generation and not state.is_purging(self._clock())

    def use_voices(self, voices: Profiles, *, publish: bool) -> None:
        """Only servers publish, so that a command run with another config cannot mislead their edges."""
        watched = replace(voices, is_watched=True, histories=self.current.voices.histories)
        self.current = replace(self.current, voices=watched)
        self._voices_unpublished = publish

    def note_readings(self, readings: Mapping[Resource, ProviderReading]) -> None:
        """Applies readings here at once. Other processes get them after the next `publish`."""
        self._readings |= {name: each.after(self._readings.get(name)) for name, each in readings.items()}
        self.current = self._with_readings(self.current)

    def learn(self, tenant: str, words: Iterable[str]) -> None:
        """Queues words for the tenant's recent filter."""
        for word in words:
            if len(pending := self._learnt.setdefault(tenant, set())) < CAPACITY:
                pending.add(word)

    async def refresh(self) -> None:
        """Sees every change that was complete before the call.

        A read that is already under way will not do: it may have fetched the state just before that change.
        So reads are numbered, and a caller skips its own only if one that began after the call has finished.
        Everyone who queues behind one read therefore shares the next.
        """
        begun = self._reads_begun
        async with self._lock:
            if self._newest_read <= begun:
                await self._read_and_write(lambda state: state)

    async def update(self, change: StateChange) -> None:
        async with self._lock:
            await self._read_and_write(change)

    async def sync(self) -> None:
        """Takes other processes' changes, and publishes this one's."""
        await self.refresh()
        await self.publish()

    async def publish(self) -> None:
        if self._voices_unpublished:
            await self.update(self._with_own_config)
            self._voices_unpublished = False
        if self._readings:
            await self._publish_readings()
        learnt, self._learnt = self._learnt, {}
        if learnt:
            await self.update(lambda state: self._with_words(state, learnt))

    async def _publish_readings(self) -> None:
        """Losing a baseline would bring old audio back, so the histories also get a second copy."""
        readings = dict(self._readings)
        await self.update(self._with_readings)

        async def copied(value: Any) -> Any:
            rows = histories_to_json(self.current.voices.histories)
            return value if value == rows else rows

        await self._histories.update(copied)
        # A reading that arrived during those writes is kept for the next time.
        self._readings = {
            name: each for name, each in self._readings.items() if readings.get(name) is not each
        }

    def _with_readings(self, state: EdgeState) -> EdgeState:
        return _with_histories(state, with_readings(state, self._readings)) if self._readings else state

    def _with_own_config(self, state: EdgeState) -> EdgeState:
        own = replace(state, voices=self.current.voices, published_ttl=self.current.published_ttl)
        return _with_histories(own, self._with_readings(state).voices.histories)

    def _with_words(self, state: EdgeState, learnt: dict[str, set[str]]) -> EdgeState:
        for tenant, words in learnt.items():
            before = state.tenant(tenant).recent
            fingerprints = [word_fingerprint(state.keys(tenant), word) for word in words]
            if (recent := before.added(fingerprints, self._clock())) is not before:
                state = state.with_tenant(tenant, recent=recent)
        return state

    async def _read_and_write(self, change: StateChange) -> None:
        """Reads the stored state, writes `change` of it if that differs, and makes the result current."""
        self._reads_begun += 1
        read = self._reads_begun

        async def changed(value: Any) -> Any:
            state = await self._rebuilt() if value is None else self._parsed(value)
            wanted = change(state)
            return value if value is not None and wanted is state else wanted.to_json()

        self._adopt(self._parsed(await self._document.update(changed)))
        self._newest_read = read
        if not self.is_durable:
            self.is_durable = True
            await self._agreed_salt()

    def _parsed(self, value: Any) -> EdgeState:
        if self._last_parsed is None or self._last_parsed[0] != value:
            try:
                self._last_parsed = value, EdgeState.from_json(value)
            except (KeyError, TypeError, ValueError):
                # Its checksum is good, so it is not damage, and must not be rebuilt over.
                raise StoreError(f"{STATE_NAME} was written by a later release of Sayonce.") from None
        return self._last_parsed[1]

    async def _rebuilt(self) -> EdgeState:
        """The state for a new store, or one that lost it. Its generations are above every earlier one."""
        revoked = {key.access.id for key in await self._issued.all() if key.revoked}
        self.current = replace(self.current, revoked=frozenset(revoked.union(self.current.revoked or ())))
        used = [self.current.first_generation, *(each.generation for each in self.current.tenants.values())]
        first = max(int(self._clock()), max(used) + 1)
        tenants = {name: replace(each, generation=first) for name, each in self.current.tenants.items()}
        state = replace(self.current, salt=await self._agreed_salt(), tenants=tenants, first_generation=first)
        copy = histories_from_json(await self._histories.read() or [])
        return _with_histories(state, {**state.voices.histories, **copy})

    async def _agreed_salt(self) -> bytes:
        """Every clip is lost with the salt, so it is written twice. Either copy restores the other."""

        async def ensured(value: Any) -> Any:
            return value or {"salt": self.current.salt.hex()}

        return bytes.fromhex((await self._salt.update(ensured))["salt"])

    def _adopt(self, stored: EdgeState) -> None:
        before, self.current = self.current, self._with_own_config(stored)
        for tenant in self._tenants:
            has_moved = before.tenant(tenant).generation != stored.tenant(tenant).generation
            if has_moved or before.salt != stored.salt:
                for listener in self._listeners:
                    listener(tenant)

    async def follow(self, interval: float) -> None:
        """Syncs until cancelled, and says once when the store goes and once when it is back."""
        while True:
            await asyncio.sleep(interval)
            try:
                await self.sync()
            except StoreError as error:
                if not self.is_failing:
                    log.warning("The store is failing, so new audio is kept in memory only: %s", error)
                self.is_failing = True
            except Exception:
                # If this loop ended, no purge or revocation would ever be seen again.
                if not self.is_failing:
                    log.exception("The shared state could not be followed.")
                self.is_failing = True
            else:
                if self.is_failing:
                    log.info("The store is back.")
                self.is_failing = False
