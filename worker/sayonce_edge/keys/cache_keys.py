"""Cache keys. Stored audio is found by them, so nothing here may change within a key version."""

import hmac
from collections.abc import Mapping
from enum import StrEnum, auto
from functools import lru_cache
from hashlib import sha256
from typing import Any

from sayonce_edge.hashing import fingerprints
from sayonce_edge.keys.profiles import ResolvedVoice, canonical_json
from sayonce_edge.model.request import SpeechRequest
from sayonce_edge.model.rules import Context
from sayonce_edge.text.breaks import BREAK
from sayonce_edge.text.reply_language import HINT_PREFIX, ReplyHints, keyed_hint, needs_earlier_words

KEY_VERSION = "1"


class Role(StrEnum):
    """A clip's place in its sentence. The same words sound different in each."""

    WHOLE = auto()
    PART = auto()
    SLOT = auto()


class Keys:
    """One tenant's keys and fingerprints, under a store's salt."""

    def __init__(self, salt: bytes, tenant: str) -> None:
        self._tenant = tenant
        self._key_secret = hmac.digest(salt, b"key", "sha256")
        self._fingerprint_secret = hmac.digest(salt, _encoded("fingerprint", tenant), "sha256")[:16]

    def fingerprint(self, spoken: str) -> str:
        """A hash of how a text sounds, in any voice. It can collide, so audio is never chosen by it."""
        return fingerprints.phoneme(spoken, self._fingerprint_secret)

    def clip(
        self,
        spoken: str,
        resolved: ResolvedVoice,
        role: Role = Role.WHOLE,
        context: Mapping[str, Any] | None = None,
        subject: str | None = None,
    ) -> str:
        """`subject` is for a private clip only."""
        return self._key(
            "clip",
            *_audible_fields(spoken, resolved, context),
            role,
            subject or "",
            *keyed_hint(context or {}),
        )

    def rendition(self, spoken: str, resolved: ResolvedVoice, request: SpeechRequest) -> str:
        hint = {}
        if resolved.guesses_language and needs_earlier_words(request.text, request.said_before):
            hint = ReplyHints(request.text, request.said_before).hint(0, len(request.text))
        return self._key(
            "rendition",
            *_audible_fields(spoken, resolved, request.context),
            request.format.name,
            resolved.rules.reuse,
            "splice_numbers" if resolved.rules.splice_numbers else "",
            request.text if request.timestamps else "",
            *keyed_hint(hint),
            *["compose_numbers"] * resolved.rules.compose_numbers,
            *["ssml"] * resolved.is_ssml,
            *["literal"] * bool(resolved.is_literal and BREAK.search(spoken)),
        )

    def subject(self, subject: str) -> str:
        """Tags a person's private clips without naming the person."""
        return self._key("subject", subject)

    def _key(self, *fields: str) -> str:
        return hmac.digest(self._key_secret, _encoded(KEY_VERSION, self._tenant, *fields), sha256).hex()


keys_for = lru_cache(maxsize=1024)(Keys)


def _audible_fields(
    spoken: str, resolved: ResolvedVoice, context: Mapping[str, Any] | None
) -> tuple[str, ...]:
    keyed_context = ""
    if context and resolved.rules.context is Context.KEY:
        callers = {name: value for name, value in context.items() if not name.startswith(HINT_PREFIX)}
        keyed_context = canonical_json(callers) if callers else ""
    return spoken, resolved.rules.match, resolved.keyed_parameters, keyed_context


def _encoded(*fields: str) -> bytes:
    """Each field follows its length, so no two lists of fields share an encoding."""
    return "".join([f"{len(field)}:{field}" for field in fields]).encode()
