import pytest

from sayonce_edge.sockets import lines


@pytest.fixture(autouse=True)
def no_idle_wait(monkeypatch):
    """Silence releases no text, so a test that gets audio has paid no wait."""
    monkeypatch.setattr(lines, "STOP_WAIT_SECONDS", 3600)
    monkeypatch.setattr(lines, "REST_WAIT_SECONDS", 3600)


@pytest.fixture
def short_waits(no_idle_wait, monkeypatch):
    monkeypatch.setattr(lines, "STOP_WAIT_SECONDS", 0.01)
    monkeypatch.setattr(lines, "REST_WAIT_SECONDS", 0.01)
