from math import inf

from sayonce.cache.segmented_lru import Segment, SegmentedLru


def held(*puts):
    """Capitals are copies of stored clips, and digits have been heard again. There is room for sixteen."""
    memory = SegmentedLru(160)
    for key in "".join(puts):
        segment = Segment.STORED if key.isupper() else Segment.AGAIN if key.isdigit() else Segment.ONCE
        memory.put(key, key, 10, inf, segment)
    assert memory.size <= 160
    return "".join(key for key in "".join(puts) if memory.get(key, 0))


def test_copies_use_free_room_and_give_it_up_first():
    assert held("ABCDEFGHIJKLMNOP") == "ABCDEFGHIJKLMNOP"
    assert held("abcd", "ABCDEFGHIJKLMNOP") == "abcdEFGHIJKLMNOP"


def test_a_flood_of_new_clips_leaves_the_newest_copy_and_those_heard_again():
    assert held("ABC", "123", "abcdefghijklmnopqrst") == "C123ijklmnopqrst"


def test_clips_heard_again_leave_room_for_new_ones():
    assert held("0123456789", "٠١٢٣٤٥", "abcdef") == "6789٠١٢٣٤٥abcdef"


def test_a_clip_that_reaches_the_store_is_held_once():
    memory = SegmentedLru(80)
    for segment in (Segment.ONCE, Segment.STORED):
        memory.put("a", segment, 10, inf, segment)
    assert (len(memory), memory.size, memory.get("a", 0)) == (1, 10, Segment.STORED)
