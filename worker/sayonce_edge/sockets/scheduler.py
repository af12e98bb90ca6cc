"""Requesting a context's lines in as few batches as possible, and sending their audio in order.

A turn's first line is asked for at once, with the lines that are ready beside it. Later lines gather until
the batch before has sent its audio, or the listener is about to run out. So a turn usually holds one of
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
from sayonce_edge.model.request import SpeechRequest
from sayonce_edge.model.rules import Mode
from sayonce_edge.model.voice_params import VoiceParams
from sayonce_edge.sockets.batch import MAX_BATCH_CHARACTERS, MAX_BATCH_LINES, Batch
from sayonce_edge.sockets.caller import SocketCaller
from sayonce_edge.sockets.framer import Framer
from sayonce_edge.sockets.lines import Line, is_cut_into_sentences
from sayonce_edge.text.durations import spoken_ms
from sayonce_edge.timings import Piece

MAX_CONTEXT_BATCHES = 3
MAX_SOCKET_BATCHES = 8
"""These bound unsent audio, and what a hang-up still pays for. A context may always have one batch."""
APOLOGY_SECONDS = 10
"""A failure this soon after an apology plays no second one."""
_LATENCY_MARGIN = 1.25
_MARGIN_SECONDS = 0.1

Task = asyncio.Task[None]
Notice = Callable[[], Awaitable[None]]
"""Tells the client that the audio has reached some point."""


class PlaybackClock:
    """When the listener will run out of audio, if they play it as it comes. Times are in seconds."""

    def __init__(self) -> None:
        self.latency = 0.0
        """The longest that the origin has kept this turn waiting for audio."""
        self.hears_until = -math.inf
        """When the audio that has been sent will have been played."""
        self._expected_until = -math.inf

    def sent(self, seconds: float, now: float) -> None:
        self.hears_until = max(self.hears_until, now) + seconds

    def expect(self, seconds: float, arrives: float) -> None:
        """Notes a request for about `seconds` more audio."""
        self._expected_until = max(self._expected_until, arrives) + seconds

    def postpone(self, seconds: float, arrives: float) -> None:
        """Notes that `seconds` of the expected audio cannot begin before `arrives`."""
        self._expected_until = max(self._expected_until, arrives + seconds)

    def expect_no_more(self) -> None:
        """All that was asked for has been sent, so its real length replaces the estimates."""
        self._expected_until = self.hears_until

    def ask_by(self) -> float:
        """The last moment to make the next request, if it takes as long as the ones before."""
        silent_at = max(self.hears_until, self._expected_until)
        return silent_at - self.latency * _LATENCY_MARGIN - _MARGIN_SECONDS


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
        in_flight: set[Task],
    ) -> None:
        """All of a socket's schedulers share `in_flight`."""
        self._params = resolved.params
        self._framer = Framer(pattern, resolved.params, clock)
        self._pattern = replace(pattern, format=self._framer.source)
        self._joins = is_cut_into_sentences(resolved) and resolved.rules.mode is Mode.CACHE
        self._caller = caller
        self._send = send
        self._in_flight = in_flight
        self._now = asyncio.get_running_loop().time
        self._playback = PlaybackClock()
        self._waiting: deque[_Waiting | VoiceParams | Notice] = deque()
        self._playing: list[Task] = []
        self._changed = asyncio.Event()
        self._said = ""
        self._has_ended = False
        self._refused_batches = 0
        self._fell_back = False
        self._apologised_at = -math.inf
        self.has_begun = False
        """The present turn has been admitted, so its later requests may not be refused for want of a slot."""
        self.unspoken = 0
        """The characters of the lines that have not yet been sent to their end."""

    def add(self, lines: Iterable[Line]) -> None:
        for line in lines:
            self.unspoken += len(line.text)
            line = replace(line, said_before=self._said)
            self._waiting.append(_Waiting(line))
            self._said = line.said_so_far
            self._changed.set()

    def then(self, notice: Notice) -> None:
        """Gives it after the audio of the lines so far, and before that of any later line."""
        self.unspoken += 1  # So that the socket's limit on unspoken text bounds notices too.
        self._waiting.append(notice)
        self._changed.set()

    def change_to(self, asked: VoiceParams) -> None:
        """Later lines are requested with these parameters. The audio stays one stream, on one clock."""
        self.unspoken += 1
        self._waiting.append(asked)
        self._changed.set()

    def resume(self, *, was_flushed: bool) -> None:
        """Text has come after a lull. It is a new turn, unless the last one is evidently still going on."""
        if not self.unspoken and (was_flushed or self._now() >= self._playback.hears_until):
            self.has_begun, self._fell_back, self._playback = False, False, PlaybackClock()

    def end(self) -> None:
        self._has_ended = True
        self._changed.set()

    async def play(self) -> None:
        """Until `end`. Raises the first `Refusal` in the lines' order, inside an exception group.

        Batches are requested side by side, but must be heard in order. So each has two tasks: `pause` waits
        for the batch before to be sent and then sends the silence between them, and `_say` makes its request
        at once but sends nothing until `pause` is done. A refusal waits for `pause` too. Raised any sooner,
        it would make the task group cancel earlier batches that are still being sent.
        """
        before: Line | None = None
        async with asyncio.TaskGroup() as group:
            while await self._next_is_due():
                if isinstance(first := self._waiting.popleft(), VoiceParams):
                    await self._change(first)
                    continue
                if not isinstance(first, _Waiting):
                    self._start(group.create_task(self._give(first, self._playing[-1:])))
                    continue
                batch, found = await self._gather(first)
                pause = group.create_task(self._pause(before, self._playing[-1:]))
                task = group.create_task(self._say(batch, found, pause))
                self._start(task)
                before = batch.lines[-1]
                if isinstance(found, Refusal):
                    break
                arrives = self._now() + (0 if found else self._playback.latency)
                self._playback.expect(self._expected_seconds(batch), arrives)
                # Wait until the turn is admitted. If it is refused, no later batch has been paid for.
                while not (self.has_begun or task.done()):
                    await self._wait_for_change()
        await self._send_all(self._framer.finish())

    async def _change(self, asked: VoiceParams) -> None:
        """A batch that is still playing may be asked for again, and must then get its own parameters."""
        while self._playing:
            await self._wait_for_change()
        self._pattern = replace(self._pattern, params=asked)
        self._params = replace(self._params, speed=asked.speed)  # It only paces the pauses and the requests.
        self.unspoken -= 1

    def _start(self, task: Task) -> None:
        self._playing.append(task)
        self._in_flight.add(task)
        task.add_done_callback(self._on_sent)

    def _on_sent(self, task: Task) -> None:
        self._playing.remove(task)
        self._in_flight.discard(task)
        if not self._playing:
            self._playback.expect_no_more()
        self._changed.set()

    async def _wait_for_change(self, by: float | None = None) -> None:
        self._changed.clear()
        with suppress(TimeoutError):
            async with asyncio.timeout_at(by):
                await self._changed.wait()

    async def _next_is_due(self) -> bool:
        """Waits until the first waiting line should be asked for. False once there will be no more."""
        while self._waiting or not self._has_ended:
            is_full = len(self._playing) >= MAX_CONTEXT_BATCHES or len(self._in_flight) >= MAX_SOCKET_BATCHES
            if not self._waiting or self._refused_batches or (self._playing and is_full):
                await self._wait_for_change()
            elif self._playing and self._now() < self._playback.ask_by():
                await self._wait_for_change(self._playback.ask_by())
            else:
                return True
        return False

    async def _gather(self, first: _Waiting) -> tuple[Batch, Reply | Refusal | None]:
        """The next batch and what the edge has for it. A hit goes alone; neighbouring misses are joined."""
        await self._look_up(first)
        if self._fell_back and isinstance(first.found, Reply):
            # This hit is in the first voice, but the fallback voice has taken over since the look-up.
            first.found = None
        batch = Batch.of(first.line)
        if isinstance(first.found, Refusal) and first.found.cause is Cause.NOT_PUBLISHED and self._joins:
            return await self._published_together(batch) or (batch, first.found)
        while first.found is None and self._joins and (ready := await self._ready_after(batch)):
            await asyncio.gather(*map(self._look_up, ready))
            for each in ready:
                if each.found or not (longer := batch.joined(each.line, self._params.language)):
                    return batch, None
                batch = longer
                self._waiting.popleft()
        return batch, first.found

    async def _published_together(self, batch: Batch) -> tuple[Batch, Reply] | None:
        """A line that is not published alone may open a published row of several sentences."""
        for each in await self._ready_after(batch):
            if not (longer := batch.joined(each.line, self._params.language)):
                break
            batch = longer
            with suppress(Refusal):
                if found := await self._caller.look_up(self._request(batch)):
                    for _ in batch.lines[1:]:
                        self._waiting.popleft()
                    return batch, found
        return None

    async def _ready_after(self, batch: Batch) -> list[_Waiting]:
        """The waiting lines that would fit in the batch."""
        if not (self._waiting or self._has_ended):
            # The session reads one message in each pass of the loop, so one may have come and be unread.
            await asyncio.sleep(0)
        ready: list[_Waiting] = []
        size = len(batch.text)
        for each in self._waiting:
            if not isinstance(each, _Waiting):
                break
            size += 1 + len(each.line.text)
            if size > MAX_BATCH_CHARACTERS or len(batch.lines) + len(ready) >= MAX_BATCH_LINES:
                break
            ready.append(each)
        return ready

    async def _look_up(self, waiting: _Waiting) -> None:
        if not waiting.is_looked_up:
            waiting.is_looked_up = True
            try:
                waiting.found = await self._caller.look_up(self._request(Batch.of(waiting.line)))
            except Refusal as refusal:
                waiting.found = refusal

    async def _give(self, notice: Notice, playing: list[Task]) -> None:
        if playing:
            await playing[0]  # Raises if that audio was refused, since the notice would then be false.
        await notice()
        self.unspoken -= 1

    async def _pause(self, before: Line | None, playing: list[Task]) -> None:
        if playing:
            await asyncio.wait(playing)
        if before:
            await self._send_all(self._framer.pause(before.pause_after_ms(self._params.speed)))

    async def _say(self, batch: Batch, found: Reply | Refusal | None, pause: Task) -> None:
        if isinstance(found, Refusal):
            await asyncio.wait([pause])
            raise found
        try:
            reply = found or await self._ask(batch)
        except Refusal as refusal:
            self._refused_batches += 1  # Holds back new requests until this one's fate is known.
            await asyncio.wait([pause])
            await self._salvage(batch, refusal)
            self._refused_batches -= 1
        else:
            await self._play(batch, reply, pause)
        self.unspoken -= sum(len(line.text) for line in batch.lines)

    async def _ask(self, batch: Batch) -> Reply:
        asked, seconds = self._now(), self._expected_seconds(batch)

        def admitted() -> None:
            self._playback.postpone(seconds, self._now() + self._playback.latency)
            self.has_begun = True
            self._changed.set()

        reply = await self._caller.speak(self._request(batch), admitted, is_joined=len(batch.lines) > 1)
        self._playback.postpone(seconds, self._now())
        self._note_latency(asked)
        return reply

    async def _salvage(self, batch: Batch, refusal: Refusal) -> None:
        """Plays a refused batch's lines for as long as they are published, or the budget covers them."""
        for index, alone in enumerate(map(Batch.of, batch.lines)):
            if index:
                await self._pause(batch.lines[index - 1], [])
            if refusal.cause is Cause.BUDGET_SPENT and len(batch.lines) > 1:
                await self._play(alone, await self._ask(alone))
            else:
                await self._play(alone, await self._caller.published(self._request(alone), refusal))

    async def _play(self, batch: Batch, reply: Reply, pause: Task | None = None) -> None:
        self.has_begun = True
        self._fell_back |= reply.outcome.fallback is Fallback.VOICE
        self._changed.set()
        try:
            if pause:
                await asyncio.wait([pause])
            if self._fell_back and reply.outcome.fallback is None:
                reply = await self._in_fallback_voice(batch, reply)
            if _is_apology(reply) and self._now() < self._apologised_at + APOLOGY_SECONDS:
                return
            self._framer.begin(batch, reply.outcome)
            if isinstance(reply.audio, Rendition):
                await self._send_all(self._framer.feed_whole(reply.audio))
            else:
                await self._stream(reply, reply.audio)
            await self._send_all(self._framer.end())
            self._apologised_at = self._now() if _is_apology(reply) else -math.inf
        finally:
            await _close(reply)

    async def _in_fallback_voice(self, batch: Batch, reply: Reply) -> Reply:
        """Asks again, so that the voice does not change back in the middle of a turn.

        Two batches were in flight. The first came back in the fallback voice, but this one had already been
        answered in the first voice.
        """
        try:
            other = await self._ask(batch)
        except Refusal:
            return reply
        await _close(reply)
        return other

    async def _stream(self, reply: Reply, pieces: AsyncIterator[Piece]) -> None:
        # A batch that opens with a cached sentence answers at once, and shows its latency only later.
        since = self._now()
        async for piece in pieces:
            self._note_latency(since)
            self._framer.revise(reply.outcome)
            self._fell_back |= reply.outcome.fallback is Fallback.VOICE
            await self._send_all(self._framer.feed(piece))
            since = self._now()

    def _note_latency(self, since: float) -> None:
        if (seconds := self._now() - since) > self._playback.latency:
            self._playback.latency = seconds
            self._changed.set()

    async def _send_all(self, frames: Iterable[Frame]) -> None:
        for frame in frames:
            await self._send(frame)
            self._playback.sent(frame.ms / 1000, self._now())

    def _expected_seconds(self, batch: Batch) -> float:
        """Pauses are left out, and so is the end of a long line: too short a guess only asks early."""
        ms = spoken_ms(batch.text[:MAX_BATCH_CHARACTERS], self._params.language)
        return ms / 1000 / (self._params.speed or 1)

    def _request(self, batch: Batch) -> SpeechRequest:
        return replace(batch.request(self._pattern), continues=self.has_begun, fell_back=self._fell_back)


async def _close(reply: Reply) -> None:
    if isinstance(reply.audio, AsyncGenerator):
        await reply.audio.aclose()
    await reply.close()


def _is_apology(reply: Reply) -> bool:
    return reply.outcome.fallback is Fallback.APOLOGY
