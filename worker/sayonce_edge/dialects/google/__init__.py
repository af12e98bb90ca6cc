"""Google Cloud Text-to-Speech's dialect."""

import re
from dataclasses import replace

from sayonce_edge.dialects.dialect import Dialect
from sayonce_edge.dialects.google import errors, http, listings, stream
from sayonce_edge.dialects.google.languages import language_of_voice
from sayonce_edge.dialects.google.proto_json import camel_case
from sayonce_edge.dialects.google.speech import OPTIONS, SOUND_OPTIONS
from sayonce_edge.model.voice_params import MARKUP, VoiceParams
from sayonce_edge.text.language import primary

_SNAKE_CASE = {camel_case(name): name for name in OPTIONS}


def _normalise(params: VoiceParams) -> VoiceParams:
    """An option has one spelling, and a voice such as `mr-IN-Wavenet-A` has the language in its name.

    Any English yields to that too. Google would refuse the pair, and Sarvam's clients send `en-IN` unasked.
    """
    own = language_of_voice(params.voice)
    is_own = own and primary(params.language) in (None, "en", primary(own))
    options = {_SNAKE_CASE.get(name, name): value for name, value in params.options.items()}
    return replace(params, language=own if is_own else params.language, options=options)


DIALECT = Dialect(
    "google",
    http.ROUTE,
    http.parse,
    key_header="x-goog-api-key",
    takes_key_in_url=True,
    error=errors.error,
    status=errors.http_status,
    is_from_client=listings.is_from_client,
    api_paths=re.compile(r"/v1beta1/|/v1/(?:text:|projects/)|/google\.cloud\."),
    wrap=http.wrap,
    replies_whole=True,
    sockets={stream.ROUTE: stream.GoogleStream},
    listing=listings.listing,
    text_fields=("input",),
    url_for_body=http.url_for_body,
    defaults={"options.volume_gain_db": 0, "options.effects_profile_id": [], "options.prompt": ""},
    own_fields=frozenset({"options.ssml_gender", "options.advanced_voice_options"}),
    sound_fields={f"options.{name}": camel_case(name) for name in (MARKUP, *SOUND_OPTIONS)},
    stock_language="en-us",
    tuning_fields=frozenset({"options.volume_gain_db", "options.effects_profile_id"}),
    model_prefixes=("gemini-",),
    normalise=_normalise,
    has_ssml=True,
    key_variable="GOOGLE_API_KEY",
    engine_hint="start Sayonce with GOOGLE_API_KEY set to use Google's voices",
)
