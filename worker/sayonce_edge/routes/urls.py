"""Audio by URL: `GET /v1/speech.EXT`, and signed links to audio that the origin holds."""

import json
import re
from dataclasses import astuple, dataclass
from typing import Any

from sayonce_edge.dialects import native
from sayonce_edge.errors import Cause, Refusal
from sayonce_edge.hashing.signing import Signer, b64, unb64
from sayonce_edge.http.fields import Fields, invalid, query_fields
from sayonce_edge.http.messages import json_bytes
from sayonce_edge.model.formats import AudioFormat, Codec, format_named
from sayonce_edge.model.request import SpeechRequest
from sayonce_edge.state.edge_state import EdgeState

SPEECH_URL = re.compile(r"/v1/speech\.(?P<ending>[^/]*)")
LINK_URL = re.compile(r"/v1/links/(?P<claims>[^/.]+)\.(?P<signature>[^/.]+)\.(?P<ending>[^/.]+)")
DEFAULT_LINK_SECONDS = 3600
MAX_LINK_SECONDS = 7 * 86400

# Asterisk's names for bare PCM. Each states its rate, so `format` cannot change it.
_SIGNED_LINEAR = {
    "sln": "pcm_8000",
    "sln12": "pcm_12000",
    "sln16": "pcm_16000",
    "sln24": "pcm_24000",
    "sln32": "pcm_32000",
    "sln44": "pcm_44100",
    "sln48": "pcm_48000",
    "sln96": "pcm_96000",
    "sln192": "pcm_192000",
}
# Asterisk goes by the ending alone, and takes `wav` to mean 8 kHz.
FORMAT_BY_ENDING = {
    "mp3": "mp3_44100_128",
    "wav": "wav_8000",
    "ulaw": "ulaw_8000",
    "alaw": "alaw_8000",
    "ogg": "opus_48000_64",
    "opus": "opus_48000_64",
    "pcm": "pcm_24000",
    "g722": "g722_16000",
    "gsm": "gsm_8000",
    **_SIGNED_LINEAR,
}
_NAMES = ("text", "voice", "language", "model", "style", "speed", "pitch", "format")
_NUMBER = re.compile(r"-?(?:[0-9]{1,9}\.?[0-9]{0,9}|\.[0-9]{1,9})")


def speech_in_url(ending: str, query: str) -> SpeechRequest:
    """A URL is easily mistyped, so a name that is not known is refused rather than sent on."""
    if ending not in FORMAT_BY_ENDING:
        raise Refusal(Cause.UNKNOWN_FORMAT, f"End the path in one of .{', .'.join(FORMAT_BY_ENDING)}.")
    usual = format_named(FORMAT_BY_ENDING[ending])
    given: dict[str, Any] = {"format": usual.name, **query_fields(query)}
    given.pop("key", None)
    # FreeSWITCH takes the file's type from the URL's last dot, even one in the key or the text.
    # A final `ext=.wav` puts the right one last.
    if given.pop("ext", f".{ending}") != f".{ending}":
        raise invalid("ext", f".{ending}, as in the path")
    if unknown := next((name for name in given if name not in _NAMES), None):
        raise Refusal(Cause.INVALID_REQUEST, f"Unknown parameter {unknown[:40]!r}. Use {', '.join(_NAMES)}.")
    for name in ("speed", "pitch", "style"):
        if _NUMBER.fullmatch(given.get(name, "")):
            given[name] = float(given[name])
    speech = native.speech_from(Fields(given))
    if ending_of(speech.format) != ending_of(usual) or (ending in _SIGNED_LINEAR and speech.format != usual):
        raise invalid("format", f"of the kind that .{ending} names")
    return speech


def ending_of(audio_format: AudioFormat) -> str:
    if audio_format.is_wav:
        return "wav"
    return "ogg" if audio_format.codec is Codec.OPUS else audio_format.codec.value


@dataclass(frozen=True, slots=True)
class SignedLink:
    """All of it is visible in the URL, so none of it comes from the text."""

    tenant: str
    id: str
    expires: int
    format: str
    key_id: str
    """The access key that made it. Revoking the key ends its links."""


class LinkSigner:
    def __init__(self, secret: str) -> None:
        self._signer = Signer(secret, "link")

    def path(self, link: SignedLink) -> str:
        claims = b64(json_bytes(astuple(link)))
        return (
            f"/v1/links/{claims}.{self._signer.sign(claims.encode())}.{ending_of(format_named(link.format))}"
        )

    def verified(self, route: re.Match[str], state: EdgeState, now: float) -> SignedLink:
        if not self._signer.verifies(route["claims"].encode(), route["signature"]):
            raise Refusal(Cause.FORBIDDEN, "This is not a link of this gateway.")
        link = SignedLink(*json.loads(unb64(route["claims"])))
        ending = route["ending"]
        # Asterisk plays `.pcm` as µ-law, so a link to PCM also answers under its `.sln` ending.
        if ending != ending_of(format_named(link.format)) and _SIGNED_LINEAR.get(ending) != link.format:
            raise Refusal(Cause.NOT_FOUND, "This link's audio is in another format.")
        if link.expires <= now:
            raise Refusal(Cause.FORBIDDEN, "This link has expired.")
        if state.is_revoked(link.key_id):
            raise Refusal(Cause.FORBIDDEN, "The access key that made this link was revoked.")
        return link
