import pytest

from sayonce_edge.sockets.lines import OpenMarkup


@pytest.mark.parametrize("tag", ["<br>", "<BR>", "<br/>", "<hr>", '<img src="a.png">', "<Enter>"])
def test_a_tag_with_no_content_is_neither_closed_nor_repeated(tag):
    governing = OpenMarkup()
    governing.read(f"<speak>Line one{tag}Line two.")
    assert (governing.opening, governing.closing) == ("<speak>", "</speak>")
