"""The code blocks of docs/clients.md, by their headings."""

import re
import tomllib

from devtools.programs import ROOT
from tests.support.gateway import merged, settings_for

_PAGE = (ROOT / "docs" / "clients.md").read_text(encoding="utf-8")
_SECTIONS = (section.partition("\n") for section in re.split(r"^#+ ", _PAGE, flags=re.MULTILINE))
RECIPES = {
    title: block[1]
    for title, _, text in _SECTIONS
    if (block := re.search(r"```(?:python|toml)\n(.*?)```", text, re.DOTALL))
}


def settings(simulator_url, store):
    """The page's config, with keys, and with the simulator for both providers."""
    local = settings_for(
        simulator_url, store, server={"auth": "keys"}, engines={"sarvam": {"base_url": simulator_url}}
    )
    return merged(tomllib.loads(RECIPES["Setup"]), local)


def names(url, key, prefix=""):
    return {f"{prefix}url": url, f"{prefix}ws_url": url.replace("http", "ws"), f"{prefix}key": key}
