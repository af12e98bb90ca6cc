"""The providers' voice and model listings, answered from the voice profiles and never from an account."""

import re
from typing import Any
from urllib.parse import unquote

from sayonce_edge.errors import Cause, Refusal
from sayonce_edge.http.fields import present, query_fields
from sayonce_edge.http.messages import Request
from sayonce_edge.keys.profiles import Profile, Profiles
from sayonce_edge.text.language import primary

_ROUTE = re.compile(
    r"(?:(?P<voices>/v[12]/voices)|/v1/voices/(?P<voice>[^/]+)(?P<settings>/settings)?"
    r"|(?P<defaults>/v1/voices/settings/default)|/v1/models(?:/(?P<model>[^/]+))?)/?"
)


def listing(request: Request, voices: Profiles) -> Any | None:
    """The JSON for a GET on a listing route, or else `None`. An unknown voice or model is a `Refusal`."""
    route = _ROUTE.fullmatch(request.path) if request.method == "GET" else None
    if route is None:
        return None
    if route["voices"]:
        return _voices(voices, query_fields(request.query).get("search", ""))
    if route["defaults"]:
        return _settings(voices.defaults)
    if route["voice"]:
        name = voices.profile_named(unquote(route["voice"]))
        if name is None:
            raise Refusal(Cause.VOICE_NOT_FOUND, "No voice profile has that name or voice id.")
        return _settings(voices.profiles[name]) if route["settings"] else _voice(name, voices.profiles[name])
    models = _models(voices)
    if route["model"]:
        if (model := unquote(route["model"])) not in models:
            raise Refusal(Cause.NOT_FOUND, "No voice profile uses that model.")
        return _openai_model(model)
    # ElevenLabs and OpenAI share this path, so the header that carries the key tells them apart.
    if "authorization" in request.headers and "xi-api-key" not in request.headers:
        return {"object": "list", "data": [_openai_model(model) for model in models]}
    return [_elevenlabs_model(model, languages) for model, languages in models.items()]


def _voices(voices: Profiles, search: str) -> dict[str, Any]:
    found = [_voice(name, each) for name, each in voices.profiles.items() if search.lower() in name.lower()]
    return {"voices": found, "has_more": False, "total_count": len(found), "next_page_token": None}


def _voice(name: str, profile: Profile) -> dict[str, Any]:
    """Its id is the profile's name, which every speech route accepts."""
    return {
        "voice_id": name,
        "name": name,
        "category": "premade",
        "labels": present(language=profile.params.language),
        "settings": _settings(profile),
    }


def _settings(profile: Profile) -> dict[str, Any]:
    params = profile.params
    style = None if isinstance(params.style, str) else params.style
    return {**params.settings, **present(speed=params.speed, style=style)}


def _models(voices: Profiles) -> dict[str, set[str]]:
    """Each model that a profile names, with the languages that it is used for."""
    models: dict[str, set[str]] = {}
    for profile in (*voices.profiles.values(), voices.defaults):
        if profile.params.model:
            languages = models.setdefault(profile.params.model, set())
            if language := primary(profile.params.language):
                languages.add(language)
    return models


def _elevenlabs_model(model: str, languages: set[str]) -> dict[str, Any]:
    return {
        "model_id": model,
        "name": model,
        "can_do_text_to_speech": True,
        "languages": [{"language_id": language, "name": language} for language in sorted(languages)],
    }


def _openai_model(model: str) -> dict[str, Any]:
    return {"id": model, "object": "model", "created": 0, "owned_by": "sayonce"}
