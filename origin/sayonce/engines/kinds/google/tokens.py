"""A service account's access tokens, by the JWT grant of RFC 7523. No other credentials are looked for."""

import asyncio
import json
import math
import re
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import aiohttp
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives.asymmetric.padding import PKCS1v15
from cryptography.hazmat.primitives.asymmetric.rsa import RSAPrivateKey
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import load_pem_private_key

from sayonce.engines.interface import EngineFailure, EngineSetupError
from sayonce_edge.errors import Refusal
from sayonce_edge.hashing.signing import b64
from sayonce_edge.http.messages import json_bytes

_SCOPE = "https://www.googleapis.com/auth/cloud-platform"
_GRANT = "urn:ietf:params:oauth:grant-type:jwt-bearer"
_SAFE_ADDRESS = re.compile(r"https://[!-~]+|http://(?:127\.0\.0\.1|localhost|\[::1\])(?::[0-9]+)?/[!-~]*")
_ASSERTION_SECONDS = 3600
_RENEW_AT, _USE_UNTIL = 0.8, 0.98
"""Shares of a token's life."""
_SECONDS_BETWEEN_RENEWALS = 10
_REPLY_SECONDS = 10
_MAX_REPLY_BYTES = 64 * 1024


@dataclass(frozen=True, slots=True)
class ServiceAccount:
    email: str
    key: RSAPrivateKey
    key_id: str
    token_uri: str

    def assertion(self, now: int) -> str:
        header = {"alg": "RS256", "typ": "JWT", "kid": self.key_id}
        claims = {"iss": self.email, "scope": _SCOPE, "aud": self.token_uri}
        claims_and_times = {**claims, "iat": now, "exp": now + _ASSERTION_SECONDS}
        signed = f"{b64(json_bytes(header))}.{b64(json_bytes(claims_and_times))}"
        return f"{signed}.{b64(self.key.sign(signed.encode(), PKCS1v15(), SHA256()))}"


def read_key_file(path: str) -> ServiceAccount:
    """No message quotes the file, since it is a secret."""
    try:
        values = json.loads(Path(path).read_bytes())
    except OSError as error:
        shown = "" if "PRIVATE KEY" in path else f" {path}"
        raise EngineSetupError(f"The key file{shown} cannot be read: {error.strerror}.") from None
    except ValueError:
        raise EngineSetupError(f"The key file {path} is not JSON.") from None
    match values:
        case {
            "type": "service_account",
            "client_email": str(email),
            "private_key": str(pem),
            "token_uri": str(token_uri),
        }:
            pass
        case _:
            raise EngineSetupError(f"{path} is not a service account's key. No other credentials will do.")
    try:
        key = load_pem_private_key(pem.encode(), None)
    except (ValueError, TypeError, UnsupportedAlgorithm):
        key = None
    if not isinstance(key, RSAPrivateKey):
        raise EngineSetupError(f"The `private_key` in {path} is not an RSA key in PEM.")
    if not _SAFE_ADDRESS.fullmatch(token_uri):
        raise EngineSetupError(f"The `token_uri` in {path} must be https.")
    return ServiceAccount(email, key, str(values.get("private_key_id", "")), token_uri)


class AccessTokens:
    """All callers share one token, and one request for the next. That is made before the old one ends."""

    def __init__(
        self, account: ServiceAccount, connect_timeout: float, refused: Callable[[str], Refusal]
    ) -> None:
        self.clock = time.time
        """Not the monotonic one, which stands still while a machine sleeps."""
        self._account = account
        self._timeout = aiohttp.ClientTimeout(connect_timeout + _REPLY_SECONDS, connect=connect_timeout)
        self._refused = refused
        self._token = ""
        self._renew_at = self._use_until = -math.inf
        self._renewal: asyncio.Task[Refusal | str | None] | None = None

    async def current(self) -> str:
        now = self.clock()
        is_usable = now < self._use_until
        if self._renewal is None or self._renewal.done():
            if is_usable and now < self._renew_at:
                return self._token
            self._renew_at = now + _SECONDS_BETWEEN_RENEWALS
            self._renewal = asyncio.create_task(self._renew())
        # The shield keeps one caller who leaves from cancelling what the others wait for.
        if not is_usable and (problem := await asyncio.shield(self._renewal)):
            raise problem.copy() if isinstance(problem, Refusal) else EngineFailure(problem)
        return self._token

    def discard(self, token: str) -> None:
        """Calls that were refused together bring the same token, so only the first causes a renewal."""
        if token == self._token:
            self._use_until = -math.inf

    async def close(self) -> None:
        if self._renewal:
            self._renewal.cancel()
            await asyncio.wait([self._renewal])

    async def _renew(self) -> Refusal | str | None:
        """Returns what went wrong, because there may be nobody waiting to catch it."""
        now = self.clock()
        try:
            status, reply = await self._ask(self._account.assertion(int(now)))
        except (aiohttp.ClientError, OSError) as error:
            return f"The call for Google's access token failed: {type(error).__name__}."
        match reply:
            case {"access_token": str(token), "expires_in": int(seconds)} if re.fullmatch("[!-~]+", token):
                self._token = token
                self._renew_at, self._use_until = now + seconds * _RENEW_AT, now + seconds * _USE_UNTIL
                return None
            case {"error": str(code)} if status in (400, 401, 403) and re.fullmatch("[a-z_]{1,64}", code):
                return self._refused(f"{status} {code}")
        return f"Google's token endpoint answered {status}, with no token."

    async def _ask(self, assertion: str) -> tuple[int, object]:
        form = {"grant_type": _GRANT, "assertion": assertion}
        async with (
            aiohttp.ClientSession(timeout=self._timeout) as session,
            session.post(self._account.token_uri, data=form, allow_redirects=False) as response,
        ):
            body = b""
            while len(body) < _MAX_REPLY_BYTES and (data := await response.content.readany()):
                body += data
        try:
            return response.status, json.loads(body)
        except (ValueError, RecursionError):
            return response.status, None
