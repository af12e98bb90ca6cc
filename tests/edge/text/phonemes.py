"""What real eSpeak NG says for a text. It runs in a process of its own, as it does for the gateway."""

import ctypes
import json
import os
import subprocess
import sys

import espeakng_loader

_SYNCHRONOUS, _UTF8, _IPA = 2, 1, 2


def phonemes(readings):
    """For each pair of a voice and a text, the IPA of each of its clauses."""
    done = subprocess.run(
        [sys.executable, __file__], input=json.dumps(readings), capture_output=True, text=True, check=True
    )
    return json.loads(done.stdout)


def _main():
    library = ctypes.CDLL(espeakng_loader.get_library_path())
    os.chdir(espeakng_loader.get_data_path())
    library.espeak_Initialize(_SYNCHRONOUS, 0, b".", 0)
    library.espeak_TextToPhonemes.restype = ctypes.c_char_p
    said, current = [], None
    for voice, text in json.load(sys.stdin):
        if voice != current:
            assert not library.espeak_SetVoiceByName(voice.encode())
            current = voice
        rest, clauses = ctypes.c_char_p(text.encode()), []
        while rest.value is not None:
            clauses.append(library.espeak_TextToPhonemes(ctypes.byref(rest), _UTF8, _IPA).decode().strip())
        said.append([clause for clause in clauses if clause])
    json.dump(said, sys.stdout)


if __name__ == "__main__":
    _main()
