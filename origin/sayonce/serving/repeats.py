"""Answering a repeated request from memory within its socket's callback: no task, no ASGI, one write.

It only ever says yes. Whatever it is unsure of, and every refusal, takes the ordinary way.
"""

import time
from functools import lru_cache

from sayonce.monitoring import request_context
from sayonce.origin import Origin
from sayonce.serving.memory_cache import MemoryCache
from sayonce_edge.auth.rate_limit import TokenBuckets
from sayonce_edge.http.messages import Request
from sayonce_edge.model.memory_budget import SMALL_BYTES
from sayonce_edge.model.outcome import Outcome, Source
from sayonce_edge.pipeline.repeats import MAX_TICKETS, Ticket
from sayonce_edge.routes.router import Edge, with_total_time


class Repeats:
    def __init__(self, origin: Origin, edge: Edge, cache: MemoryCache, buckets: TokenBuckets) -> None:
        self._origin = origin
        self._edge = edge
        self._cache = cache
        self._buckets = buckets
        self._responses = origin.stats.metrics.responses.labels(200)

    def answer(self, request: Request) -> tuple[bytes, bytes] | None:
        """A 200's header lines and its body. `None` has no effects."""
        started, origin = time.perf_counter(), self._origin
        if not (known := self._edge.recognise(request, origin.state.current)):
            return None
        access, ticket, addresses = known
        rendition = next(filter(None, map(self._cache.peek, addresses)), None)
        if rendition is None or len(rendition.audio) > SMALL_BYTES:
            return None
        if access.rate and not self._buckets.take(access.id, access.rate):
            return None
        outcome, lines = _as_a_hit(ticket)
        origin.stats.served(access.tenant, outcome)
        origin.stats.began(access.tenant, outcome, started)
        self._responses.inc()
        timing = with_total_time(None, time.perf_counter() - started)
        request_id = request_context.request_id(request.headers.get("x-request-id"))
        return lines + f"server-timing: {timing}\r\nx-request-id: {request_id}\r\n".encode(), rendition.audio


@lru_cache(MAX_TICKETS)
def _as_a_hit(ticket: Ticket) -> tuple[Outcome, bytes]:
    outcome = ticket.outcome(Source.EDGE)
    headers = {"content-type": ticket.content_type, **outcome.headers()}
    return outcome, "".join(f"{name}: {value}\r\n" for name, value in headers.items()).encode()
