"""Sarvam's dialect."""

import re
from dataclasses import replace
from typing import Any

from sayonce_edge.dialects.dialect import Dialect
from sayonce_edge.dialects.sarvam import http, socket
from sayonce_edge.errors import Cause, Refusal
from sayonce_edge.model.voice_params import VoiceParams

_ALWAYS_PREPROCESSING = ("bulbul:v3", "bulbul:v4")
_DEFAULTS = {
    "model": http.DEFAULT_MODEL,
    "options.loudness": 1,
    "options.temperature": 0.6,
    "options.enable_preprocessing": False,
}
_ERROR_CODES = {
    401: "invalid_api_key_error",
    403: "authentication_error",
    404: "not_found_error",
    422: "unprocessable_entity_error",
    429: "rate_limit_exceeded_error",
    502: "model_call_error",
}


def _normalise(params: VoiceParams) -> VoiceParams:
    """Settings are sent as options, every language is `-IN`, and the later models always preprocess."""
    options = {**params.settings, **params.options}
    if (params.model or http.DEFAULT_MODEL).startswith(_ALWAYS_PREPROCESSING):
        options.pop("enable_preprocessing", None)
    language = http.standard_language(params.language and params.language.removesuffix("-in"))
    return replace(params, language=language, settings={}, options=options)


def _error(refusal: Refusal) -> Any:
    """`code` keeps to Sarvam's short vocabulary, so Sayonce's own is beside it."""
    code = _ERROR_CODES.get(
        refusal.status, "invalid_request_error" if refusal.status < 500 else "internal_server_error"
    )
    if refusal.cause is Cause.BUDGET_SPENT:
        code = "insufficient_quota_error"
    code = refusal.provider_code or code
    return {"error": {"request_id": None, "message": refusal.message, "code": code, "cause": refusal.cause}}


DIALECT = Dialect(
    "sarvam",
    http.ROUTE,
    http.parse,
    key_header="api-subscription-key",
    error=_error,
    api_paths=re.compile(r"/(?:text-|speech-to-text|transl|doc-|dubbing|voice-clon)"),
    wrap=http.wrap,
    sockets={socket.ROUTE: socket.SarvamSocket},
    text_fields=("text", "inputs"),
    url_for_body=http.url_for_body,
    defaults=_DEFAULTS,
    own_fields=frozenset(_DEFAULTS),
    sound_fields={"options.loudness": "loudness", "options.dict_id": "dict_id"},
    is_lenient=True,
    tuning_fields=frozenset({"options.loudness", "options.temperature", "options.enable_preprocessing"}),
    model_prefixes=("bulbul:",),
    normalise=_normalise,
    key_variable="SARVAM_API_KEY",
    engine_hint="start Sayonce with SARVAM_API_KEY set to use Sarvam's speakers",
)
