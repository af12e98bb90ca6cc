import json

import pytest

from sayonce import extras
from sayonce.listening.models import ModelError, prepared_model

REPOSITORY = "openai/whisper-tiny"


@pytest.fixture(autouse=True)
def models(tmp_path, monkeypatch):
    monkeypatch.setenv("SAYONCE_MODELS", str(tmp_path))


def keep_the_kind(source, target):
    (target / "kind").write_text(json.loads((source / "config.json").read_text())["model_type"])


def fail_halfway(_source, target):
    (target / "half").touch()
    raise OSError("No space left on device.")


def test_a_model_is_converted_once_and_its_download_is_removed(tmp_path):
    folder = prepared_model("toy", REPOSITORY, ["config.json"], keep_the_kind)
    assert (folder / "kind").read_text() == "whisper"
    assert [path.name for path in tmp_path.iterdir() if path.is_dir()] == ["toy"]
    assert prepared_model("toy", REPOSITORY, ["config.json"], fail_halfway) == folder


def test_a_measured_model_is_downloaded_at_its_own_revision(monkeypatch):
    asked = []
    monkeypatch.setattr(
        "huggingface_hub.snapshot_download", lambda _, revision, **rest: asked.append(revision)
    )
    prepared_model("toy", REPOSITORY, [], lambda *_: None)
    assert [len(each) for each in asked] == [40]


def test_a_failed_conversion_leaves_no_model_and_the_next_try_starts_clean(tmp_path):
    with pytest.raises(ModelError, match="No space left"):
        prepared_model("toy", REPOSITORY, ["config.json"], fail_halfway)
    assert not (tmp_path / "toy").exists()
    folder = prepared_model("toy", REPOSITORY, ["config.json"], keep_the_kind)
    assert [path.name for path in folder.iterdir()] == ["kind"]


@pytest.mark.parametrize("module", ["not_installed", "not_installed.nor_this"])
def test_a_missing_extra_says_how_to_add_it(module, monkeypatch):
    monkeypatch.setitem(extras._MODULES, "listen", (module,))
    with pytest.raises(extras.MissingExtra, match=r"Auditing needs .* pip install '\.\[listen\]'"):
        extras.require_extra("listen", "Auditing")
