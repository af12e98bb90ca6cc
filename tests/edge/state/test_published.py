import pytest

from sayonce_edge.state.published import Published, packed_filter

FILTER = packed_filter([b"key"])


@pytest.mark.parametrize(("room", "held"), [(2, ["b", "c"]), (0.5, ["c"])])
async def test_the_oldest_filters_make_room_and_the_newest_is_always_held(monkeypatch, room, held):
    async def stored(name):
        return FILTER

    monkeypatch.setattr("sayonce_edge.state.published._MAX_FILTER_BYTES", int(room * len(FILTER)))
    published = Published(stored, lambda: 0)
    for tenant in "abc":
        assert b"key" in await published.filter(tenant, "first")
    assert [tenant for tenant in "abc" if published.held(tenant, "first")] == held
