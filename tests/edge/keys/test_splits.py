"""A/B tests: a profile that splits its sessions between profiles."""

import json
from collections import Counter

import pytest

from devtools.processes import sayonce
from sayonce.config.loading import ConfigError, parse
from sayonce_edge.keys.profiles import Profiles
from sayonce_edge.keys.splits import arm_for
from tests.support.gateway import SHARED, status
from tests.support.sockets import says, streamed

TEXT = "Welcome to the clinic."
VOICES = {
    "asha": {"voice": "ASHA_ID", "split": {"asha": 1, "ravi": 1}},
    "ravi": {"voice": "RAVI_ID"},
    "menu": {"split": {"ravi": 1, "flash": 1}},
    "flash": {"voice": "RAVI_ID", "model": "eleven_flash_v2_5"},
}
SESSIONS = [f"call-{number}" for number in range(4000)]


def profiles(**weights):
    return parse({"voices": {"test": {"split": weights}}}).voices


def arms(voices):
    return {session: arm_for("test", session, voices).profile for session in SESSIONS}


def session_in(gateway, split, arm):
    voices = gateway.origin.state.current.voices
    return next(each for each in SESSIONS if arm_for(split, each, voices).profile == arm)


@pytest.fixture
async def gateway(start):
    async with start(voices=VOICES) as started:
        yield started


def test_sessions_follow_the_weights():
    counts = Counter(arms(profiles(english=70, hindi=20, marathi=10, chinese=0)).values())
    shares = {arm: count / len(SESSIONS) for arm, count in counts.items()}
    assert shares == pytest.approx({"english": 0.7, "hindi": 0.2, "marathi": 0.1}, abs=0.02)


def test_raising_a_weight_moves_sessions_only_to_that_arm():
    before, after = (arms(profiles(english=70, hindi=20, marathi=weight)) for weight in (10, 40))
    assert {after[each] for each in SESSIONS if before[each] != after[each]} == {"marathi"}


def test_a_worker_reads_the_same_split_from_the_store():
    voices = profiles(english=1, hindi=2.5)
    assert Profiles.from_json(voices.to_json()) == voices


@pytest.mark.parametrize(
    ("section", "problem"),
    [
        ({"split": {}}, "weight above 0"),
        ({"split": {"english": 0}}, "weight above 0"),
        ({"split": {"english": -1}}, "greater than or equal to 0"),
        ({"split": {"englsh": 1}}, "did you mean english"),
        ({"split": {"test": 1}}, r"no \[voices.test\] with a voice"),
        ({"split": ["english"]}, "valid dictionary"),
        ({"split": {"english": 1}, "speed": 1.2}, "speed: .* from its arms"),
        ({"split": {"english": 1}, "voice": "en", "store": "none"}, 'english.store: must be "none"'),
        ({"split": {"english": 1}, "voice": "en", "ignore_fields": ["phone"]}, "must list phone"),
    ],
)
def test_a_bad_split_is_named(section, problem):
    with pytest.raises(ConfigError, match=problem):
        parse({"voices": {"test": section}})


@pytest.mark.parametrize("voice", ["asha", "ASHA_ID"])
async def test_each_session_keeps_its_voice_through_misses_hits_and_repeats(gateway, sim, voice):
    sessions = {arm: session_in(gateway, "asha", arm) for arm in ("asha", "ravi")}
    for _ in range(8):
        for arm, session in sessions.items():
            reply = await gateway.speak(TEXT, voice=voice, headers={"Sayonce-Session": session, **SHARED})
            assert reply.headers["sayonce-arm"] == arm
            assert reply.headers["cache-control"] == "no-store"
            assert says(reply.content, TEXT, voice=VOICES[arm]["voice"])
    assert status(reply) == "hit edge"
    assert len(sim.calls) == 2
    assert (await gateway.admin("stats"))["arms"] == {"asha: asha": 8, "asha: ravi": 8}
    metrics = (await gateway.client.get("/metrics")).text
    labels = 'arm="ravi",result="hit",session="named",split="asha",tenant="default"'
    assert f"sayonce_arm_requests_total{{{labels}}} 7.0" in metrics


async def test_a_request_with_no_session_gets_the_usual_voice_and_is_counted_apart(gateway):
    for voice, usual in (("asha", "ASHA_ID"), ("menu", "RAVI_ID")):
        assert says((await gateway.speak(TEXT, voice=voice)).content, TEXT, voice=usual)
        heard = await streamed(gateway.url, TEXT, path=f"/v1/text-to-speech/{voice}/stream-input")
        assert says(heard.audio, TEXT, voice=usual)
    counted = (await gateway.admin("stats"))["arms"]
    assert counted == {"asha: asha (no session)": 2, "menu: ravi (no session)": 2}


async def test_an_arm_that_is_named_is_not_in_the_test_and_shares_its_clips(gateway):
    headers = {"Sayonce-Session": session_in(gateway, "asha", "ravi")}
    await gateway.speak(TEXT, voice="asha", headers=headers)
    reply = await gateway.speak(TEXT, voice="ravi", headers=headers)
    assert status(reply) == "hit memory"
    assert "sayonce-arm" not in reply.headers


async def test_the_model_that_a_client_always_sends_does_not_undo_the_test(gateway, sim):
    for arm in ("ravi", "flash"):
        headers = {"Sayonce-Session": session_in(gateway, "menu", arm)}
        await gateway.speak(TEXT, voice="menu", model_id="eleven_v3", headers=headers)
    assert [call.body["model_id"] for call in sim.calls] == ["eleven_v3", "eleven_flash_v2_5"]


async def test_sockets_links_and_dialogues_give_a_session_the_same_arm(gateway):
    session = session_in(gateway, "asha", "ravi")
    heard = await streamed(gateway.url, TEXT, path="/v1/text-to-speech/asha/stream-input", session=session)
    assert [each["sayonce-arm"] for each in heard.reports] == ["ravi"]
    base = f"/session/{session}/v1"
    made = await gateway.client.post(
        f"{base}/links", json={"text": TEXT, "voice": "asha", "format": "pcm_24000"}
    )
    linked = await gateway.client.get(made.json()["path"])
    turns = {"inputs": [{"text": TEXT, "voice_id": "asha"}]}
    dialogue = await gateway.client.post(f"{base}/text-to-dialogue?output_format=pcm_24000", json=turns)
    assert dialogue.headers["sayonce-arm"] == "ravi"
    assert says(heard.audio, TEXT, voice="RAVI_ID")
    assert says(linked.content, TEXT, voice="RAVI_ID")


async def test_warming_a_split_voice_publishes_every_arm_as_its_sessions_will_ask(gateway, sim, tmp_path):
    (tmp_path / "menu.txt").write_text(TEXT)
    like = {"path": "/v1/text-to-speech/menu?output_format=pcm_24000", "body": {"model_id": "eleven_v3"}}
    (tmp_path / "like.json").write_text(json.dumps(like))
    warmed = await sayonce("warm", "menu.txt", "--like", "like.json", "--url", gateway.url, cwd=tmp_path)
    assert (warmed.code, "also spoken by 'flash'" in warmed.out) == (0, True), warmed.err
    for arm in ("ravi", "flash"):
        headers = {"Sayonce-Session": session_in(gateway, "menu", arm)}
        assert (
            status(await gateway.speak(TEXT, voice="menu", model_id="eleven_v3", headers=headers))
            == "hit published"
        )
    assert len(sim.calls) == 2
