"""HTTP to a hosted engine, with every way that a call can go wrong sorted by whose fault it is."""

import json
import logging
import math
import re
import time
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from typing import Any

import aiohttp
import httpx
from aiohttp.http import HttpProcessingError
from httpx_aiohttp import AiohttpTransport

from sayonce.engines.interface import EngineFailure, EngineTimeout, Utterance
from sayonce.engines.replies import NOT_AUDIO, read_error
from sayonce.engines.stored_state import ProviderBusy, ReadForbidden
from sayonce_edge.errors import Cause, Refusal

log = logging.getLogger(__name__)

_MAX_ERROR_BYTES = 64 * 1024
_MAX_READ_BYTES = 2 * 1024 * 1024
_MAX_MESSAGE = 500
_KEEP_ALIVE_SECONDS = 30
_ABOUT_THE_ACCOUNT = frozenset({401, 402, 403})
_SECONDS_BETWEEN_WARNINGS = 60

# The transport turns only some of aiohttp's errors into httpx's.
_NETWORK_ERRORS = (httpx.HTTPError, aiohttp.ClientError, HttpProcessingError, OSError)


class Provider:
    """Drives the transport directly: an httpx client would add cookies, redirects and a log of URLs."""

    def __init__(
        self,
        base_url: str,
        *,
        key_header: str,
        key_prefix: str,
        key: str,
        connect_timeout: float,
        read_timeout: float,
    ) -> None:
        self._base_url = base_url
        self._key = key
        self._timeout = httpx.Timeout(read_timeout, connect=connect_timeout).as_dict()
        self._headers = {"Content-Type": "application/json", "Accept-Encoding": "identity"}
        self._headers |= {"User-Agent": "sayonce"} | ({key_header: key_prefix + key} if key else {})
        # The origin limits concurrency. A second limit here would be a second, unseen queue.
        limits = httpx.Limits(max_connections=None, keepalive_expiry=_KEEP_ALIVE_SECONDS)
        self._transport = AiohttpTransport(limits=limits)
        self._warned_at = -math.inf

    @asynccontextmanager
    async def post(
        self, path: str, query: Mapping[str, str], body: Mapping[str, Any], utterance: Utterance
    ) -> AsyncIterator[httpx.Response]:
        """A 200 whose body is yet to be read. A 4xx is a `Refusal`, and the rest an `EngineFailure`."""
        request = self._request(path, query, body)
        try:
            response = await self._transport.handle_async_request(request)
            try:
                utterance.on_answer(response.status_code, response.headers)
                if response.is_client_error:
                    raise await self._refusal(response)
                if response.status_code != httpx.codes.OK:
                    raise EngineFailure(f"The provider answered {response.status_code}.")
                if response.headers.get("content-encoding", "identity") != "identity":
                    raise EngineFailure("The provider compressed its reply, though asked not to.")
                yield response
            finally:
                await response.aclose()
        except _NETWORK_ERRORS as error:
            # Their messages can quote the request's headers or the reply's body.
            cause = type(error.__cause__ or error).__name__
            kind = (
                EngineTimeout if isinstance(error, httpx.TimeoutException | TimeoutError) else EngineFailure
            )
            raise kind(f"The call to {request.url.host} failed: {cause}.") from None

    async def get(self, path: str) -> Any:
        """The JSON of a 200, or else `None`. Raises `ReadForbidden` or `ProviderBusy`."""
        request = httpx.Request(
            "GET", self._base_url + path, headers=self._headers, extensions={"timeout": self._timeout}
        )
        try:
            response = await self._transport.handle_async_request(request)
            try:
                if response.status_code in (httpx.codes.UNAUTHORIZED, httpx.codes.FORBIDDEN):
                    raise ReadForbidden
                if response.status_code == httpx.codes.TOO_MANY_REQUESTS:
                    raise ProviderBusy
                body = await read_all(response, _MAX_READ_BYTES)
                return parsed(body) if response.status_code == httpx.codes.OK else None
            finally:
                await response.aclose()
        except (EngineFailure, *_NETWORK_ERRORS):
            return None

    async def close(self) -> None:
        await self._transport.aclose()

    def _request(self, path: str, query: Mapping[str, str], body: Mapping[str, Any]) -> httpx.Request:
        try:
            return httpx.Request(
                "POST",
                self._base_url + path,
                params=query,
                headers=self._headers,
                content=json.dumps(body, ensure_ascii=False, allow_nan=False).encode(),
                extensions={"timeout": self._timeout},
            )
        except (ValueError, httpx.InvalidURL):
            message = "A parameter is too long, or holds a lone surrogate or a number that is not finite."
            raise Refusal(Cause.INVALID_REQUEST, message) from None

    async def _refusal(self, response: httpx.Response) -> Refusal:
        try:
            message, code = read_error(parsed(await read_all(response, _MAX_ERROR_BYTES)))
        except (EngineFailure, *_NETWORK_ERRORS):
            message = code = None
        if not isinstance(message, str) or not message:
            message = f"The provider answered {response.status_code}."
        code = self._scrubbed(code) if isinstance(code, str) else ""
        code = code if re.fullmatch(r"[A-Za-z0-9_.-]{1,64}", code) else ""
        # OpenAI and Sarvam say that the credit has run out with a 429.
        if response.status_code in _ABOUT_THE_ACCOUNT or code.startswith("insufficient_quota"):
            return self._account_refused(f"{response.status_code} {code}".strip())
        retry_after = response.headers.get("retry-after", "")
        return Refusal(
            Cause.PROVIDER_REFUSED,
            self._scrubbed(message)[:_MAX_MESSAGE],
            status=response.status_code,
            provider_code=code or None,
            retry_after=int(retry_after) if re.fullmatch(r"[0-9]{1,6}", retry_after) else None,
        )

    def _account_refused(self, answer: str) -> Refusal:
        """This is our outage. Given the provider's status, a client would blame its own key.

        The provider's message can state the account's balance, so callers get only its code.
        """
        message = f"The provider refused the gateway's account ({answer}). Check its API key and its credit."
        if time.monotonic() > self._warned_at + _SECONDS_BETWEEN_WARNINGS:
            self._warned_at = time.monotonic()
            log.error(message)
        return Refusal(Cause.UNAVAILABLE, message, retry_after=5)

    def _scrubbed(self, text: str) -> str:
        text = text.encode(errors="replace").decode()
        return text.replace(self._key, "[API key]") if self._key else text


async def read_all(response: httpx.Response, limit: int) -> bytes:
    body = bytearray()
    async for data in response.aiter_raw():
        body += data
        if len(body) > limit:
            raise EngineFailure(f"The provider's reply is over {limit} bytes.")
    return bytes(body)


async def read_audio(response: httpx.Response) -> AsyncIterator[bytes]:
    """A body of bare audio. Only HTTP's own framing can show that it was cut, so it must have some."""
    if response.headers.get("content-type", "").startswith(("text/", "application/json")):
        raise EngineFailure(NOT_AUDIO)
    if "content-length" not in response.headers and "transfer-encoding" not in response.headers:
        raise EngineFailure("The provider's reply has no length and no chunks, so a cut would not show.")
    async for audio in response.aiter_raw():
        yield audio


async def read_lines(response: httpx.Response, limit: int) -> AsyncIterator[bytes]:
    """Each line that is not blank, as soon as it is complete."""
    line = bytearray()
    async for data in response.aiter_raw():
        for index, part in enumerate(data.split(b"\n")):
            if index:
                if line.strip():
                    yield bytes(line)
                line.clear()
            line += part
            if len(line) > limit:
                raise EngineFailure(f"A line of the provider's reply is over {limit} bytes.")
    if line.strip():
        yield bytes(line)


def parsed(data: bytes) -> Any:
    try:
        return json.loads(data)
    except (ValueError, RecursionError):
        raise EngineFailure("The provider's reply is not JSON.") from None
