"""The steps of parsing that the dialects share."""

import re
from collections.abc import Collection, Mapping
from functools import cache
from typing import Any, TypeVar
from urllib.parse import urlencode

from sayonce_edge import dialects
from sayonce_edge.errors import Cause, Refusal
from sayonce_edge.http.fields import Fields, invalid, json_object, query_fields
from sayonce_edge.http.messages import Request
from sayonce_edge.model.formats import PCM_RATES, AudioFormat, format_named
from sayonce_edge.model.outcome import OWN_REQUEST_ID
from sayonce_edge.model.request import DialogueTurn

MAX_TURNS = 200
MAX_VOICES = 10
NO_VOICE = "-"
"""Stands for the voice in the URL that `url_for_body` makes for a body that names none."""
_BOOLEANS = {"true": True, "1": True, "false": False, "0": False}

Choice = TypeVar("Choice")


def body_and_query(request: Request) -> tuple[Fields, dict[str, str]]:
    """Without credentials, which would otherwise be keyed and sent on as unknown fields."""
    body, query = Fields(json_object(request.body)), query_fields(request.query)
    drop_credentials(body.rest)
    drop_credentials(query)
    query.pop("key", None)
    return body, query


def drop_credentials(fields: dict[str, Any]) -> None:
    """Of every dialect, in any case, and with or without `-` and `_`: `apiKey` is `api-key`."""
    for name in [name for name in fields if _bare(name) in _bare_credentials()]:
        del fields[name]


def _bare(name: str) -> str:
    return name.lower().replace("-", "").replace("_", "")


@cache
def _bare_credentials() -> frozenset[str]:
    """Not a constant, because the dialects import this module before the list of their names is made."""
    return frozenset(map(_bare, dialects.CREDENTIALS))


def required_text(body: Fields, name: str) -> str:
    text = body.text(name)
    if text is None:
        raise invalid(name, "given")
    return text


def refuse_query(request: Request, advice: str, allowed: Collection[str] = ()) -> None:
    """For a URL that a person typed into a platform, where anything unknown is a mistake."""
    if unknown := next((name for name in query_fields(request.query) if name not in allowed), None):
        raise Refusal(Cause.INVALID_REQUEST, f"This URL does not take {unknown[:40]!r}. {advice}")


def pcm_at(name: str, rate: int | None) -> AudioFormat:
    """`name` is the field that gave the rate."""
    if rate not in PCM_RATES:
        raise Refusal(Cause.UNKNOWN_FORMAT, f"`{name}` must be one of: {', '.join(map(str, PCM_RATES))}.")
    return format_named(f"pcm_{rate}")


def query_flag(query: dict[str, str], name: str) -> bool | None:
    """Takes it out of `query`."""
    if (given := query.pop(name, None)) is None:
        return None
    if given.lower() not in _BOOLEANS:
        raise invalid(name, "true or false")
    return _BOOLEANS[given.lower()]


def query_integer(query: dict[str, str], name: str) -> int | None:
    """Takes it out of `query`."""
    if (given := query.pop(name, None)) is None:
        return None
    if not re.fullmatch("[0-9]{1,10}", given):
        raise invalid(name, "a whole number")
    return int(given)


def format_choice(body: Fields, name: str, choices: Mapping[str, Choice], default: str) -> Choice:
    """What the field `name`, a part of the audio's format, stands for."""
    chosen = body.text(name) or default
    if chosen not in choices:
        raise Refusal(Cause.UNKNOWN_FORMAT, f"`{name}` must be one of: {', '.join(choices)}.")
    return choices[chosen]


def query_string(values: dict[str, Any]) -> str:
    return urlencode(
        {name: str(each).lower() if type(each) is bool else each for name, each in values.items()}
    )


def take_context(body: Fields) -> dict[str, Any]:
    context = {name: body.text(name) for name in ("previous_text", "next_text")}
    ids = {
        name: [each for each in body.items(name) or () if each != OWN_REQUEST_ID]
        for name in ("previous_request_ids", "next_request_ids")
    }
    return {name: value for name, value in (context | ids).items() if value}


def text_and_turns(inputs: list[Any] | None) -> tuple[str, tuple[DialogueTurn, ...]]:
    """A dialogue's inputs as one text, a line each, and where in it each one lies."""
    if not inputs or len(inputs) > MAX_TURNS:
        raise invalid("inputs", f"a list of 1 to {MAX_TURNS} turns")
    texts, turns, start = [], [], 0
    for index, given in enumerate(inputs):
        fields = Fields(given if isinstance(given, dict) else {}, f"inputs[{index}].")
        text, voice = fields.text("text"), fields.name("voice_id")
        if text is None or voice is None or fields.rest:
            raise invalid(f"inputs[{index}]", "an object with `text`, `voice_id` and nothing else")
        texts.append(text)
        turns.append(DialogueTurn(voice, start, start + len(text)))
        start += len(text) + 1
    if len({turn.voice for turn in turns}) > MAX_VOICES:
        raise invalid("inputs", f"spoken by at most {MAX_VOICES} voices")
    return "\n".join(texts), tuple(turns)
