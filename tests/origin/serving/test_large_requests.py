"""No request holds the event loop: what is large is either refused by a bound, or worked on in a thread."""

import json
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayonce.admin import explanation, purges
from sayonce.serving.routes import admin, publishing, signed
from sayonce_edge.errors import Refusal
from sayonce_edge.http.fields import MAX_DIGITS, MAX_VALUES, json_object
from sayonce_edge.pipeline.lookup import KeyedRequest
from sayonce_edge.state import purge_notices
from tests.support.gateway import SHARED, VOICE, status

TOO_MUCH = {
    "numbers": ({"x": [1] * 170_000}, "2,000 values"),
    "fields": ({str(number): 1 for number in range(MAX_VALUES)}, "2,000 values"),
    "lists": ({"x": [[[[[[]]]]]] * 400}, "2,000 values"),
    "digits": ({"x": 10**MAX_DIGITS}, "500 digits"),
}


@pytest.mark.parametrize(("extra", "limit"), TOO_MUCH.values(), ids=TOO_MUCH)
async def test_a_body_that_is_large_in_any_way_is_refused_by_its_limit(gateway, sim, extra, limit):
    response = await gateway.speak("Please hold.", **extra)
    assert response.status_code == 400
    assert limit in response.json()["detail"]["message"]
    assert not sim.calls


async def test_a_long_text_is_keyed_off_the_event_loop(gateway, monkeypatch):
    threads, key_of = [], KeyedRequest.of
    monkeypatch.setattr(
        KeyedRequest, "of", lambda *given: threads.append(threading.current_thread()) or key_of(*given)
    )
    for text in ("Please hold.", "Please hold. " * 200):
        assert status(await gateway.speak(text, format="ulaw_8000"))
    assert [thread is threading.current_thread() for thread in threads] == [True, False]


def values_in(value):
    inside = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return 1 + sum(map(values_in, inside))


punctuation = st.text('"\\,[]{}ढ', max_size=6)
documents = st.recursive(
    punctuation | st.integers(),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(punctuation, inner, max_size=4),
    max_leaves=10,
)


@given(documents, st.sampled_from(["utf-8", "utf-16"]))
def test_values_are_counted_exactly_whatever_the_strings_hold(value, encoding):
    document = {"x": value}
    body, count = json.dumps(document, ensure_ascii=False).encode(encoding), values_in(document)
    assert json_object(body, count) == document
    with pytest.raises(Refusal, match="values"):
        json_object(body, count - 1)


async def test_ordinary_large_bodies_are_taken(gateway):
    assert status(await gateway.speak("Please hold.", x="a, [b], " * 50_000, y=10**MAX_DIGITS - 1)) == "miss"
    turns = [{"text": "Yes.", "voice_id": VOICE}] * 200
    assert status(await gateway.client.post("/v1/text-to-dialogue", json={"inputs": turns})) == "miss"
    row = {"id": "gate", "text": "Gate {name}.", "voice": VOICE, "values": {"name": ["A"] * 1000}}
    survey = await gateway.admin("warm", rows=[row] * 65, dry_run=True)
    assert survey["verdicts"][0]["standing"] == "wanting"


async def test_an_admin_body_has_a_bound_too(gateway):
    response = await gateway.client.post("/v1/admin/explain", json={"texts": [""] * 80_000})
    assert (response.status_code, "80,000 values" in response.text) == (400, True)


@pytest.mark.parametrize(
    ("action", "body", "module", "steps"),
    [
        ("purge", {"text": "Please hold. Thank you."}, purges, ["screen", "text_purge"]),
        ("purge", {"text": "Please hold."}, purge_notices, ["split", "spoken_form"]),
        ("purge", {"containing": "hold"}, purges, ["screen", "spellings"]),
        ("purge", {"containing": "hold"}, purge_notices, ["repair", "spoken_form"]),
        ("explain", {"texts": ["नमस्कार."]}, explanation, ["screen", "repair", "judge", "to_ipa", "semantic"]),
        ("explain", {"texts": ["नमस्कार."]}, signed, ["json_object"]),
        ("explain", {"texts": ["नमस्कार."]}, admin, ["json_bytes"]),
        ("warm", {"rows": [{"id": "a", "text": "Hi.", "voice": VOICE}]}, publishing, ["_row", "asdict"]),
    ],
)
async def test_an_admin_route_does_its_text_work_off_the_loop(
    gateway, monkeypatch, action, body, module, steps
):
    await gateway.speak("Please hold.", headers=SHARED)  # A purge then has a header to judge.
    await gateway.settle()
    calls = set()

    def watch(name, step):
        def watched(*arguments, **options):
            calls.add((name, threading.current_thread() is threading.main_thread()))
            return step(*arguments, **options)

        monkeypatch.setattr(module, name, watched)

    for name in steps:
        watch(name, getattr(module, name))
    await gateway.admin(action, **body)
    assert calls == {(name, False) for name in steps}
