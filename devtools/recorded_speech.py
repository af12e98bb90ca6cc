"""People's speech with transcripts, unpacked from Debian's packages into `.tools`."""

import gzip
import re
from dataclasses import dataclass
from pathlib import Path

import av
import numpy as np

from devtools.programs import TOOLS, install_once
from sayonce.listening.audio_input import Samples, read_audio

_PACKAGES = "asterisk-core-sounds-en asterisk-core-sounds-en-g722 pocketsphinx-testdata"
_FOLDER = TOOLS / "recorded-speech"
# A note in brackets, or a sign that the transcript does not spell out.
_NOT_VERBATIM = re.compile(r"[\[(<#*]")


@dataclass(frozen=True)
class Recording:
    name: str
    text: str
    path: Path

    def samples(self) -> Samples:
        if self.path.suffix != ".g722":
            return read_audio(self.path)
        with av.open(self.path, format="g722") as file:
            pcm = np.concatenate([frame.to_ndarray()[0] for frame in file.decode(audio=0)])
        return np.asarray(pcm / 32768, np.float32)


def telephone_prompts() -> list[Recording]:
    """Asterisk's prompts, spoken by Allison Smith (CC BY-SA 3.0)."""
    share = _unpacked()
    lines = gzip.decompress((share / "doc/asterisk-core-sounds-en/core-sounds-en.txt.gz").read_bytes())
    found = [
        Recording(name, text.strip(), share / f"asterisk/sounds/en_US_f_Allison/{name}.g722")
        for name, text in re.findall(r"^([\w/-]+): (.+)$", lines.decode(), re.MULTILINE)
    ]
    return [each for each in found if each.path.exists() and not _NOT_VERBATIM.search(each.text)]


def read_aloud() -> list[Recording]:
    """PocketSphinx's test recordings: five passages of a LibriVox book, and five of playing cards' names."""
    data = _unpacked() / "pocketsphinx/test/data"
    return [
        Recording(name, text.strip(), index.with_name(f"{name}.wav"))
        for index in (data / "librivox/transcription", data / "cards/cards.transcription")
        for text, name in re.findall(r"<s>(.+)</s> \((.+)\)", index.read_text())
    ]


def _unpacked() -> Path:
    # With lists of its own, apt needs neither root nor an earlier update.
    apt = 'apt-get -qq -o Dir::State::Lists="$PWD/lists" -o Dir::Cache="$PWD/lists"'
    script = f"""mkdir -p "$0/lists/partial" && cd "$0" && {apt} update && {apt} download {_PACKAGES} &&
        for each in *.deb; do dpkg-deb -x "$each" . || exit; done && rm -r lists *.deb"""
    install_once(_FOLDER, [["sh", "-c", script, _FOLDER]], _PACKAGES)
    return _FOLDER / "usr/share"
