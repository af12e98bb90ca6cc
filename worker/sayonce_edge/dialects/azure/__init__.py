"""Azure Speech's dialect."""

import re

from sayonce_edge.dialects.azure import http, socket, voices
from sayonce_edge.dialects.dialect import Dialect

SOUND_OPTIONS = ("volume", "pitch_hz", "styledegree", "role", "emphasis", "effect", "parameters", "lexicon")

DIALECT = Dialect(
    "azure",
    http.ROUTE,
    http.parse,
    headers=(http.FORMAT_HEADER,),
    key_header="ocp-apim-subscription-key",
    key_fields=("Ocp-Apim-Subscription-Key",),
    status=http.status,
    api_paths=re.compile(r"(?:/tts)?/cognitiveservices/"),
    sockets={socket.ROUTE: socket.AzureSocket},
    listing=voices.listing,
    own_fields=frozenset({"options.lang"}),
    sound_fields={f"options.{name}": name for name in SOUND_OPTIONS} | {"query.deploymentId": "deploymentId"},
    tuning_fields=frozenset(f"options.{name}" for name in ("volume", "pitch_hz", "styledegree", "lang")),
    normalise=voices.normalise,
    has_ssml=True,
    engine_hint='add an engine with kind = "azure"',
)
