"""Two short names for a text. Neither may select audio: 64 bits can collide, and MurmurHash's at will."""

import struct

try:
    import mmh3
    import siphash24
except ImportError:
    _HAS_LIBRARIES = False
else:
    _HAS_LIBRARIES = True

KEY_BYTES = 16
_MASK = (1 << 64) - 1
_C1 = 0x87C37B91114253D5
_C2 = 0x4CF5AD432745937F


def semantic(repaired: str) -> int:
    """What is said, as an unsigned 64-bit MurmurHash3."""
    data = repaired.encode()
    return mmh3.mmh3_x64_128_utupledigest(data, 0)[0] if _HAS_LIBRARIES else murmur64(data)


def phoneme(spoken: str, key: bytes) -> str:
    """How it sounds, as 16 hex digits of SipHash-2-4. Only holders of the key can aim at one."""
    if len(key) != KEY_BYTES:
        raise ValueError(f"a SipHash key has {KEY_BYTES} bytes, not {len(key)}")
    data = spoken.encode()
    return (siphash24.siphash24(data, key=key).digest() if _HAS_LIBRARIES else siphash(data, key)).hex()


# The rest is for hosts where `mmh3` and `siphash24` cannot be installed, such as a Worker.


def murmur64(data: bytes) -> int:
    """The first half of the x64 128-bit hash with seed 0, unsigned."""
    h1 = h2 = 0
    whole = len(data) & ~15
    for k1, k2 in struct.iter_unpack("<QQ", data[:whole]):
        h1 = ((_rotate(h1 ^ _scramble(k1, _C1, 31, _C2), 27) + h2) * 5 + 0x52DCE729) & _MASK
        h2 = ((_rotate(h2 ^ _scramble(k2, _C2, 33, _C1), 31) + h1) * 5 + 0x38495AB5) & _MASK
    k1, k2 = struct.unpack("<QQ", data[whole:].ljust(16, b"\0"))
    h1 ^= _scramble(k1, _C1, 31, _C2) ^ len(data)
    h2 ^= _scramble(k2, _C2, 33, _C1) ^ len(data)
    h1 = (h1 + h2) & _MASK
    h2 = (h1 + h2) & _MASK
    return (_avalanche(h1) + _avalanche(h2)) & _MASK


def _rotate(word: int, bits: int) -> int:
    return (word << bits | word >> (64 - bits)) & _MASK


def _scramble(word: int, first: int, bits: int, second: int) -> int:
    return _rotate(word * first & _MASK, bits) * second & _MASK


def _avalanche(word: int) -> int:
    word = (word ^ word >> 33) * 0xFF51AFD7ED558CCD & _MASK
    word = (word ^ word >> 33) * 0xC4CEB9FE1A85EC53 & _MASK
    return word ^ word >> 33


def siphash(data: bytes, key: bytes) -> bytes:
    """The eight-byte digest under a 16-byte key, in the reference implementation's byte order."""
    k0, k1 = struct.unpack("<QQ", key)
    v0, v1 = k0 ^ 0x736F6D6570736575, k1 ^ 0x646F72616E646F6D
    v2, v3 = k0 ^ 0x6C7967656E657261, k1 ^ 0x7465646279746573
    padded = data + bytes(7 - len(data) % 8) + bytes([len(data) & 0xFF])
    for (word,) in struct.iter_unpack("<Q", padded):
        v0, v1, v2, v3 = _rounds(2, v0, v1, v2, v3 ^ word)
        v0 ^= word
    v0, v1, v2, v3 = _rounds(4, v0, v1, v2 ^ 0xFF, v3)
    return struct.pack("<Q", v0 ^ v1 ^ v2 ^ v3)


def _rounds(count: int, v0: int, v1: int, v2: int, v3: int) -> tuple[int, int, int, int]:
    for _ in range(count):
        v0 = (v0 + v1) & _MASK
        v2 = (v2 + v3) & _MASK
        v1 = (v1 << 13 & _MASK | v1 >> 51) ^ v0
        v3 = (v3 << 16 & _MASK | v3 >> 48) ^ v2
        v0 = ((v0 << 32 | v0 >> 32) + v3) & _MASK
        v2 = (v2 + v1) & _MASK
        v1 = (v1 << 17 & _MASK | v1 >> 47) ^ v2
        v3 = (v3 << 21 & _MASK | v3 >> 43) ^ v0
        v2 = v2 << 32 & _MASK | v2 >> 32
    return v0, v1, v2, v3
