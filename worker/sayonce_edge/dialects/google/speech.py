"""Reading the parts of a request that Google's unary and streaming calls share."""

from collections.abc import Mapping
from typing import Any

from sayonce_edge.dialects.google.languages import standard_language
from sayonce_edge.dialects.google.proto_json import camel_case, enum, in_camel_case, number, respelt
from sayonce_edge.errors import Cause, Refusal
from sayonce_edge.http.fields import Fields, invalid, present
from sayonce_edge.model.formats import COMPRESSED, OPUS_RATES, PCM_RATES, AudioFormat, Codec
from sayonce_edge.model.request import MAX_SPEED, MIN_SPEED, SEMITONES
from sayonce_edge.model.voice_params import MARKUP, VoiceParams
from sayonce_edge.text.ssml import SSML

BY_LANGUAGE = VoiceParams("by-language")
"""Stands for a request that names no voice, which Google then chooses by language and gender."""
DEFAULT_RATE = 24000
KBPS = 32

CODECS = {
    "LINEAR16": Codec.WAV,
    "MP3": Codec.MP3,
    "OGG_OPUS": Codec.OPUS,
    "MULAW": Codec.WAVULAW,
    "ALAW": Codec.WAVALAW,
    "PCM": Codec.PCM,
    "M4A": Codec.M4A,
}
STREAMED_CODECS = {"PCM": Codec.PCM, "MULAW": Codec.ULAW, "ALAW": Codec.ALAW, "OGG_OPUS": Codec.OPUS}
_ENCODINGS = {0: "AUDIO_ENCODING_UNSPECIFIED"} | dict(zip((1, 2, 3, 5, 6, 7, 8), CODECS, strict=True))
_GENDERS = dict(enumerate(("SSML_VOICE_GENDER_UNSPECIFIED", "MALE", "FEMALE", "NEUTRAL")))

MARKED_INPUTS = (SSML, MARKUP)
"""An option of one of these names is true if the text is to be read so, and not as plain text."""
SOUND_OPTIONS = {
    "prompt": "input",
    "custom_pronunciations": "input",
    "custom_voice": "voice",
    "voice_clone": "voice",
    "volume_gain_db": "audioConfig",
    "effects_profile_id": "audioConfig",
}
OPTIONS = SOUND_OPTIONS | {"ssml_gender": "voice", "advanced_voice_options": ""}
"""Each with the part of a request that holds it. An unknown field in a part is the option `PART.NAME`."""


def take_input(given: Fields, kinds: tuple[str, ...]) -> tuple[str, str]:
    """Which of the `kinds` of text it holds, and that text."""
    _refuse_speakers(given, "multi_speaker_markup")
    texts = [(kind, text) for kind in kinds if (text := given.text(kind)) is not None]
    if len(texts) != 1:
        raise invalid("input", f"an object with exactly one of {', '.join(kinds)}")
    return texts[0]


def take_format(audio: Fields, codecs: Mapping[str, Codec], default: str = "") -> AudioFormat:
    respelt(audio, "audio_encoding", "sample_rate_hertz")
    encoding = enum(audio, "audioEncoding", _ENCODINGS) or default
    if encoding not in codecs:
        raise Refusal(Cause.UNKNOWN_FORMAT, f"`audioEncoding` must be one of: {', '.join(codecs)}.")
    codec, rate = codecs[encoding], number(audio, "sampleRateHertz", 0, 2**31) or DEFAULT_RATE
    rates = sorted({*PCM_RATES, *OPUS_RATES}) if codec is Codec.OPUS else PCM_RATES
    if rate not in rates:
        raise Refusal(
            Cause.UNKNOWN_FORMAT, f"`sampleRateHertz` must be one of: {', '.join(map(str, rates))}."
        )
    if codec is Codec.OPUS:
        rate = next(each for each in OPUS_RATES if each >= rate)
    return AudioFormat(codec, int(rate), KBPS if codec in COMPRESSED else None)


def voice_params(top: Fields, given: Fields, audio: Fields, query: Mapping[str, str]) -> VoiceParams:
    """All that is left of a request, its input and its audio's config, once text and format are taken."""
    voice = respelt(top.object("voice"), "language_code", "model_name")
    parts = {"input": given, "voice": voice, "audioConfig": respelt(audio, "speaking_rate"), "": top}
    for option, part in OPTIONS.items():
        respelt(parts[part], option)
    _refuse_speakers(voice, "multi_speaker_voice_config")
    name, gender = _name(voice, "name"), enum(voice, "ssmlGender", _GENDERS)
    model, language = _name(voice, "modelName"), standard_language(voice.language("languageCode"))
    # Protobuf does not tell a zero from a field that is not set.
    speed, pitch = number(audio, "speakingRate", 0, MAX_SPEED), number(audio, "pitch", -SEMITONES, SEMITONES)
    if speed and speed < MIN_SPEED:
        raise invalid("audioConfig.speakingRate", f"at least {MIN_SPEED}")
    options: dict[str, Any] = present(
        ssml_gender=None if name else gender,
        volume_gain_db=number(audio, "volumeGainDb", -96, 16) or None,
        effects_profile_id=audio.items("effectsProfileId") or None,
        prompt=given.text("prompt") or None,
    )
    for option, part in OPTIONS.items():
        if value := parts[part].object(camel_case(option)).rest:
            options[option] = in_camel_case(value)
    for part, fields in parts.items():
        unknown = {f"{part}.{field}" if part else field: value for field, value in fields.rest.items()}
        if misplaced := unknown.keys() & {*OPTIONS, *map(camel_case, OPTIONS), *MARKED_INPUTS}:
            raise invalid(min(misplaced), "inside `input`, `voice` or `audioConfig`")
        options |= unknown
    pitch = pitch / SEMITONES if pitch else None
    return VoiceParams(name or "", model, language, speed or None, pitch, options=options, query=query)


def _name(voice: Fields, field: str) -> str | None:
    if voice.rest.get(field) == "":
        del voice.rest[field]
    return voice.name(field)


def _refuse_speakers(fields: Fields, name: str) -> None:
    """Cut into sentences, a dialogue would lose track of who is speaking."""
    if respelt(fields, name).rest.pop(camel_case(name), None):
        message = f"Sayonce does not take `{camel_case(name)}`. Send each speaker's turn as a request."
        raise Refusal(Cause.UNSUPPORTED_OPTION, message)
