"""Two short names for a text. Neither may select audio: 64 bits can collide, and MurmurHash's at will."""

from sayonce_edge.hashing.murmur import murmur64
from sayonce_edge.hashing.siphash import siphash

KEY_BYTES = 16

try:
    import mmh3
except ImportError:
    _murmur64 = murmur64
else:

    def _murmur64(data: bytes) -> int:
        return mmh3.mmh3_x64_128_utupledigest(data, 0)[0]


try:
    import siphash24
except ImportError:
    _siphash = siphash
else:

    def _siphash(data: bytes, key: bytes) -> bytes:
        return bytes(siphash24.siphash24(data, key=key).digest())


def semantic(repaired: str) -> int:
    """What is said, as an unsigned 64-bit MurmurHash3."""
    return _murmur64(repaired.encode())


def phoneme(spoken: str, key: bytes) -> str:
    """How it sounds, as 16 hex digits of SipHash-2-4. Only holders of the key can aim at one."""
    if len(key) != KEY_BYTES:
        raise ValueError(f"a SipHash key has {KEY_BYTES} bytes, not {len(key)}")
    return _siphash(spoken.encode(), key).hex()
