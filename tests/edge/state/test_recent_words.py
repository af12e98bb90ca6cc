import json

import pytest

from sayonce_edge.state.recent_words import CAPACITY, PERIOD, RecentWords

NOON = 2_000_000 * PERIOD


def test_a_word_lasts_through_the_next_period_and_no_longer():
    recent = RecentWords().added([b"name"], NOON + 1)
    assert recent.holds(b"name", NOON + 1)
    assert recent.holds(b"name", NOON + 2 * PERIOD - 1)
    assert not recent.holds(b"name", NOON + 2 * PERIOD)
    assert not recent.holds(b"other", NOON + 1)


def test_rotation_keeps_two_generations_and_use_renews_a_word():
    recent = RecentWords(period=10).added([b"once", b"in use"], 0).added([b"in use"], 10).added([b"new"], 20)
    assert [recent.holds(word, 20) for word in (b"once", b"in use", b"new")] == [False, True, True]
    assert len(recent.generations) == 2


def test_adding_leaves_the_original_alone_and_nothing_new_changes_nothing():
    first = RecentWords().added([b"a"], NOON)
    assert first.added([b"b"], NOON) != first
    assert not first.holds(b"b", NOON)
    assert first.added([b"a"], NOON + 1) is first


def test_a_clock_that_is_behind_loses_no_words():
    recent = RecentWords().added([b"a"], NOON - 1).added([b"b"], NOON).added([b"c"], NOON - 1)
    assert all(recent.holds(word, NOON) for word in (b"a", b"b", b"c"))
    assert len(recent.generations) == 2


def test_a_flood_neither_grows_nor_saturates_it():
    recent = RecentWords()
    for period in range(3):
        recent = recent.added((b"%d %d" % (period, n) for n in range(10 * CAPACITY)), period * PERIOD)
    assert len(json.dumps(recent.to_json())) < 5000
    assert recent.holds(b"2 0", 2 * PERIOD)
    assert sum(recent.holds(b"stranger %d" % n, 2 * PERIOD) for n in range(5000)) < 50


def test_it_travels_as_json():
    recent = RecentWords(period=60).added([b"name"], NOON)
    copy = RecentWords.from_json(json.loads(json.dumps(recent.to_json())))
    assert copy == recent
    assert copy.holds(b"name", NOON)


@pytest.mark.parametrize(
    "data",
    [
        None,
        {},
        {"period": 0, "generations": []},
        {"period": 1, "generations": [{"number": 1, "words": 1, "filter": "AAAA"}]},
    ],
)
def test_other_json_is_refused(data):
    with pytest.raises(ValueError, match=r"filter|period"):
        RecentWords.from_json(data)
