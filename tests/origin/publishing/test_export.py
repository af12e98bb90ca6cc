"""A second export touches only what it was asked for, and only files that an export wrote."""

import json

import pytest

from devtools.processes import sayonce
from sayonce.publishing.export import Export, ForeignFolder
from sayonce_edge.model.formats import format_named
from tests.support.catalogue import warm


def row(id, text=None):
    named = {"id": id, "name": id, "text": text or id, "voice": "asha", "tag": "asha", "language": "en"}
    return named | {"current": True, "formats": ["wav_8000"], "parts": None, "values": {}}


async def export(folder, *rows, audio=b"first take", audio_format=None):
    async def fetch(_):
        return audio

    bundle = Export(folder, fetch, audio_format and format_named(audio_format))
    await bundle.write(rows)
    return bundle.problems


async def test_exporting_one_voice_keeps_the_others(gateway, tmp_path):
    await warm(gateway, {"hold": "Please hold.", "bye": "Goodbye."}, voice="a")
    await warm(gateway, {"hold": "One moment."}, voice="b")
    command, folder = ("export", "out", "--url", gateway.url), tmp_path / "out"
    await sayonce(*command, cwd=tmp_path)
    await warm(gateway, {"hold": "Please hold."}, voice="a", prune=True)
    assert "Exported 1 of 1" in (await sayonce(*command, "--voice", "a", cwd=tmp_path)).out
    files = sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*.pcm"))
    listed = [prompt["file"] for prompt in json.loads((folder / "manifest.json").read_text())["prompts"]]
    assert files == listed == ["a/hold.pcm", "b/hold.pcm"]
    assert "One moment." in (folder / "index.html").read_text()
    assert (folder / "_listen.d/b/hold.wav").exists()


@pytest.mark.parametrize("edit", [lambda _: "<html>Mine</html>", lambda page: page.replace("Find", "Seek")])
async def test_a_page_that_the_user_wrote_or_edited_stays(tmp_path, edit):
    await export(tmp_path, row("hold"))
    page = tmp_path / "index.html"
    page.write_text(mine := edit(page.read_text()))
    with pytest.raises(ForeignFolder, match=r"index\.html"):
        await export(tmp_path, row("hold"))
    assert page.read_text() == mine


async def test_the_users_recordings_are_neither_overwritten_nor_removed(tmp_path):
    await export(tmp_path, row("replaced"), row("dropped"), row("plain"))
    for name in ("replaced", "dropped", "added"):
        (tmp_path / f"asha/{name}.wav").write_bytes(b"mine")
    for _ in range(2):
        problems = await export(tmp_path, row("replaced"), row("added"), row("plain"), audio=b"second take")
        assert len(problems) == 2
    assert await export(tmp_path, row("plain"), audio=b"third take") == []
    assert {path.stem: path.read_bytes() for path in (tmp_path / "asha").iterdir()} == {
        "replaced": b"mine",
        "dropped": b"mine",
        "added": b"mine",
        "plain": b"third take",
    }


async def test_another_format_joins_the_first_until_the_row_is_reworded(tmp_path):
    await export(tmp_path, row("hold"), row("bye"))
    await export(tmp_path, row("hold"), row("bye", "See you."), audio_format="mp3_44100_128")
    assert sorted(path.name for path in (tmp_path / "asha").iterdir()) == ["bye.mp3", "hold.mp3", "hold.wav"]
    assert (tmp_path / "index.html").read_text().count('class="row"') == 2
