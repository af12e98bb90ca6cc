"""Google's voice listing, answered from the voice profiles and never from an account."""

import re
from typing import Any

from sayonce_edge.dialects.dialect import VoiceList
from sayonce_edge.dialects.google.languages import googles_code, language_of_voice, standard_language
from sayonce_edge.dialects.google.proto_json import respelt
from sayonce_edge.dialects.google.speech import DEFAULT_RATE
from sayonce_edge.http.fields import Fields, query_fields
from sayonce_edge.http.messages import Request
from sayonce_edge.text.language import primary

_ROUTE = re.compile(r"/v1(?P<beta>beta1)?/voices/?")
_OWN_QUERY = re.compile(r"(?:^|&)(?:\$alt|%24alt|alt|languageCode|language_code)=")


def is_from_client(request: Request) -> bool:
    """ElevenLabs lists its voices at `/v1/voices` too."""
    if not (route := _ROUTE.fullmatch(request.path)):
        return False
    has_own_header = any(name.startswith("x-goog-") for name in request.headers)
    return bool(route["beta"] or has_own_header or _OWN_QUERY.search(request.query))


def listing(request: Request, voices: VoiceList) -> Any:
    """A voice's name is its profile's. A profile with no language is listed for every one."""
    if not is_from_client(request):
        return None
    query = respelt(Fields(query_fields(request.query)), "language_code")
    wanted = primary(standard_language(query.language("languageCode")))
    languages = {
        name: language_of_voice(each.voice) or each.language for name, each in voices.profiles.items()
    }
    listed = [
        {
            "languageCodes": [googles_code(language)] if language else [],
            "name": name,
            "ssmlGender": "SSML_VOICE_GENDER_UNSPECIFIED",
            "naturalSampleRateHertz": DEFAULT_RATE,
        }
        for name, language in languages.items()
        if not (wanted and language) or primary(language) == wanted
    ]
    return {"voices": listed}
