"""The register of access keys. It holds each key's claims, never the key."""

from dataclasses import dataclass
from typing import Any

from sayonce.state.document import Document
from sayonce.store.blobs import Blobs
from sayonce_edge.auth.access import Access


@dataclass(frozen=True, slots=True)
class IssuedKey:
    access: Access
    created: int
    revoked: bool


class IssuedKeys:
    def __init__(self, blobs: Blobs) -> None:
        self._document = Document(blobs, "v1/state/keys")

    async def all(self) -> list[IssuedKey]:
        rows = await self._document.read() or {}
        return [
            IssuedKey(Access.from_json(row["access"]), row["created"], row["revoked"])
            for row in rows.values()
        ]

    async def record(self, key: IssuedKey) -> None:
        async def change(rows: Any) -> Any:
            row = {"access": key.access.to_json(), "created": key.created, "revoked": key.revoked}
            return {**(rows or {}), key.access.id: row}

        await self._document.update(change)
