"""Runs beside entry.py in workerd, and does to it what time, Cloudflare and an operator would."""

import gc
import json
import sys
import time

import strangers
import vectors
from pyodide.webloop import WebLoop
from workers import Response, WorkerEntrypoint, import_from_javascript

real_time = time.time
clock = {"ahead": 0}
time.time = lambda: real_time() + clock["ahead"]

generators = []
real_first_step = WebLoop._asyncgen_firstiter_hook


def watched_first_step(loop, generator):
    generators.append(generator)
    real_first_step(loop, generator)


def watch_generators(is_on):
    """Gives the async generators that began while it was on, and have not ended."""
    WebLoop._asyncgen_firstiter_hook = watched_first_step if is_on else real_first_step
    unfinished = [each.__qualname__ for each in generators if each.ag_frame]
    report = {"began": len(generators), "unfinished": unfinished}
    generators.clear()
    return report


class Default(WorkerEntrypoint):
    async def fetch(self, request):
        orders = await request.json()
        clock["ahead"] = orders.get("ahead", clock["ahead"])
        for name, value in orders.get("variables", {}).items():
            setattr(import_from_javascript("cloudflare:workers").env, name, value)
        entry = sys.modules["entry"]
        if orders.get("new_isolate"):
            entry._isolate = entry._Isolate()
        if "strangers" in orders:
            entry._invocation.set(entry._Invocation(request.js_object, self.ctx, "http://127.0.0.1", None))
            return Response(
                json.dumps(await strangers.refusals(entry._isolate.handler(), *orders["strangers"]))
            )
        if "unfinished" in orders:
            gc.collect()
            return Response(json.dumps(sum(type(each) is entry.Default for each in gc.get_objects())))
        if "watch_generators" in orders:
            return Response(json.dumps(watch_generators(orders["watch_generators"])))
        mismatches = vectors.mismatches(orders["vectors"]) if "vectors" in orders else None
        return Response(json.dumps({"platform": sys.platform, "mismatches": mismatches}))
