"""Transcribing one uploaded file a step at a time, and writing the reply as OpenAI does."""

import json
import math
import statistics
import zlib
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from babel import Locale

from sayonce.listening.audio_input import audio_blocks
from sayonce.listening.recogniser import Recogniser
from sayonce.listening.subtitles import to_srt, to_vtt
from sayonce.listening.transcript import SAMPLE_RATE, Segment, Transcript
from sayonce.listening.voice_activity import passages

Json = dict[str, Any]

_BLOCKS_IN_A_STEP = 5000
"""Of checking. That is about two minutes of MP3."""
_LEAST_PROBABILITY = 1e-6


def steps(recogniser: Recogniser, file: bytes, job: Json) -> Iterator[Json]:
    """Each gives the new `text`, if any, and the last gives the reply's `body`.

    The whole file is decoded once before any is recognised, so a damaged or overlong one is refused early.
    """
    language, samples = recogniser.language_code(job["language"]), 0
    for count, block in enumerate(audio_blocks(file, job["max_seconds"]), 1):
        samples += len(block)
        if count % _BLOCKS_IN_A_STEP == 0:
            yield {}
    whole, counted = Transcript(language, samples / SAMPLE_RATE), 0.0
    needs_times = job["format"] not in ("json", "text")
    for passage in passages(audio_blocks(file)):
        heard = recogniser.transcribe(passage.samples, whole.language, job["vocabulary"], needs_times)
        later = tuple(_delayed(each, passage.start) for each in heard.segments)
        told, whole = whole.text, replace(whole, language=heard.language, segments=whole.segments + later)
        reached = min(passage.start + heard.duration, whole.duration)
        yield {"text": whole.text[len(told) :], "seconds": max(reached - counted, 0)}
        counted = max(reached, counted)
    yield {"body": _body(whole, job["format"], job["lists_words"]), "seconds": whole.duration - counted}


def _delayed(segment: Segment, seconds: float) -> Segment:
    words = tuple(replace(each, start=each.start + seconds, end=each.end + seconds) for each in segment.words)
    return replace(segment, start=segment.start + seconds, end=segment.end + seconds, words=words)


def _body(transcript: Transcript, response_format: str, lists_words: bool) -> str:
    if response_format == "text":
        return f"{transcript.text}\n"
    if response_format in ("srt", "vtt"):
        return to_srt(transcript) if response_format == "srt" else to_vtt(transcript)
    reply = {
        "text": transcript.text,
        "usage": {"type": "duration", "seconds": math.ceil(transcript.duration)},
    }
    if response_format == "verbose_json":
        reply |= _details(transcript, lists_words)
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
        "text": f" {segment.text}" if segment.words[0].space_before else segment.text,
        "avg_logprob": round(statistics.fmean(logs), 4),
        "compression_ratio": round(len(text) / len(zlib.compress(text)), 4),
        # The SDKs' types require these, and the recogniser does not report them.
        "seek": 0,
        "tokens": [],
        "temperature": 0.0,
        "no_speech_prob": 0.0,
    }
