"""`warm` and `export` as a user runs them."""

import hashlib
import json
import unicodedata
import wave

from devtools.processes import sayonce, write_config
from devtools.programs import ROOT
from sayonce.publishing.export import Export, file_names
from tests.support.catalogue import warm
from tests.support.gateway import VOICE, merged, settings_for, status

EXAMPLES = ROOT / "examples"
MARKUP = 'Say "hi" & <img src=x onerror=alert(1)> now.'


async def test_the_example_warms_with_the_built_in_voices_and_exports_for_a_pbx(tmp_path):
    warmed = await sayonce("warm", EXAMPLES / "phone-menu.csv", "--format", "wav_8000", cwd=tmp_path)
    assert warmed.code == 0, warmed.err
    foretold, paid = (line.rpartition(": ")[2] for line in warmed.out.splitlines()[1:])
    assert foretold == paid
    assert (await sayonce("export", "sounds", cwd=tmp_path)).code == 0
    with wave.open(str(tmp_path / "sounds/marathi/fee.wav")) as audio:
        assert audio.getframerate() == 8000 < audio.getnframes()


async def test_a_server_on_the_same_store_serves_it_when_the_command_ends(start, sim, store, tmp_path):
    quick = {"refresh_seconds": 0.1}
    write_config(tmp_path / "sayonce.toml", merged(settings_for(sim.url, store), {"store": quick}))
    (tmp_path / "menu.csv").write_text("id,text\nhold,Please hold.\nlost,???? ??\n")
    (tmp_path / "like.json").write_text('{"path": "/v1/text-to-speech/voice1?output_format=pcm_24000"}')
    async with start(store=quick) as gateway:
        check = ("warm", "menu.csv", "--like", "like.json", "--check", "--url", gateway.url)
        before = await sayonce(*check, cwd=tmp_path)
        assert (before.code, "line 2: 'hold' is not published" in before.err) == (1, True)
        warmed = await sayonce("warm", "menu.csv", "--voice", VOICE, "--format", "pcm_24000", cwd=tmp_path)
        assert status(await gateway.speak("Please hold.")) == "hit published"
        assert (warmed.code, warmed.err.startswith("menu.csv, line 3: ")) == (1, True)
        (tmp_path / "menu.csv").write_text("id,text\nhold,Please hold.\n")
        assert (await sayonce(*check, cwd=tmp_path)).code == 0


async def test_an_export_holds_what_callers_hear_and_stays_in_its_folder(gateway, sim, tmp_path):
    def export():
        return sayonce("export", "out/bundle", "--url", gateway.url, cwd=tmp_path)

    folder, menu = tmp_path / "out/bundle", {"../../up": "Up.", "<b>": MARKUP, "Hold": "One.", "hold": "Two."}
    await warm(gateway, menu)
    assert (await export()).code == 0
    prompts = json.loads((folder / "manifest.json").read_text())["prompts"]
    assert {prompt["id"]: prompt["text"] for prompt in prompts} == menu
    for prompt in prompts:
        audio = (folder / prompt["file"]).read_bytes()
        assert audio == (await gateway.speak(prompt["text"])).content
        assert (hashlib.sha256(audio).hexdigest(), (folder / prompt["preview"]).exists()) == (
            prompt["sha256"],
            True,
        )
    assert len(list((folder / VOICE).iterdir())) == len(sim.calls) == len(menu)
    page = (folder / "index.html").read_text()
    assert "&lt;img src=x" in page
    assert not any(raw in page for raw in ("<img", "<b>", "http:", "https:"))

    (folder / VOICE / "mine.txt").touch()
    await warm(gateway, {"hold": "Two."}, prune=True)
    await export()
    assert sorted(path.name for path in (folder / VOICE).iterdir()) == ["hold.pcm", "mine.txt"]
    (folder / "manifest.json").write_text("{}")
    assert "holds other files" in (await export()).err


async def test_exporting_again_leaves_nothing_behind_even_after_a_failure(tmp_path):
    def row(id, voice, parts=None):
        named = {"id": id, "name": id, "text": id, "voice": voice, "tag": voice, "language": "en"}
        return named | {"current": True, "formats": ["pcm_8000"], "parts": parts, "values": {}}

    async def exported(*rows):
        async def fetch(body):
            return "It is damaged." if body["name"] == "bad" else b"audio"

        await Export(tmp_path, fetch).write(rows)
        return {path.relative_to(tmp_path).as_posix() for path in tmp_path.rglob("*")}

    hold = row("hold", "asha")
    first = await exported(hold, row("order", "ravi", ["Your order"]))
    assert "ravi/order/1.pcm" in first
    assert await exported(hold, row("bad", "asha")) == first
    kept = {"asha", "asha/hold.pcm", "_listen.d", "_listen.d/asha", "_listen.d/asha/hold.wav"}
    assert await exported(hold) == kept | {"index.html", "manifest.json"}


def test_file_names_are_safe_and_distinct():
    plain = ["welcome", "Main-Menu", "स्वागत", "010"]
    odd = ["..", "/etc/x", "a/b", "a\\b", "a_b", "NUL", "-rf", "1.10", "WELCOME", "é", "e\u0301", "क" * 256]
    names = file_names(plain + odd)
    assert [names[each] for each in plain] == plain
    assert len({unicodedata.normalize("NFC", name).casefold() for name in names.values()}) == len(names)
    for name in names.values():
        assert not set(name) & set("/\\.:") and name[0] != "-" and name != "NUL" and len(name.encode()) < 200


async def test_a_retake_with_a_voice_pays_for_no_other_voice(sim, store, tmp_path):
    write_config(tmp_path / "sayonce.toml", settings_for(sim.url, store))
    (tmp_path / "menu.csv").write_text("id,text,voice\nhold,Please hold.,one\nhold,One moment.,two\n")
    retake = ("warm", "menu.csv", "--retake", "hold", "--voice")
    assert (await sayonce(*retake, "two", cwd=tmp_path)).code == 0
    assert [(call.voice, call.text) for call in sim.calls] == [("two", "One moment.")]
    assert "in the voice 'three'" in (await sayonce(*retake, "three", cwd=tmp_path)).err
