import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sayonce_edge.dialects.socket_protocol import Input
from sayonce_edge.sockets import lines as line_module
from sayonce_edge.sockets.lines import DialogueBuffer, OpenMarkup, SentenceBuffer
from sayonce_edge.text.split import split

SENTENCES = [
    "Your temperature is 98.6 today.",
    "Dr. Rao will see you at 5 p.m. today.",
    '"Really?" she asked.',
    "Visit example.com for more!",
    "आपली शिल्लक रु. ५०० आहे.",
    "डॉ. जोशी आणि सौ. पाटील येतील.",
    "आप कैसे हैं?",
    "यह ठीक है।",
    "今天天气很好。",
    'Wait <break time="1s"/> here.',
]


def fed(sentences, *pieces):
    return [line.text for piece in pieces for line in sentences.feed(Input(piece))]


def texts(lines):
    return [line.text for line in lines]


@settings(max_examples=60, deadline=None)
@given(st.lists(st.sampled_from(SENTENCES), min_size=1, max_size=5), st.sampled_from(["mr", "en", None]))
def test_characters_give_the_lines_of_the_whole_text(chosen, language):
    text = " ".join(chosen)
    for pieces in (text, [text]):
        sentences = SentenceBuffer(language)
        lines = fed(sentences, *pieces) + texts(sentences.rest())
        assert lines == [each.strip() for each in split(text, language)]


@pytest.mark.parametrize("sentence", SENTENCES[:-1])
@pytest.mark.parametrize("space", ["", " "])
def test_a_whole_sentence_is_released_at_once(sentence, space):
    assert fed(SentenceBuffer("mr"), " ", sentence + space, sentence + space) == [sentence, sentence]


@pytest.mark.parametrize(
    ("pieces", "line"),
    [
        (["It is 98.", "6 today."], "It is 98.6 today."),
        (["आपली शिल्लक रु.", "५०० आहे."], "आपली शिल्लक रु. ५०० आहे."),
        (["डॉ. ", "जोशी आणि सौ. ", "पाटील येतील. "], "डॉ. जोशी आणि सौ. पाटील येतील."),
        (["Take this;", "leave that."], "Take this; leave that."),
    ],
)
def test_a_false_end_waits_for_the_rest(pieces, line):
    assert fed(SentenceBuffer("mr"), *pieces) == [line]


@pytest.mark.parametrize("text", [".5 percent is low.", "...and so it ends.", "…well, no."])
def test_a_leading_stop_ends_no_sentence(text):
    sentences = SentenceBuffer("en")
    assert fed(sentences, *text) + texts(sentences.rest()) == [text]


def test_one_sentence_without_a_stop_does_not_delay_those_after_it():
    sentences = SentenceBuffer("en", sends_sentences=True)
    assert fed(sentences, "Hi! 🙂 ", "How are you? ", "Good. ") == ["Hi! 🙂", "How are you?", "Good."]


def test_a_flush_that_is_put_off_waits_only_briefly_inside_a_bracket():
    sentences = SentenceBuffer("en")
    assert fed(sentences, "Ask [for Dr.") == texts(sentences.flush()) == []
    assert sentences.wait_seconds() == line_module.REST_WAIT_SECONDS


def test_a_final_number_waits_unless_the_client_says_it_sends_sentences():
    assert fed(SentenceBuffer("en", sends_sentences=True), "Press 1.") == ["Press 1."]
    assert fed(SentenceBuffer("en"), "Press 1.", "Then wait.") == ["Press 1.", "Then wait."]


def test_a_flush_is_put_off_only_by_an_abbreviation():
    sentences = SentenceBuffer("mr")
    assert fed(sentences, "आपली शिल्लक रु. ") == texts(sentences.flush()) == []
    assert sentences.wait_seconds() == line_module.REST_WAIT_SECONDS
    assert fed(sentences, "पाचशे ") == []
    assert texts(sentences.flush()) == ["आपली शिल्लक रु. पाचशे"]
    assert (sentences.held, sentences.wait_seconds()) == (0, None)


def test_whole_reuse_cuts_only_at_a_flush():
    sentences = SentenceBuffer("en", cuts=False)
    assert fed(sentences, "Good morning.", "How are you?") == []
    assert texts(sentences.flush()) == ["Good morning. How are you?"]


def test_text_under_markup_stays_together():
    sentences = SentenceBuffer("en")
    assert fed(sentences, "[whispers] Come here.", "Sit down.") == []
    assert texts(sentences.flush()) == ["[whispers] Come here. Sit down."]


@pytest.mark.parametrize(
    ("pieces", "lines"),
    [
        (["[whispers] Come here.", "Sit down."], ["[whispers] Come here.", "[whispers] Sit down."]),
        (["[laughs] Come here.", "Sit down."], ["[laughs] Come here.", "Sit down."]),
        (["[sad] No.", "[happy] Yes.", "Go."], ["[sad] No.", "[sad] [happy] Yes.", "[happy] Go."]),
        (['<speed ratio="2"/>Run.', "Go."], ['<speed ratio="2"/>Run.', '<speed ratio="2"/>Go.']),
        (
            ['<speak><prosody rate="slow">One.', "Two.</prosody>", "</speak>", "Three."],
            [
                '<speak><prosody rate="slow">One.</prosody></speak>',
                '<speak><prosody rate="slow">Two.</prosody></speak>',
                "Three.",
            ],
        ),
    ],
)
def test_markup_governs_what_follows_a_flush(pieces, lines):
    sentences = SentenceBuffer("en")
    assert [line for piece in pieces for line in fed(sentences, piece) + texts(sentences.flush())] == lines


def test_silence_never_cuts_inside_a_tag():
    sentences = SentenceBuffer("en")
    fed(sentences, "Wait <break ti")
    assert sentences.wait_seconds() is None


def test_what_cannot_be_spoken_is_no_line():
    sentences = SentenceBuffer("en")
    assert fed(sentences, "Hello there.", " ", "...", "🙂") + texts(sentences.rest()) == ["Hello there."]


def test_a_dialogue_joins_each_voices_pieces():
    dialogue = DialogueBuffer()
    for each in (Input("Hel", "a"), Input("lo. ", "a"), Input("Hi.", "b"), Input("Well?", "b", True)):
        assert dialogue.feed(each) == []
    [line] = dialogue.flush()
    assert [(voice, line.text[start:end]) for voice, start, end in line.turns] == [
        ("a", "Hello."),
        ("b", "Hi."),
        ("b", "Well?"),
    ]


@pytest.mark.parametrize(
    "tag", ["<br>", "<BR>", "<br/>", "<hr>", '<img src="a.png">', "<Enter>", "<x>", "<x/>"]
)
def test_a_tag_with_no_content_is_neither_closed_nor_repeated(tag):
    markup = OpenMarkup()
    markup.read(f"<speak>Line one{tag}Line two.")
    assert (markup.opening, markup.closing) == ("<speak>", "</speak>")
