"""Installing a program on first use."""

import pytest

from devtools import programs
from devtools.programs import MissingProgram, install_once


@pytest.fixture(autouse=True)
def tools(tmp_path, monkeypatch):
    monkeypatch.setattr(programs, "TOOLS", tmp_path)


def test_a_folder_is_made_again_only_for_another_version(tmp_path):
    folder = tmp_path / "tool"
    for version, name in (("1", "first"), ("1", "repeat")):
        install_once(folder, [["mkdir", "-p", folder / name]], version)
    assert [each.name for each in folder.glob("[a-z]*")] == ["first"]
    install_once(folder, [["mkdir", "-p", folder / "second"]], "2")
    assert [each.name for each in folder.glob("[a-z]*")] == ["second"]


def test_a_failed_install_says_why_and_is_not_tried_again(tmp_path):
    folder = tmp_path / "tool"
    for command in (["sh", "-c", "echo out of disk >&2; exit 1"], ["mkdir", folder]):
        with pytest.raises(MissingProgram, match="failed: out of disk"):
            install_once(folder, [command])
    assert not folder.exists()


def test_with_no_installer_the_error_names_both_programs(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(MissingProgram, match=r"No suitable minio .* micromamba is not on PATH"):
        programs.program("minio", "minio-server")
