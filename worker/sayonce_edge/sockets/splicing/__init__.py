"""Making one valid stream of a context's sentences, each of which was encoded alone. Nothing is decoded."""

from sayonce_edge.model.formats import AudioFormat, Codec
from sayonce_edge.sockets.splicing.flac import Flac
from sayonce_edge.sockets.splicing.framed import Adts, Mp3
from sayonce_edge.sockets.splicing.ogg import OggOpus
from sayonce_edge.sockets.splicing.samples import Samples, Wav
from sayonce_edge.sockets.splicing.splicer import Splicer

_SPLICERS: dict[Codec, type[Splicer]] = {
    Codec.PCM: Samples,
    Codec.ULAW: Samples,
    Codec.ALAW: Samples,
    Codec.WAV: Wav,
    Codec.FLAC: Flac,
    Codec.MP3: Mp3,
    Codec.AAC: Adts,
    Codec.OPUS: OggOpus,
}


def splicer_for(audio_format: AudioFormat) -> Splicer:
    return _SPLICERS[audio_format.codec](audio_format)
