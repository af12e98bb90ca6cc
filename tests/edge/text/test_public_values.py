"""The cases are model-labelled."""

import pytest

from tests.support.gateway import status
from tests.support.planning import planner, request

VALUES = ["1800 425 3800", "₹500", "$4.50", "Rs. 1,500", "help@example.com", "Dr. Rao", "+91 22 6112 0000"]


def reasons(text, **profile):
    return [part.personal for part in planner(**profile).plan(request(text))]


@pytest.mark.parametrize(
    "text",
    [
        "Call us on 1800 425 3800.",
        "Call 1800-425-3800 for help.",
        "Dial 18004253800 now.",
        "Dial (1800) 425.3800 now.",
        "Dial 1 8 0 0, 4 2 5, 3 8 0 0 now.",
        "अधिक माहितीसाठी १८०० ४२५ ३८०० वर फोन करा.",
        "If you did not ask for this code, call 1800 425 3800.",
        "To reset your PIN, call +91-22-61120000.",
        "Our helpline:\n1800 425 3800",
        "Your annual fee is ₹500.",
        "The fee is Rs. 500.00, or 1500 rupees for a family.",
        "Annual fee:\n₹500",
        "शुल्क रु. ५०० आहे.",
        "A latte is $4.50.",
        "Write to Help@example.com.",
        "Dr. Rao is in today.",
    ],
)
@pytest.mark.parametrize("rules", [{}, {"reuse": "clause", "splice_numbers": True}])
def test_a_public_value_is_not_personal(text, rules):
    assert any(reasons(text, **rules))
    assert not any(reasons(text, public_values=VALUES, **rules))


@pytest.mark.parametrize(
    "text",
    [
        "Your code is 4821, or call 1800 425 3800.",
        "Your account is 1800 425 3800 12.",
        "Your account is 91800 425 3800.",
        "Your account is 1800 425 3800 five six.",
        "Your balance is ₹5000.",
        "Your balance is ₹2,500.",
        "Your balance is ₹500.75.",
        "Your balance is ₹500 crore.",
        "Your balance is ₹5.00.",
        "You owe $450.",
        "You owe $14.50.",
        "Your PIN is 500.",
        "Your OTP is:\n1500",
        "Your mail is asha.help@example.com.",
        "Your mail is help@example.com.au.",
        "Thanks, Rahul, the fee is ₹500.",
        "Dr. Rao will see Mrs. Joshi.",
    ],
)
def test_what_is_around_it_or_only_looks_like_it_stays_personal(text):
    assert any(reasons(text, public_values=VALUES))


async def test_its_sentence_is_stored_and_outlives_a_purge_of_personal_speech(start, sim):
    text = "Please call 1800-425-3800 for help."
    async with start(defaults={"public_values": VALUES}, keep={"min_callers": 1}) as gateway:
        await gateway.speak(text)
        assert await gateway.stored()
        await gateway.admin("purge", personal=True)
        assert status(await gateway.speak(text)).startswith("hit")
    async with start() as gateway:
        await gateway.admin("purge", personal=True)
        assert not await gateway.stored()
