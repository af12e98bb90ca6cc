"""What the edge gathers from the registered dialects."""

from pathlib import Path

import pytest

import sayonce_edge
from sayonce_edge.dialects import DIALECTS, KEY_HEADERS
from tests.support.gateway import VOICE, key_for

EDGE = Path(sayonce_edge.__file__).parent


def test_every_folder_is_registered_under_its_own_name():
    assert set(DIALECTS) == {path.parent.name for path in EDGE.glob("dialects/*/__init__.py")}


@pytest.mark.parametrize("name", sorted(DIALECTS.keys() - {"native"}))
def test_the_edge_names_a_provider_only_in_its_folder(name):
    quoted = [f'"{each}"' for each in (name, DIALECTS[name].key_header) if each]
    for path in EDGE.rglob("*.py"):
        if path.parent.name != name and path != EDGE / "dialects" / "__init__.py":
            assert not [each for each in quoted if each in path.read_text(encoding="utf-8")], path


async def test_the_earlier_dialects_key_header_is_read_first(start):
    async with start(server={"auth": "keys"}) as gateway:
        body = {"text": "Please hold.", "voice": VOICE}
        names = [*KEY_HEADERS, "authorization"]
        assert names.index("xi-api-key") < names.index("api-subscription-key")
        for index, name in enumerate(KEY_HEADERS):
            later = names[index + 1 :]
            good_first = dict.fromkeys(later, "Bearer wrong") | {name: key_for()}
            assert (await gateway.client.post("/v1/speech", json=body, headers=good_first)).status_code == 200
            bad_first = {name: "sayonce_wrong", "authorization": f"Bearer {key_for()}"}
            assert (await gateway.client.post("/v1/speech", json=body, headers=bad_first)).status_code == 401
            proxied = bad_first | {name: "a proxy's own key"}
            assert (await gateway.client.post("/v1/speech", json=body, headers=proxied)).status_code == 200
