"""How often a clip is spoken again, and how.

`tried` lists every take that a clip has had since it first failed, over all runs. Equal ids in it show an
engine that repeats itself, which more takes will not cure.
"""

from collections.abc import Sequence
from dataclasses import replace

from sayonce.cache.clip_spec import ClipSpec

TAKES_A_RUN = 3
_TAKES_IN_ALL = 6
_REPEATS_A_RUN = 2
_REPEATS_IN_ALL = 3
"""A provider's bad spell can pass, so a later run tries once more."""
_SEEDS = 2**31


def is_given_up(tried: Sequence[int]) -> bool:
    return len(tried) >= _TAKES_IN_ALL or _repeats(tried) >= _REPEATS_IN_ALL


def is_repeating(tried: Sequence[int]) -> bool:
    """Whether this run should stop, after the last of these takes."""
    return tried[-1] in tried[:-1] and _repeats(tried) >= _REPEATS_A_RUN


def may_be_cut(tried: Sequence[int], attempt: int) -> bool:
    """A template's fixed part sounds best cut from a sentence. But the cut itself may be what goes wrong."""
    return attempt < TAKES_A_RUN - 1 and not _repeats(tried)


def reseeded(spec: ClipSpec, tried: Sequence[int]) -> ClipSpec:
    """A fixed seed would give the same fault again, so each further take has the next one."""
    params = spec.resolved.params
    if not tried or not isinstance(seed := params.options.get("seed"), int):
        return spec
    params = replace(params, options={**params.options, "seed": (seed + len(tried)) % _SEEDS})
    return replace(spec, resolved=replace(spec.resolved, params=params))


def _repeats(tried: Sequence[int]) -> int:
    return len(tried) - len(set(tried))
