"""Which optional fields each ElevenLabs model takes.

The tables come from the provider's SDK and from its errors as Pipecat's users reported them. A model that is
not in them is sent every field until it refuses one.
"""

import re
from collections.abc import Collection

from sayonce_edge.errors import Refusal
from sayonce_edge.lru import Lru

LANGUAGE_CODE, TEXT_CONTEXT, REQUEST_IDS = "language_code", "previous_text", "previous_request_ids"
_NAMED_IN_ERRORS = {
    LANGUAGE_CODE: re.compile("language_code"),
    TEXT_CONTEXT: re.compile("(?:previous|next|future)_text"),
    REQUEST_IDS: re.compile("(?:previous|next)_request_ids"),
}
"""Each of these fields stands for a group that a model takes or refuses together."""
_REMEMBERED_REFUSALS = 256

_V2_5_CODES = (
    "ar bg cs da de el en es fi fil fr hi hr hu id it ja ko ms nl no pl pt ro ru sk sv ta tr uk vi zh"
)
_V3_CODES = """af as az be bn bs ca ceb cy et fa ga gl gu ha he hy is jv ka kk kn ky lb ln lt lv mk ml mr ne
    ny pa ps sd sl so sr sw te th ur"""
_V2_5 = frozenset(_V2_5_CODES.split())
_V3 = _V2_5.union(_V3_CODES.split())
_V4 = _V3 | {"ast", "mi", "mn", "mt", "my", "oc", "or", "tg", "uz", "yue"}
_ENGLISH_ONLY = ("eleven_flash_v2", "eleven_turbo_v2", "eleven_monolingual_v1")
_LANGUAGES = {
    **dict.fromkeys((*_ENGLISH_ONLY, "eleven_multilingual_v1"), frozenset[str]()),
    **dict.fromkeys(("eleven_flash_v2_5", "eleven_turbo_v2_5"), _V2_5),
    **dict.fromkeys(("eleven_v3", "eleven_v3_conversational"), _V3),
    **dict.fromkeys(("eleven_v4", "eleven_v4_turbo"), _V4),
}
_IGNORES_LANGUAGE = ("eleven_multilingual_v2",)
_WITHOUT_CONTEXT = ("eleven_v3", "eleven_v3_conversational")


class ModelFields:
    def __init__(self) -> None:
        self._refused: Lru[tuple[str, str, str | None], bool] = Lru(_REMEMBERED_REFUSALS)

    def takes(
        self, model: str, field: str, language: str | None = None, *, is_dialogue: bool = False
    ) -> bool:
        """`language` is the value, for `LANGUAGE_CODE`. A dialogue's context is sent until it is refused."""
        if self._refused.get((model, field, language)):
            return False
        if field == LANGUAGE_CODE:
            return model not in _LANGUAGES or language in _LANGUAGES[model]
        return is_dialogue or model not in _WITHOUT_CONTEXT

    def obeys(self, model: str, language: str) -> bool:
        """Whether `language_code` makes the model speak this language."""
        return model not in _IGNORES_LANGUAGE and self.takes(model, LANGUAGE_CODE, language)

    def blamed(self, refusal: Refusal, sent: Collection[str], model: str, language: str | None) -> str | None:
        """The field among `sent` that a 400 names. It is remembered if the model is the reason."""
        named = (field for field in sent if _NAMED_IN_ERRORS[field].search(refusal.message))
        field = next(named, None) if refusal.status == 400 else None
        # One bad value, such as a request id that has expired, says nothing about the next call.
        if field and "support" in refusal.message:
            self._refused.put((model, field, language if field == LANGUAGE_CODE else None), True)
        return field
