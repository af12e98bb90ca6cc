"""`sayonce check`: the smoke test to run after a deploy."""

import secrets
import time
from typing import TYPE_CHECKING, Annotated

import typer

from sayonce.cli.common import CommandError, ConfigOption, VoiceOption, error_message, key_headers, printable

if TYPE_CHECKING:
    import httpx

_WORDS = "red blue green gold river cloud stone field bird horse lamp door north south quiet early"
_STANDING_SENTENCE = "The cache is working."
_TRIES = 6
"""Another origin, or a cache write that is still under way, can make a repeat miss at first."""
_PAUSE_SECONDS = 0.2
_TIMEOUT_SECONDS = 60


class _Failed(Exception):
    """A step got the wrong answer."""


class _Probe:
    """Says one new sentence, within one session. That is one sighting, so only memory ever holds it."""

    def __init__(self, client: "httpx.Client", voice: str | None) -> None:
        self._client = client
        self._text = f"Check {' '.join(secrets.choice(_WORDS.split()) for _ in range(7))}."
        self._voice = {"voice": voice} if voice else {}
        self._headers = {"sayonce-store": "auto", "sayonce-session": secrets.token_hex(8)}

    def miss(self) -> "httpx.Response":
        response = self._get(self._text, {}, 200)
        if "; fwd=" not in response.headers.get("cache-status", "") or not response.content:
            raise _Failed(f"a new sentence should be synthesised, but got {_described(response)}")
        return response

    def hit(self) -> "httpx.Response":
        return self._repeat(self._text, {}, "; hit", "a repeat should be a hit")

    def range(self) -> "httpx.Response":
        response = self._get(self._text, {"range": "bytes=0-1"}, 206)
        content_range = response.headers.get("content-range", "")
        if len(response.content) != 2 or not content_range.startswith("bytes 0-1/"):
            raise _Failed(f"asked for two bytes, but got {_described(response)}")
        return response

    def refusal(self) -> "httpx.Response":
        """A gateway with keys refuses the key. One without refuses the web page."""
        stranger = {"authorization": "Bearer not-a-key", "origin": "https://stranger.invalid"}
        return self._get(self._text, stranger, 401, 403)

    def cdn(self) -> "httpx.Response":
        wanted = "the edge's cache should answer (on Cloudflare it needs a custom domain)"
        return self._repeat(_STANDING_SENTENCE, {"sayonce-store": "shared"}, "; detail=edge", wanted)

    def _repeat(self, text: str, headers: dict[str, str], mark: str, wanted: str) -> "httpx.Response":
        for _ in range(_TRIES):
            response = self._get(text, headers, 200)
            if mark in response.headers.get("cache-status", "") and response.content:
                return response
            time.sleep(_PAUSE_SECONDS)
        raise _Failed(f"{wanted}, but got {_described(response)}")

    def _get(self, text: str, headers: dict[str, str], *statuses: int) -> "httpx.Response":
        query = {"text": text, **self._voice}
        response = self._client.get("/v1/speech.mp3", params=query, headers=self._headers | headers)
        if response.status_code not in statuses:
            raise _Failed(f"expected status {statuses[0]}, but got {_described(response)}")
        return response


def _described(response: "httpx.Response") -> str:
    summary = f"{len(response.content)} bytes, {response.headers.get('cache-status', 'no Cache-Status')}"
    return printable(f"{response.status_code}, {error_message(response.content, summary)[:500]}")


def check(
    url: Annotated[str, typer.Argument(help="The gateway. Put a server or admin key in SAYONCE_KEY.")],
    voice: VoiceOption = None,
    cdn: Annotated[
        bool, typer.Option("--cdn", help="Check the edge's cache too. This stores one fixed sentence.")
    ] = False,
    _config: ConfigOption = None,
) -> None:
    """Time a miss, a hit, a range and a refusal. It synthesises one short sentence and stores nothing."""
    import httpx

    failed = []
    try:
        with httpx.Client(base_url=url, headers=key_headers(), timeout=_TIMEOUT_SECONDS) as client:
            probe = _Probe(client, voice)
            for step in (probe.miss, probe.hit, probe.range, probe.refusal, *[probe.cdn] * cdn):
                try:
                    response = step()
                except _Failed as failure:
                    failed.append(step.__name__)
                    print(f"{step.__name__:8} FAILED  {failure}")
                else:
                    milliseconds = response.elapsed.total_seconds() * 1000
                    print(f"{step.__name__:8} ok {milliseconds:7.1f} ms  {_described(response)}")
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise CommandError(f"No whole answer from {url}: {error or type(error).__name__}") from None
    if failed:
        raise CommandError(f"Failed: {', '.join(failed)}.")
