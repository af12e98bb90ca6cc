"""A Piper voice on disk: NAME.onnx, with NAME.onnx.json beside it."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from sayonce.engines.interface import EngineSetupError
from sayonce.engines.local.digest import digest_of

# The other phonemizers need further packages, and one downloads a model in the middle of a request.
_PHONEME_TYPES = ("espeak", "text")


@dataclass(frozen=True, slots=True)
class PiperVoice:
    model: Path
    digest: str
    sample_rate: int
    espeak_voice: str
    speaker_count: int
    speakers: Mapping[str, int]


def files_of(name: str, folder: Path) -> tuple[Path, Path]:
    return folder / f"{name}.onnx", folder / f"{name}.onnx.json"


def names_in(folder: Path) -> list[str]:
    names = sorted(path.stem for path in folder.glob("*.onnx"))
    return [name for name in names if all(path.is_file() for path in files_of(name, folder))]


def read_voice(name: str, folder: Path) -> PiperVoice:
    model, config_file = files_of(name, folder)
    try:
        config = json.loads(config_file.read_bytes())
        if (phonemes := config.get("phoneme_type", "espeak")) not in _PHONEME_TYPES:
            raise EngineSetupError(
                f"The Piper voice {name} uses {phonemes} phonemes, which are not supported."
            )
        return PiperVoice(
            model=model.absolute(),
            digest=digest_of(model),
            sample_rate=int(config["audio"]["sample_rate"]),
            espeak_voice=str(config["espeak"]["voice"]),
            speaker_count=int(config["num_speakers"]),
            speakers=dict(config.get("speaker_id_map", {})),
        )
    except OSError as error:
        raise EngineSetupError(f"Cannot read {error.filename}: {error.strerror}.") from error
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise EngineSetupError(f"{config_file} is not a Piper voice's configuration ({error!r}).") from error
