"""One clip's verdict. The judge hears a clip only if its header has no verdict that still holds."""

import asyncio
import hashlib
import json
from dataclasses import asdict, dataclass, replace
from weakref import WeakValueDictionary

from sayonce.audio.clip import Clip
from sayonce.judging import judge
from sayonce.library.verdicts import BAD, Verdict, verdict_in
from sayonce.origin import Origin
from sayonce.planning.parts import WORD_SETS
from sayonce.store.blobs import StoreError
from sayonce_edge.model.records import Address, Record

UNCHECKED = "none"
"""The method of a take that no method can judge."""
UNSPREAD = "unspread"
"""Marks a new take's header until no tier can still hold the old one."""
_TRIAL_RATE = 16000
_TRIAL_TONE = (b"\x00\x10" * 20 + b"\x00\xf0" * 20) * 200


@dataclass(frozen=True, slots=True)
class JudgedClip:
    clip: Clip
    verdict: Verdict
    is_unspread: bool = False


def passes(verdict: Verdict) -> bool:
    """A take that was heard and left in doubt does. One that could not be checked does not."""
    return verdict.verdict != BAD and verdict.method != UNCHECKED


def basis_of(pcm: bytes, sample_rate: int, text: str, language: str | None) -> str:
    labels = json.dumps([judge.VERSION, sample_rate, text, language]).encode()
    return hashlib.sha256(labels + pcm).hexdigest()[:32]


class Auditor:
    def __init__(self, origin: Origin, clip_judge: judge.Judge) -> None:
        self.origin = origin
        self.judged = 0
        """How many takes the judge has heard."""
        self.unremembered: StoreError | None = None
        """Why a verdict could not be stored, if one could not."""
        self._judge = clip_judge
        self._locks: WeakValueDictionary[Address, asyncio.Lock] = WeakValueDictionary()
        self._tried_out = set[tuple[str | None, bool]]()

    async def check(self, address: Address, language: str | None) -> JudgedClip | None:
        """`None` if the clip is missing or damaged. Rows that share it take turns, so it is judged once."""
        async with self._locks.setdefault(address, asyncio.Lock()):
            if (record := await self.read(address)) is None:
                return None
            clip, verdict = Clip.from_record(record), self.remembered(record, language)
            if verdict is None:
                verdict = await self.judge(address, clip, language)
                try:
                    await self.remember(address, clip, verdict)
                except StoreError as error:  # A store that is full or read-only can still be audited.
                    self.unremembered = error
            return JudgedClip(clip, verdict, UNSPREAD in record.meta)

    async def read(self, address: Address) -> Record | None:
        """It is no use of the record, or an audit would decide what is evicted next."""
        record = await self.origin.store.get(address, is_use=False)
        return None if record is None or await self.origin.tiers.is_purged(address, record) else record

    def remembered(self, record: Record, language: str | None) -> Verdict | None:
        verdict, meta = verdict_in(record), record.meta
        holds = verdict and verdict.basis == basis_of(
            record.body, meta["sample_rate"], meta["text"], language
        )
        return verdict if holds else None

    async def remember(self, address: Address, clip: Clip, verdict: Verdict) -> None:
        """Does nothing if another process has removed or replaced the clip meanwhile."""

        def noted(record: Record) -> Record | None:
            return (
                replace(record, meta={**record.meta, **verdict.to_meta()})
                if record.body == clip.pcm
                else None
            )

        await self.origin.tiers.amend(address, noted)

    async def judge(self, address: Address, clip: Clip, language: str | None) -> Verdict:
        take = clip.pcm, clip.sample_rate, clip.timings.text, language
        judgement = await self._judge.judge(*take)
        self.judged += 1
        if address.fingerprint == WORD_SETS and judgement.method == "aligner":
            judgement = judge.excused(judgement, "words cut from carriers are shorter than eSpeak says them")
        return Verdict(**asdict(judgement), basis=basis_of(*take))

    async def try_out(self, text: str, language: str | None) -> None:
        """Has the judge load what this text needs, so that no take is paid for and then cannot be heard."""
        if (kind := (language, text.isascii())) not in self._tried_out:
            await self._judge.judge(_TRIAL_TONE, _TRIAL_RATE, text, language)
            self._tried_out.add(kind)
