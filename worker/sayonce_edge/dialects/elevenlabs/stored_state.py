"""What an ElevenLabs account stores that changes the sound: voices' settings, and dictionaries."""

from sayonce_edge.model.voice_params import DIALOGUE, VoiceParams

VOICE, DICTIONARY = "voice", "dictionary"
_MAX_DICTIONARIES = 3  # The provider's limit for one request.


def resources(params: VoiceParams) -> list[tuple[str, str]]:
    """The request's voices, and the dictionaries that it names without a version."""
    voices = [turn["voice_id"] for turn in params.options.get(DIALOGUE, ())] or [params.voice]
    found = [(VOICE, voice) for voice in dict.fromkeys(voices)]
    locators = params.options.get("pronunciation_dictionary_locators")
    for locator in locators[:_MAX_DICTIONARIES] if isinstance(locators, list) else ():
        match locator:
            case {"pronunciation_dictionary_id": str(name)} if not locator.get("version_id"):
                found.append((DICTIONARY, name))
    return found


def overrides(params: VoiceParams, name: str) -> bool:
    if DIALOGUE in params.options and name != "stability":
        return False  # The dialogue route is not sent the request's other settings.
    return {**params.settings, "speed": params.speed, "style": params.style}.get(name) is not None
