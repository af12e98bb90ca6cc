"""A listening test in one file, with the audio inside it."""

import json
import os
from base64 import b64encode
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

from sayonce.admin.comparison.arms import FORMAT
from sayonce.admin.comparison.side_by_side import PAGE
from sayonce.admin.comparison.trial import Trial
from sayonce.audio.encode import encode
from sayonce.publishing.page_checksum import own_page, stamped
from sayonce_edge.model.formats import format_named

_TITLE = "Blind listening test"
_PLAYED_AS = format_named("mp3_44100_128")


def in_the_way(folder: Path) -> list[str]:
    """The page, unless it is one of these and nobody has edited it."""
    return [PAGE] if os.path.lexists(folder / PAGE) and own_page(folder / PAGE, _TITLE) is None else []


def page(trial: Trial, figures: Sequence[str]) -> bytes:
    """Arms that sound exactly alike share one take. The page shuffles the takes each time it is opened."""
    rounds = []
    for text, heard in trial.results.items():
        arms_by_pcm: dict[bytes, list[int]] = {}
        for index, each in enumerate(heard):
            arms_by_pcm.setdefault(each.pcm, []).append(index)
        if len(arms_by_pcm) > 1:
            takes = [
                {"arms": arms, "mp3": b64encode(encode(pcm, FORMAT.sample_rate, _PLAYED_AS)).decode()}
                for pcm, arms in arms_by_pcm.items()
            ]
            rounds.append({"text": text.text, "takes": takes})
    data = {"arms": [arm.name for arm in trial.arms], "rounds": rounds, "figures": "\n".join(figures)}
    template = files(__package__).joinpath("blind_page.html").read_text(encoding="utf-8")
    # With no "<" in it, a text cannot end the script that holds it.
    return stamped(template.replace("__DATA__", json.dumps(data).replace("<", "\\u003c")).encode())
