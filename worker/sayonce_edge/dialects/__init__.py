"""Dialects: the wire formats that clients speak to Sayonce. Each is a folder that defines `DIALECT`."""

from importlib import import_module
from typing import Any

from sayonce_edge.dialects.dialect import Dialect, VoiceList
from sayonce_edge.http.messages import Request
from sayonce_edge.http.url_names import bare_path

# To register a dialect, name its folder here. Where two claim a path or a key, the earlier one wins.
_FOLDERS = ("elevenlabs", "sarvam", "openai", "cartesia", "azure", "google", "vapi", "jambonz", "native")

# A Worker's imports are snapshotted when it is deployed, so the folders are imported now and not on demand.
_ALL: list[Dialect] = [import_module(f"{__name__}.{folder}").DIALECT for folder in _FOLDERS]
DIALECTS = {each.name: each for each in _ALL}

KEY_HEADERS = tuple(each.key_header for each in _ALL if each.key_header)
"""The headers, besides `Authorization`, that may carry an access key on any route."""
CREDENTIALS = (
    *(name for each in _ALL for name in (each.key_header, *each.key_fields) if name),
    *("api-key", "api_key", "authorization", "single_use_token"),
)
"""The fields of a body, a URL or a socket's message that may carry one."""
VARY = ", ".join(("origin", "authorization", *KEY_HEADERS))
"""A URL leaves out the tenant, so a client's cache must not answer one key with another's audio."""


def client_of(request: Request) -> Dialect | None:
    """The dialect that knows the request for its own by more than its path."""
    return next((each for each in _ALL if each.is_from_client(request)), None)


def owner_of(path: str) -> Dialect:
    """The dialect whose errors the clients of `path` expect, whether or not it is served."""
    path = bare_path(path)
    owners = [each for each in _ALL if each.route.fullmatch(path)]
    owners += [each for each in _ALL if each.api_paths and each.api_paths.match(path)]
    return owners[0] if owners else DIALECTS["native"]


def listing_for(request: Request, voices: VoiceList) -> Any:
    """The JSON of a provider's voice or model listing, or `None`. An unknown voice or model is refused."""
    answers = (each.listing(request, voices) for each in (client_of(request), *_ALL) if each)
    return next((answer for answer in answers if answer is not None), None)
