import pytest

from sayonce_edge.http.messages import Request
from sayonce_edge.http.url_names import with_names_as_headers
from tests.support.gateway import SHARED, bearer, status

TEXT = "Your table is ready."
PATH = "/v1/text-to-speech/voice1"


@pytest.mark.parametrize(
    ("path", "query"),
    [
        ("/v1/speech", "a=%20b&session=call%201&subject=%E0%A4%86&c"),
        ("/session/call%201/subject/%E0%A4%86/v1/speech", "a=%20b&c"),
        ("/subject/%E0%A4%86/v1/speech", "session=call+1&a=%20b&c"),
    ],
)
def test_names_move_from_the_url_to_the_headers(path, query):
    headers = {"sayonce-session": "call 1", "sayonce-subject": "आ"}
    assert with_names_as_headers(Request("POST", path, query)) == Request(
        "POST", "/v1/speech", "a=%20b&c", headers
    )


def test_a_header_wins_unless_it_is_empty():
    given = Request("POST", "/", "session=url&subject=url", {"sayonce-session": "own", "sayonce-subject": ""})
    assert with_names_as_headers(given).headers == {"sayonce-session": "own", "sayonce-subject": "url"}


async def test_sessions_in_the_url_count_as_callers_and_reach_neither_key_nor_engine(gateway, sim):
    for call in range(5):
        assert status(await gateway.speak(TEXT, query={"session": f"secret{call}"}))
        assert bool(await gateway.stored()) == (call == 4)
    assert len(sim.calls) == 1
    assert "secret" not in repr(sim.calls)


async def test_a_subject_in_the_url_has_private_audio_of_its_own(gateway):
    async def speak(subject):
        headers = {"Sayonce-Store": "private"}
        return status(
            await gateway.client.post(f"/subject/{subject}{PATH}", json={"text": TEXT}, headers=headers)
        )

    assert [(await speak(each)).split()[0] for each in ("ann", "ann", "bob")] == ["miss", "hit", "miss"]


@pytest.mark.parametrize("prefix", ["/session/a%0Ab", "/subject/%FF", "/session/" + "x" * 300])
async def test_a_bad_name_is_refused_in_the_dialects_shape_even_on_a_repeat(gateway, prefix):
    for _ in range(3):
        await gateway.client.post(PATH, json={"text": TEXT}, headers=SHARED)
    reply = await gateway.client.post(prefix + PATH, json={"text": TEXT}, headers=SHARED)
    assert (reply.status_code, reply.json()["detail"]["code"]) == (422, "invalid_request")


async def test_a_public_key_may_not_name_a_subject_in_the_url(start):
    async with start(server={"auth": "keys"}) as gateway:
        headers = bearer("public", budget=1000)
        reply = await gateway.speak(TEXT, voice="english", query={"subject": "ann"}, headers=headers)
    assert reply.status_code == 403
