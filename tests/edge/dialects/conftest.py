import pytest

from tests.support.sdks import sdks


@pytest.fixture
def sections(sim):
    """An engine of each hosted kind, and a voice profile on each."""
    return {
        "engines": {kind: {"kind": kind, "base_url": sim.url} for kind in ("sarvam", "openai")},
        "voices": {
            "asha": {"engine": "eleven", "voice": "ASHA_ID", "model": "eleven_v3", "language": "mr-IN"},
            "ravi": {"engine": "eleven", "voice": "RAVI_ID", "model": "eleven_v3", "language": "mr-IN"},
            "meera": {"engine": "sarvam", "voice": "ritu", "model": "bulbul:v3", "language": "mr-IN"},
            "kiran": {"engine": "openai", "voice": "coral", "model": "tts-1", "language": "mr-IN"},
        },
    }


@pytest.fixture
async def gateway(start, sections):
    async with start(**sections) as started:
        yield started


@pytest.fixture
async def sdk(gateway):
    async with sdks(gateway.url) as clients:
        yield clients
