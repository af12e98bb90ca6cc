"""Sends a traffic log through a running gateway, and reports the characters that never reached the engine.

Replies go one at a time, in order, and as fast as they are answered; the log's times are not kept to. Every
miss is really synthesised, so put the simulator behind the gateway unless you mean to pay.
"""

import argparse
import os
import re
import sys
from itertools import islice
from pathlib import Path

import httpx

from sayonce.replay.log import Log, LogEntry, LogError


def cached_characters(client: httpx.Client, entry: LogEntry, voice: str | None) -> int:
    names = {"Sayonce-Session": entry.session, "Sayonce-Subject": entry.subject}
    reply = client.post(
        "/v1/speech",
        json={"text": entry.text, "voice": entry.voice or voice, "format": "pcm_24000"},
        headers={header.encode(): name.encode() for header, name in names.items() if name},
    )
    counts = re.fullmatch(r"total=\d+, cached=(\d+)", reply.headers.get("sayonce-characters", ""))
    if reply.status_code != 200 or not counts:
        sys.exit(f"The gateway answered {reply.status_code}: {reply.text[:200]}")
    return int(counts[1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("log", type=Path)
    parser.add_argument(
        "--url", default="http://127.0.0.1:8787", help="the gateway; its key is in SAYONCE_KEY"
    )
    parser.add_argument("--voice", help="for entries that name none")
    parser.add_argument("--limit", type=int, help="stop after this many replies")
    options = parser.parse_args()
    key = os.environ.get("SAYONCE_KEY")
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    replies = total = cached = 0
    try:
        with httpx.Client(base_url=options.url, headers=headers, timeout=120, trust_env=False) as client:
            for entry in islice(Log(options.log, "none"), options.limit):
                cached += cached_characters(client, entry, options.voice)
                replies, total = replies + 1, total + len(entry.text)
    except (LogError, httpx.HTTPError) as error:
        sys.exit(str(error))
    share = cached / (total or 1)
    print(f"{replies:,} replies: {cached:,} of {total:,} characters ({share:.2%}) never reached the engine.")


if __name__ == "__main__":
    main()
