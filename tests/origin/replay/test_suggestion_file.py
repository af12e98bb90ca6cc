import pytest

from sayonce.cli.common import CommandError
from sayonce.cli.replay import replay
from sayonce.replay.suggestion_file import WRITERS


@pytest.fixture
def log(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    texts = ["Please hold.", "=कृपया थांबा."]
    rows = [
        f"{call},{text}" for call in range(40) for text in [*texts, f"Your order {7100 + call} is ready."]
    ]
    (path := tmp_path / "log.csv").write_text("\n".join(["session,text", *rows]))
    return path


@pytest.mark.parametrize("suffix", WRITERS)
def test_a_suggestion_is_replaced_until_it_is_edited(log, suffix):
    target = log.with_name(f"prompts{suffix}")
    replay(log, suggest=target)
    assert "template-" in target.read_text()
    replay(log, suggest=target)
    target.write_bytes(edited := target.read_bytes().replace(b"Please hold", b"Kindly hold"))
    with pytest.raises(CommandError, match="would overwrite"):
        replay(log, suggest=target)
    assert target.read_bytes() == edited


@pytest.mark.parametrize("suffix", WRITERS)
@pytest.mark.parametrize("content", [b"id,text\nhold,Hold.\n", b"id,en,mr\n", b"# Mine\n", b"\xff\xfe"])
def test_the_users_own_file_is_left_alone(log, suffix, content):
    (target := log.with_name(f"mine{suffix}")).write_bytes(content)
    with pytest.raises(CommandError, match="did not write"):
        replay(log, suggest=target)
    assert target.read_bytes() == content
