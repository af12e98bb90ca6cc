"""A value is personal with the line or cell that leads into it, and the lead-in stays ordinary."""

from dataclasses import replace

import pytest

from sayonce.planning.planner import Planner
from sayonce_edge.dialects.socket_protocol import Input
from sayonce_edge.keys.cache_keys import Keys
from sayonce_edge.keys.profiles import ResolvedVoice
from sayonce_edge.model.request import SpeechRequest
from sayonce_edge.model.rules import Reuse, Rules
from sayonce_edge.model.voice_params import VoiceParams
from sayonce_edge.sockets.lines import SentenceBuffer
from tests.support.catalogue import on_disk

# The text, the words whose clips are personal, and words whose clips are not.
ANNOUNCED = [
    ("Your OTP is:\n**582**\nDo not share it.", ["582"], ["OTP", "share"]),
    ("आपका पिन है:\n\n**42**", ["42"], ["पिन"]),
    ("तुमचा पिन:\n\n**42**", ["42"], ["पिन"]),
    ("Your new password is:\n\n`tulip`", ["tulip"], ["password"]),
    ("Your new password is:\n\n```\ntulip\n```\nKeep it safe.", ["tulip"], ["password", "safe"]),
    ("Your password is:\n- Tulip", ["Tulip"], ["password"]),
    ("Your code is:\n- 4\n- 8\n- 2\n- 1", ["4", "8", "2", "1"], []),
    ("Your backup code is either:\n1. K7B\n2. Q2X", ["K7B", "Q2X"], []),
    ("**Date of birth:**\n3 March 1984", ["March"], ["birth"]),
    ("**Date of birth:**\n3 March", ["March"], ["birth"]),
    ("### Your balance\n\n**420**", ["420"], ["balance"]),
    ("Here are your details:\n\n**Locker PIN**\n\n42", ["42"], ["details", "PIN"]),
    ("Thank you. Your PIN is:\n\n42\n\nPlease hold.", ["42"], ["Thank", "PIN", "hold"]),
    ("Your password is... Tulip.", ["Tulip"], []),
    ("Here is your PIN.\n\n**42**", ["42"], ["PIN"]),
    ("| PIN | 42 |", ["42"], []),
    ("| Password | tulip |", ["tulip"], []),
    ("| Balance | 420 |", ["420"], []),
    ("| Card | PIN |\n|---|---|\n| Debit | 42 |\n| Credit | 57 |", ["42", "57"], ["Card"]),
]
ORDINARY = [
    "Please choose:\n- Billing\n- Reset password\n- Technical Support\n- Change PIN\n- Pharmacy",
    "Please choose:\n1. Check your balance\n2. Change your PIN\n3. Talk to an agent",
    "Please choose:\n- Press 1 for billing.\n- Press 2 for your PIN.\n- Press 3 for sales.",
    "कृपया चुनें:\n1. बैलेंस\n2. पिन बदलें\n3. एजेंट से बात करें",
    "To reset your password:\n1. Open the app.\n2. Tap Settings.",
    "### Your PIN\n\nIt has 4 digits.",
    "## Welcome\n\nOpening hours\n\n9 to 5",
    "Password help:\n- Reset by SMS\n- Talk to us",
    "Never share your PIN.\n\nGoodbye",
    "| Day | Opens |\n|---|---|\n| Monday | 9 |\n| Tuesday | 10 |",
]


def plan(text, said_before="", **rules):
    params = VoiceParams("voice")
    planner = Planner(ResolvedVoice(None, "engine", params, Rules(**rules), {}), Keys(b"salt", "tenant"))
    return planner.plan(SpeechRequest("native", text, params, said_before=said_before))


def line_by_line(text):
    buffer, said, parts = SentenceBuffer(None), "", []
    for line in [*buffer.feed(Input(text=text)), *buffer.rest()]:
        parts += plan(line.text, said)
        said = f"{said} {line.said}".lstrip()
    return parts


def verdicts(parts, words):
    return {bool(part.personal) for word in words for part in parts if word in part.text}


@pytest.mark.parametrize("planned", [plan, line_by_line])
@pytest.mark.parametrize(("text", "values", "others"), ANNOUNCED)
def test_only_the_announced_value_is_personal(planned, text, values, others):
    parts = planned(text)
    assert verdicts(parts, values) == {True}
    assert verdicts(parts, others) == ({False} if others else set())


@pytest.mark.parametrize(
    "rules", [{"reuse": Reuse.WHOLE}, {"reuse": Reuse.CLAUSE}, {"strip_markdown": False}]
)
@pytest.mark.parametrize(("text", "values", "others"), ANNOUNCED)
def test_the_value_is_personal_however_the_voice_cuts(rules, text, values, others):
    assert verdicts(plan(text, **rules), values) == {True}


@pytest.mark.parametrize("planned", [plan, line_by_line])
@pytest.mark.parametrize("text", ORDINARY)
def test_menus_and_instructions_stay_ordinary(planned, text):
    assert [part.text for part in planned(text) if part.personal] == []


def test_a_lead_in_changes_nothing_but_the_verdict():
    parts = plan("42", "Your PIN is:")
    assert [replace(part, personal=None, inherits_reason=False) for part in parts] == plan("42")


async def test_a_password_on_the_next_line_never_reaches_disk(gateway, store):
    for caller in range(7):
        await gateway.speak("Your new password is:\n\n`tulip`", headers={"Sayonce-Session": f"s{caller}"})
        await gateway.settle()
    assert on_disk(store, "Your new password is")
    assert not on_disk(store, "tulip")
