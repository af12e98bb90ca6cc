"""jambonz's custom speech vendor: a POST for a whole text, and a socket for text that streams."""

import re

from sayonce_edge.dialects.dialect import Dialect
from sayonce_edge.dialects.jambonz import http, socket

_ROUTE = re.compile(r"/jambonz/?")

DIALECT = Dialect("jambonz", _ROUTE, http.parse, sockets={_ROUTE: socket.JambonzSocket}, has_ssml=True)
