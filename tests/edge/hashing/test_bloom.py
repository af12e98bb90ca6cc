import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayonce_edge.hashing.bloom import BloomFilter


def filled(items, capacity, error_rate):
    members = BloomFilter.sized(capacity, error_rate)
    for item in items:
        members.add(item)
    return members


@given(st.lists(st.binary()), st.integers(0, 50), st.floats(1e-12, 0.99))
def test_a_member_is_never_missed_even_past_capacity_and_after_a_round_trip(items, capacity, error_rate):
    copy = BloomFilter.from_bytes(filled(items, capacity, error_rate).to_bytes())
    assert all(item in copy for item in items)


def test_a_full_catalogue_fits_256_kb_and_errs_at_the_stated_rate():
    members = filled((b"published %d" % n for n in range(100_000)), 100_000, 0.0005)
    assert len(members.to_bytes()) < 256_000
    assert 25 <= sum(b"stranger %d" % n in members for n in range(100_000)) <= 80


def test_a_small_filter_errs_as_seldom_as_it_was_asked_to():
    members = filled((b"published %d" % n for n in range(20)), 20, 1e-7)
    assert not any(b"stranger %d" % n in members for n in range(200_000))


def test_bytes_written_by_an_earlier_release_still_read():
    members = BloomFilter.from_bytes(bytes.fromhex("5342463107a0723e5300000000000000000060144000080004"))
    assert "नमस्कार".encode() in members
    assert "धन्यवाद".encode() not in members


def test_any_flipped_bit_cut_or_extension_is_refused():
    data = filled([b"a", b"b"], 10, 0.01).to_bytes()
    flips = [(int.from_bytes(data) ^ 1 << bit).to_bytes(len(data)) for bit in range(len(data) * 8)]
    for damaged in [*flips, *(data[:length] for length in range(len(data))), data + b"\0"]:
        with pytest.raises(ValueError, match="Bloom filter"):
            BloomFilter.from_bytes(damaged)


@pytest.mark.parametrize(("capacity", "error_rate"), [(-1, 0.01), (10, 0), (10, 1), (10, float("nan"))])
def test_impossible_sizes_are_refused(capacity, error_rate):
    with pytest.raises(ValueError, match="capacity"):
        BloomFilter.sized(capacity, error_rate)
