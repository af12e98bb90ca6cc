"""Who speaks when an engine is down or too slow: another profile, or else a cached apology. No I/O."""

from dataclasses import replace

from sayonce.replies.job import Job
from sayonce_edge.model.outcome import Fallback
from sayonce_edge.model.request import SpeechRequest
from sayonce_edge.model.rules import StoreMode
from sayonce_edge.model.voice_params import DIALOGUE, VoiceParams


def fallbacks_of(job: Job) -> list[Fallback]:
    """In the order that they are tried."""
    resolved, rules = job.resolved, job.resolved.rules
    has_voice = rules.fallback not in (None, resolved.profile) and DIALOGUE not in resolved.params.options
    return [Fallback.VOICE] * has_voice + [Fallback.APOLOGY] * (rules.apology is not None)


def fallback_request(job: Job, kind: Fallback, unsaid: str, *, has_begun: bool) -> SpeechRequest:
    """The request's own model and settings were meant for the engine that failed, so they stay behind."""
    asked, resolved = job.speech, job.resolved
    # The other voice may lack the template that makes a slot personal, so such a reply keeps nothing.
    is_personal = job.store_mode is StoreMode.AUTO and any(part.personal for part in job.parts)
    speech = SpeechRequest(
        "native",
        unsaid,
        VoiceParams(resolved.rules.fallback or ""),
        asked.format,
        timestamps=asked.timestamps,
        zero_retention=asked.zero_retention,
        store=StoreMode.NONE if is_personal else job.store_mode,
        session=asked.session,
        subject=asked.subject,
        continues=asked.continues or has_begun,
    )
    if kind is Fallback.VOICE:
        return speech
    own_voice = VoiceParams(resolved.profile or resolved.params.voice)
    return replace(speech, text=resolved.rules.apology or "", params=own_voice, store=StoreMode.NONE)
