"""Transcribing one uploaded file a step at a time, and writing the reply as OpenAI does."""

import json
import math
import statistics
import zlib
from collections.abc import Iterator
from typing import Any

from babel import Locale

from sayonce.listening.audio_input import audio_blocks
from sayonce.listening.recogniser import Recogniser, Transcription
from sayonce.listening.subtitles import VTT_HEADER, srt_cue, vtt_cue
from sayonce.listening.transcript import SAMPLE_RATE, Segment, Transcript

Json = dict[str, Any]

_CHECKED_SAMPLES, _CHECKED_BLOCKS = 120 * SAMPLE_RATE, 5000
"""A step of checking ends at either, since a file chooses how long its blocks are."""
_LEAST_PROBABILITY = 1e-6


def steps(recogniser: Recogniser, file: bytes, job: Json) -> Iterator[Json]:
    """The whole file is decoded first, so that a damaged or overlong one is refused before a reply begins.

    Each later step has a `text`. Joined, those are the reply's body.
    """
    name = job["format"]
    heard = Transcription(recogniser, job["language"], job["vocabulary"], name not in ("json", "text"))
    samples = blocks = 0
    for block in audio_blocks(file, job["max_seconds"]):
        samples, blocks = samples + len(block), blocks + 1
        if samples >= _CHECKED_SAMPLES or blocks >= _CHECKED_BLOCKS:
            samples = blocks = 0
            yield {}
    yield {"text": VTT_HEADER if name == "vtt" else ""}
    segments, counted = list[Segment](), 0.0
    for segment in heard.steps(audio_blocks(file)):
        if segment:
            segments.append(segment)
        text = _piece(name, len(segments), segment) if segment else ""
        yield {"text": text, "seconds": heard.duration - counted}
        counted = heard.duration
    whole = Transcript(heard.language, heard.duration, tuple(segments))
    ending = _ending(name, whole, job["lists_words"])
    yield {"text": ending, "seconds": heard.duration - counted, "is_last": True}


def _piece(name: str, number: int, segment: Segment) -> str:
    if name == "text":
        return segment.text if number == 1 else segment.spaced
    return srt_cue(number, segment) if name == "srt" else vtt_cue(segment) if name == "vtt" else ""


def _ending(name: str, whole: Transcript, lists_words: bool) -> str:
    if name not in ("json", "verbose_json"):
        return "\n" if name == "text" else ""
    reply = {"text": whole.text, "usage": {"type": "duration", "seconds": math.ceil(whole.duration)}}
    if name == "verbose_json":
        reply |= _details(whole, lists_words)
    return json.dumps(reply, ensure_ascii=False)


def _details(transcript: Transcript, lists_words: bool) -> Json:
    code = transcript.language or ""
    return {
        "task": "transcribe",
        "language": Locale("en").languages.get(code, code).lower(),
        "duration": round(transcript.duration, 2),
        "segments": [_segment(number, each) for number, each in enumerate(transcript.segments)],
    } | ({"words": [each.as_json() for each in transcript.words]} if lists_words else {})


def _segment(number: int, segment: Segment) -> Json:
    text = segment.text.encode()
    logs = [math.log(max(each.probability, _LEAST_PROBABILITY)) for each in segment.words]
    return {
        "id": number,
        "start": round(segment.start, 2),
        "end": round(segment.end, 2),
        "text": segment.spaced,
        "avg_logprob": round(statistics.fmean(logs), 4),
        "compression_ratio": round(len(text) / len(zlib.compress(text)), 4),
        # The SDKs' types require these, and the recogniser does not report them.
        "seek": 0,
        "tokens": [],
        "temperature": 0.0,
        "no_speech_prob": 0.0,
    }
