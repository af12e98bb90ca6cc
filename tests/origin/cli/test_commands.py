"""The command line, as a user runs it."""

import json
import re

import httpx
import pytest

from devtools.processes import sayonce, serving, write_config
from sayonce.cache.policy import Keep
from sayonce.cli import explain
from sayonce_edge.model.records import Record
from tests.support.audio import seconds
from tests.support.catalogue import warm
from tests.support.gateway import SECRET, SHARED, VOICE, settings_for, status, until
from tests.support.store import address

MARATHI = "नमस्कार! आपले स्वागत आहे."


async def test_say_makes_a_playable_file_and_the_repeat_hits(tmp_path):
    first = await sayonce("say", MARATHI, "-o", "hello.mp3", cwd=tmp_path)
    again = await sayonce("say", "-", "-o", "hello.wav", cwd=tmp_path, stdin=MARATHI.encode("utf-16"))
    assert first.out == "miss, 0 of 25 characters cached: wrote hello.mp3\n"
    assert again.out == "hit, 25 of 25 characters cached: wrote hello.wav\n"
    assert seconds((tmp_path / "hello.mp3").read_bytes(), "mp3_44100_128") > 1.5


@pytest.mark.parametrize(
    ("arguments", "config", "cause"),
    [
        (("serve",), "[store]\nmemory = 1", "store.memory: unknown key"),
        (("serve",), '[store]\nurl = "ftp://x"', "store.url"),
        (("serve",), '[server]\nlisten = "0.0.0.0:0"', "loopback only"),
        (("serve",), '[server]\nauth = "keys"', "SAYONCE_SECRET"),
        (("serve",), '[voices.asha]\nvoice = "nobody"', "nobody"),
        (("origin",), "", "SAYONCE_SECRET"),
        (("--config", "missing.toml", "serve"), "", "missing.toml: No such file"),
        (("say", "Hello.", "-o", "a.txt"), "", "--format"),
        (("say", " ", "-o", "a.mp3"), "", "text"),
        (("say", "-o", "a.mp3"), "", "either the text or --file"),
        (("say", "--file", "lost.md", "-o", "a.mp3"), "", "lost.md: No such file"),
        (("ipa", "--language", "fr"), "", "hi and mr"),
        (("purge", "--all", "--text", "x"), "", "exactly one"),
    ],
    ids=lambda value: str(value)[:30],
)
async def test_a_mistake_gets_one_clear_line(tmp_path, arguments, config, cause):
    (tmp_path / "sayonce.toml").write_text(config)
    finished = await sayonce(*arguments, cwd=tmp_path)
    assert (finished.code, finished.out, finished.err.count("\n")) == (1, "", 1)
    assert cause in finished.err
    assert not (tmp_path / "a.mp3").exists()


@pytest.mark.parametrize(("text", "encoding"), [("一路平安。", "utf-16-le"), ("Café.", "cp1252")])
async def test_standard_input_in_an_unmarked_encoding_is_refused(tmp_path, text, encoding):
    finished = await sayonce("say", "-", "-o", "a.mp3", cwd=tmp_path, stdin=text.encode(encoding))
    assert (finished.code, finished.err) == (1, "sayonce: Standard input is not UTF-8.\n")


async def test_say_speaks_a_file_and_never_its_name(gateway, sim, tmp_path):
    def say(*arguments):
        return sayonce("say", *arguments, "-o", "a.pcm", "--voice", VOICE, "--url", gateway.url, cwd=tmp_path)

    (tmp_path / "article.md").write_text(MARATHI, encoding="utf-16")
    (tmp_path / "legacy.txt").write_bytes("Café ouvert.".encode("cp1252"))
    named, legacy = await say("article.md"), await say("--file", "legacy.txt")
    assert (named.code, "use --file article.md" in named.err) == (1, True)
    assert (legacy.code, "UTF-8" in legacy.err, sim.calls) == (1, True, [])
    assert (await say("--file", "article.md")).code == 0
    assert " ".join(call.text for call in sim.calls) == MARATHI


async def test_compare_overwrites_only_its_own_files(sim, store, tmp_path):
    def compare(text):
        return sayonce("compare", text, "-o", "site", "--voice", VOICE, cwd=tmp_path)

    write_config(tmp_path / "sayonce.toml", settings_for(sim.url, store))
    page, audio = tmp_path / "site/index.html", tmp_path / "site/whole.wav"
    page.parent.mkdir()
    page.write_text("<html>Mine</html>")
    refused = await compare("Hello.")
    assert (refused.code, "index.html" in refused.err, sim.calls) == (1, True, [])
    assert [path.read_text() for path in page.parent.iterdir()] == ["<html>Mine</html>"]
    page.unlink()
    assert [(await compare(text)).code for text in ("Hello.", "Goodbye.")] == [0, 0]
    assert "Goodbye." in page.read_text()
    audio.write_bytes(b"my recording")
    assert ("whole.wav" in (await compare("Hello.")).err, audio.read_bytes()) == (True, b"my recording")


async def test_ipa_is_line_for_line(tmp_path):
    finished = await sayonce("ipa", "--language", "mr-IN", cwd=tmp_path, stdin="घर\r\n\n...\nकमळ")
    assert finished.out.splitlines() == ["ɡʱəɾ", "", "...", "kəməɭ"]


async def test_explain_prints_an_object_a_line(tmp_path):
    lines = ["संत आले. थांबा.", "सन्त आले। थांबा.", "ठृझौ ङैढॄ ञौषृ छॄङौ", ""]
    finished = await sayonce(
        "explain", "-", "--language", "mr", "--json", cwd=tmp_path, stdin="\n".join(lines) + "\n"
    )
    first, second, noise, empty = map(json.loads, finished.out.splitlines())
    assert (first["text"], first["key"], first["ipa"]) == (
        lines[0],
        second["key"],
        second["ipa"].replace("।", "."),
    )
    assert [clip["text"] for clip in first["clips"]] == ["संत आले.", "थांबा."]
    assert [each["plausible"] for each in (first, noise, empty)] == [True, False, False]


async def test_explain_tells_a_person_why_two_keys_differ(tmp_path):
    finished = await sayonce("explain", "अाज दिन आहे. ओटीपी ४८२१.", "आज दीन आहे. ओटीपी ४८२१.", cwd=tmp_path)
    for shown in (
        "repaired  आज दिन",
        "class personal (digits)",
        "passes",
        "VOWEL SIGN II",
        'match = "lenient"',
    ):
        assert shown in finished.out


async def test_commands_act_on_the_store_of_a_running_gateway(gateway, sim, store, tmp_path):
    write_config(tmp_path / "sayonce.toml", settings_for(sim.url, store))
    await sayonce("say", MARATHI, "-o", "a.pcm", "--voice", VOICE, cwd=tmp_path)
    assert status(await gateway.speak(MARATHI)) == "hit store"
    purged = await sayonce("purge", "--containing", "स्वागत", cwd=tmp_path)
    assert "1 learned" in purged.out
    assert status(await gateway.speak(MARATHI)) == "partial"


async def test_a_purge_beside_a_server_reaches_its_memory_and_claims_only_the_store(
    gateway, sim, store, tmp_path
):
    write_config(tmp_path / "sayonce.toml", settings_for(sim.url, store))
    texts = ["Your parcel is late.", "Please hold."]
    for text in texts:
        await gateway.speak(text)
    await gateway.settle()
    purged = await sayonce("purge", "--text", "your parcel is late", cwd=tmp_path)
    assert purged.out.startswith("Found nothing to remove in the store.\nA running server drops any match")
    assert [status(await gateway.speak(text)) for text in texts] == ["miss", "hit memory"]


async def test_a_purge_says_what_it_would_do_and_what_it_did(gateway, tmp_path):
    async def purge(*arguments):
        return (await sayonce("purge", *arguments, "--url", gateway.url, cwd=tmp_path)).out

    await warm(gateway, {"greeting": "Hello there. Please hold.", "busy": "We are busy. Please hold."})
    planned = await purge("--text", "please hold", "--dry-run")
    done = await purge("--text", "please hold")
    assert ("We are busy." in planned, "We are busy." in done) == (True, False)
    for out in (planned, done):
        assert "- greeting (voice1): unpublished\n" in out and "- busy (voice1)" in out
        assert "nothing" not in out.lower()
    mistyped = await purge("--voice", "vioce1")
    assert "Found nothing" in mistyped and "Did you mean 'voice1'?" in mistyped


async def test_personal_finds_what_an_older_release_stored_and_lists_it_as_text(gateway, tmp_path):
    for key, text in (("code", "Your PIN is 4821.\x1b[2J"), ("hold", "Please hold.")):
        record = Record({"text": text, "voice": VOICE}, b"\0\0", 1, None)
        await gateway.origin.store.put(address(key), record)
    command = ("purge", "--personal", "--url", gateway.url)
    assert "(voice1): Your PIN is 4821.\\x1b[2J\n" in (await sayonce(*command, "--dry-run", cwd=tmp_path)).out
    assert "1 learned" in (await sayonce(*command, cwd=tmp_path)).out
    assert await gateway.stored() == [address("hold").name]


async def test_keys_from_creation_to_revocation(start, sim, store, tmp_path):
    write_config(tmp_path / "sayonce.toml", settings_for(sim.url, store))
    key = (await sayonce("keys", "create", "--tenant", "acme", "--role", "admin", cwd=tmp_path)).out.strip()
    key_id, *described = (await sayonce("keys", "list", cwd=tmp_path)).out.split()
    assert described[:2] == ["acme", "admin"]
    async with start(server={"auth": "keys"}, store={"refresh_seconds": 0.05}) as gateway:
        remotely = {"cwd": tmp_path, "env": {"SAYONCE_KEY": key, "SAYONCE_SECRET": ""}}
        assert (await sayonce("say", MARATHI, "-o", "a.mp3", "--url", gateway.url, **remotely)).code == 0
        assert "miss 1" in (await sayonce("stats", "--url", gateway.url, **remotely)).out
        assert all("/acme/" in name for name in await gateway.stored())
        await sayonce("keys", "revoke", key_id, cwd=tmp_path)
        await until(lambda: gateway.origin.state.current.revoked)
        assert (await gateway.speak(MARATHI, headers={"xi-api-key": key})).status_code == 401
    assert not any(key.encode() in path.read_bytes() for path in store.rglob("*") if path.is_file())


async def test_a_server_logs_no_text_and_no_key_and_stops_cleanly(sim, store, tmp_path):
    sim.api_key = "provider-key-123"
    write_config(tmp_path / "sayonce.toml", settings_for(sim.url, store))
    environment = {"ELEVENLABS_API_KEY": sim.api_key, "SAYONCE_SECRET": SECRET}
    async with serving("serve", cwd=tmp_path, env=environment) as server, httpx.AsyncClient() as client:
        for text, headers in (("Meera, your code is 4821.", {}), ("Good morning.", SHARED)):
            reply = await client.post(
                f"{server.url}/v1/text-to-speech/{VOICE}", json={"text": text}, headers=headers
            )
            assert status(reply) == "miss"
        await client.get(f"{server.url}/v1/speech.wav?text=Meera+owes+4821")
    assert server.process.returncode == 0
    assert not any(secret in server.log for secret in ("Meera", "4821", sim.api_key, SECRET))
    stored = [path.read_bytes() for path in store.rglob("*") if path.is_file()]
    assert (sum(b"Good morning" in each for each in stored), sum(b"Meera" in each for each in stored)) == (
        1,
        0,
    )


async def test_explain_describes_every_class(gateway, tmp_path):
    for session in "ab":
        await gateway.client.post(
            "/v1/speech", json={"text": "Please hold.", "voice": VOICE}, headers={"sayonce-session": session}
        )
    text = "Please hold. Goodbye now. Hello Mr. Sharma."
    finished = await sayonce("explain", text, "--voice", VOICE, "--url", gateway.url, cwd=tmp_path)
    assert re.findall(r"class (\w+): kept in memory", finished.out) == ["again", "once", "named"], (
        finished.err
    )
    assert explain._CLASSES.keys() == set(Keep)
