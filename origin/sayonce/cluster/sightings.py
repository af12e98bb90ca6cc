"""Sightings counted across origins, by the same rules as `cache.sightings` counts one origin's."""

from collections.abc import Sequence
from dataclasses import replace

from sayonce.cache.clip_spec import ClipSpec
from sayonce.cache.policy import IN_MEMORY, Keep, Policy
from sayonce.cache.sightings import most_remembered
from sayonce.cluster.connection import NOW, Cluster, LuaScript
from sayonce.config.settings import DAY, KeepSettings
from sayonce_edge.keys.cache_keys import Keys
from sayonce_edge.model.request import SpeechRequest

_COUNTED = (*IN_MEMORY, Keep.REPEATED, Keep.HOT)
_MAX_CLIPS = 256

# KEYS: a list of "time session subject" for each text, newest first, with "-" for none.
# ARGV: session, subject, the gap between anonymous sightings, a day, how many to remember.
_COUNT = (
    NOW
    + """
local counts = {}
for index, key in ipairs(KEYS) do
  local count, is_new = 0, true
  for _, entry in ipairs(redis.call('LRANGE', key, 0, -1)) do
    local at, session, subject = string.match(entry, '(%S+) (%S+) (%S+)')
    if now - at < tonumber(ARGV[4]) then
      count = count + 1
      if ARGV[1] == '-' and ARGV[2] == '-' then
        is_new = is_new and now - at >= tonumber(ARGV[3])
      elseif (session ~= '-' and session == ARGV[1]) or (subject ~= '-' and subject == ARGV[2]) then
        is_new = false
      end
    end
  end
  if is_new then
    count = count + 1
    redis.call('LPUSH', key, string.format('%.0f %s %s', now, ARGV[1], ARGV[2]))
    redis.call('LTRIM', key, 0, ARGV[5] - 1)
    redis.call('PEXPIRE', key, ARGV[4])
  end
  counts[index] = count
end
return counts
"""
)


class SharedSightings:
    def __init__(self, cluster: Cluster, policy: Policy, settings: KeepSettings) -> None:
        self._cluster = cluster
        self._policy = policy
        self._limits = [int(settings.anonymous_seconds * 1000), DAY * 1000, most_remembered(settings)]

    async def promoted(self, specs: Sequence[ClipSpec], speech: SpeechRequest, keys: Keys) -> list[ClipSpec]:
        """Other origins' sightings can only raise a clip's class. A purge starts the count again."""
        result = list(specs)
        counted = [index for index, spec in enumerate(specs) if spec.keep in _COUNTED][:_MAX_CLIPS]
        if not (counted and self._cluster.is_up) or specs[0].is_public:
            return result
        names = [f"seen:{specs[index].generation}:{specs[index].part.fingerprint}" for index in counted]
        callers = [
            keys.subject(name)[:16] if name else "-" for name in (speech.named_session, speech.subject)
        ]
        counts = await self._cluster.run(LuaScript(_COUNT, names, [*callers, *self._limits])) or ()
        for index, count in zip(counted, counts, strict=False):
            if (keep := self._policy.earned(count)).rank > specs[index].keep.rank:
                result[index] = replace(specs[index], keep=keep)
        return result
