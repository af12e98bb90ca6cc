"""jambonz's custom speech vendor: a POST for a whole text, and a socket for text that streams."""

import re

from sayonce_edge.dialects.dialect import Dialect
from sayonce_edge.dialects.jambonz import http, socket

_ROUTE = re.compile(r"/jambonz/?")

DIALECT = Dialect(
    "jambonz",
    _ROUTE,
    http.parse,
    sockets={_ROUTE: socket.JambonzSocket},
    url_for_body=lambda body: "/jambonz" if body.get("type") in ("text", "ssml") else None,
    stock_language="en-us",
    has_ssml=True,
)
