"""A clinic's phone agent, and twenty made-up callers for it to talk to. docs/tutorial.md runs it.

`replies` stands where a real agent has its language model. `speak` is all that it knows of Sayonce.
"""

import random
import re
import sys
import time
import uuid
import wave
from collections.abc import Iterator
from statistics import median
from typing import NamedTuple

import httpx

CALLS = 20


class Heard(NamedTuple):
    audio: bytes
    characters: int
    cached: int
    ms_to_first_audio: float


def replies(caller: random.Random) -> Iterator[str]:
    day = caller.choice(["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"])
    answers = [
        f"Your visit is on {day} at our {caller.choice(['Kothrud', 'Hadapsar'])} branch.",
        f"You have {caller.randrange(100, 5000)} rupees left to pay.",
        f"Your order {caller.randrange(10_000, 99_999)} is on its way.",
    ]
    yield "Hello. Welcome to Sahyadri Clinic."
    for answer in caller.sample(answers, 2):
        yield f"{answer} Is there anything else?"
    yield "Thank you for calling. Take care."


def speak(gateway: httpx.Client, call_id: str, text: str) -> Heard:
    """OpenAI's speech route. The session tells Sayonce one caller from another."""
    body = {"model": "tts-1", "voice": "english", "input": text, "response_format": "pcm"}
    asked = time.perf_counter()
    with gateway.stream("POST", "/v1/audio/speech", json=body, headers={"Sayonce-Session": call_id}) as reply:
        chunks = reply.raise_for_status().iter_bytes()
        first = next(chunks)
        waited = time.perf_counter() - asked
        total, cached = map(int, re.findall(r"\d+", reply.headers["sayonce-characters"]))
        return Heard(first + b"".join(chunks), total, cached, waited * 1000)


def main(url: str = "http://127.0.0.1:8787") -> None:
    heard: list[Heard] = []
    with httpx.Client(base_url=url, timeout=60, trust_env=False) as gateway:
        for number in range(CALLS):
            call_id = uuid.uuid4().hex
            call = [speak(gateway, call_id, text) for text in replies(random.Random(number))]
            heard += call
    with wave.open("call.wav", "wb") as file:
        file.setparams((1, 2, 24000, 0, "NONE", ""))
        file.writeframes(b"".join(each.audio for each in call))
    total, cached = sum(each.characters for each in heard), sum(each.cached for each in heard)
    saving, wait = cached / total, median(each.ms_to_first_audio for each in heard)
    print(f"{CALLS} calls: {cached} of {total} characters came from the cache, a saving of {saving:.0%}.")
    print(f"The median wait for a reply's first audio was {wait:.0f} ms.")


if __name__ == "__main__":
    try:
        main(*sys.argv[1:2])
    except httpx.ConnectError:
        sys.exit("Nothing is listening there. Start `sayonce serve` in another terminal.")
