"""Google's engine: its limit in bytes, its quota, and its two kinds of credentials."""

import asyncio
import json
import re

import pytest
from cryptography.hazmat.primitives.asymmetric import rsa
from google.auth import jwt
from google.cloud import texttospeech as tts

from loadtest.simulator import Fault, audio_for
from sayonce.config.loading import parse
from sayonce.engines.interface import EngineFailure, EngineSetupError
from sayonce.engines.kinds.google.engine import GoogleSettings
from sayonce.engines.kinds.google.tokens import read_key_file
from sayonce.publishing.publisher import BUSY_DELAYS
from sayonce_edge.errors import Cause, Refusal
from tests.support import google
from tests.support.engines import running, say
from tests.support.gateway import bearer, status, until
from tests.support.google import VOICE

TEXT = "दवाखान्यात आपले स्वागत आहे."


@pytest.fixture(scope="module")
def private_key():
    return rsa.generate_private_key(65537, 2048)


@pytest.fixture
def key_file(sim, private_key, tmp_path, clock):
    sim.google.clock = clock
    path = tmp_path / "account.json"
    path.write_text(json.dumps(sim.google.key_file(private_key, sim.url)))
    return path


@pytest.fixture
async def engine(sim):
    async with running(GoogleSettings(base_url=sim.url, sample_rate=8000)) as started:
        yield started


@pytest.fixture
async def signed_in(sim, key_file, clock):
    async with running(GoogleSettings(base_url=sim.url, service_account_file=str(key_file))) as started:
        started._tokens.clock = clock
        yield started


async def test_the_sdk_can_read_what_is_sent(engine, sim):
    options = {"prompt": "Gently.", "volume_gain_db": 2, "advanced_voice_options": {"enable_textnorm": False}}
    await say(engine, TEXT, "Kore", model="gemini-2.5-flash-tts", language="mr", speed=1.5, options=options)
    assert tts.SynthesizeSpeechRequest.from_json(
        json.dumps(sim.calls[0].body)
    ) == tts.SynthesizeSpeechRequest(
        input={"text": TEXT, "prompt": "Gently."},
        voice={"name": "Kore", "language_code": "mr-IN", "model_name": "gemini-2.5-flash-tts"},
        audio_config={
            "audio_encoding": 1,
            "sample_rate_hertz": 8000,
            "speaking_rate": 1.5,
            "volume_gain_db": 2,
        },
        advanced_voice_options={"enable_textnorm": False},
    )


async def test_the_limit_is_in_bytes(engine, sim):
    await say(engine, "a " * 2499 + "a.", VOICE)
    assert len(sim.calls) == 1
    marathi = " ".join([TEXT] * 70)
    assert len(marathi) < 2000
    await say(engine, marathi, VOICE)
    assert [call.text[-1] for call in sim.calls[1:]] == [".", "."]
    assert " ".join(call.text for call in sim.calls[1:]) == marathi


@pytest.mark.parametrize(
    ("kind", "marked"), [("ssml", f"<emphasis>{TEXT} &amp; {TEXT}</emphasis>"), ("markup", "[pause long]")]
)
async def test_long_marked_text_is_cut_outside_its_tags(engine, sim, kind, marked):
    count = 9000 // len(f"{marked} {TEXT} ".encode())
    text = " ".join([f"{marked} {TEXT}"] * count)
    await say(engine, text, VOICE, options={kind: True})
    first, second = (re.sub("</?speak>", "", call.body["input"][kind]) for call in sim.calls)
    assert (f"{first} {second}", first.count(marked) + second.count(marked)) == (text, count)


@pytest.mark.parametrize("fault", [Fault.CUT, Fault.EARLY_END, Fault.EMPTY, Fault.GARBAGE, Fault.ODD_LENGTH])
async def test_a_broken_take_is_a_failure(engine, sim, fault):
    sim.fail(fault)
    with pytest.raises(EngineFailure):
        await say(engine, TEXT, VOICE)


async def test_a_bad_api_key_is_our_outage_although_google_says_400(sim, monkeypatch):
    sim.api_key = "right"
    monkeypatch.setenv("GOOGLE_API_KEY", "right")
    async with running(GoogleSettings(base_url=sim.url)) as engine:
        assert (await say(engine, TEXT, VOICE)).audio == audio_for(TEXT, VOICE)
        sim.api_key = "rotated"
        with pytest.raises(Refusal, match="API_KEY_INVALID") as raised:
            await say(engine, TEXT, VOICE)
    assert raised.value.cause is Cause.UNAVAILABLE


async def test_a_spent_quota_refuses_misses_until_the_minute_is_over(start, sim, clock):
    sim.google.calls_a_minute, sim.google.clock = 1, clock
    async with start(**google.sections(sim)) as gateway:
        hold = sim.hold(TEXT)
        first = asyncio.create_task(gateway.speak(TEXT, voice="gauri", headers=bearer()))
        await hold.reached()
        refused = await gateway.speak("नमस्कार.", voice="gauri", headers=bearer())
        assert (refused.status_code, "per minute" in refused.text) == (429, True)
        clock.ahead += 60
        # It says nothing about calls at once, so the next one need not wait for the first.
        assert gateway.origin.queues["google"].admission.limits[""].value > 1
        assert status(await gateway.speak("नमस्कार.", voice="gauri", headers=bearer())) == "miss"
        hold.release()
        assert status(await first) == "miss"
    assert sum(BUSY_DELAYS) > 60


async def test_callers_share_one_token_even_if_the_first_leaves(signed_in, sim):
    leaving, *others = [asyncio.create_task(say(signed_in, TEXT, VOICE)) for _ in range(10)]
    await asyncio.sleep(0)
    leaving.cancel()
    await asyncio.gather(*others)
    await say(signed_in, TEXT, VOICE)
    assert (sim.google.token_requests, len(sim.calls), sim.refused) == (1, 10, 0)
    assert "x-goog-api-key" not in sim.calls[0].headers


async def test_a_token_is_renewed_while_it_works_and_outlives_a_failed_renewal(signed_in, sim, clock):
    await say(signed_in, TEXT, VOICE)
    clock.ahead, sim.google.token_status = 3000, 503
    for _ in range(3):
        await say(signed_in, TEXT, VOICE)
    await until(signed_in._tokens._renewal.done)
    assert sim.google.token_requests == 2
    clock.ahead, sim.google.token_status = 3020, 200
    await say(signed_in, TEXT, VOICE)
    await until(signed_in._tokens._renewal.done)
    clock.ahead = 4000
    await say(signed_in, TEXT, VOICE)
    assert [call.headers["authorization"][-1] for call in sim.calls] == list("111113")
    clock.ahead, sim.google.token_status = 9000, 503
    with pytest.raises(EngineFailure, match="503"):
        await say(signed_in, TEXT, VOICE)
    assert not sim.refused


async def test_a_withdrawn_token_is_replaced_once_for_all(signed_in, sim):
    await say(signed_in, TEXT, VOICE)
    sim.google.tokens.clear()
    await asyncio.gather(*(say(signed_in, TEXT, VOICE) for _ in range(5)))
    assert sim.google.token_requests == 2


async def test_a_deleted_key_is_our_outage(signed_in, sim):
    sim.google.key = None
    with pytest.raises(Refusal, match="invalid_grant") as raised:
        await say(signed_in, TEXT, VOICE)
    assert (raised.value.cause, sim.calls) == (Cause.UNAVAILABLE, [])


async def test_the_assertion_is_the_one_that_googles_library_signs(key_file):
    values, ours = json.loads(key_file.read_text()), read_key_file(str(key_file)).assertion(1000)
    claims = jwt.decode(ours, verify=False)
    theirs = jwt.Credentials.from_service_account_info(values, audience=values["token_uri"])
    signed, _, signature = ours.rpartition(".")
    assert jwt._helpers.padded_urlsafe_b64decode(signature) == theirs.sign_bytes(signed)
    assert jwt.decode_header(ours) == {"alg": "RS256", "typ": "JWT", "kid": values["private_key_id"]}
    assert (claims["iss"], claims["aud"], claims["exp"]) == (
        values["client_email"],
        values["token_uri"],
        4600,
    )


async def test_a_bad_key_file_says_why_and_quotes_no_secret(key_file):
    good = json.loads(key_file.read_text())
    for expected, content in {
        "is not JSON": good["private_key"],
        "not a service account's key": json.dumps(good | {"type": "external_account"}),
        "not an RSA key": json.dumps(good | {"private_key": good["private_key"][:200]}),
        "must be https": json.dumps(good | {"token_uri": "http://tokens.invalid/token"}),
    }.items():
        key_file.write_text(content)
        with pytest.raises(EngineSetupError, match=expected) as raised:
            read_key_file(str(key_file))
        assert "PRIVATE" not in str(raised.value)
    with pytest.raises(EngineSetupError, match="The key file cannot be read"):
        read_key_file(json.dumps(good))
    key_file.write_text(json.dumps(good), encoding="utf-16")
    assert read_key_file(str(key_file)).email == good["client_email"]


def test_which_credentials_are_used(monkeypatch, tmp_path):
    with pytest.raises(EngineSetupError, match=r"GOOGLE_API_KEY.*service_account_file"):
        GoogleSettings().key_file()
    monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", "usual.json")
    assert GoogleSettings().key_file() == "usual.json"
    assert GoogleSettings(base_url="http://127.0.0.1:9").key_file() is None
    monkeypatch.setenv("GOOGLE_API_KEY", "key")
    assert (GoogleSettings().key_file(), GoogleSettings().api_key()) == (None, "key")
    named = parse(
        {"engines": {"g": {"kind": "google", "service_account_file": "own.json"}}}, tmp_path
    ).engines["g"]
    assert (named.key_file(), named.api_key()) == (str(tmp_path / "own.json"), "")
    assert named.identity() == GoogleSettings().identity()
