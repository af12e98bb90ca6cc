import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayonce_edge.model.records import Address, Damaged, Pool, Record, pack, unpack

NAME = "v1/learned/default/00ff/abcd"
RECORD = Record({"voice": "आशा", "rate": 24000}, b"\x01\x00\xff\x7f", written=1700000000.5, expires=None)
# Stores hold objects like this one. Every release must open it, so it is never regenerated.
GOLDEN = (
    b"SAYONCE\x01"
    + bytes.fromhex("000000af")
    + bytes.fromhex("e04f0b28f6656aa7bcc2ca554b4bdc1bede27f9d231ed12da723e8203108f830")
    + b'{"written":1700000000.5,"expires":null,"size":4,'
    + b'"sha256":"bb24a8120e7b039de7eae98f7e3dd8b8f731bed98e657a09b0945599c4a89fa9",'
    + b'"meta":{"voice":"\\u0906\\u0936\\u093e","rate":24000}}'
    + b"\x01\x00\xff\x7f"
)


def test_the_first_format_still_opens_and_is_still_written():
    assert unpack(NAME, GOLDEN) == RECORD
    assert pack(NAME, RECORD) == GOLDEN


def test_any_changed_missing_or_extra_byte_is_damage():
    flipped = [GOLDEN[:at] + bytes([GOLDEN[at] ^ 1]) + GOLDEN[at + 1 :] for at in range(len(GOLDEN))]
    shortened = [GOLDEN[:at] for at in range(len(GOLDEN))]
    for data in (*flipped, *shortened, GOLDEN + b"\0"):
        with pytest.raises(Damaged):
            unpack(NAME, data)


@given(meta=st.dictionaries(st.text(), st.text() | st.lists(st.integers())), body=st.binary())
def test_any_record_comes_back(meta, body):
    record = Record(meta, body, written=1.25, expires=2.5)
    assert unpack(NAME, pack(NAME, record)) == record


def test_an_address_and_its_name_give_each_other():
    address = Address(Pool.LEARNED, "default", "00ff", "abcd")
    assert (address.name, Address.parse(NAME)) == (NAME, address)
    for other in ("v1/usage", "v1/state/a/b/c", "v2/learned/a/b/c", f"{NAME}/more"):
        assert Address.parse(other) is None


@pytest.mark.parametrize("tenant", ["", "..", "a/b"])
def test_a_tenant_cannot_reach_into_another(tenant):
    with pytest.raises(ValueError, match="part of an address"):
        Address(Pool.LEARNED, tenant, "00ff", "abcd")
