"""`sayonce stats`."""

import json
from collections.abc import Mapping

from sayonce.cli.common import ConfigOption, JsonOption, UrlOption, load_config, printable


def stats(as_json: JsonOption = False, config: ConfigOption = None, url: UrlOption = None) -> None:
    """Show what a running gateway has served and saved since it started."""
    from sayonce.cli.connection import run_on_gateway

    url = url or load_config(config).server.url
    counts = run_on_gateway(lambda gateway: gateway.admin("stats"), config, url, None)
    print(json.dumps(counts, ensure_ascii=False) if as_json else _described(counts))


def _described(counts: Mapping[str, Mapping[str, int]]) -> str:
    lines = []
    for title, tally in counts.items():
        if tally:
            figures = ", ".join(f"{printable(name)} {count:,}" for name, count in tally.items())
            lines.append(f"{title.replace('_', ' '):<12} {figures}")
    characters = counts["characters"]
    if observed := characters.get("observed"):
        lines.append(
            f"Caching would have saved {characters['would_cache'] / observed:.1%} of observed characters."
        )
    if cached_mode_total := characters.get("total", 0) - (observed or 0):
        lines.append(f"{characters['cached'] / cached_mode_total:.1%} of characters never reached an engine.")
    return "\n".join(lines) or "Nothing has been spoken yet."
