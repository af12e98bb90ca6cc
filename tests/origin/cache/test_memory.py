from math import inf

from sayonce.cache.memory import Memory, Shelf


def held(*puts):
    """Capitals are copies of stored clips, and digits have been heard again. There is room for sixteen."""
    memory = Memory(160)
    for key in "".join(puts):
        shelf = Shelf.COPY if key.isupper() else Shelf.AGAIN if key.isdigit() else Shelf.ONCE
        memory.put(key, key, 10, inf, shelf)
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
    memory = Memory(80)
    for shelf in (Shelf.ONCE, Shelf.COPY):
        memory.put("a", shelf, 10, inf, shelf)
    assert (len(memory), memory.size, memory.get("a", 0)) == (1, 10, Shelf.COPY)
