"""A transcript as SubRip or WebVTT, with a cue for each segment. Needs no extra."""

import html

from sayonce.listening.transcript import Segment, Transcript

VTT_HEADER = "WEBVTT\n\n"
_LINE_CHARACTERS = 42


def to_srt(transcript: Transcript) -> str:
    return "".join(srt_cue(number, segment) for number, segment in enumerate(transcript.segments, 1))


def to_vtt(transcript: Transcript) -> str:
    return VTT_HEADER + "".join(map(vtt_cue, transcript.segments))


def srt_cue(number: int, segment: Segment) -> str:
    # SubRip has no escapes, and players read <i>, {\an8} and the arrow as markup.
    text = _lines(segment.text).translate(str.maketrans("<>{}", "‹›()"))
    return f"{number}\n{_times(segment, ',')}\n{text}\n\n"


def vtt_cue(segment: Segment) -> str:
    return f"{_times(segment, '.')}\n{html.escape(_lines(segment.text), quote=False)}\n\n"


def _lines(text: str) -> str:
    """One line, or two that are as even as the spaces allow."""
    text = " ".join(text.split())
    spaces = [at for at, character in enumerate(text) if character == " "]
    if len(text) <= _LINE_CHARACTERS or not spaces:
        return text
    middle = min(spaces, key=lambda at: abs(at - len(text) // 2))
    return f"{text[:middle]}\n{text[middle + 1 :]}"


def _times(segment: Segment, separator: str) -> str:
    start = round(segment.start * 1000)
    end = max(round(segment.end * 1000), start + 1)  # WebVTT wants a cue to end after it starts.
    return " --> ".join(
        f"{ms // 3_600_000:02}:{ms // 60_000 % 60:02}:{ms // 1000 % 60:02}{separator}{ms % 1000:03}"
        for ms in (start, end)
    )
