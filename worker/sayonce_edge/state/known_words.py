"""The words that a tenant has taught the gate: by storing them lately, or by publishing them."""

from sayonce_edge.hashing.bloom import BloomFilter
from sayonce_edge.keys.cache_keys import Keys
from sayonce_edge.state.edge_state import EdgeState
from sayonce_edge.text.spoken import spoken_form


def word_fingerprint(keys: Keys, word: str) -> bytes:
    return bytes.fromhex(keys.fingerprint(spoken_form(word, None)))


class KnownWords:
    def __init__(
        self, state: EdgeState, tenant: str, now: float, published: BloomFilter | None = None
    ) -> None:
        self._keys = state.keys(tenant)
        self._recent = state.tenant(tenant).recent
        self._now = now
        self._published = published or ()

    def __contains__(self, word: object) -> bool:
        fingerprint = word_fingerprint(self._keys, str(word))
        return self._recent.holds(fingerprint, self._now) or fingerprint in self._published
