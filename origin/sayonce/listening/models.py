"""The folder of models. Each is downloaded from its makers on first use, and kept only in its INT8 form."""

import os
import shutil
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

_REVISIONS = {
    "facebook/wav2vec2-base-960h": "22aad52d435eb6dbaf354bdad9b0da84ce7d6156",
    "openai/whisper-tiny": "169d4a4341b33bc18d8881c4b69c2e104e1cc0af",
    "openai/whisper-base": "e37978b90ca9030d5170a5c07aadb050351a65bb",
    "openai/whisper-small": "973afd24965f72e36ca33b3055d56a652f456b4d",
}
"""Those that were measured, so that a change on the hub cannot move a verdict. Others take the latest."""


class ModelError(Exception):
    """A model cannot be had. The message tells the operator what to change."""


def models_folder() -> Path:
    return Path(os.environ.get("SAYONCE_MODELS") or user_cache_path("sayonce") / "models")


def prepared_model(
    name: str, repository: str | Path, patterns: Sequence[str], convert: Callable[[Path, Path], None]
) -> Path:
    """The folder `name`, which appears whole or not at all.

    If it is missing, the files of `repository` that match `patterns` are downloaded, and `convert` is given
    their folder and an empty one to fill. A `Path` is the user's own folder, which is converted in place of a
    download.
    """
    folder = models_folder() / name
    if folder.is_dir():
        return folder
    from huggingface_hub import snapshot_download  # Slow to import, and needed once.

    download, converted = (folder.with_name(f".{name}.{step}") for step in ("download", "converted"))
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_name(f".{name}.lock")):
            if not folder.is_dir():  # Another process may have made it while this one waited.
                if isinstance(repository, str):
                    print(f"Downloading {repository} to {folder}", file=sys.stderr)
                    snapshot_download(
                        repository,
                        revision=_REVISIONS.get(repository),
                        allow_patterns=list(patterns),
                        local_dir=download,
                    )
                shutil.rmtree(converted, ignore_errors=True)
                converted.mkdir()
                convert(download if isinstance(repository, str) else repository, converted)
                converted.rename(folder)
                shutil.rmtree(download, ignore_errors=True)
    except Exception as error:  # The hub's client and the converters raise many kinds.
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        if isinstance(repository, Path):
            raise ModelError(f"Cannot convert the model in {repository}: {cause}") from error
        raise ModelError(
            f"Cannot prepare the model {repository}: {cause} "
            f"Check the network, or copy {name} from another machine into {folder.parent}."
        ) from error
    return folder
