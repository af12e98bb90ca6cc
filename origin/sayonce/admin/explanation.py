"""Why a text hits or misses. Asking changes nothing: no sighting is counted and no engine is called."""

import asyncio
from dataclasses import replace
from typing import Any

from sayonce.origin import Origin
from sayonce.replies.cursor import Place
from sayonce.replies.job import Job
from sayonce_edge.auth.access import Access
from sayonce_edge.errors import Cause, Refusal
from sayonce_edge.gate.judge import judge
from sayonce_edge.hashing.fingerprints import semantic
from sayonce_edge.model.request import SpeechRequest
from sayonce_edge.text.ipa import to_ipa
from sayonce_edge.text.repair import repair, repairs
from sayonce_edge.text.screen import screen


async def explain(origin: Origin, speech: SpeechRequest, access: Access) -> dict[str, Any]:
    """A text that the gateway would refuse is explained too, with `refusal` saying why."""
    try:
        await asyncio.to_thread(screen, speech.text)
    except Refusal as refusal:
        text = speech.text if refusal.cause is Cause.UNSPEAKABLE_TEXT else speech.text[:100]
        blank: dict[str, Any] = {"ipa": "", "key": None, "plausible": False, "clips": []}
        return {"text": text, **blank, "refusal": refusal.message}
    job = await _job(origin, speech, access)
    places = []
    whole = origin.replies.clip_specs(job, is_sighting=False)
    specs = (await origin.phrases.cut(job, whole, is_sighting=False)).specs
    job = replace(job, parts=[spec.part for spec in specs])
    for spec in specs:
        places.append(await origin.clip_source.locate(spec))
        await asyncio.sleep(0)  # `locate` may not wait at all, so let other requests run between clips.
    return await asyncio.to_thread(_described, speech, job, places)


def _described(speech: SpeechRequest, job: Job, places: list[Place]) -> dict[str, Any]:
    language = job.resolved.params.language
    repaired = repair(job.resolved.unmarked(speech.text), language)
    spoken = job.resolved.spoken(repaired)
    verdict = judge(repaired, language, job.planner.known_words)
    clips = [
        {"text": part.text, "key": part.key, "role": part.role, "class": keep, "source": source}
        | {"ipa": to_ipa(part.text, language), "personal": part.personal}
        | ({"role": "phrase"} if part.folder else {})
        | ({"reading": part.composition.reading.text} if part.composition else {})
        for part, (source, keep) in zip(job.parts, places, strict=True)
    ]
    return {
        "text": speech.text,
        "repaired": repaired,
        "repairs": repairs(speech.text, language),
        "spoken": spoken,
        "ipa": to_ipa(repaired, language),
        "key": job.key,
        "semantic_fingerprint": f"{semantic(repaired):016x}",
        "phoneme_fingerprint": job.planner.keys.fingerprint(spoken),
        "plausible": verdict.plausible,
        "gate": verdict.reason,
        "unknown_words": verdict.unknown,
        "profile": job.resolved.profile,
        "match": job.resolved.rules.match,
        "parameters": job.resolved.parameters,
        "clips": clips,
    }


async def _job(origin: Origin, speech: SpeechRequest, access: Access) -> Job:
    """Text rules can be explained for a language that no voice speaks, so any voice will do then."""
    try:
        return await origin.replies.plan(speech, access)
    except Refusal:
        if speech.params.voice:
            raise
    params = replace(speech.params, voice=next(iter(origin.state.current.voices.profiles)))
    return await origin.replies.plan(replace(speech, params=params), access)
