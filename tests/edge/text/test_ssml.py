import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sayonce_edge.errors import Refusal
from sayonce_edge.text.ssml import (
    MAX_DEPTH,
    MAX_ELEMENTS,
    MAX_SIZE,
    MSTTS,
    SYNTHESIS,
    Element,
    read_ssml,
    written,
)

PLAIN = '<speak>Tea &amp; <mstts:x a="1" b="2"/>चहा</speak>'


@pytest.mark.parametrize(
    "document",
    [
        PLAIN.encode("utf-8-sig"),
        PLAIN.encode("utf-16"),
        f'\n <?xml version="1.0" encoding="UTF-8"?>\r\n{PLAIN}\r\n',
        "<speak>T<!-- note -->&#101;a <![CDATA[&]]> <mstts:x b='2' a='1'></mstts:x>चहा</speak>",
        f'<a:speak xmlns:a="{SYNTHESIS}" xmlns:b="{MSTTS}">Tea &amp; <b:x a="1" b="2"/>चहा</a:speak>',
    ],
)
def test_spellings_of_one_document_are_read_alike(document):
    assert written([read_ssml(document)]) == PLAIN


@pytest.mark.parametrize(
    ("document", "problem"),
    [
        ("", "no element"),
        ("Hello", "syntax error"),
        ("<speak>AT&T</speak>", "write & as &amp;"),
        ("<speak>&nbsp;</speak>", "undefined entity"),
        ("<speak>\ud800</speak>", "UTF-8"),
        (b'<?xml version="1.0" encoding="nonsense"?><speak/>', "UTF-8"),
        ("<voice>Hello</voice>", "root"),
        ('<!DOCTYPE speak [<!ENTITY a "b">]><speak>&a;</speak>', "DOCTYPE"),
        ("<speak>" + "<s>" * MAX_DEPTH + "</s>" * MAX_DEPTH + "</speak>", "nested"),
        ("<speak>" + "<s/>" * MAX_ELEMENTS + "</speak>", "2,000 elements"),
        ("<speak>" + "a" * MAX_SIZE + "</speak>", "KiB"),
    ],
    ids=lambda value: ascii(value[:24]),
)
def test_a_bad_document_is_refused_with_its_cause(document, problem):
    with pytest.raises(Refusal, match=problem):
        read_ssml(document)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.sampled_from(["<", ">", "&", '"', "'", "]]>", "&lt;", "<audio/>", "क", " "]), min_size=1))
def test_text_stays_text_in_content_and_in_attributes(pieces):
    text = "".join(pieces)
    tree = Element("speak", {"name": text}, [text])
    assert read_ssml(written([tree])) == tree


def test_a_character_that_xml_lacks_becomes_a_space():
    assert written(["a\x00b\x0bc\uffff"]) == "a b c "
