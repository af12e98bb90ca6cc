"""Reloading, the schema, and TLS."""

import json
import ssl
import tomllib

import httpx
import jsonschema
import pytest
import trustme
from websockets.asyncio.client import connect

from devtools.processes import sayonce, write_config
from loadtest.simulator import audio_for
from sayonce.config.loading import ConfigError
from sayonce_edge.state.edge_state import STATE_NAME, unseal
from tests.support.gateway import SHARED, VOICE, merged, running, settings_for, status, until

TEXT = "Good morning."


async def test_profiles_reload_and_a_bad_edit_changes_nothing(sim, store, tmp_path, caplog):
    path = tmp_path / "sayonce.toml"

    def edit(**changes):
        base = settings_for(sim.url, store, voices={"asha": {"voice": VOICE}})
        return write_config(path, merged(merged(base, {"store": {"refresh_seconds": 0.02}}), changes))

    async with running(edit()) as gateway:

        async def heard():
            return (await gateway.speak(TEXT, voice="asha", headers=SHARED)).content

        assert [await heard() for _ in range(3)] == [audio_for(TEXT, VOICE)] * 3
        edit(voices={"asha": {"voice": "voice2"}})
        await until(lambda: "voice2" in str(unseal((store / STATE_NAME).read_bytes())))
        assert await heard() == audio_for(TEXT, "voice2")
        for changes, cause in (
            ({"voices": {"asha": {"voise": "voice3"}}}, "voices.asha.voise"),
            ({"voices": {"asha": {"pitch": 0.5}}}, "no pitch option"),
            (
                {"engines": {"eleven": {"revision": "2"}}},
                "engines.eleven: a change to an engine needs a restart",
            ),
        ):
            edit(**changes)
            await until(lambda cause=cause: cause in caplog.text)
            assert await heard() == audio_for(TEXT, "voice2")
            assert "sayonce_config_ok 0" in (await gateway.client.get("/metrics")).text
        edit()
        await until(lambda: gateway.origin.state.current.voices.profiles["asha"].params.voice == VOICE)
        assert await heard() == audio_for(TEXT, VOICE)
        assert "sayonce_config_ok 1" in (await gateway.client.get("/metrics")).text
    assert len(sim.calls) == 2


async def test_reloading_outlives_an_unexpected_error(sim, store, tmp_path, monkeypatch):
    def edit(voice):
        settings = settings_for(sim.url, store, voices={"asha": {"voice": voice}})
        return write_config(tmp_path / "sayonce.toml", merged(settings, {"store": {"refresh_seconds": 0.02}}))

    async def fail(_voices):
        raise OSError

    async with running(edit(VOICE)) as gateway:
        with monkeypatch.context() as patch:
            patch.setattr(gateway.origin.queues["eleven"].engine, "start", fail)
            edit("voice2")
            await until(lambda: b"sayonce_config_ok 0" in gateway.origin.stats.metrics.exposition())
        edit("voice3")
        await until(lambda: gateway.origin.state.current.voices.profiles["asha"].params.voice == "voice3")


async def test_the_schema_accepts_and_refuses_as_the_server_does(tmp_path):
    schema = json.loads((await sayonce("config", "schema", cwd=tmp_path)).out)
    validator = jsonschema.Draft202012Validator(schema)
    validator.check_schema(schema)
    good = '[cluster]\nurl = "redis://127.0.0.1"\n[engines.e]\nkind = "elevenlabs"\n'
    good += '[voices.a]\nvoice = "x"\nreuse = "whole"'
    assert validator.is_valid(tomllib.loads(good))
    for bad in ("[stor]", "[store]\nmax_gb = 0", "[engines.e]", "[voices.a]", good.replace("whole", "word")):
        assert not validator.is_valid(tomllib.loads(bad)), bad
    (tmp_path / "other.toml").write_text(good)
    checked = await sayonce("config", "check", cwd=tmp_path, env={"SAYONCE_CONFIG": "other.toml"})
    assert checked.out.startswith("other.toml is valid. Voices: a, marathi")


async def test_tls_serves_https_and_wss(start, tmp_path):
    authority = trustme.CA()
    certificate = authority.issue_cert("127.0.0.1")
    certificate.cert_chain_pems[0].write_to_path(tmp_path / "cert.pem")
    certificate.private_key_pem.write_to_path(tmp_path / "key.pem")
    context = ssl.create_default_context(cadata=authority.cert_pem.bytes().decode())
    files = {"tls_cert": str(tmp_path / "cert.pem"), "tls_key": str(tmp_path / "key.pem")}
    async with (
        start(server=files) as gateway,
        httpx.AsyncClient(base_url=gateway.url, verify=context) as client,
    ):
        made = await client.post("/v1/links", json={"text": TEXT, "voice": VOICE})
        assert made.json()["url"].startswith("https://127.0.0.1:")
        assert status(await client.get(made.json()["url"])) == "hit store"
        url = f"{gateway.url.replace('https', 'wss')}/v1/text-to-speech/{VOICE}/stream-input"
        async with connect(url, ssl=context) as socket:
            for text in (" ", TEXT, ""):
                await socket.send(json.dumps({"text": text}))
            assert json.loads(await socket.recv())["audio"]
    with pytest.raises(ConfigError, match=r"server\.tls_cert"):
        async with start(server={"tls_cert": files["tls_cert"]}):
            pass
