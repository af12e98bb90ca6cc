"""Published prompts, which the edge reads from the store, on both hosts."""

import asyncio
import random

from tests.support.gateway import key_for, status
from tests.support.strangers import refusals
from tests.support.worker import CONTRACT, WorkerHost

pytestmark = CONTRACT
TEXT = "Welcome to the bank."


async def test_a_catalogue_only_key_gets_what_is_published_and_nothing_else(host):
    key = host.key("public")
    await host.warm(TEXT)
    assert (await host.speak(TEXT, key)).status_code == 404

    await host.publish({TEXT: b"published"})
    assert status(await host.speak(TEXT, key)) == "hit published"
    while status(again := await host.speak(TEXT, key)) != "hit edge":
        pass
    assert again.content == b"published"

    await host.publish({"Something else.": b"published"})
    assert (await host.speak(TEXT, key)).status_code == 404
    assert len(host.sim.calls) == 1


async def test_unknown_texts_cost_no_origin_call_and_few_reads(host, record_property):
    generator = random.Random(0)
    size = await host.publish({TEXT: b"published"}, [generator.randbytes(32) for _ in range(99_999)])
    assert size < 256_000
    host.store.heads.clear()
    crowd = await asyncio.gather(*(host.speak(f"Not {number}", host.key("public")) for number in range(32)))
    assert {reply.status_code for reply in crowd} == {404}
    orders = key_for("public", host.tenant), 10_000
    if isinstance(host, WorkerHost):
        seen = await host.probe(strangers=orders)
    else:
        seen = await refusals(host.deployment.serve.app.handle, *orders)
    assert seen == {"404 not_published": 10_000}
    # Under `sayonce serve` the origin polls the state through the same tap.
    reads = host.store.paths("" if isinstance(host, WorkerHost) else "published/")
    record_property("figures", f"{size} bytes, {len(reads)} reads")
    assert len(reads) <= 20
    assert len(host.store.paths("state/published/")) == 1
    assert not (host.origin.heads if isinstance(host, WorkerHost) else host.sim.calls)
    assert (await host.speak(TEXT, host.key("public"))).content == b"published"
