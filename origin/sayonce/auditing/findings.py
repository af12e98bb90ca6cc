"""What an audit finds of each published row and each learned clip."""

import asyncio
from collections.abc import AsyncGenerator, Awaitable, Callable, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple, TypeVar

from sayonce.auditing.auditor import UNCHECKED, Auditor, JudgedClip
from sayonce.cache.purger import AT_ONCE
from sayonce.library.entries import Entry, read_entry
from sayonce.library.verdicts import BAD, DOUBTFUL, Verdict, clip_addresses, worst
from sayonce.publishing.client import PAUSE, STORE_TRIES
from sayonce.publishing.renditions import take_id
from sayonce.store.blobs import StoreError
from sayonce_edge.model.records import Address, Pool, prefix_of

T = TypeVar("T")

_ID_LENGTH = 16
_WORSE_THAN_ANY_TAKE = 1000
_FAULTY = partial(Verdict, BAD, "store", badness=_WORSE_THAN_ANY_TAKE)
_MISSING = _FAULTY("The audio is missing or damaged.")
_UNSPREAD = _FAULTY("A retake was cut short, so callers may still hear the old take.")
_LOST_ROW = _FAULTY("The row's record is damaged. Warm it again.")
_NO_TEXT = Verdict(DOUBTFUL, UNCHECKED, "The store does not say what this clip should say.", 1)


class ClipFinding(NamedTuple):
    address: Address
    text: str
    verdict: Verdict


@dataclass(frozen=True, slots=True)
class Finding:
    address: Address
    """Of a row's entry, or of a learned clip."""
    id: str
    text: str
    voice: str
    language: str | None
    verdict: Verdict
    clips: Sequence[ClipFinding] = ()

    def to_json(self) -> dict[str, Any]:
        found = {
            name: getattr(self.verdict, name) for name in ("verdict", "heard", "mos", "method", "reason")
        }
        return {"id": self.id, "text": self.text, "voice": self.voice, "pool": self.address.pool, **found}


def language_of(entry: Entry) -> str | None:
    return entry.language or entry.written_in


async def learned_addresses(auditor: Auditor, tenant: str) -> list[Address]:
    """Oldest first. Storing a verdict renews an object's date, and this keeps the order of eviction."""
    listing = auditor.origin.store.blobs.list(prefix_of(Pool.LEARNED, tenant))
    dated = sorted([(each.modified, each.name) async for each in listing])
    return [address for _, name in dated if (address := Address.parse(name))]


async def findings(
    auditor: Auditor, addresses: Sequence[Address], voices: Set[str] = frozenset()
) -> AsyncGenerator[Finding | None, None]:
    """One for each entry or learned clip, in order. `None` is one that has gone, or is not in `voices`.

    With no `voices`, every voice is wanted.
    """
    for start in range(0, len(addresses), AT_ONCE):
        looks = (
            partial(_row if address.pool is Pool.PUBLISHED else _learned, auditor, address, voices)
            for address in addresses[start : start + AT_ONCE]
        )
        for outcome in await asyncio.gather(*map(patiently, looks), return_exceptions=True):
            if isinstance(outcome, BaseException):
                raise outcome
            yield outcome


async def patiently(call: Callable[[], Awaitable[T]]) -> T:
    """One slow read must not end an hour's audit."""
    for _ in range(STORE_TRIES - 1):
        try:
            return await call()
        except StoreError:
            await asyncio.sleep(PAUSE)
    return await call()


async def _row(auditor: Auditor, address: Address, voices: Set[str]) -> Finding | None:
    store = auditor.origin.store
    if (entry := await read_entry(store, address)) is None:
        is_damaged = await store.read(address.name) is not None
        return Finding(address, address.key, "", "", None, _LOST_ROW) if is_damaged else None
    if voices and voices.isdisjoint((entry.profile, entry.voice)):
        return None
    clips, takes = list[ClipFinding](), dict[str, int]()
    sources = iter(entry.sources)
    for at in clip_addresses(address.tenant, entry):
        judged = await auditor.check(at, language_of(entry))
        clips.append(_clip_finding(at, judged, next(sources, entry.text)))
        if judged:
            takes[at.key] = take_id(judged.clip.pcm)
    verdict = _summed(clips, len(entry.sources))
    if verdict.verdict != BAD and (fault := await _rendition_fault(auditor, address.tenant, entry, takes)):
        verdict = replace(_FAULTY(fault), heard=verdict.heard, mos=verdict.mos)
    if verdict.verdict == BAD and await read_entry(store, address) is None:
        return None  # It was purged or pruned while it was being read.
    voice = entry.profile or entry.voice
    return Finding(address, entry.id, entry.text, voice, language_of(entry), verdict, clips)


def _clip_finding(address: Address, judged: JudgedClip | None, source: str) -> ClipFinding:
    if judged is None:
        return ClipFinding(address, source.strip(), _MISSING)
    return ClipFinding(address, judged.clip.timings.text, _UNSPREAD if judged.is_unspread else judged.verdict)


def _summed(clips: Sequence[ClipFinding], own: int) -> Verdict:
    """The worst clip's. After a row's `own` clips come those of `--pieces`, and its sets of words."""
    verdicts = [each.verdict for each in clips]
    heard = [each.heard for each in verdicts[:own] if each.heard is not None]
    mos = min((each.mos for each in verdicts if each.mos is not None), default=None)
    return replace(worst(verdicts), heard=" ".join(heard) if heard else None, mos=mos)


async def _rendition_fault(
    auditor: Auditor, tenant: str, entry: Entry, takes: Mapping[str, int]
) -> str | None:
    """Callers hear renditions, and the judge heard clips. So each must be whole, and made of those takes."""
    for fingerprint, key in entry.renditions:
        record, name = (
            await auditor.read(Address(Pool.PUBLISHED, tenant, fingerprint, key)),
            key.partition(".")[2],
        )
        if record is None:
            return f"The audio in {name} is missing or damaged."
        if record.meta.get("takes") != [takes.get(clip) for _, clip in record.meta["clips"]]:
            return f"The audio in {name} is of an older take."
    return None


async def _learned(auditor: Auditor, address: Address, voices: Set[str]) -> Finding | None:
    """A damaged one is only a miss, but it is reported, as it may not be the only one."""
    store, name = auditor.origin.store, address.key[:_ID_LENGTH]
    record = await store.head(address)
    meta = record.meta if record else {}
    if voices and voices.isdisjoint((meta.get("profile"), meta.get("voice"))):
        return None
    text, language = meta.get("as_sent") or meta.get("text") or "", meta.get("language")
    finding = partial(Finding, address, name, text, meta.get("profile") or meta.get("voice") or "", language)
    if record and not text:
        return finding(_NO_TEXT)
    judged = await auditor.check(address, language)
    is_purged = record is not None and await auditor.origin.tiers.is_purged(address, record)
    if judged is None and (is_purged or await store.read(address.name) is None):
        return None
    clip = _clip_finding(address, judged, text)
    return finding(clip.verdict, [clip])
