"""A session and a subject in the URL, for clients that cannot set a header."""

import re
from dataclasses import replace
from urllib.parse import unquote

from sayonce_edge.http.fields import invalid, query_fields
from sayonce_edge.http.messages import Request

NAMES_IN_PATH = re.compile(r"(?:/(?:session|subject)/[^/]*){1,2}(?=/)")
"""Most SDKs add their route to a base URL, which then cannot have a query."""
_NAMES = ("session", "subject")


def with_names_as_headers(request: Request) -> Request:
    """Takes them out of the URL, so that they reach neither a key nor an engine. A header wins."""
    prefix = NAMES_IN_PATH.match(request.path)
    if not (prefix or "session" in request.query or "subject" in request.query):
        return request
    given = {name: value for name, value in query_fields(request.query).items() if name in _NAMES}
    steps = prefix[0].split("/")[1:] if prefix else []
    for name, value in zip(steps[::2], steps[1::2], strict=True):
        try:
            given[name] = unquote(value, errors="strict")
        except UnicodeError:
            raise invalid(name, "percent-encoded UTF-8") from None
    fields = [each for each in request.query.split("&") if unquote(each.partition("=")[0]) not in _NAMES]
    named = {f"sayonce-{name}": value for name, value in given.items()}
    headers = named | {name: value for name, value in request.headers.items() if value or name not in named}
    return replace(request, path=bare_path(request.path), query="&".join(fields), headers=headers)


def bare_path(path: str) -> str:
    return path[prefix.end() :] if (prefix := NAMES_IN_PATH.match(path)) else path
