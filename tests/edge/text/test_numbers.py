import pytest

from sayonce_edge.text.numbers import NumberKind, is_number_word, read_numbers
from sayonce_edge.text.tokens import Tokens


@pytest.mark.parametrize(
    ("text", "kind", "expected"),
    [
        ("Press 1, or wait twenty-five minutes.", NumberKind.NUMBER, ["1", "twenty-five"]),
        ("Do call once more.", NumberKind.NUMBER, []),
        ("Pay ₹1,250.50 today.", NumberKind.AMOUNT, ["₹1,250.50"]),
        ("Kul baees hazaar paanch sau rupaye hain.", NumberKind.AMOUNT, ["baees hazaar paanch sau rupaye"]),
        ("एकूण दोन हजार पंचवीस रुपये झाले.", NumberKind.AMOUNT, ["दोन हजार पंचवीस रुपये"]),
        ("İt is 4 8 2 1 7 now.", NumberKind.CODE, ["4 8 2 1 7"]),
        ("Es ist sieben drei null neun, danke.", NumberKind.CODE, ["sieben drei null neun"]),
        ("Come on the twelfth of March or 12/05/90.", NumberKind.DATE, ["twelfth of March", "12/05/90"]),
        ("Those 2 may come.", NumberKind.DATE, []),
    ],
)
def test_spans_and_kinds(text, kind, expected):
    assert [
        text[each.start : each.end] for each in read_numbers(Tokens(text)) if each.kind is kind
    ] == expected


def test_number_words():
    words = ["Seven", "paanch", "पाँच", "पंचवीस", "ஏழு", "neun", "سبعة", "पोलीस", "basis", "bank", ""]
    assert list(filter(is_number_word, words)) == words[:7]
