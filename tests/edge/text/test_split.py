import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayonce_edge.text.markup import strip_markup
from sayonce_edge.text.personal import personal_reason
from sayonce_edge.text.repair import repair
from sayonce_edge.text.screen import has_words, speakable
from sayonce_edge.text.split import Splitter, ends_in_abbreviation, split
from tests.edge.text.strategies import languages, prose, seeded

# ¦ marks a cut.
SENTENCES = {
    "en": [
        "Hello there. ¦How are you? ¦Fine!",
        "sorry, we do not. ¦can I get you something else?",
        "See your doctor immediately.. ¦Anything else?",
        "Wait... what happened? ¦Well… ¦Nothing much.",
        "It is 98.6 degrees. ¦That costs $4.50 today.",
        "Dr. Smith and Mrs. Jones met J. K. Rowling in St. Louis.",
        "Come at 5 p.m. on Friday. ¦Leave by 6 p.m. ¦Would that work?",
        "Come at 5 p.m. Monday, or call the U.S. Embassy.",
        "See you at 5 pm. ¦Goodbye for now.",
        "Turn on Main St. ¦Then go left.",
        "No. ¦We have No. 5 only.",
        "It is a 12 oz. cup, e.g. The Small.",
        "We open Mon. to Sat. from nine, and it takes 5 min. to park. ¦Ask for Max. ¦He knows.",
        "Enter your policy No. and the acct. no. now. ¦no. ¦that is wrong.",
        "Meet Mohd. Rafi at Apollo Hosp. near Intl. Airport, Tal. Haveli.",
        "Press 1. ¦Billing is open.",
        "Pay Rs. 500 to Acme Pvt. Ltd. today.",
        "Visit example.com/a.b?c=d. ¦Or write to a.b@example.com. ¦Thank you.",
        "1. Choose tea. ¦2. Choose coffee.",
        "Options: 1. Tea with milk 2. The coffee 3. Water",
        "Your options:\n¦1. Masala tea\n¦2. Filter coffee",
        "For sales, press 1. ¦For support, press 2. ¦To repeat, press 9.",
        "Prices:\n¦1. Masala tea 20\n¦2. Filter coffee 30",
        "Your rating is 5. ¦Anything else?",
        'He said "Stop. Go home." ¦Then he left.',
        '"Really?" she asked. ¦"Yes." ¦"Good."',
        "She said 'Wait. Not yet.' and left. ¦It's the dogs' bowl. ¦Get 'em. ¦Done.",
        'It is 5" wide. ¦Order it (not now. Later) online. ¦Sorry :( ok. ¦Bye.',
        "This line was\nwrapped by an editor.",
        "A heading\n\n¦and a paragraph",
        "Great! 😀 ¦See you soon. :)",
        "... Hello there. ¦- Something else. !!!",
        "Your order is ready. Ok",
        "Your order is ready. ¦Ok.",
        "Hi\nYour order is ready.",
        "Take 2 caps. at night and 1 amp. in the morning. ¦Open a new tab. ¦Then close the tab. ¦thank you.",
        "Use the ophth. drops daily. ¦Thank you. ¦see you soon.",
        "Write to Yahoo! Finance. ¦We use Yahoo! ¦They are good.",
        "Call LIC. ¦Agents are waiting.",
        "It is booked.¦Please wait!¦Thank you. ¦See Amazon.In or file.Name or www.site.Is now.",
        "It was teh [sic] best. ¦Press [Enter] now. ¦It is so [citation needed]. ¦Bye.",
        "$$\nGood food.\n+ +\n¦Good wine.\n%",
        "Which one? ¦Do you know?",
        "As shown [1] here. ¦If a < b, stop. ¦Done.",
    ],
    "mr": [
        "नमस्कार. ¦तुम्ही कसे आहात? ¦मी ठीक आहे!",
        "डॉ. पाटील आणि सौ. जोशी श्री. काळे यांना भेटले. ¦धन्यवाद.",
        "आपली शिल्लक रु. ५००.५० आहे. ¦वेळ स. १०.३० वा. आहे.",
        "पु. ल. देशपांडे, ना. सी. फडके आणि एस. एम. जोशी आले.",
        "हो. ¦आत या. ¦पाणी घ्या. ¦डॉ. काळे येतील.",
        "आ. पाटील, खा. सुळे आणि न्या. रानडे आले. ¦ना. गडकरी आणि श्रीमती. जोशी बोलले.",
        "सोम. ते शुक्र. सह. बँक मर्या. पुणे उघडी असते. ¦५ जाने. रोजी बंद.",
        "तू येणार का? असे त्याने विचारले.",
        "ती माझी आई. ¦ती शिक्षिका आहे.",
        "बी.एल.टी. म्हणजे काय? ¦इ.स. १९६० मध्ये.",
        "शुल्क रु. ५००. ¦धन्यवाद.",
        "पर्याय १. चहा २. कॉफी",
        "किंमत:रु. पाचशे आहे.",
        "राहुल जी. पाटील आले आहेत.¦कृपया थांबा.",
        '"तू ये." असे तो म्हणाला. ¦मग Dr. Rao आले.',
    ],
    "hi": [
        "वह घर गया। ¦फिर सो गया।",
        "वह घर गया । ¦फिर आया।¦फिर गया| ¦फिर आया |",
        "चाय | कॉफ़ी | दूध मिलता है | ¦धन्यवाद, राहुल जी. ¦क्या और कुछ चाहिए?",
        "सुश्री. मीना 5 फर. को आएंगी। ¦धन्यवाद।",
        "यह सही है. ¦डॉ. शर्मा और ए. पी. जे. कलाम आए थे. ¦ठीक है.",
    ],
    "zh": [
        "你好。¦今天好吗？¦很好！",
        "你好吗?¦我很好。",
        "价格是3.5元。¦他说：“好。走吧。”¦然后走了。",
        "“好吗？”他问。¦请访问 https://example.com/搜索?词 了解。",
    ],
    "de": ["Das gilt z. B. am 3. Mai inkl. Steuer.", "Wir haben geschlossen. ¦Kommen Sie morgen? ¦Danke!"],
    "ru": ["Это ул. Ленина, дом пять."],
    "ja": ["行きますか？って聞いた。¦本当ですか？¦とても嬉しいです。"],
    "pa": ["ਆਪਣਾ ਓ.ਟੀ.ਪੀ. ਕਿਸੇ ਨੂੰ ਨਾ ਦੱਸੋ।"],
    "ur": ["پی۔ ٹی۔ سی۔ ایل۔ میں خوش آمدید۔ ¦کیا حال ہے؟ ¦سب ٹھیک ہے۔"],
    "am": ["እንኳን ደህና መጡ። ¦እባክዎ ይጠብቁ።"],
    "hy": ["Բարի գալուստ։ ¦Խնդրում ենք սպասել։"],
}
CLAUSES = [
    ("en", "Okay, ¦that is 1,000 points; ¦note: ¦come at 10:30 on May 5, 2031."),
    ("en", "The code is A, B &amp; C (all capitals, no spaces)."),
    ("mr", "नमस्कार, ¦तो स्वत: आला, ¦नाव: ¦राम."),
    ("zh", "你好，¦一共1,000个，¦谢谢。"),
]
MARKUP = [
    "<speak>Hello there. How are you?</speak>",
    'Hello there. <break time="1.5s" /> How are you? ¦Fine.',
    'Welcome. ¦Speak <prosody rate="slow">slowly. Very slowly.</prosody> please. ¦Thank you.',
    "Welcome. ¦Listen [whispers] closely. It is a secret. Tell nobody.",
    "That is funny. [laughs] Anyway. Goodbye.",
    "Please say [[h@. l'oU]] now. ¦Thank you.",
    'Listen <speed ratio="1.5"/> closely. This is fast.',
    "Listen <emphasis>never closed. Still inside.",
    "First line<break/>\nSecond line",
]


def check(marked, language, clauses=False):
    text = marked.replace("¦", "")
    assert "¦".join(split(text, language, clauses=clauses)) == marked
    assert "¦".join(streamed(text, language, clauses)) == marked


def streamed(chunks, language, clauses):
    splitter = Splitter(language, clauses=clauses)
    return [piece for chunk in chunks for piece in splitter.feed(chunk)] + splitter.flush()


@pytest.mark.parametrize(
    ("language", "marked"), [(language, marked) for language in SENTENCES for marked in SENTENCES[language]]
)
def test_sentences(language, marked):
    check(marked, language)


@pytest.mark.parametrize("marked", [text for key in ("en", "mr", "hi", "zh") for text in SENTENCES[key]])
def test_the_script_decides_when_no_language_is_given(marked):
    check(marked, None)


@pytest.mark.parametrize("text", ["Am 3. Mai bzw. Juni.", "Hola Sra. García.", "Это ул. Ленина."])
def test_other_languages_are_not_broken_when_no_language_is_given(text):
    check(text, None)


@pytest.mark.parametrize(("language", "marked"), CLAUSES)
def test_clauses(language, marked):
    check(marked, language, clauses=True)
    check(marked.replace("¦", ""), language)


@pytest.mark.parametrize("marked", MARKUP)
def test_markup_stays_with_what_it_governs(marked):
    check(marked, "en")


@pytest.mark.parametrize(
    "code",
    [
        "4, 8, 2, 1",
        "4. 8. 2. 1",
        "4 8\n2 1",
        "४, ८, २, १",
        "four, eight, two, one",
        "四，八，二，一",
        "4... 8... 2... 1",
    ],
)
def test_a_dictated_code_reaches_the_personal_test_whole(code):
    pieces = split(f"Your code is {code}. Thank you.", None, clauses=True)
    assert [bool(personal_reason(repair(piece, None))) for piece in pieces] == [True, False]


@pytest.mark.parametrize(
    "code",
    ["char, aath, do, ek", "vier. acht. zwei. eins", "cuatro, ocho, dos, uno", "நான்கு, எட்டு, இரண்டு, ஒன்று"],
)
def test_a_code_dictated_in_any_language_is_not_cut(code):
    check(f"Listen, ¦{code}! ¦Thank you.", None, clauses=True)


def test_a_piece_is_given_out_one_word_into_the_next():
    splitter = Splitter("en")
    assert splitter.feed("Hello there. ") == []
    assert splitter.feed("Welcome ba") == ["Hello there. "]
    assert splitter.pending == "Welcome ba"
    assert splitter.flush() == ["Welcome ba"]
    assert (splitter.pending, splitter.flush()) == ("", [])


def test_a_flush_forgets_open_quotes():
    splitter = Splitter("en")
    splitter.feed('He said "wait')
    splitter.flush()
    assert splitter.feed("Hello there. Welcome back") == ["Hello there. "]


def test_an_unclosed_bracket_does_not_hold_back_a_long_text():
    assert len(split("Oh (dear. " + "This is a sentence. " * 100, "en")) > 70


@pytest.mark.parametrize("text", ["शिल्लक रु.", "भेटा डॉ. ", "Ask Dr.", "at 5 p.m.", "(सौ.\u200b", "पु. ल."])
def test_ends_in_abbreviation(text):
    assert ends_in_abbreviation(text, None)


@pytest.mark.parametrize("text", ["", "शिल्लक आहे.", "हो.", "No.", "Ask Dr", "Dr. Rao.", "Dr.?"])
def test_does_not_end_in_abbreviation(text):
    assert not ends_in_abbreviation(text, None)


@pytest.mark.parametrize(
    ("text", "plain"),
    [
        ('<speak>One<break time="1s"/>two <b>three</b>.</speak>', "One two three."),
        ("[whispers] Say [[h@loU]]!", " Say !"),
        ("a < b > c [1] <me@example.com>", "a < b > c [1] <me@example.com>"),
    ],
)
def test_strip_markup(text, plain):
    assert strip_markup(text) == plain


@seeded
@given(prose, languages, st.booleans())
def test_pieces_are_the_whole_text_and_each_has_a_letter_or_digit(text, language, clauses):
    pieces = split(text, language, clauses=clauses)
    assert "".join(pieces) == text
    assert all(map(has_words, pieces)) or len(pieces) == 1


@seeded
@given(prose, languages, st.booleans(), st.integers(1, 9))
def test_chunking_moves_no_cut(text, language, clauses, size):
    chunks = [text[at : at + size] for at in range(0, len(text), size)]
    assert streamed(chunks, language, clauses) == split(text, language, clauses=clauses)


@seeded
@given(prose, languages, st.booleans())
def test_texts_that_repair_alike_are_cut_alike(text, language, clauses):
    def clips(spelling):
        pieces = split(spelling, language, clauses=clauses, markdown=False)
        return [repair(piece, language) for piece in pieces if speakable(piece)]

    assert clips(text) == clips(repair(text, language)) == clips(unicodedata.normalize("NFD", text))
