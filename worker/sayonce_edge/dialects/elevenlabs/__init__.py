"""ElevenLabs' dialect."""

import re
from typing import Any

from sayonce_edge.dialects.dialect import Dialect
from sayonce_edge.dialects.elevenlabs import http, listings, socket, stored_state
from sayonce_edge.errors import Refusal

_API_PATHS = re.compile(
    r"/v[12]/(?:text-to-|speech-to-|sound-|audio-|voices|shared-voices|models/?$|user|usage|history|dubbing"
    r"|convai|music|pronunciation-|studio|workspace|single-use-token|forced-alignment)"
)
_ERROR_TYPES = {
    401: "authentication_error",
    403: "authorization_error",
    404: "not_found",
    429: "rate_limit_error",
    503: "service_unavailable",
}

# Voice settings such as `stability` are not here: left out, they take the values stored with the voice.
_DEFAULTS = {
    "model": "eleven_multilingual_v2",
    "options.apply_text_normalization": "auto",
    "options.apply_language_text_normalization": False,
    "options.use_pvc_as_ivc": False,
    "options.pronunciation_dictionary_locators": [],
    "options.audio_effects": {},
    "query.optimize_streaming_latency": "0",
}
_TUNING = frozenset(
    [f"settings.{name}" for name in ("stability", "similarity", "similarity_boost", "use_speaker_boost")]
    + ["options.seed", "options.apply_text_normalization", "options.apply_language_text_normalization"]
    + ["query.optimize_streaming_latency"]
)


def _error(refusal: Refusal) -> Any:
    kind = _ERROR_TYPES.get(refusal.status, "validation_error" if refusal.status < 500 else "internal_error")
    return {
        "detail": {"type": kind, "code": refusal.code, "message": refusal.message, "status": refusal.code}
    }


DIALECT = Dialect(
    "elevenlabs",
    http.ROUTE,
    http.parse,
    key_header="xi-api-key",
    takes_breaks=True,
    key_fields=("xi_api_key",),
    error=_error,
    api_paths=_API_PATHS,
    sockets={socket.SPEECH_ROUTE: socket.SpeechSocket, socket.DIALOGUE_ROUTE: socket.DialogueSocket},
    listing=listings.listing,
    text_fields=("text", "inputs"),
    url_for_body=http.url_for_body,
    defaults=_DEFAULTS,
    own_fields=_TUNING | {*_DEFAULTS, "settings.clone_strength"},
    sound_fields={
        "style": "voice_settings.style",
        "options.pronunciation_dictionary_locators": "pronunciation_dictionary_locators",
        "options.audio_effects": "audio_effects",
    },
    is_lenient=True,
    tuning_fields=_TUNING,
    model_prefixes=("eleven_",),
    guesses_language=True,
    insists_on_language=True,
    stored_resources=stored_state.resources,
    overrides_stored=stored_state.overrides,
    key_variable="ELEVENLABS_API_KEY",
    serves_any_dialect=True,
    engine_hint="start Sayonce with ELEVENLABS_API_KEY set to use ElevenLabs' voices",
)
