"""Planners with no gateway behind them."""

from sayonce.config.loading import parse
from sayonce.planning.planner import Planner
from sayonce.planning.templates import Template, Templates
from sayonce_edge.keys.cache_keys import Keys, Role
from sayonce_edge.model.request import SpeechRequest
from sayonce_edge.model.voice_params import VoiceParams


def request(text="", **fields):
    return SpeechRequest("native", text, VoiceParams("v"), **fields)


def planner(*templates, **profile):
    """A template is a text, or a text and its listed values. Their ids are t0, t1 and so on."""
    resolved = parse({"voices": {"v": {"voice": "any", **profile}}}).voices.resolve(request())
    given = ((each,) if isinstance(each, str) else each for each in templates)
    parsed = [Template.parse(f"t{index}", *each) for index, each in enumerate(given)]
    return Planner(resolved, Keys(b"salt", "tenant"), (), Templates(parsed, resolved))


def shown(parts):
    """The engine's texts between bars. A slot is in braces, and ! marks what is personal."""
    return " | ".join(
        "!" * bool(part.personal) + (f"{{{part.text}}}" if part.role is Role.SLOT else part.text)
        for part in parts
    )


def cuts(planner, text):
    parts = planner.plan(request(text))
    assert "".join(part.source for part in parts) == text
    return shown(parts)
