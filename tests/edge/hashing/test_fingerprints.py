import random
import runpy
import sys

import mmh3
import pytest
import siphash24

from sayonce_edge.hashing import fingerprints
from sayonce_edge.hashing.fingerprints import murmur64, siphash

KEY = bytes(range(16))


def test_the_twins_equal_the_libraries_at_every_length():
    generator = random.Random(1)
    for length in range(300):
        data, key = generator.randbytes(length), generator.randbytes(16)
        assert murmur64(data) == mmh3.hash64(data, signed=False)[0]
        assert siphash(data, key) == siphash24.siphash24(data, key=key).digest()


def test_siphash_gives_its_papers_example():
    assert int.from_bytes(siphash(bytes(range(15)), KEY), "little") == 0xA129CA6149BE45E5


def test_fingerprints_are_the_same_without_the_libraries(monkeypatch):
    monkeypatch.setitem(sys.modules, "mmh3", None)
    monkeypatch.setitem(sys.modules, "siphash24", None)
    pure = runpy.run_path(fingerprints.__file__)
    assert pure["semantic"]("नमस्कार") == fingerprints.semantic("नमस्कार")
    assert pure["phoneme"]("nəməskaːɾə", KEY) == fingerprints.phoneme("nəməskaːɾə", KEY)


def test_a_short_key_is_refused():
    with pytest.raises(ValueError, match="16 bytes"):
        fingerprints.phoneme("a", b"short")
