"""What is left of a request's voicing when its dialect is not its engine's own."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from sayonce_edge.dialects.dialect import Dialect
from sayonce_edge.model.voice_params import VoiceParams
from sayonce_edge.text.language import primary


def carried_over(
    asked: VoiceParams, spoken: Dialect, heard: Dialect | None, profile: VoiceParams
) -> VoiceParams:
    """Drops what only the `spoken` dialect's provider understands. `heard` is the engine's, if it has one.

    What is dropped reaches neither the engine nor the key, so it cannot change the sound. Unknown fields
    reach both.
    """
    if spoken is heard or not spoken.own_fields:
        return asked

    def without_own(group: str, values: Mapping[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in values.items() if f"{group}.{name}" not in spoken.own_fields}

    is_engines_model = heard and asked.model and asked.model.startswith(heard.model_prefixes)
    # Providers disagree on whether a tag has a region, so the profile's spelling of a language stands.
    is_profiles_language = primary(asked.language) == primary(profile.language)
    return replace(
        asked,
        model=asked.model if is_engines_model else None,
        language=None if is_profiles_language else asked.language,
        style=None if "style" in spoken.own_fields else asked.style,
        settings=without_own("settings", asked.settings),
        options=without_own("options", asked.options),
        query=without_own("query", asked.query),
    )
