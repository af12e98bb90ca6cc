import random

import pytest

from sayonce_edge.text.markdown import Unmarker, unmarked
from sayonce_edge.text.repair import repair
from sayonce_edge.text.split import split
from sayonce_edge.text.spoken import spoken_form
from tests.edge.text.test_split import check, streamed

SPOKEN = {
    "**Book** a *slot* ***now***, _not_ __later__ or never.": "Book a slot now, not later or never.",
    "It is ~~₹500~~ ₹300. ~~Call us. **Now.**~~ Bye.": "It is ₹300. Bye.",
    "Done ✅\n✅ Booked\n- ❌ Failed ✖️\n➕ More": "Done\nBooked\nFailed\nMore",
    "We have:\n✅ Tea\nRating: ⭐️⭐️": "We have:\nTea\nRating: ⭐⭐",
    "**Dental:** ✔️ Eyes: **❌** Note: 😊": "Dental: ✔ Eyes: ❌ Note:",
    "| Dental | ✅ | ❌ | Done ✅|": "Dental, ✅, ❌, Done",
    "Your blood group is 🅱️ positive, not 🅰️🅱️➖ or 🆎.": "Your blood group is B positive, not AB− or AB.",
    "Take the 🔟 mg tablet.": "Take the 10 mg tablet.",
    "6 ➗ 2 ✖️ 3 ➕ 1 🟰 10, not ➖5.": "6 ÷ 2 × 3 + 1 = 10, not −5.",
    "Dial ***PIN*amount#** for *C#* or **Order#12**.": "Dial *PIN*amount# for C# or Order#12.",
    "**Note:** it costs *₹500* for *5 items*.": "Note: it costs ₹500 for 5 items.",
    "**Half of a bold span.": "Half of a bold span.",
    "And its end.**": "And its end.",
    "**पुणे**ला जा. *आत्ता* जा.": "पुणेला जा. आत्ता जा.",
    "## Title ##\npre**bold** and ** spaced **\\\nnext": "Title\nprebold and spaced\nnext",
    "这是**重要**的。": "这是重要的。",
    "# Title\n## More\nText": "Title\nMore\nText",
    "Title\n=====\nText\n\n---\n\nMore\n* * *\nEnd": "Title\nText\n\nMore\nEnd",
    "- one\n  * two\n+ three\n• four\n- [x] five\n1. six": "one\ntwo\nthree\nfour\nfive\n1. six",
    "> Quoted\n> > - twice": "Quoted\ntwice",
    "Run `ls` or `a*b*`.\n```python\n# x_ = _y\n```\n*Done*": "Run ls or a*b*.\n# x_ = _y\nDone",
    "| Item | Price |\n|---|:-:|\n| **Tea** | 20 |\n|Milk||5|": "Item, Price\nTea, 20\nMilk, 5",
    'See [our **site**](https://a.example/a_(b) "Home").': "See our site.",
    "Look ![a cat](cat.png) here[^1], at [this][2] or <https://a.example>.": "Look here, at this or https://a.example.",
    "Wow![Click](https://a.example)": "Wow!Click",
    r"5 \* 3, \_a\_ and 1\. b": "5 * 3, _a_ and 1. b",
    "Dial ***121#** or **dial *99*1#** now": "Dial *121# or dial *99*1# now",
    "Have a great day! 😊": "Have a great day!",
    "Thanks 👍🏽! We ❤️ you 👨‍👩‍👧 in 🇮🇳, ✅done✨now ➡️ ↩️": "Thanks! We you in, done now",
    "Press 1️⃣ or #️⃣ 🏴\U000e0067\U000e0062\U000e007f": "Press 1 or #",
    "Press *1* for *9 items*, or **42**.": "Press 1 for 9 items, or 42.",
    "We open *9 to 5* from *3 March 2025*.": "We open 9 to 5 from 3 March 2025.",
    "Press *9 to hear *new offers* now.": "Press *9 to hear new offers now.",
    "*Half of a span.": "Half of a span.",
    "And its end!*": "And its end!",
    "_Half of a span. And its end._": "Half of a span. And its end.",
    "Your password is ready**.": "Your password is ready.",
    "Your password is **not valid. Try again.**": "Your password is not valid. Try again.",
    "Your password is *Tulip9* or **Tulip9** or _Tulip9_.": "Your password is Tulip9 or Tulip9 or Tulip9.",
    "Your password is **Tulip9!***": "Your password is Tulip9!*",
    "Your password is ***Tulip9**.": "Your password is *Tulip9.",
    "Your password is **Tu*lip9**.": "Your password is Tu*lip9.",
    "🙂 ***": "***",
    "***\n###\n🙂": "",
}
KEPT = [
    "Dental cover: ✅",
    "Dental cover: ❌",
    "Dental cover - ❌\nEyes:\n✅",
    "Rating: ⭐⭐⭐",
    "Delivery is 🆓 today.",
    "Dial **21*number# to forward, and *#06# for IMEI.",
    "Dial *PIN*amount# or **21*phone number# or *PIN# now.",
    "Dial *121# or *#06# or **21*123# now.",
    "Dial *67 first, then press * or #. Press *.",
    "Press *9 to go back, or 0* to leave.",
    "Dial *67, or 12*.",
    "Dial *67 and 12* now.",
    "Press 1* or 2*.",
    "वापस जाने के लिए *9 और बाहर के लिए 0* दबाएँ।",
    "Your password is *Tulip9.",
    "Your password is _Tulip_9.",
    "Your password is Tulip9!*",
    "Your password is Tulip**.",
    "Your password is:\n*Tulip",
    "आपका पासवर्ड *Tulip है।",
    "Use *Tulip9 to sign in.",
    "5 * 3 is 5*3, and 2 ** 3 is 2**3 or x**2.",
    "C# and F#, snake_case_name, _id, a_b@c_d.example",
    "-5 degrees\n#1 in India\n+91 98765\n> 5 items\n1. One\n2) Two",
    "# दबाएँ।\n* दाबा.\n# of items",
    "The card ****1234, or 12** and ____, got an A* at a 5★ hotel.",
    'Press "*" or (*), ~5 times, and don`t stop.',
    '[whispers] Say <phoneme ph="_a*b*`">it</phoneme> or [[h@_l*oU_]] [sic] [word](+2).',
    "Settings → Account™ © | C:\\Users",
]


@pytest.mark.parametrize(("written", "spoken"), [*SPOKEN.items(), *zip(KEPT, KEPT, strict=True)])
def test_what_is_spoken(written, spoken):
    assert len(unmarked(written)) == len(written)
    assert repair(unmarked(written), None) == spoken


@pytest.mark.parametrize(
    "marked",
    [
        "**One thing.** ¦*Another one.* 😊 ¦`Third` one.",
        "**First. ¦Second.** ¦See [Dr. Rao. ¦Now](https://a.example/x?y=1.Z). ¦Done.",
        "# Results\n¦=======\n- Masala tea\n¦- Filter coffee\n\n---\n",
    ],
)
def test_marks_stay_with_their_words(marked):
    check(marked, "en")


def test_plain_text_is_not_held_back():
    unmarker = Unmarker()
    assert [unmarker.feed(each) for each in "Hi there. It is 5,\nok"] == list("Hi there. It is 5,\nok")


@pytest.mark.parametrize("opening", ["[", "[a](", "<a ", "*5 ", "\n", "\n|", "😀", "~~a", "*1*"])
@pytest.mark.parametrize("filler", ["a", " ", "-", "😀", "*"])
def test_a_stream_is_never_held_without_limit(opening, filler):
    assert len(Unmarker().feed(opening + filler * 5000)) > 2000


ATOMS = [
    *"*_~`#>-+=|:[]()<>!\\\"'.$^ \n\r😀★↩\ufe0f\u200d好1x",
    *[
        "**",
        "```",
        "---",
        "](",
        "[[",
        "]]",
        "word",
        "Two",
        "key",
        "to",
        "दबा",
        "12",
        ". ",
        "\n",
        " ",
        " ",
        "- ",
        "# ",
    ],
    *["[a](b)", "https://", "[x] ", "[1]", "* ", "password is ", "Tulip9", " *9 ", "press ", "0*"],
    *["~~", "✅", "➗", "✖", "🅱", "🔟", "*PIN", "*a b#"],
]


def test_chunking_changes_nothing():
    chosen = random.Random(1)
    for index in range(20_000):
        text = "".join(chosen.choices(ATOMS, k=chosen.randint(1, 14)))
        unmarker = Unmarker()
        assert "".join(map(unmarker.feed, text)) + unmarker.finish() == unmarked(text), text
        if index % 10 == 0:
            assert streamed(text, "en", False) == split(text, "en"), text


@pytest.mark.parametrize("language", [None, "en", "hi"])
@pytest.mark.parametrize("clauses", [False, True])
def test_a_value_sign_stays_with_its_label_and_in_the_key(language, clauses):
    def forms(sign):
        pieces = streamed(f"Your plan has dental cover: {sign}", language, clauses)
        return [spoken_form(repair(unmarked(each), language), language) for each in pieces]

    assert len(forms("✅")) == 1
    assert forms("✅") != forms("❌")
