"""Cartesia's dialect."""

import re
from dataclasses import replace
from typing import Any
from urllib.parse import unquote

from sayonce_edge.dialects.cartesia import events, http, socket, tags
from sayonce_edge.dialects.dialect import Dialect, OwnMarkup, VoiceList
from sayonce_edge.errors import Cause, Refusal
from sayonce_edge.http.fields import query_fields
from sayonce_edge.http.messages import Request
from sayonce_edge.model.voice_params import VoiceParams
from sayonce_edge.text.language import primary

DEFAULT_MODEL = "sonic-3.5-2026-05-04"
"""For a request and a profile that name none. It is a snapshot, so it does not change under a key."""

_API_PATHS = re.compile(
    r"/(?:tts|stt|voices|voice-changer|infill|pronunciation-dicts|datasets|fine-tunes|agents|access-token)"
    r"(?:/|$)"
)
_VOICES_ROUTE = re.compile(r"/voices(?:/(?P<voice>[^/]+))?/?")
_SNAPSHOT_DATE = re.compile(r"-[0-9]{4}-[0-9]{2}-[0-9]{2}\Z")
_DEFAULTS = {"settings.volume": 1, "options.normalization": "auto", "options.speed": "normal"}
_SOUND_FIELDS = {
    **{f"settings.{name}": f"generation_config.{name}" for name in http.SOUND_SETTINGS},
    **{f"options.{name}": name for name in http.SOUND_OPTIONS},
}


def _normalise(params: VoiceParams) -> VoiceParams:
    """The model is always in the key, so a release with another default cannot play this one's audio."""
    speed = None if params.speed == 1 else params.speed
    return replace(params, model=params.model or DEFAULT_MODEL, speed=speed)


def _dictionaries(params: VoiceParams) -> list[tuple[str, str]]:
    name = params.options.get("pronunciation_dict_id")
    return [("dictionary", name)] if isinstance(name, str) else []


def _listing(request: Request, voices: VoiceList) -> Any:
    if not (route := _VOICES_ROUTE.fullmatch(request.path)):
        return None
    if not route["voice"]:
        listed = [_voice(name, voices.profiles[name]) for name in _page(list(voices.profiles), request.query)]
        return {"data": listed, "has_more": False, "next_page": None}
    if (name := voices.profile_named(unquote(route["voice"]))) is None:
        raise Refusal(Cause.VOICE_NOT_FOUND, "No voice profile has that name.")
    return _voice(name, voices.profiles[name])


def _page(names: list[str], query: str) -> list[str]:
    """All that lie beyond the cursor. The SDK asks for more until it gets an empty page."""
    cursors = query_fields(query)
    if (after := cursors.get("starting_after")) is not None:
        return names[names.index(after) + 1 :] if after in names else []
    if (before := cursors.get("ending_before")) is not None:
        return names[: names.index(before)] if before in names else []
    return names


def _voice(name: str, params: VoiceParams) -> dict[str, Any]:
    locale = http.locale_of(params.language)
    return {
        "id": name,
        "name": name,
        "description": "",
        "tagline": "",
        "language": primary(params.language) or "en",
        "locales": [{"locale": locale, "is_native": True}] if locale else [],
        "created_at": "1970-01-01T00:00:00Z",
        "is_owner": True,
        "access": "private",
        "visibility": "owner",
    }


DIALECT = Dialect(
    "cartesia",
    http.ROUTE,
    http.parse,
    key_header="x-api-key",
    key_fields=("access_token",),
    error=events.error_fields,
    error_text=http.error_text,
    status=events.status_of,
    api_paths=_API_PATHS,
    wrap=http.wrap,
    sockets={socket.ROUTE: socket.CartesiaSocket},
    listing=_listing,
    text_fields=("transcript",),
    url_for_body=http.url_for_body,
    defaults=_DEFAULTS,
    own_fields=frozenset({"model"}),
    sound_fields=_SOUND_FIELDS,
    stock_language="en",
    tuning_fields=frozenset(_SOUND_FIELDS) - {"options.pronunciation_dict_id"},
    takes_breaks=True,
    own_markup=OwnMarkup(tags.first_in, tags.spelt_out),
    model_prefixes=("sonic",),
    alias_of=lambda model: _SNAPSHOT_DATE.sub("", model),
    normalise=_normalise,
    guesses_language=True,
    stored_resources=_dictionaries,
    key_variable="CARTESIA_API_KEY",
    engine_hint="start Sayonce with CARTESIA_API_KEY set to use Cartesia's voices",
)
