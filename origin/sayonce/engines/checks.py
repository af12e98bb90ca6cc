"""Refusals that several engines share."""

from sayonce_edge.errors import Cause, Refusal
from sayonce_edge.model.voice_params import DIALOGUE, VoiceParams


def refuse_dialogue(engine: str, params: VoiceParams) -> None:
    if DIALOGUE in params.options:
        raise Refusal(Cause.UNSUPPORTED_OPTION, f"{engine} cannot speak a dialogue between several voices.")


def refuse_named_style(engine: str, params: VoiceParams) -> None:
    """A numeric style is one of ElevenLabs' voice settings, and is ignored like the others."""
    if isinstance(params.style, str):
        raise Refusal(Cause.UNSUPPORTED_OPTION, f"{engine} has no style option.")


def refuse_pitch(engine: str, params: VoiceParams) -> None:
    if params.pitch:
        raise Refusal(Cause.UNSUPPORTED_OPTION, f"{engine} has no pitch option.")


def refuse_options(engine: str, params: VoiceParams, *names: str) -> None:
    """For fields that the engine writes itself. As options they would change the sound behind the key."""
    for name in names:
        if name in params.options:
            raise Refusal(Cause.UNSUPPORTED_OPTION, f"`{name}` cannot be passed on to {engine}.")
