"""Cartesia's socket. Each message is a whole request, for the context that it names."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from sayonce_edge.dialects.cartesia.events import ContextEvents, is_legacy
from sayonce_edge.dialects.cartesia.http import (
    SOUND_OPTIONS,
    SOUND_SETTINGS,
    VERSION_IN_URL,
    locale_of,
    speech_from,
)
from sayonce_edge.dialects.socket_protocol import (
    MAX_RELAYED_IDLE_SECONDS,
    Dial,
    EndOf,
    Frame,
    Input,
    Message,
    Opening,
    Outgoing,
    RelayedProtocol,
    Resolver,
)
from sayonce_edge.errors import Refusal
from sayonce_edge.http.fields import Fields, invalid, present
from sayonce_edge.lru import Lru
from sayonce_edge.model.request import SpeechRequest
from sayonce_edge.model.voice_params import VoiceParams

ROUTE = re.compile(r"/tts/websocket/?")

_RELAYED_VERSION = "2026-03-01"
_CONTROLS = ("context_id", "transcript", "continue", "flush", "cancel")
_REMEMBERED_CONTEXTS = 64
"""More than a socket may have open. A context that its client never ends is forgotten in time."""


@dataclass(slots=True)
class _Playing:
    events: ContextEvents
    flush_id: int = 1
    """Audio has the number of the flush that it comes before."""


class CartesiaSocket(RelayedProtocol):
    idle_seconds = MAX_RELAYED_IDLE_SECONDS
    """Cartesia's own. Neither framework keeps its socket alive, and LiveKit reuses one for this long."""

    def __init__(self, route: re.Match[str], query: dict[str, str]) -> None:
        self._is_legacy = is_legacy(query.pop(VERSION_IN_URL, None))
        self._query = query
        self._latest = Lru[str, SpeechRequest](_REMEMBERED_CONTEXTS)
        """The fields that each open context speaks with."""
        self._playing: dict[str, _Playing] = {}
        self._relayed = Lru[str, VoiceParams](_REMEMBERED_CONTEXTS)

    def read(self, fields: Fields) -> Message:
        context = fields.name("context_id") or ""
        try:
            message = self._message(context, fields)
        except Refusal as refusal:
            is_last = fields.rest.get("continue") is not True
            message = Message(context, ending=EndOf.CONTEXT if is_last else None, refusal=refusal)
        fields.rest.pop("continue", None)
        if message.ending:
            self._latest.discard(context)
        return message

    def _message(self, context: str, fields: Fields) -> Message:
        if fields.flag("cancel"):
            return Message(context, cancels=True, ending=EndOf.CONTEXT)
        text, flush = fields.text("transcript") or "", bool(fields.flag("flush"))
        continues = Fields(fields.rest).flag("continue")
        new_params = None
        if (before := self._latest.get(context)) is None:
            self._latest.put(context, self._pattern(fields.rest))
        # The SDK ends a context with a message that has no text, and may have another voice and format.
        elif text.strip() and (params := _changed(before, self._pattern(fields.rest))) != before.params:
            new_params = params
            self._latest.put(context, replace(before, params=params))
        return Message(
            context,
            opens=True,
            inputs=[Input(text)] if text else [],
            new_params=new_params,
            flush=flush,
            confirms_flush=flush,
            ending=None if continues else EndOf.CONTEXT,
        )

    def _pattern(self, message: Mapping[str, Any]) -> SpeechRequest:
        fields = {name: value for name, value in message.items() if name not in _CONTROLS}
        return speech_from("", Fields(fields), self._query, stream=True)

    def opening(self, fields: Fields) -> Opening:
        """A client that wants no buffering does its own, by sentences."""
        is_unbuffered = fields.rest.get("max_buffer_delay_ms") == 0
        return Opening(self._pattern(fields.rest), sends_sentences=is_unbuffered)

    def audio(self, context: str, frame: Frame) -> Outgoing:
        playing = self._playing_in(context)
        events = playing.events.words(frame.timings) if frame.timings else []
        if frame.audio:
            events.append(playing.events.chunk(frame.audio))
        if frame.report:
            # Clients complain of a type that they do not know, and LiveKit of a chunk with no audio.
            no_words: dict[str, list[Any]] = {"words": [], "start": [], "end": []}
            events = events or [playing.events.event("timestamps", word_timestamps=no_words)]
            events[-1]["sayonce"] = frame.report
        return [event | {"flush_id": playing.flush_id} for event in events]

    def flushed(self, context: str) -> Outgoing:
        playing = self._playing_in(context)
        playing.flush_id += 1
        return [playing.events.event("flush_done", flush_done=True, flush_id=playing.flush_id - 1)]

    def final(self, context: str) -> Outgoing:
        return self._ended(context).done()

    def cancelled(self, context: str) -> Outgoing:
        """No `done` follows. The SDK has forgotten the context, and would end another one for it."""
        self._ended(context)
        return []

    def error(self, context: str | None, refusal: Refusal) -> Outgoing:
        return [self._ended(context or "").error(refusal, is_legacy=self._is_legacy)]

    def _playing_in(self, context: str) -> _Playing:
        if context not in self._playing:
            self._playing[context] = _Playing(ContextEvents(context or None))
        return self._playing[context]

    def _ended(self, context: str) -> ContextEvents:
        events = self._playing_in(context).events
        del self._playing[context]
        return events

    def first_pattern(self, message: Mapping[str, Any]) -> SpeechRequest | None:
        return self._pattern(message) if "voice" in message else None

    def dial(self, engine: str, query: Mapping[str, str], profile: VoiceParams) -> Dial:
        query = {VERSION_IN_URL: _RELAYED_VERSION, **profile.query, **query}
        return Dial(engine, profile.voice, "/tts/websocket", query)

    def for_provider(self, message: dict[str, Any], resolve: Resolver, *, opens: bool) -> dict[str, Any]:
        if message.get("cancel"):
            return message
        given, context = present(**message), str(message.get("context_id"))
        profile = None if opens else self._relayed.get(context)
        if profile is None:
            self._relayed.put(context, profile := resolve(self._pattern(given)))
        config = {**profile.settings, **present(speed=profile.speed), **given.get("generation_config", {})}
        language = None if "locale" in given else locale_of(profile.language)
        defaults = {**profile.options, **present(model_id=profile.model, language=language)}
        own = present(voice={"mode": "id", "id": profile.voice}, generation_config=config or None)
        return defaults | given | own


def _changed(before: SpeechRequest, now: SpeechRequest) -> VoiceParams:
    """A context has one voice, but Pipecat changes `generation_config` within it.

    Fields that Cartesia does not know keep their first values: a client's own may differ in every message.
    """
    if _fixed(before) != _fixed(now):
        raise invalid("transcript", "sent with the same voice, model and format as the rest of its context")
    kept = {name: value for name, value in before.params.settings.items() if name not in SOUND_SETTINGS}
    given = {name: value for name, value in now.params.settings.items() if name in SOUND_SETTINGS}
    return replace(before.params, speed=now.params.speed, settings=kept | given)


def _fixed(pattern: SpeechRequest) -> tuple[object, ...]:
    params = pattern.params
    return (
        pattern.format,
        params.voice,
        params.model,
        params.language,
        *map(params.options.get, SOUND_OPTIONS),
    )
