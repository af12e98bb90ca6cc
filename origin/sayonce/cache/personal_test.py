"""The personal test as `purge --personal` puts it to something that is held."""

from collections.abc import Callable, Mapping
from typing import Any

from sayonce_edge.state.edge_state import EdgeState
from sayonce_edge.text.personal import Personal, personal_reason
from sayonce_edge.text.personal.public_values import without_public_values


def personal_test(state: EdgeState, meta: Mapping[str, Any]) -> Callable[[str], Personal | None]:
    """It passes over the public values that the clip's profile has now."""
    if meta.get("word_set"):
        return lambda _: None  # "zero, one, two, three" looks like a code, but no caller was told it.
    values = state.voices.public_values(meta.get("profile"))
    return lambda repaired: personal_reason(without_public_values(repaired, values))
