"""A row's language picks its voice, and its audio has the key that callers ask for."""

import json

from devtools.processes import sayonce
from tests.support.catalogue import published, said
from tests.support.gateway import VOICE, status
from tests.support.paths import DATA

BOTH = DATA / "files/column-per-language.csv"
WAIT, THAMBA = "Please wait.", "कृपया थांबा."
PROFILES = {
    "asha": {"engine": "eleven", "voice": "a1", "language": "mr"},
    "ben": {"engine": "eleven", "voice": "b1", "language": "en-IN"},
}


def warm(gateway, tmp_path, *arguments):
    return sayonce("warm", *arguments, "--format", "pcm_24000", "--url", gateway.url, cwd=tmp_path)


async def listed(gateway):
    return sorted([(row["voice"], row["id"], row["text"]) for row in await published(gateway)])


async def test_each_row_goes_to_a_voice_of_its_language(start, sim, tmp_path):
    (tmp_path / "a.csv").write_text(f"id,en,mr,ta\nhold,{WAIT},{THAMBA},காத்திருங்கள்.\n")
    async with start(voices=PROFILES) as gateway:
        warmed = await warm(gateway, tmp_path, "a.csv", "--voice", "asha")
        assert "in 'en': spoken by 'ben', and left out of 'asha'" in warmed.out
        assert (warmed.code, "line 2: The row is in 'ta', and is left out" in warmed.err) == (1, True)
        assert await listed(gateway) == [("asha", "hold", THAMBA), ("ben", "hold", WAIT)]
        assert status(await gateway.speak(THAMBA, voice="asha")) == "hit published"
        assert status(await gateway.speak(WAIT, voice="ben")) == "hit published"
        assert said(sim) == [WAIT, THAMBA]
        await warm(gateway, tmp_path, BOTH, "--voice", "asha", "--retake", "hold")
        assert said(sim) == [THAMBA]


async def test_a_voice_with_no_language_speaks_them_all_under_separate_ids(gateway, tmp_path):
    assert (await warm(gateway, tmp_path, BOTH, "--voice", VOICE)).code == 0
    for text in (WAIT, THAMBA):
        assert status(await gateway.speak(text)) == "hit published"
    await sayonce("export", "out", "--url", gateway.url, cwd=tmp_path)
    assert sorted(path.name for path in (tmp_path / "out" / VOICE).iterdir()) == ["hold-mr.pcm", "hold.pcm"]


async def test_a_client_that_sends_a_language_sends_each_rows_own(gateway, tmp_path):
    model = {"model_id": "eleven_flash_v2_5"}
    (tmp_path / "like.json").write_text(json.dumps({"voice_id": VOICE, "language_code": "en", **model}))
    assert (
        await warm(gateway, tmp_path, BOTH.with_name("language-column.csv"), "--like", "like.json")
    ).code == 0
    for text, language in ((WAIT, "en"), ("कृपया रुकिए।", "hi")):
        assert status(await gateway.speak(text, language_code=language, **model)) == "hit published"


async def test_a_file_for_each_language_keeps_its_rows_in_one_voice(gateway, tmp_path):
    for language, text in (("en", WAIT), ("mr", THAMBA), ("en", "Please hold.")):
        (tmp_path / f"{language}.json").write_text(json.dumps({"hold": text}))
        assert (await warm(gateway, tmp_path, f"{language}.json", "--voice", VOICE)).code == 0
    assert await listed(gateway) == [(VOICE, "hold", "Please hold."), (VOICE, "hold-mr", THAMBA)]
