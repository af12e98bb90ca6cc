"""Who is calling. An access key carries its own signed claims, so checking it needs no look-up."""

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass
from enum import StrEnum, auto
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from sayonce_edge.dialects import KEY_HEADERS, owner_of
from sayonce_edge.errors import Cause, Refusal
from sayonce_edge.from_json import from_fields
from sayonce_edge.hashing.signing import Signer, b64, unb64
from sayonce_edge.http.cors import check_page
from sayonce_edge.http.fields import query_fields
from sayonce_edge.http.messages import Request, json_bytes
from sayonce_edge.model.rules import StoreMode

if TYPE_CHECKING:  # Every command imports this file, and the state brings in all the text tables.
    from sayonce_edge.state.edge_state import EdgeState

DEFAULT_TENANT = "default"
TENANT_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,62}")
_KEY_PREFIX = "sayonce_"
_LOOPBACK = r"(?:localhost|127(?:\.[0-9]{1,3}){3}|\[::1\])(?::[0-9]{1,5})?"
_LOOPBACK_HOST = re.compile(_LOOPBACK, re.IGNORECASE)
_LOOPBACK_ORIGIN = re.compile(f"https?://{_LOOPBACK}", re.IGNORECASE)


class KeyRole(StrEnum):
    SERVER = auto()
    PUBLIC = auto()
    ADMIN = auto()


@dataclass(frozen=True, slots=True)
class Access:
    tenant: str = DEFAULT_TENANT
    role: KeyRole = KeyRole.ADMIN
    id: str = ""
    expires: int | None = None
    store: StoreMode | None = None
    budget: int | None = None
    """Characters a day that this key may have synthesised."""
    rate: int | None = None
    """Requests a minute."""
    origins: tuple[str, ...] = ()
    """The web pages that may use a public key. Empty allows any."""

    @property
    def catalogue_only(self) -> bool:
        return self.role is KeyRole.PUBLIC and self.budget is None

    def to_json(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value not in (None, ())}

    @classmethod
    def from_json(cls, values: Mapping[str, Any]) -> "Access":
        return from_fields(cls, values, role=KeyRole, store=StoreMode, origins=tuple)


Guard = Callable[[Request, "EdgeState", float], Access]
"""Says who sent a request at a given time, or raises a `Refusal`."""


def loopback_guard(request: Request, _state: "EdgeState", _now: float) -> Access:
    """For `auth = "none"`: any program on this machine, but no web page that its user happens to open."""
    origin = request.headers.get("origin")
    if (
        not _LOOPBACK_HOST.fullmatch(request.headers.get("host", "localhost"))
        or (origin is not None and not _LOOPBACK_ORIGIN.fullmatch(origin))
        or (origin is None and request.headers.get("sec-fetch-site") == "cross-site")
    ):
        raise Refusal(Cause.FORBIDDEN, 'With auth = "none", the Host and Origin headers must be loopback.')
    return Access()


class AccessKeys:
    """Issues keys, and is the guard for `auth = "keys"`."""

    def __init__(self, secret: str) -> None:
        self._signer = Signer(secret, "access key")
        self._claims = lru_cache(maxsize=4096)(self._verified)

    def issue(self, access: Access) -> str:
        claims = f"{_KEY_PREFIX}{access.role}.{b64(json_bytes(access.to_json()))}"
        return f"{claims}.{self._signer.sign(claims.encode())}"

    def __call__(self, request: Request, state: "EdgeState", now: float) -> Access:
        access = self._claims(_key_in(request.headers) or self._key_in_url(request))
        if state.is_revoked(access.id):
            raise Refusal(Cause.UNAUTHORIZED, "This access key was revoked.")
        if access.expires is not None and access.expires <= now:
            raise Refusal(Cause.UNAUTHORIZED, "This access key has expired.")
        if access.origins:
            check_page(request.headers, access.origins)
        return access

    def _key_in_url(self, request: Request) -> str:
        is_read = request.method != "POST" or owner_of(request.path).takes_key_in_url
        key = query_fields(request.query).get("key", "") if is_read else ""
        if not key:
            raise Refusal(
                Cause.UNAUTHORIZED, "Send an access key, as a bearer token or in the dialect's own header."
            )
        if self._claims(key).role is not KeyRole.PUBLIC:
            raise Refusal(Cause.UNAUTHORIZED, "Only a public key may travel in a URL. URLs end up in logs.")
        return key

    def _verified(self, key: str) -> Access:
        claims, _, signature = key.rpartition(".")
        if not self._signer.verifies(claims.encode(errors="replace"), signature):
            raise Refusal(Cause.UNAUTHORIZED, "This is not an access key of this gateway.")
        return Access.from_json(json.loads(unb64(claims.partition(".")[2])))


def _key_in(headers: Mapping[str, str]) -> str:
    """A proxy may put a key of its own in a header such as `X-API-Key`, so one that looks like ours wins."""
    other = ""
    for name in KEY_HEADERS:
        if key := headers.get(name):
            if key.startswith(_KEY_PREFIX):
                return key
            other = key
    scheme, _, key = headers.get("authorization", "").partition(" ")
    return (key.strip() if scheme.lower() == "bearer" else "") or other
