"""A worker that answers with its process id, and then does what the job says."""

import os
import sys
import threading

from sayonce.engines.local.frames import serve


def obey(job, output):
    print(job, flush=True)
    print(job, file=sys.stderr, flush=True)
    output.audio(str(os.getpid()).encode())
    match job["then"]:
        case "crash":
            os._exit(1)
        case "hang":
            threading.Event().wait()
        case "raise":
            raise ValueError(job["text"])
        case "flood":
            while True:
                output.audio(bytes(2**16))


if __name__ == "__main__":
    serve(obey)
