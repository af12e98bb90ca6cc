"""What a caller may add to a request by header, and what its key allows it to ask."""

from collections.abc import Mapping
from dataclasses import replace

from sayonce_edge.auth.access import Access, KeyRole
from sayonce_edge.dialects import DIALECTS
from sayonce_edge.errors import Cause, Refusal
from sayonce_edge.http.fields import checked_name, invalid
from sayonce_edge.keys.profiles import ResolvedVoice
from sayonce_edge.model.request import SpeechRequest
from sayonce_edge.model.rules import StoreMode

_TUNING_FIELDS = {name for dialect in DIALECTS.values() for name in dialect.tuning_fields}


def with_headers(speech: SpeechRequest, headers: Mapping[str, str]) -> SpeechRequest:
    store, session, subject = (headers.get(f"sayonce-{name}") for name in ("store", "session", "subject"))
    if not (store or session or subject):
        return speech
    try:
        mode = StoreMode(store.lower()) if store else None
    except ValueError:
        raise invalid("Sayonce-Store", f"one of {', '.join(StoreMode)}") from None
    check_names(headers)
    return replace(speech, store=mode, session=session or speech.session, subject=subject or None)


def check_names(headers: Mapping[str, str]) -> None:
    if session := headers.get("sayonce-session"):
        checked_name("Sayonce-Session", session)
    if subject := headers.get("sayonce-subject"):
        checked_name("Sayonce-Subject", subject)


def store_mode(speech: SpeechRequest, resolved: ResolvedVoice, access: Access) -> StoreMode:
    if speech.zero_retention:
        return StoreMode.NONE
    mode = speech.store or access.store or resolved.rules.store
    # `shared` skips the test for personal text. Anyone can send text with a public key, so that is tested.
    return StoreMode.AUTO if mode is StoreMode.SHARED and access.role is KeyRole.PUBLIC else mode


def check_allowed(speech: SpeechRequest, resolved: ResolvedVoice, access: Access) -> None:
    if access.role is KeyRole.PUBLIC:
        if resolved.profile is None:
            raise Refusal(Cause.FORBIDDEN, "A public key may use only voice profiles.")
        if speech.store or speech.subject or speech.context:
            raise Refusal(Cause.FORBIDDEN, "A public key may not send a store mode, a subject or context.")
        if not access.catalogue_only and (field := _forbidden_field(speech, resolved)):
            raise Refusal(Cause.FORBIDDEN, f"A public key may not send `{field[:40]}` to the engine.")
    if store_mode(speech, resolved, access) is StoreMode.PRIVATE and not speech.subject:
        raise invalid("Sayonce-Subject", "given when the store mode is private")


def _forbidden_field(speech: SpeechRequest, resolved: ResolvedVoice) -> str | None:
    """A field that is not mere tuning. A budget counts only the text, and some fields are billed too."""
    for group in ("settings", "options", "query"):
        for name in getattr(speech.params, group):
            if (parameter := f"{group}.{name}") in resolved.parameters and parameter not in _TUNING_FIELDS:
                return str(name)
    return None
