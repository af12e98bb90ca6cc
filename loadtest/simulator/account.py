"""What an ElevenLabs account holds: each voice's stored settings, dictionaries, and what models take."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from aiohttp import web

from loadtest.simulator.api import Answer

_UNEDITED = {"stability": 0.5, "similarity_boost": 0.75, "style": 0, "use_speaker_boost": True, "speed": 1}
_TEXT_CONTEXT = ("previous_text", "next_text")
_ID_CONTEXT = ("previous_request_ids", "next_request_ids")
_LOCATORS = "pronunciation_dictionary_locators"
_V2_5_CODES = (
    "en ja zh de hi fr ko pt it es id nl tr fil pl sv bg ro ar cs el fi hr ms sk da ta uk ru hu no vi"
)
_MODEL_LANGUAGES = {
    **dict.fromkeys(("eleven_flash_v2", "eleven_turbo_v2"), frozenset[str]()),
    **dict.fromkeys(("eleven_flash_v2_5", "eleven_turbo_v2_5"), frozenset(_V2_5_CODES.split())),
}


@dataclass(slots=True)
class Account:
    """A test may change any of these at any time."""

    settings: dict[str, dict[str, Any]] = field(default_factory=dict)
    """By voice, the stored settings that have been edited. A request's own settings override them."""
    dictionaries: dict[str, str] = field(default_factory=dict)
    """The latest version of each dictionary."""
    may_read: bool = True
    """Whether the API key may read stored settings and dictionaries."""
    model_languages: dict[str, frozenset[str]] = field(default_factory=_MODEL_LANGUAGES.copy)
    """These models refuse any other `language_code`."""
    models_without_context: set[str] = field(
        default_factory=lambda: {"eleven_v3", "eleven_v3_conversational"}
    )
    """On the speech routes. Whether the dialogue routes refuse it too is not known."""
    reads: int = 0
    """Requests for stored settings and dictionaries."""

    def refusal(self, answer: Answer) -> web.Response | None:
        """The provider's 400 for a field that the call's model does not take."""
        model, body = answer.fields.get("model_id"), answer.call.body
        if not isinstance(model, str):
            return None
        language = body.get("language_code")
        if language and str(language) not in self.model_languages.get(model, {str(language)}):
            message = f"Model '{model}' does not support language_code '{language}'."
            return _error(400, "unsupported_language", message)
        refuses_context = model in self.models_without_context and "inputs" not in body
        for names in (_TEXT_CONTEXT, _ID_CONTEXT) if refuses_context else ():
            if any(body.get(name) for name in names):
                message = f"Providing {names[0]} or {names[1]} is not yet supported with the '{model}' model."
                return _error(400, "unsupported_model", message)
        return None

    def applied_to(self, answer: Answer) -> Answer:
        """With the stored settings and the dictionary versions that the call leaves to the account."""
        fields = dict(answer.fields)
        stored = self.settings.get(answer.call.voice, {})
        if edited := {name: value for name, value in stored.items() if value != _UNEDITED.get(name)}:
            own = fields.get("voice_settings") or {}
            fields["voice_settings"] = edited | {name: each for name, each in own.items() if each is not None}
        if isinstance(fields.get(_LOCATORS), list):
            fields[_LOCATORS] = [self._versioned(locator) for locator in fields[_LOCATORS]]
        return replace(answer, fields=fields)

    def _versioned(self, locator: Any) -> Any:
        if not isinstance(locator, Mapping) or locator.get("version_id"):
            return locator
        latest = self.dictionaries.get(str(locator.get("pronunciation_dictionary_id")))
        return {**locator, "version_id": latest} if latest else locator

    def routes(self) -> list[web.RouteDef]:
        return [
            web.get("/v1/voices/{voice}/settings", self._read_settings),
            web.post("/v1/voices/{voice}/settings/edit", self._edit_settings),
            web.get("/v1/pronunciation-dictionaries/{id}", self._read_dictionary),
        ]

    async def _read_settings(self, request: web.Request) -> web.Response:
        self.reads += 1
        if not self.may_read:
            return _forbidden("voices_read")
        return web.json_response(_UNEDITED | self.settings.get(request.match_info["voice"], {}))

    async def _edit_settings(self, request: web.Request) -> web.Response:
        self.settings.setdefault(request.match_info["voice"], {}).update(await request.json())
        return web.json_response({"status": "ok"})

    async def _read_dictionary(self, request: web.Request) -> web.Response:
        self.reads += 1
        name = request.match_info["id"]
        if not self.may_read:
            return _forbidden("pronunciation_dictionaries_read")
        if name not in self.dictionaries:
            return _error(404, "pronunciation_dictionary_not_found", "That dictionary was not found.")
        return web.json_response({"id": name, "latest_version_id": self.dictionaries[name]})


def _forbidden(permission: str) -> web.Response:
    return _error(401, "missing_permissions", f"The API key is missing the permission {permission}.")


def _error(status: int, code: str, message: str) -> web.Response:
    return web.json_response({"detail": {"code": code, "message": message, "status": code}}, status=status)
