"""Speaking a context's lines in order, in as few requests as keep its listener supplied.

A turn's first line is asked for at once, with the lines that are ready beside it. Later lines gather until
the request before has sent its audio, or the listener is about to run out. So a turn usually holds one of
the provider's slots, for one or two calls.
"""

import asyncio
import math
from collections import deque
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace

from sayonce_edge.dialects.socket_protocol import Clock, Frame
from sayonce_edge.errors import Cause, Refusal
from sayonce_edge.keys.profiles import ResolvedVoice
from sayonce_edge.model.outcome import Fallback
from sayonce_edge.model.rendition import Rendition, Reply
from sayonce_edge.model.request import SAID_BEFORE_LIMIT, SpeechRequest
from sayonce_edge.model.rules import Mode
from sayonce_edge.sockets.caller import SocketCaller
from sayonce_edge.sockets.framer import Framer
from sayonce_edge.sockets.listener import Listener
from sayonce_edge.sockets.run import MAX_RUN_CHARACTERS, MAX_RUN_LINES, Run
from sayonce_edge.sockets.script import Line, is_cut_into_sentences
from sayonce_edge.text.durations import pause_ms, spoken_ms
from sayonce_edge.timings import Piece

CONTEXT_WINDOW = 3
SOCKET_WINDOW = 8
"""With one run for each context besides, this bounds unsent audio, and what a hang-up still pays for."""
APOLOGY_SECONDS = 10
"""One apology stands for a run of failures, but not for a later turn in the same context."""

Task = asyncio.Task[None]


@dataclass(slots=True)
class _Waiting:
    line: Line
    is_looked_up: bool = False
    found: Reply | Refusal | None = None
    """`None` is a miss, which may go to the origin."""


class Scheduler:
    def __init__(
        self,
        pattern: SpeechRequest,
        resolved: ResolvedVoice,
        clock: Callable[[], Clock],
        caller: SocketCaller,
        send: Callable[[Frame], Awaitable[None]],
        under_way: set[Task],
    ) -> None:
        """All of a socket's players share `under_way`."""
        self._voice_params = resolved.params
        self._playout = Framer(pattern, resolved.params, clock)
        self._pattern = replace(pattern, format=self._playout.source)
        self._joins = is_cut_into_sentences(resolved) and resolved.rules.mode is Mode.CACHE
        self._caller = caller
        self._send = send
        self._under_way = under_way
        self._now = asyncio.get_running_loop().time
        self._listener = Listener()
        self._waiting: deque[_Waiting] = deque()
        self._playing: list[Task] = []
        self._changed = asyncio.Event()
        self._said = ""
        self._has_ended = False
        self._refused_runs = 0
        self._fell_back = False
        self._apologised_at = -math.inf
        self.has_begun = False
        """The present turn has been admitted, so its later requests may not be refused for want of a slot."""
        self.unspoken = 0
        """The characters of the lines that have not yet been sent to their end."""

    def add(self, lines: Iterable[Line]) -> None:
        for line in lines:
            self.unspoken += len(line.text)
            self._waiting.append(_Waiting(replace(line, said_before=self._said)))
            self._said = f"{self._said} {line.said}".lstrip()[-SAID_BEFORE_LIMIT:]
            self._changed.set()

    def resume(self, *, was_flushed: bool) -> None:
        """Text has come after a lull. It is a new turn, unless the last one is evidently still going on."""
        if not self.unspoken and (was_flushed or self._now() >= self._listener.hears_until):
            self.has_begun, self._fell_back, self._listener = False, False, Listener()

    def end(self) -> None:
        self._has_ended = True
        self._changed.set()

    async def play(self) -> None:
        """Until `end`. Raises the first `Refusal` in the lines' order, inside an exception group."""
        before: Line | None = None
        async with asyncio.TaskGroup() as group:
            while await self._next_is_due():
                run, found = await self._gather()
                # The pause goes out while the engine is still at work on the run after it.
                turn = group.create_task(self._pause(before, self._playing[-1:]))
                task = group.create_task(self._say(run, found, turn))
                self._playing.append(task)
                self._under_way.add(task)
                task.add_done_callback(self._played)
                before = run.lines[-1]
                if isinstance(found, Refusal):
                    break
                arrives = self._now() + (0 if found else self._listener.latency)
                self._listener.expect(self._expected_seconds(run), arrives)
                # If a turn's first request is refused, nothing after it may have been paid for.
                while not (self.has_begun or task.done()):
                    await self._change()
        await self._send_all(self._playout.finish())

    def _played(self, task: Task) -> None:
        self._playing.remove(task)
        self._under_way.discard(task)
        if not self._playing:
            self._listener.expect_no_more()
        self._changed.set()

    async def _change(self, by: float | None = None) -> None:
        self._changed.clear()
        with suppress(TimeoutError):
            async with asyncio.timeout_at(by):
                await self._changed.wait()

    async def _next_is_due(self) -> bool:
        """Waits until the first waiting line should be asked for. False once there will be no more."""
        while self._waiting or not self._has_ended:
            is_full = len(self._playing) >= CONTEXT_WINDOW or len(self._under_way) >= SOCKET_WINDOW
            if not self._waiting or self._refused_runs or (self._playing and is_full):
                await self._change()
            elif self._playing and self._now() < self._listener.ask_by():
                await self._change(self._listener.ask_by())
            else:
                return True
        return False

    async def _gather(self) -> tuple[Run, Reply | Refusal | None]:
        """The next line and what the edge has for it. A miss takes the misses after it along."""
        first = self._waiting.popleft()
        await self._look_up(first)
        if self._fell_back and isinstance(first.found, Reply):
            # It was looked up before the other voice took over.
            first.found = None
        run = Run.of(first.line)
        if isinstance(first.found, Refusal) and first.found.cause is Cause.NOT_PUBLISHED and self._joins:
            return await self._published_together(run) or (run, first.found)
        while first.found is None and self._joins and (ready := await self._ready_after(run)):
            await asyncio.gather(*map(self._look_up, ready))
            for each in ready:
                if each.found or not (longer := run.joined(each.line, self._voice_params.language)):
                    return run, None
                run = longer
                self._waiting.popleft()
        return run, first.found

    async def _published_together(self, run: Run) -> tuple[Run, Reply] | None:
        """A line that is not published alone may open a published row of several sentences."""
        for each in await self._ready_after(run):
            if not (longer := run.joined(each.line, self._voice_params.language)):
                break
            run = longer
            with suppress(Refusal):
                if found := await self._caller.look_up(self._request(run)):
                    for _ in run.lines[1:]:
                        self._waiting.popleft()
                    return run, found
        return None

    async def _ready_after(self, run: Run) -> list[_Waiting]:
        """The waiting lines that would fit in the run."""
        if not (self._waiting or self._has_ended):
            # The session reads one message in each pass of the loop, so one may have come and be unread.
            await asyncio.sleep(0)
        ready: list[_Waiting] = []
        size = len(run.text)
        for each in self._waiting:
            size += 1 + len(each.line.text)
            if size > MAX_RUN_CHARACTERS or len(run.lines) + len(ready) >= MAX_RUN_LINES:
                break
            ready.append(each)
        return ready

    async def _look_up(self, waiting: _Waiting) -> None:
        if not waiting.is_looked_up:
            waiting.is_looked_up = True
            try:
                waiting.found = await self._caller.look_up(self._request(Run.of(waiting.line)))
            except Refusal as refusal:
                waiting.found = refusal

    async def _pause(self, before: Line | None, playing: list[Task]) -> None:
        if playing:
            await asyncio.wait(playing)
        if before:
            await self._send_all(
                self._playout.pause(pause_ms(before.shown or before.said, self._voice_params.speed))
            )

    async def _say(self, run: Run, found: Reply | Refusal | None, turn: Task) -> None:
        if isinstance(found, Refusal):
            await asyncio.wait([turn])
            raise found
        try:
            spoken = found or await self._ask(run)
        except Refusal as refusal:
            self._refused_runs += 1
            await asyncio.wait([turn])
            await self._salvage(run, refusal)
            self._refused_runs -= 1
        else:
            await self._play(run, spoken, turn)
        self.unspoken -= sum(len(line.text) for line in run.lines)

    async def _ask(self, run: Run) -> Reply:
        asked, seconds = self._now(), self._expected_seconds(run)

        def admitted() -> None:
            self._listener.postpone(seconds, self._now() + self._listener.latency)
            self.has_begun = True
            self._changed.set()

        spoken = await self._caller.speak(self._request(run), admitted, is_joined=len(run.lines) > 1)
        self._listener.postpone(seconds, self._now())
        self._waited(asked)
        return spoken

    async def _salvage(self, run: Run, refusal: Refusal) -> None:
        """Plays a refused run's lines for as long as they are published, or the budget covers them."""
        for index, alone in enumerate(map(Run.of, run.lines)):
            if index:
                await self._pause(run.lines[index - 1], [])
            if refusal.cause is Cause.BUDGET_SPENT and len(run.lines) > 1:
                await self._play(alone, await self._ask(alone))
            else:
                await self._play(alone, await self._caller.published(self._request(alone), refusal))

    async def _play(self, run: Run, spoken: Reply, turn: Task | None = None) -> None:
        self.has_begun = True
        self._fell_back |= spoken.outcome.fallback is Fallback.VOICE
        self._changed.set()
        try:
            if turn:
                await asyncio.wait([turn])
            if self._fell_back and spoken.outcome.fallback is None:
                spoken = await self._in_the_other_voice(run, spoken)
            if _is_apology(spoken) and self._now() < self._apologised_at + APOLOGY_SECONDS:
                return
            self._playout.begin(run, spoken.outcome)
            if isinstance(spoken.audio, Rendition):
                await self._send_all(self._playout.feed_whole(spoken.audio))
            else:
                await self._stream(spoken, spoken.audio)
            await self._send_all(self._playout.end())
            self._apologised_at = self._now() if _is_apology(spoken) else -math.inf
        finally:
            await _close(spoken)

    async def _in_the_other_voice(self, run: Run, spoken: Reply) -> Reply:
        """For a run that was asked for before the fallback took the turn over."""
        try:
            other = await self._ask(run)
        except Refusal:
            return spoken
        await _close(spoken)
        return other

    async def _stream(self, spoken: Reply, pieces: AsyncIterator[Piece]) -> None:
        # A run that opens with a cached sentence answers at once, and shows its latency only later.
        since = self._now()
        async for piece in pieces:
            self._waited(since)
            self._playout.revise(spoken.outcome)
            self._fell_back |= spoken.outcome.fallback is Fallback.VOICE
            await self._send_all(self._playout.feed(piece))
            since = self._now()

    def _waited(self, since: float) -> None:
        if (seconds := self._now() - since) > self._listener.latency:
            self._listener.latency = seconds
            self._changed.set()

    async def _send_all(self, frames: Iterable[Frame]) -> None:
        for frame in frames:
            await self._send(frame)
            self._listener.sent(frame.ms / 1000, self._now())

    def _expected_seconds(self, run: Run) -> float:
        """Pauses are left out, and so is the end of a long line: too short a guess only asks early."""
        ms = spoken_ms(run.text[:MAX_RUN_CHARACTERS], self._voice_params.language)
        return ms / 1000 / (self._voice_params.speed or 1)

    def _request(self, run: Run) -> SpeechRequest:
        return replace(run.request(self._pattern), continues=self.has_begun, fell_back=self._fell_back)


async def _close(spoken: Reply) -> None:
    if isinstance(spoken.audio, AsyncGenerator):
        await spoken.audio.aclose()
    await spoken.close()


def _is_apology(spoken: Reply) -> bool:
    return spoken.outcome.fallback is Fallback.APOLOGY
