"""Who holds the places for uploads, or for sockets, and who may have another. No I/O."""

from sayonce_edge.auth.access import Access


class Places:
    """Anyone may take the first `limit`, so a server with one key can use them all.

    As many again are spare, so that one key cannot shut out the rest. A spare goes only to a key that holds
    no place, and a tenant gets at most half of them, however many keys it has.
    """

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self._holders: list[tuple[str, str]] = []

    def __len__(self) -> int:
        return len(self._holders)

    def has_room_for(self, access: Access) -> bool:
        if len(self) < self.limit:
            return True
        keys = [key for tenant, key in self._holders if tenant == access.tenant]
        return len(self) < 2 * self.limit and len(keys) < self.limit * 3 // 2 and access.id not in keys

    def take(self, access: Access) -> None:
        self._holders.append((access.tenant, access.id))

    def give_back(self, access: Access) -> None:
        self._holders.remove((access.tenant, access.id))
