"""Who speaks when: the `voice_segments` of a timestamped dialogue."""

from collections.abc import Sequence
from typing import Any

from sayonce_edge.model.request import DialogueTurn
from sayonce_edge.timings import Timings


def voice_segments(
    turns: Sequence[DialogueTurn], timings: Timings | None, offset: int
) -> list[dict[str, Any]]:
    """The stretches of `turns` that `timings` covers, given that it starts at `offset` in their text.

    The indices count from the start of `timings`, whose characters are sent beside them.
    """
    if timings is None:
        return []
    segments = []
    for index, turn in enumerate(turns):
        start, end = max(turn.start - offset, 0), min(turn.end - offset, len(timings.text))
        if start < end:
            segments.append(
                {
                    "voice_id": turn.voice,
                    "start_time_seconds": timings.starts[start] / 1000,
                    "end_time_seconds": timings.ends[end - 1] / 1000,
                    "character_start_index": start,
                    "character_end_index": end,
                    "dialogue_input_index": index,
                }
            )
    return segments
