"""ElevenLabs' voice and model listings, answered from the voice profiles and never from an account."""

import re
from typing import Any
from urllib.parse import unquote

from sayonce_edge.dialects.dialect import VoiceList
from sayonce_edge.errors import Cause, Refusal
from sayonce_edge.http.fields import present, query_fields
from sayonce_edge.http.messages import Request
from sayonce_edge.model.voice_params import VoiceParams
from sayonce_edge.text.language import primary

_ROUTE = re.compile(
    r"(?:(?P<voices>/v[12]/voices)|/v1/voices/(?P<voice>[^/]+)(?P<settings>/settings)?"
    r"|(?P<defaults>/v1/voices/settings/default)|/v1/models)/?"
)


def listing(request: Request, voices: VoiceList) -> Any:
    if not (route := _ROUTE.fullmatch(request.path)):
        return None
    if route["voices"]:
        search = query_fields(request.query).get("search", "").lower()
        found = [_voice(name, each) for name, each in voices.profiles.items() if search in name.lower()]
        return {"voices": found, "has_more": False, "total_count": len(found), "next_page_token": None}
    if route["defaults"]:
        return _settings(voices.defaults)
    if route["voice"]:
        name = voices.profile_named(unquote(route["voice"]))
        if name is None:
            raise Refusal(Cause.VOICE_NOT_FOUND, "No voice profile has that name or voice id.")
        return _settings(voices.profiles[name]) if route["settings"] else _voice(name, voices.profiles[name])
    # OpenAI lists its models at the same path. Its clients are the ones that send a bearer token.
    if "authorization" in request.headers and "xi-api-key" not in request.headers:
        return None
    return [_model(model, uses) for model, uses in voices.by_model().items()]


def _voice(name: str, params: VoiceParams) -> dict[str, Any]:
    """Its id is the profile's name, which every speech route accepts."""
    return {
        "voice_id": name,
        "name": name,
        "category": "premade",
        "labels": present(language=params.language),
        "settings": _settings(params),
    }


def _settings(params: VoiceParams) -> dict[str, Any]:
    style = None if isinstance(params.style, str) else params.style
    return {**params.settings, **present(speed=params.speed, style=style)}


def _model(model: str, uses: list[VoiceParams]) -> dict[str, Any]:
    languages = sorted({language for each in uses if (language := primary(each.language))})
    return {
        "model_id": model,
        "name": model,
        "can_do_text_to_speech": True,
        "languages": [{"language_id": language, "name": language} for language in languages],
    }
