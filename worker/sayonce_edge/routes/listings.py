"""The providers' voice and model listings, which each dialect answers from the voice profiles."""

from typing import Any

from sayonce_edge.dialects import DIALECTS
from sayonce_edge.dialects.dialect import VoiceList
from sayonce_edge.http.messages import Request
from sayonce_edge.keys.profiles import Profiles


def listing(request: Request, voices: Profiles) -> Any | None:
    """The JSON for a GET on a listing route, or else `None`. An unknown voice or model is a `Refusal`."""
    if request.method != "GET":
        return None
    profiles = {name: profile.params for name, profile in voices.profiles.items()}
    listed = VoiceList(profiles, voices.defaults.params, voices.profile_named)
    answers = (dialect.listing(request, listed) for dialect in DIALECTS.values())
    return next((answer for answer in answers if answer is not None), None)
