"""Comparing a text with what purges named: through markdown, and without holding the event loop."""

import asyncio

import pytest

from sayonce.admin.purges import _by_words
from sayonce_edge.model.records import Address, Pool, Record
from sayonce_edge.state import late_writes, purge_notices
from sayonce_edge.state.edge_state import EdgeState
from sayonce_edge.state.late_writes import LateWrites
from sayonce_edge.state.purge_notices import Candidate, Notice, Removal, hashes, sentence_forms, spellings
from sayonce_edge.text.repair import repair
from sayonce_edge.text.spoken import spoken_form
from tests.support.catalogue import on_disk
from tests.support.gateway import SHARED

KEYS = EdgeState(bytes(32), None).keys("acme")
ADDRESS = Address(Pool.PUBLISHED, "acme", "f" * 32, "a" * 64)
ENGLISH, MARATHI = "Please stay on the **line** for us. ", "कृपया थोडा वेळ थांबा। संत येत आहेत | "


def notices(*named):
    return [Notice(each, (2 * n + 2, 2 * n + 3), n) for n, each in enumerate(named)]


def by_sentence(sentence):
    return Removal(sentences=frozenset(hashes(KEYS, sentence_forms(sentence))))


async def is_purged(judge, text, told, generation=1):
    record = Record({"text": text, "generation": generation}, b"", 0, None)
    return await judge.is_purged(
        told, ADDRESS, record, Candidate(KEYS, ADDRESS.pool, ADDRESS.key, record.meta)
    )


@pytest.mark.parametrize("is_stripped", [True, False])
async def test_containing_sees_through_markdown_on_both_sides(start, store, is_stripped):
    async with start(defaults={"strip_markdown": is_stripped}) as gateway:
        await gateway.speak("Hello **Asha** Rao.", headers=SHARED)
        for words in ("Asha Patil", "**Asha** Patil", "Asha [Patil](https://a.example)"):
            await gateway.speak("Hello **Asha** Patil.", headers=SHARED)
            await gateway.settle()
            assert on_disk(store, "Patil")
            await gateway.admin("purge", containing=words)
            assert (on_disk(store, "Patil"), on_disk(store, " Rao.")) == (False, True)


def test_words_that_are_all_markdown_do_not_name_every_text():
    removal = _by_words(KEYS, "![logo](https://a.example)")
    texts = ["Please hold.", "See ![logo](https://a.example)."]
    assert [removal.matches(Candidate(KEYS, None, "", {"text": each})) for each in texts] == [False, True]


@pytest.mark.parametrize("sentence", [ENGLISH, MARATHI, "请稍等，我们马上就来。", "Dr. Rao’s in.\n\nYes. "])
def test_a_text_is_spelt_alike_in_slices_and_whole(sentence):
    for shift in range(len(sentence)):
        text = "a" * shift + " " + sentence * (1200 // len(sentence))
        letters = " ".join(repair(text, "mr").casefold().split())
        assert spellings(text) == (letters, spoken_form(letters, "mr", lenient=True))


async def test_a_late_write_is_found_wherever_the_words_fall_between_slices():
    for removal in (_by_words(KEYS, "Asha Patil"), by_sentence("Call Asha Patil.")):
        for length in range(475, 505):
            text = f"{'Hold on. ' * 60:.{length}}. Call **Asha** Patil. Thank you."
            assert await is_purged(LateWrites(lambda: 0, None), text, notices(removal)), length


@pytest.mark.parametrize("sentence", [ENGLISH, MARATHI])
async def test_with_no_threads_a_long_row_is_judged_a_little_at_a_time(monkeypatch, sentence):
    turns = [0]
    """How many characters were read or hashed in each turn of the event loop."""

    def counted(name, size):
        real = getattr(purge_notices, name)

        def step(*arguments, **options):
            turns[-1] += size(*arguments)
            return real(*arguments, **options)

        monkeypatch.setattr(purge_notices, name, step)

    counted("repair", lambda text, _: len(text))
    counted("spoken_form", lambda text, _: len(text))
    counted("hashes", lambda _, forms: len(forms))
    text = "".join(f"{sentence}{n} " for n in range(300))
    told = notices(by_sentence("Goodbye."), *(_by_words(KEYS, f"Customer{n}") for n in range(20)))
    judging = asyncio.create_task(is_purged(LateWrites(lambda: 0, None), text, told))
    while not judging.done():
        turns.append(0)
        await asyncio.sleep(0)
    assert not judging.result()
    assert max(turns) <= 3000 < len(text) < sum(turns) < 20 * len(text)


async def test_each_notice_judges_a_record_once_however_many_ask(monkeypatch):
    judged = []

    def is_named(named, candidate):
        judged.append(len(named))
        return purge_notices.is_named(named, candidate)

    monkeypatch.setattr(late_writes, "is_named", is_named)
    judge, text = LateWrites(lambda: 0, None), ENGLISH * 100
    told = notices(*(_by_words(KEYS, each) for each in ("parcel", "Meera", "the line")))
    assert await asyncio.gather(*(is_purged(judge, text, told[:2]) for _ in range(5))) == [False] * 5
    assert [await is_purged(judge, text, told) for _ in range(2)] == [True, True]
    assert not await is_purged(judge, text, told, generation=7)
    assert judged == [2, 1]
