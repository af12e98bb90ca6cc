import json

import numpy as np
import onnx
import pytest

from sayonce.config.loading import ConfigError, parse
from sayonce.engines.interface import EngineSetupError
from sayonce.engines.kinds.piper.engine import Piper, PiperSettings
from sayonce.engines.kinds.piper.files import files_of
from sayonce.engines.kinds.piper.int8 import spectral_distance
from sayonce_edge.errors import Refusal
from sayonce_edge.model.voice_params import VoiceParams
from tests.support.engines import running, say
from tests.support.piper import PIPER_VOICE, piper_voices_dir

TEXT = "Your 42 cats are here."


def voices_in(folder, model=None):
    """The test voice with its randomness off, so that two takes can be compared."""
    (source, config), (link, steady) = (
        files_of(PIPER_VOICE, piper_voices_dir()),
        files_of(PIPER_VOICE, folder),
    )
    folder.mkdir()
    onnx.save(model, link) if model else link.symlink_to(source)
    inference = {"noise_scale": 0, "noise_w": 0, "length_scale": 1}
    steady.write_text(json.dumps(json.loads(config.read_text()) | {"inference": inference}))
    return {"voices_dir": str(folder), "download_dir": str(folder.parent / "cache"), "concurrency": 1}


async def test_the_copy_is_made_once_in_the_cache_and_keeps_the_sound_and_the_timings(tmp_path):
    settings = voices_in(tmp_path / "voices")
    async with running(PiperSettings(**settings), [PIPER_VOICE]) as engine:
        original = await say(engine, TEXT, PIPER_VOICE)
    assert not (tmp_path / "cache").exists()
    async with running(int8 := PiperSettings(**settings, precision="int8"), [PIPER_VOICE]) as engine:
        [copy] = (tmp_path / "cache/int8").iterdir()
        made = copy.stat().st_mtime_ns
        quantised = await say(engine, TEXT, PIPER_VOICE)
    async with running(int8, [PIPER_VOICE]) as engine:
        digest = (await engine.start([]))[PIPER_VOICE]

    samples = (np.frombuffer(each.audio, "<i2").astype(np.float32) for each in (quantised, original))
    assert 0.1 < spectral_distance(*samples) < 6
    assert (quantised.timings, quantised.timings.text) == (original.timings, TEXT)
    assert (copy.stat().st_mtime_ns, digest[:32] in copy.name) == (made, True)
    assert copy.stat().st_size < 0.7 * files_of(PIPER_VOICE, tmp_path / "voices")[0].stat().st_size
    assert len(list((tmp_path / "voices").iterdir())) == 2


async def test_a_voice_that_cannot_be_quantised_stops_the_start(tmp_path):
    model = onnx.parser.parse_model(
        '<ir_version: 8, opset_import: ["" : 15]> toy (float[1] input) => (float[1] output) '
        "{ output = Identity(input) }"
    )
    with pytest.raises(EngineSetupError, match="Remove `precision`"):
        async with running(
            PiperSettings(**voices_in(tmp_path / "v", model), precision="int8"), [PIPER_VOICE]
        ):
            pass
    assert not (tmp_path / "cache").exists()


def test_int8_is_in_the_key_and_the_default_is_not():
    assert PiperSettings(precision="float32").identity() == PiperSettings().identity()
    assert PiperSettings(precision="int8").identity() == PiperSettings().identity() | {"precision": "int8"}


@pytest.mark.parametrize(
    "values",
    [
        {"precision": "int8"},
        {"defaults": {"precision": "int8"}},
        {"voices": {"amy": {"voice": "amy", "precision": "int8"}}},
        {"engines": {"robot": {"kind": "espeak", "precision": "int8"}}},
    ],
)
def test_in_the_wrong_section_the_error_says_where_it_goes(values):
    with pytest.raises(ConfigError, match=r"\[engines.NAME\] section whose kind is piper"):
        parse(values)


@pytest.mark.parametrize("group", ["settings", "options"])
async def test_among_a_profiles_options_it_is_not_silently_ignored(group):
    engine = Piper(PiperSettings(voices_dir=str(piper_voices_dir())))
    await engine.start([])
    with pytest.raises(Refusal, match=r"\[engines.NAME\]"):
        engine.check(VoiceParams(PIPER_VOICE, **{group: {"precision": "int8"}}))
