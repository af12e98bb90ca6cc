"""A Bloom filter whose bytes mean the same on every host."""

import math
import struct
import zlib
from hashlib import sha256
from typing import Self

_MAGIC = b"SBF1"
_HEADER = struct.Struct("<4sBI")  # magic, probes, CRC-32 of the probes and the bits
_SEEDS = struct.Struct("<QQ")
_MAX_PROBES = 32


class BloomFilter:
    """A set that never misses a member and, at a chosen rate, claims a stranger.

    The hash has no key. Where outsiders must not aim at the false positives, add keyed digests.
    """

    __slots__ = ("_bits", "_probes")

    def __init__(self, bits: bytearray, probes: int) -> None:
        if not bits or not 1 <= probes <= _MAX_PROBES:
            raise ValueError(f"a Bloom filter needs at least one byte and 1 to {_MAX_PROBES} probes")
        self._bits = bits
        self._probes = probes

    @classmethod
    def sized(cls, capacity: int, error_rate: float) -> Self:
        """An empty filter that errs at `error_rate` once it holds `capacity` items."""
        if capacity < 0 or not 0 < error_rate < 1:
            raise ValueError("a Bloom filter needs a capacity of 0 or more and an error rate between 0 and 1")
        probes = -math.log2(error_rate)
        # The formula is asymptotic: filters of a few bytes err far more often than it says.
        bits = max(capacity * probes / math.log(2), 512)
        # Two numbers choose all of an item's bits, so a stranger shares a member's once in bits² tries.
        bits = max(bits, math.sqrt(10 * capacity / error_rate))
        size = math.ceil(bits / 8)
        return cls(bytearray(size), min(max(round(probes), 1), _MAX_PROBES))

    def add(self, item: bytes) -> None:
        bits, size = self._bits, len(self._bits) * 8
        at, step = _SEEDS.unpack_from(sha256(item).digest())
        for probe in range(self._probes):
            at = (at + step) % size
            step += probe + 1  # Enhanced double hashing: no step can keep hitting the same few bits.
            bits[at >> 3] |= 1 << (at & 7)

    def __contains__(self, item: bytes) -> bool:
        bits, size = self._bits, len(self._bits) * 8
        at, step = _SEEDS.unpack_from(sha256(item).digest())
        for probe in range(self._probes):
            at = (at + step) % size
            step += probe + 1
            if not bits[at >> 3] >> (at & 7) & 1:
                return False
        return True

    def to_bytes(self) -> bytes:
        return _HEADER.pack(_MAGIC, self._probes, zlib.crc32(self._bits, self._probes)) + self._bits

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        """Raises `ValueError` unless `data` is exactly what `to_bytes` wrote."""
        if len(data) < _HEADER.size or not data.startswith(_MAGIC):
            raise ValueError("not a Bloom filter")
        _, probes, checksum = _HEADER.unpack_from(data)
        bits = bytearray(memoryview(data)[_HEADER.size :])
        if zlib.crc32(bits, probes) != checksum:
            raise ValueError("the Bloom filter is damaged")
        return cls(bits, probes)
