"""How closely `predicted_mos` follows DNSMOS as its makers run it, and what each costs."""

import asyncio
import time
from functools import cache
from importlib.resources import files

import numpy as np
import onnxruntime

from devtools.programs import ROOT, TOOLS
from sayonce.engines.interface import Utterance
from sayonce.engines.kinds.espeak.engine import EspeakSettings
from sayonce.engines.kinds.piper.engine import Piper, PiperSettings
from sayonce.engines.registry import build_engine
from sayonce.listening.audio_input import RawAudio, Samples
from sayonce.listening.mos import SAMPLE_RATE, predicted_mos
from sayonce_edge.model.voice_params import VoiceParams


def original_mos(samples: Samples) -> float:
    """The unchanged network, on the clip repeated to fill 9.01 s."""
    overall = _original().run(None, {"input_1": np.resize(samples, (1, 144_160))})[0][0][2]
    return float(np.polyval((-0.06766283, 1.11546468, 0.04602535), overall))


@cache
def _original() -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(str(files("speechmos") / "dnsmos_models/sig_bak_ovr.onnx"), options)


async def clips() -> list[Samples]:
    """Piper and eSpeak NG in turn, each clean and with noise."""
    texts = (ROOT / "examples/prompts.txt").read_text(encoding="utf-8").splitlines()
    voices = {
        Piper.example_voice: PiperSettings(download_dir=str(TOOLS / "piper")),
        "en-us": EspeakSettings(),
    }
    chance = np.random.default_rng(0)
    made: list[Samples] = []
    for turn, (voice, settings) in enumerate(voices.items()):
        engine, params = build_engine(settings), VoiceParams(voice)
        await engine.start([voice])
        for text in texts[turn::2]:
            pcm = b"".join([chunk.audio async for chunk in engine.speak(Utterance(text, params))])
            clean = RawAudio(engine.sample_rate(params)).decode(pcm) / np.float32(2)
            made += [clean, (clean + chance.normal(0, 0.01, len(clean))).astype(np.float32)]
        await engine.close()
    return made


def main() -> None:
    heard = asyncio.run(clips())
    seconds, scores = sum(map(len, heard)) / SAMPLE_RATE, {}
    print(f"{len(heard)} clips, of {seconds / len(heard):.1f} s on average")
    for name, score in {"the original": original_mos, "predicted_mos": predicted_mos}.items():
        score(heard[0])
        began = time.process_time()
        scores[name] = np.array([score(each) for each in heard])
        print(f"{name}: {(time.process_time() - began) / seconds:.3f} CPU s a second of audio")
    scores["the original, 2 ms later"] = np.array([original_mos(each[32:]) for each in heard])
    for name in list(scores)[1:]:
        errors = scores[name] - scores["the original"]
        agreement = np.corrcoef(scores[name], scores["the original"])[0, 1]
        print(f"{name}: bias {errors.mean():+.2f}, mean error {np.abs(errors).mean():.2f}, r {agreement:.3f}")


if __name__ == "__main__":
    main()
