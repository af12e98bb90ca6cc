"""Every setting of `sayonce.toml`, declared once with its meaning."""

import ipaddress
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, JsonValue

from sayonce.listening.transcript import DEFAULT_MODEL
from sayonce_edge.model.request import MAX_SPEED, MIN_SPEED
from sayonce_edge.model.rules import Context, Gate, Match, Mode, Reuse, Rules, StoreMode
from sayonce_edge.text.language import canonical
from sayonce_edge.text.repair import repair
from sayonce_edge.text.screen import speakable

MINUTE, DAY = 60, 86400
MEGABYTE = 1024 * 1024
_RULES = Rules()
_MOST_LISTED, _LONGEST_LISTED = 1000, 100


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False)


def _choice(default: Any, description: str) -> Any:
    """An enum, which TOML spells as a string."""
    return Field(default=default, description=description, strict=False)


def _host_and_port(listen: str) -> tuple[str, int]:
    host, _, port = listen.rpartition(":")
    if not (host and port.isascii() and port.isdigit() and int(port) <= 65535):
        raise ValueError('must be HOST:PORT, such as "127.0.0.1:8787"')
    return host.strip("[]"), int(port)


def _checked_listen(listen: str) -> str:
    _host_and_port(listen)
    return listen


class ServerSettings(Section):
    listen: Annotated[str, AfterValidator(_checked_listen)] = Field(
        default="127.0.0.1:8787",
        description="The address to listen on, for gRPC too. Port 0 takes any free port.",
    )
    auth: Literal["none", "keys"] = Field(
        default="none", description="`none` serves loopback only. `keys` needs `SAYONCE_SECRET`."
    )
    drain_seconds: float = Field(default=20, ge=0, description="How long a stop waits for running replies.")
    replies_mb: float = Field(
        default=128, ge=16, description="Memory for replies in flight. Past it, new ones get a 503."
    )
    tls_cert: str | None = Field(
        default=None, description="A PEM certificate chain. With it, the server speaks TLS."
    )
    tls_key: str | None = Field(default=None, description="Its private key, unless that is in the same file.")
    metrics_listen: Annotated[str, AfterValidator(_checked_listen)] | None = Field(
        default=None, description="An address for every tenant's metrics, with no key. Keep it private."
    )
    log_format: Literal["text", "json"] = Field(default="text", description="How log lines are written.")
    log_requests: bool = Field(
        default=False, description="Log every request, not only those that fail with a 5xx."
    )
    traces: bool = Field(default=False, description="Export OpenTelemetry traces. Needs the `otel` extra.")

    @property
    def address(self) -> tuple[str, int]:
        return _host_and_port(self.listen)

    @property
    def url(self) -> str:
        """How a program on this machine reaches the server."""
        host, port = self.address
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
        return f"{'https' if self.tls_cert else 'http'}://{f'[{host}]' if ':' in host else host}:{port}"

    @property
    def is_loopback(self) -> bool:
        try:
            return ipaddress.ip_address(self.address[0]).is_loopback
        except ValueError:
            return self.address[0] == "localhost"


class StoreSettings(Section):
    url: str = Field(
        default="./.sayonce", description="A folder, relative to the config file, or `s3://bucket/prefix`."
    )
    memory_mb: float = Field(
        default=256, ge=0, description="Audio held in memory, by edge and origin together."
    )
    max_gb: float = Field(default=10, gt=0, description="The store's size. Published audio is never evicted.")
    refresh_seconds: float = Field(
        default=1, gt=0, le=15, description="How often to look for purges and revocations by other processes."
    )


class ClusterSettings(Section):
    url: str | None = Field(
        default=None, description="A Valkey, as `redis://HOST:PORT` or `rediss://HOST:PORT`."
    )
    url_env: str | None = Field(
        default=None, description="Or the variable that holds a URL with a password in it."
    )
    prefix: str = Field(
        default="sayonce:", description="Starts every key, so that deployments can share a Valkey."
    )


class TranscriptionSettings(Section):
    enabled: bool = Field(default=True, description="Whether to transcribe. It needs the `listen` extra.")
    model: str = Field(
        default=DEFAULT_MODEL, min_length=1, description="The Whisper model for every request."
    )
    workers: int = Field(
        default=1, ge=1, description="The most processes for uploads, and again for sockets."
    )
    threads: int = Field(default=1, ge=1, description="The cores that each process may use.")
    nice: int = Field(
        default=10, ge=0, le=19, description="How far uploads yield to other work. Sockets yield half as far."
    )
    queue: int = Field(
        default=8, ge=1, description="Uploads at once. Past it, a key that has one gets a 503."
    )
    sockets: int = Field(default=4, ge=1, description="Open sockets. Past it, a key that has one gets a 503.")
    upload_mb: float = Field(default=25, gt=0, description="The largest file.")
    upload_minutes: float = Field(default=120, gt=0, description="The longest audio in a file.")
    model_wait_seconds: float = Field(
        default=60, gt=0, description="How long a caller waits for the model to download and load."
    )


class KeepSettings(Section):
    min_callers: int = Field(
        default=5, ge=1, le=100, description="So many callers must hear a clip in a day before it is stored."
    )
    once_minutes: float = Field(default=30, ge=0, description="How long memory holds a clip seen once.")
    repeated_days: float = Field(default=7, gt=0, description="A repeated clip's life, from its last use.")
    hot_days: float = Field(default=90, gt=0, description="A hot clip's life, from its last use.")
    hot_sightings: int = Field(default=10, ge=1, le=100, description="Over this many a day make a clip hot.")
    private_minutes: float = Field(default=60, gt=0, description="A private clip's life.")
    stale_days: float = Field(
        default=1, ge=0, description="How long an expired clip stays, for engine outages."
    )
    repeated_edge_minutes: float = Field(default=30, ge=0, description="A repeated reply's life at the edge.")
    hot_edge_minutes: float = Field(
        default=1440, ge=0, description="A hot or published reply's life at the edge."
    )
    anonymous_seconds: float = Field(
        default=600, ge=0, description="The gap after which a sighting with no session or subject counts."
    )
    tracked_texts: int = Field(default=100_000, ge=1, description="How many texts' sightings are remembered.")


def _checked_values(values: tuple[str, ...]) -> tuple[str, ...]:
    for value in values:
        if not any(map(str.isalnum, value)) or len(value) > _LONGEST_LISTED:
            raise ValueError(
                f"{value[:40]!r} must have a letter or a digit, and at most {_LONGEST_LISTED} characters"
            )
    return tuple(repair(value, None) for value in values)


def _checked_words(say_as: dict[str, str]) -> dict[str, str]:
    """A clip can end between any two words, so a phrase could be respelt in one reply and not in another."""
    repaired = {repair(word, None): repair(said, None) for word, said in say_as.items()}
    for word, said in repaired.items():
        if " " in word or not speakable(word) or len(word) > _LONGEST_LISTED:
            raise ValueError(f"{word[:40]!r} must be one word. List each word of a phrase by itself")
        if not speakable(said) or set(said) & set("<>[]&") or len(said) > _LONGEST_LISTED:
            raise ValueError(
                f"{word!r} must be said as up to {_LONGEST_LISTED} characters of words, with no < > [ ] &"
            )
    return repaired


class DefaultSettings(Section):
    """What a voice profile may say, and `[defaults]` says for it."""

    engine: str | None = Field(default=None, description="The name of an `[engines.NAME]` section.")
    model: str | None = Field(default=None, description="The engine's model.")
    language: Annotated[str | None, AfterValidator(canonical)] = Field(
        default=None, description="A tag such as `mr-IN`. It picks the text rules, and goes to the engine."
    )
    speed: float | None = Field(
        default=None, ge=MIN_SPEED, le=MAX_SPEED, description="1 is the voice's own rate."
    )
    pitch: float | None = Field(default=None, ge=-1, le=1, description="0 is the voice's own pitch.")
    style: float | str | None = Field(default=None, description="The engine's style.")
    settings: dict[str, JsonValue] = Field(default={}, description="Voice settings, such as `stability`.")
    options: dict[str, JsonValue] = Field(
        default={}, description="Other fields for the engine, such as `seed`."
    )
    reuse: Reuse = _choice(_RULES.reuse, "The size of a clip.")
    splice_numbers: bool = Field(
        default=_RULES.splice_numbers, description="Speak numbers apart, and reuse the words around them."
    )
    compose_numbers: bool = Field(
        default=_RULES.compose_numbers, description="Make numbers from cached words, with no engine call."
    )
    strip_markdown: bool = Field(
        default=_RULES.strip_markdown, description="Leave markdown and emoji out of the speech and the key."
    )
    match: Match = _choice(_RULES.match, "`lenient` also merges spellings that engines may say differently.")
    mode: Mode = _choice(_RULES.mode, "`observe` forwards each text whole and reports what would be saved.")
    context: Context = _choice(_RULES.context, "`key` puts `previous_text` and its kin into the key.")
    store: StoreMode = _choice(
        _RULES.store, "The store mode, when neither the request nor its key names one."
    )
    gate: Gate = _choice(_RULES.gate, "What happens to text that looks like noise.")
    first_audio_timeout: float | None = Field(
        default=None, gt=0, description="Seconds to wait for a call's first audio."
    )
    fallback: str | None = Field(default=None, description="The profile that speaks when the engine cannot.")
    apology: str | None = Field(
        default=None, description="A published text to play when nothing else can be."
    )
    ignore_fields: tuple[str, ...] = Field(
        default=(), strict=False, description="A client's own fields, to keep from the key and the engine."
    )
    public_values: Annotated[tuple[str, ...], AfterValidator(_checked_values)] = Field(
        default=(),
        strict=False,
        max_length=_MOST_LISTED,
        description="Helplines and fees that are not personal.",
    )
    say_as: Annotated[dict[str, str], AfterValidator(_checked_words)] = Field(
        default={}, max_length=_MOST_LISTED, description="Words to respell for the engine."
    )


_Weights = dict[str, Annotated[float, Field(ge=0)]]
_SPLIT = "The profiles that share this one's sessions, each with its weight."


class VoiceSettings(DefaultSettings):
    voice: str = Field(min_length=1, description="The engine's id for the voice.")
    split: _Weights = Field(default={}, description=_SPLIT)


class SplitSettings(Section):
    """A profile that has no voice of its own."""

    split: _Weights = Field(description=_SPLIT)
