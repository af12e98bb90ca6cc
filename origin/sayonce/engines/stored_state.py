"""An engine that can read what its provider stores."""

from collections.abc import Mapping
from typing import Any, Protocol, runtime_checkable

from sayonce_edge.keys.provider_state import Resource


class ReadForbidden(Exception):
    """The API key may speak, but may not read what the account stores."""


class ProviderBusy(Exception):
    """The provider asked for fewer requests."""


@runtime_checkable
class ReadsStoredState(Protocol):
    async def read_stored(self, resource: Resource) -> Mapping[str, Any] | None:
        """The values of it that change the sound, or `None` if there was no sensible answer.

        Raises `ReadForbidden` or `ProviderBusy`.
        """
