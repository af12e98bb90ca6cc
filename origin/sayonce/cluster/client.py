"""Making a Valkey client. Importing this is slow, so only an origin with a cluster does."""

from typing import Any

from valkey.asyncio import SSLConnection, Valkey


def client_for(url: str) -> Any:
    """Raises `ValueError` for a bad URL."""
    # The caller does the timing. The client's own could swallow a cancellation, and then wait on.
    client = Valkey.from_url(url, socket_timeout=None)
    pool = client.connection_pool
    if pool.connection_class is SSLConnection:
        options = pool.connection_kwargs
        # Left alone, the client takes a certificate for any host, and sends that host the password.
        options.setdefault("ssl_check_hostname", options.get("ssl_cert_reqs") != "none")
        pool.connection_class = _with_one_context(options)
    return client


def _with_one_context(options: dict[str, Any]) -> type[SSLConnection]:
    """Loading the trusted certificates blocks the event loop, and each connection would do it again."""
    shared = SSLConnection(**options).ssl_context

    class SharingConnection(SSLConnection):
        def __init__(self, **options: Any) -> None:
            super().__init__(**options)
            self.ssl_context = shared

    return SharingConnection
