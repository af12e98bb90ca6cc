"""Making one valid stream of a context's sentences, each of which was encoded alone. Nothing is decoded."""

from sayonce_edge.errors import Cause, Refusal
from sayonce_edge.model.formats import IN_WAV, SAMPLE_BYTES, AudioFormat, Codec
from sayonce_edge.sockets.splicing.flac import Flac
from sayonce_edge.sockets.splicing.framed import Adts, Mp3
from sayonce_edge.sockets.splicing.ogg import OggOpus
from sayonce_edge.sockets.splicing.samples import Samples, Wav
from sayonce_edge.sockets.splicing.splicer import Splicer
from sayonce_edge.sockets.splicing.webm import WebmOpus

_SPLICERS: dict[Codec, type[Splicer]] = {
    **dict.fromkeys(SAMPLE_BYTES, Samples),
    **dict.fromkeys(IN_WAV, Wav),
    Codec.FLAC: Flac,
    Codec.MP3: Mp3,
    Codec.AAC: Adts,
    Codec.OPUS: OggOpus,
    Codec.WEBM: WebmOpus,
}


def splicer_for(audio_format: AudioFormat) -> Splicer:
    """G.722 and GSM are decoded by what came before, so a sentence that was encoded alone cannot follow."""
    if audio_format.codec not in _SPLICERS:
        raise Refusal(
            Cause.UNKNOWN_FORMAT, f"A socket cannot stream {audio_format.name}. Ask for it over HTTP."
        )
    return _SPLICERS[audio_format.codec](audio_format)
