"""A WebSocket to a hosted engine, for observe mode to relay, or for the engine's own calls."""

import asyncio
import logging
import ssl
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from urllib.parse import urlencode

from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import InvalidStatus, WebSocketException

from sayonce.engines.hosted.engine import HostedSettings
from sayonce.engines.interface import EngineFailure, EngineSettings, EngineSetupError
from sayonce_edge.dialects import DIALECTS
from sayonce_edge.dialects.socket_protocol import Dial

_MAX_MESSAGE_BYTES = 8 * 2**20
_CLOSE_SECONDS = 1

# The library's debug lines hold the key and the callers' text.
_silent = logging.Logger(__name__, logging.CRITICAL)
_tls_context = cache(ssl.create_default_context)


class _NoRedirects(connect):
    def process_redirect(self, exc: Exception) -> Exception:
        """Following one would hand the key to another server."""
        return exc


def api_key_of(settings: EngineSettings) -> str:
    """Empty if there is none. The engine itself says what is wrong with a key, when it starts."""
    with suppress(EngineSetupError):
        return settings.api_key() if isinstance(settings, HostedSettings) else ""
    return ""


async def open_provider_socket(settings: EngineSettings, key: str, dial: Dial) -> ClientConnection:
    """Raises `EngineFailure` if there is no socket to open."""
    dialect = DIALECTS.get(settings.kind)
    has_route = dialect and any(route.fullmatch(dial.path) for route in dialect.sockets)
    if not (dialect and has_route and isinstance(settings, HostedSettings)):
        raise EngineFailure("The engine has no such socket.")
    url = f"ws{settings.base_url.removeprefix('http')}{dial.path}"
    headers = {dialect.key_header: key} if dialect.key_header else {"authorization": f"Bearer {key}"}
    try:
        address = f"{url}?{query}" if (query := urlencode(settings.socket_query(dial))) else url
        return await dial_socket(address, headers if key else {}, settings.connect_timeout)
    except InvalidStatus as error:
        raise EngineFailure(f"The provider answered {error.response.status_code}.") from None
    except (WebSocketException, OSError, EOFError) as error:
        raise EngineFailure(f"The call failed: {type(error).__name__}.") from None


async def dial_socket(url: str, headers: Mapping[str, str], seconds: float) -> ClientConnection:
    """Raises the library's own errors."""
    return await _NoRedirects(
        url,
        additional_headers=headers,
        user_agent_header="sayonce",
        # Reading the trusted certificates takes tens of milliseconds.
        ssl=await asyncio.to_thread(_tls_context) if url.startswith("wss") else None,
        proxy=None,
        compression=None,
        open_timeout=seconds,
        # An answer to a ping would wait behind the audio that a slow client has yet to read.
        ping_interval=None,
        close_timeout=_CLOSE_SECONDS,
        max_size=_MAX_MESSAGE_BYTES,
        max_queue=2,
        logger=_silent,
    )
