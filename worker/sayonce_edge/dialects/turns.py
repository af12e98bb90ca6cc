"""Reading the `inputs` of ElevenLabs' dialogue routes."""

from typing import Any

from sayonce_edge.http.fields import Fields, invalid
from sayonce_edge.model.request import DialogueTurn

MAX_TURNS = 200
MAX_VOICES = 10


def text_and_turns(inputs: list[Any] | None) -> tuple[str, tuple[DialogueTurn, ...]]:
    """The inputs as one text, a line each, and where in it each one lies."""
    if not inputs or len(inputs) > MAX_TURNS:
        raise invalid("inputs", f"a list of 1 to {MAX_TURNS} turns")
    texts, turns, start = [], [], 0
    for index, given in enumerate(inputs):
        fields = Fields(given if isinstance(given, dict) else {}, f"inputs[{index}].")
        text, voice = fields.text("text"), fields.name("voice_id")
        if text is None or voice is None or fields.rest:
            raise invalid(f"inputs[{index}]", "an object with `text`, `voice_id` and nothing else")
        texts.append(text)
        turns.append(DialogueTurn(voice, start, start + len(text)))
        start += len(text) + 1
    if len({turn.voice for turn in turns}) > MAX_VOICES:
        raise invalid("inputs", f"spoken by at most {MAX_VOICES} voices")
    return "\n".join(texts), tuple(turns)
