"""How long the edge may keep a whole reply.

A reply can tell more than its clips do. "Your test is back." and "It is positive." may each be common, and
the two together be one patient's. So the two guards that judge each clip judge the whole reply as well.
"""

from collections.abc import Sequence

from sayonce.cache.policy import Keep, Policy
from sayonce.cache.sightings import Sightings
from sayonce.config.settings import KeepSettings
from sayonce.replies.job import Job
from sayonce_edge.auth.access import KeyRole
from sayonce_edge.keys.cache_keys import Role
from sayonce_edge.model.rules import StoreMode
from sayonce_edge.text.repair import repair

_TEXTS_FOR_EACH_REPLY = 4
_MOST_TESTED_CHARACTERS = 2000
"""The personal test of more than this would hold up the event loop."""


class EdgeTtl:
    def __init__(self, policy: Policy, settings: KeepSettings) -> None:
        self._policy = policy
        self._min_callers = settings.min_callers
        tracked = max(settings.tracked_texts // _TEXTS_FOR_EACH_REPLY, 1)
        self._sightings = Sightings(settings.model_copy(update={"tracked_texts": tracked}))

    def seconds(self, job: Job, keeps: Sequence[Keep], now: float) -> int:
        """`keeps` has each clip's class."""
        mode = job.store_mode
        if mode in (StoreMode.NONE, StoreMode.PRIVATE):
            return 0
        life = int(min(self._policy.life(keep).at_edge for keep in keeps))
        if mode is StoreMode.SHARED:
            return life
        speech = job.speech
        if speech.timestamps and any(part.unmarked for part in job.parts):
            # Timestamps spell out what is not spoken too, such as a link's address.
            return 0
        if len(keeps) == 1:
            return life
        callers = 0
        if job.access.role is not KeyRole.PUBLIC:
            callers = self._sightings.count(
                job.key, speech.named_session, speech.subject, now, is_sighting=True
            )
        return life if life and callers >= self._min_callers and not _is_personal_as_a_whole(job) else 0


def _is_personal_as_a_whole(job: Job) -> bool:
    """A template's listed values are published one by one. Together they can still be someone's PIN."""
    if not any(part.role is Role.SLOT for part in job.parts):
        return False
    text = job.speech.text
    return len(text) > _MOST_TESTED_CHARACTERS or bool(
        job.planner.personal_reason(repair(text, job.resolved.params.language))
    )
