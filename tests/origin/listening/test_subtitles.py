from sayonce.listening.subtitles import to_srt, to_vtt
from sayonce.listening.transcript import Segment, Transcript, Word, segments_of


def words_of(text, each=0.3):
    return [Word(word, at * each, (at + 1) * each) for at, word in enumerate(text.split())]


def texts_of(words):
    return [segment.text for segment in segments_of(words)]


def test_a_cue_has_each_formats_own_times():
    transcript = Transcript("en", 4000, (Segment("One.", 0.5, 59.9996), Segment("Two.", 3661.25, 3661.25)))
    assert to_srt(transcript) == (
        "1\n00:00:00,500 --> 00:01:00,000\nOne.\n\n2\n01:01:01,250 --> 01:01:01,251\nTwo.\n\n"
    )
    assert to_vtt(transcript).startswith("WEBVTT\n\n00:00:00.500 --> 00:01:00.000\nOne.\n\n")


def test_text_is_never_markup():
    transcript = Transcript("en", 1, (Segment("R&D <b>\n\n--> {\\an8}", 0, 1),))
    assert to_vtt(transcript).splitlines()[3:] == ["R&amp;D &lt;b&gt; --&gt; {\\an8}", ""]
    assert to_srt(transcript).splitlines()[2:] == ["R&D ‹b› --› (\\an8)", ""]


def test_segments_end_with_sentences_and_at_pauses():
    words = [*words_of("Ask Dr. Rao. Yes. Then wait"), Word("here", 5, 5.2)]
    assert texts_of(words) == ["Ask Dr. Rao.", "Yes.", "Then wait", "here"]


def test_a_long_sentence_breaks_at_a_comma_into_cues_of_two_lines():
    first = "If you would like to hear these options once again,"
    rest = "please stay on the line and wait for the next tone."
    segments = tuple(segments_of(words_of(f"{first} {rest}")))
    assert [each.text for each in segments] == [first, rest]
    assert max(map(len, to_srt(Transcript("en", 9, segments)).splitlines())) <= 42


def test_a_script_without_spaces_gains_none():
    words = [Word(text, at, at + 1, space_before=False) for at, text in enumerate(["你好。", "再", "见。"])]
    assert Transcript("zh", 3, tuple(segments_of(words))).text == "你好。再见。"
