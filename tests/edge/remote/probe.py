"""Runs beside entry.py in workerd, and does to it what time, Cloudflare and an operator would."""

import json
import sys
import time

import strangers
import vectors
from workers import Response, WorkerEntrypoint, import_from_javascript

real_time = time.time
clock = {"ahead": 0}
time.time = lambda: real_time() + clock["ahead"]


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
            entry._invocation.set(entry._Invocation(request.js_object, self.ctx, "http://127.0.0.1"))
            return Response(
                json.dumps(await strangers.refusals(entry._isolate.handler(), *orders["strangers"]))
            )
        mismatches = vectors.mismatches(orders["vectors"]) if "vectors" in orders else None
        return Response(json.dumps({"platform": sys.platform, "mismatches": mismatches}))
