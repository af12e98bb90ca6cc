"""ElevenLabs' sockets: speech and dialogue, each with one context or many."""

import re
from base64 import b64encode
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple
from urllib.parse import quote, unquote

from sayonce_edge.dialects.elevenlabs.http import dialogue_from, speech_from
from sayonce_edge.dialects.parsing import MAX_TURNS, MAX_VOICES, query_flag, query_integer
from sayonce_edge.dialects.socket_protocol import (
    IDLE_SECONDS,
    MAX_IDLE_SECONDS,
    Clock,
    Dial,
    EndOf,
    Frame,
    Input,
    Message,
    Opening,
    Outgoing,
    RelayedProtocol,
    Resolver,
    close_code,
)
from sayonce_edge.errors import Refusal
from sayonce_edge.http.fields import Fields, checked_name, invalid, present
from sayonce_edge.model.request import SpeechRequest
from sayonce_edge.model.voice_params import VoiceParams
from sayonce_edge.text.language import primary

SPEECH_ROUTE = re.compile(r"/v1/text-to-speech/(?P<voice>[^/]+)/(?P<multi>multi-)?stream-input/?")
DIALOGUE_ROUTE = re.compile(r"/v1/text-to-dialogue/(?P<multi>multi-)?stream-input/?")

_BUFFERING_FIELDS = ("generation_config", "try_trigger_generation", "keep_alive")
_OPTIONS_IN_URL = ("seed", "apply_text_normalization", "apply_language_text_normalization")
_DIALOGUE_SETTINGS = ("stability", "similarity")


class _FieldNames(NamedTuple):
    context: str
    final: str
    normalized: str
    starts: str
    durations: str


class _BaseSocket(RelayedProtocol):
    """What the speech and dialogue sockets share."""

    path: str
    names: _FieldNames

    def __init__(self, route: re.Match[str], query: dict[str, str]) -> None:
        self.has_one_context = not route["multi"]
        self.idle_seconds = min(query_integer(query, "inactivity_timeout") or IDLE_SECONDS, MAX_IDLE_SECONDS)
        self._sends_sentences = bool(query_flag(query, "auto_mode"))
        self._syncs_alignment = bool(query_flag(query, "sync_alignment"))
        if query_flag(query, "enable_ssml_parsing"):
            query["enable_ssml_parsing"] = "true"
        # HTTP has these in its body, and the two must share keys.
        self._body = present(
            model_id=query.pop("model_id", None),
            language_code=query.pop("language_code", None),
            seed=query_integer(query, "seed"),
            apply_text_normalization=query.pop("apply_text_normalization", None),
            apply_language_text_normalization=query_flag(query, "apply_language_text_normalization"),
        )
        self._query = query
        speech_from("", "", *self._request(Fields({})))  # Refuses a bad URL during the handshake.

    def _request(self, fields: Fields) -> tuple[Fields, dict[str, str]]:
        return Fields(self._body | fields.rest), dict(self._query)

    def _controls(self, fields: Fields) -> Message:
        for name in _BUFFERING_FIELDS:
            fields.rest.pop(name, None)
        ids = fields.text("context_id"), fields.text("contextId")
        context = "" if self.has_one_context else ids[0] or ids[1] or ""
        ending = EndOf.CONTEXT if fields.flag("close_context") else None
        if fields.flag("close_socket") or (ending and self.has_one_context):
            ending = EndOf.SOCKET
        return Message(
            context and checked_name("context_id", context),
            flush=bool(fields.flag("flush")),
            ending=ending,
            voice_settings=fields.rest.get("voice_settings"),
        )

    def audio(self, context: str, frame: Frame) -> Outgoing:
        timings = frame.timings
        alignment = timings and {
            "chars": list(timings.text),
            self.names.starts: timings.starts,
            self.names.durations: [
                end - start for start, end in zip(timings.starts, timings.ends, strict=True)
            ],
        }
        message = {
            "audio": b64encode(frame.audio).decode(),
            "alignment": alignment,
            self.names.normalized: alignment,
            **self._address(context),
            **present(sayonce=frame.report),
        }
        return [message]

    def final(self, context: str) -> Outgoing:
        return [{"audio": None, self.names.final: True, **self._address(context)}]

    def error(self, context: str | None, refusal: Refusal) -> Outgoing:
        message = {
            "error": refusal.code,
            "message": refusal.message,
            "code": close_code(refusal),
            **present(retry_after=refusal.retry_after),
            **self._address(context),
        }
        return [message]

    def _address(self, context: str | None) -> dict[str, str | None]:
        return {} if self.has_one_context else {self.names.context: context or None}

    def dial(self, engine: str, query: Mapping[str, str], profile: VoiceParams) -> Dial:
        options = {
            name: str(value).lower() for name, value in profile.options.items() if name in _OPTIONS_IN_URL
        }
        query = {**profile.query, **options, **present(model_id=profile.model), **query}
        path = self.path.format(voice=quote(profile.voice, safe=""))
        path += "/stream-input" if self.has_one_context else "/multi-stream-input"
        language = None if "language_code" in query else primary(profile.language)
        return Dial(engine, profile.voice, path, query, language)


def _with_profile(
    message: dict[str, Any], profile: VoiceParams, settings: Mapping[str, Any], opens: bool
) -> dict[str, Any]:
    """Fills in the profile's settings and options where the client gave none.

    A later message may repeat its context's settings, and the provider then wants them to match the first
    message's. So the profile's go into those messages too.
    """
    given = message.get("voice_settings")
    own = present(**given) if isinstance(given, dict) else {}
    if settings and (opens or own):
        message = message | {"voice_settings": {**settings, **own}}
    options = {name: value for name, value in profile.options.items() if name not in _OPTIONS_IN_URL}
    return message | {name: value for name, value in options.items() if opens and message.get(name) is None}


class SpeechSocket(_BaseSocket):
    path = "/v1/text-to-speech/{voice}"
    names = _FieldNames("contextId", "isFinal", "normalizedAlignment", "charStartTimesMs", "charDurationsMs")

    def __init__(self, route: re.Match[str], query: dict[str, str]) -> None:
        super().__init__(route, query)
        self._voice = checked_name("voice_id", unquote(route["voice"]))
        # LiveKit asks for `sync_alignment` and takes times as they come. Pipecat does not, and adds them up.
        self.clock = Clock.CONTEXT if self._syncs_alignment else Clock.CHAINED

    def read(self, fields: Fields) -> Message:
        message, text = self._controls(fields), fields.text("text")
        if self.has_one_context and text == "" and not message.flush:
            message = replace(message, ending=EndOf.SOCKET)
        opens = bool(text or any(fields.rest.values()) or self.has_one_context)
        return replace(message, opens=opens, inputs=[Input(text)] if text else [])

    def opening(self, fields: Fields) -> Opening:
        pattern = speech_from("", self._voice, *self._request(fields))
        return Opening(replace(pattern, timestamps=True), sends_sentences=self._sends_sentences)

    def first_pattern(self, _message: Mapping[str, Any]) -> SpeechRequest:
        return self.opening(Fields({})).pattern

    def for_provider(self, message: dict[str, Any], resolve: Resolver, *, opens: bool) -> dict[str, Any]:
        if not (opens or isinstance(message.get("voice_settings"), dict)):
            return message
        profile = resolve(self.first_pattern(message))
        settings = {**profile.settings, **present(speed=profile.speed, style=profile.style)}
        return _with_profile(message, profile, settings, opens)


class DialogueSocket(_BaseSocket):
    path = "/v1/text-to-dialogue"
    names = _FieldNames(
        "context_id", "is_final", "normalized_alignment", "char_start_times_ms", "char_durations_ms"
    )
    clock = Clock.FRAME

    def read(self, fields: Fields) -> Message:
        message, given = self._controls(fields), fields.items("inputs") or []
        if len(given) > MAX_TURNS:
            raise invalid("inputs", f"a list of at most {MAX_TURNS} turns")
        inputs = [self._input(each, index) for index, each in enumerate(given)]
        inputs = [each for each in inputs if each.text or each.new_turn]
        return replace(message, opens=bool(inputs) or "voices" in fields.rest, inputs=inputs)

    def _input(self, given: Any, index: int) -> Input:
        fields = Fields(given if isinstance(given, dict) else {}, f"inputs[{index}].")
        text, voice, new_turn = fields.text("text"), fields.name("voice_id"), fields.flag("new_turn")
        if text is None or voice is None or fields.rest:
            raise invalid(f"inputs[{index}]", "an object with `text`, `voice_id` and at most `new_turn`")
        if new_turn is not None:
            # Pipecat adds times up, and puts `new_turn` on every input. LiveKit counts bytes, and has none.
            self.clock = Clock.CHAINED
        return Input(text, voice, bool(new_turn))

    def opening(self, fields: Fields) -> Opening:
        voices = fields.items("voices") or []
        if not 0 < len(voices) <= MAX_VOICES or not all(isinstance(voice, str) for voice in voices):
            raise invalid("voices", f"a list of 1 to {MAX_VOICES} voice ids, in a context's first message")
        pattern = dialogue_from([{"text": "", "voice_id": voices[0]}], *self._request(fields))
        return Opening(replace(pattern, timestamps=True), list(dict.fromkeys(voices)))

    def first_pattern(self, message: Mapping[str, Any]) -> SpeechRequest | None:
        return self.opening(Fields({"voices": message["voices"]})).pattern if "voices" in message else None

    def for_provider(self, message: dict[str, Any], resolve: Resolver, *, opens: bool) -> dict[str, Any]:
        @cache
        def profile_of(voice: str) -> VoiceParams:
            return resolve(self.opening(Fields({"voices": [voice]})).pattern)

        if inputs := message.get("inputs"):
            inputs = [each | {"voice_id": profile_of(each["voice_id"]).voice} for each in inputs]
            message = message | {"inputs": inputs}
        if not (voices := message.get("voices")):
            return message
        profiles = [profile_of(voice) for voice in self.opening(Fields({"voices": voices})).voices]
        settings = {name: value for name, value in profiles[0].settings.items() if name in _DIALOGUE_SETTINGS}
        message = message | {"voices": [profile.voice for profile in profiles]}
        return _with_profile(message, profiles[0], settings, opens)
