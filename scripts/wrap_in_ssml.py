"""Rewrites a traffic log with each turn in SSML, and a break between its sentences."""

import argparse
import json
import sys

from sayonce_edge.text.split import split
from sayonce_edge.text.ssml import escaped


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="It filters JSON lines with a `text`.")
    parser.add_argument("--language", default="en")
    language = parser.parse_args().language
    for row in map(json.loads, sys.stdin):
        content = ' <break time="300ms"/> '.join(
            escaped(each.strip()) for each in split(row["text"], language)
        )
        print(json.dumps(row | {"text": f'<speak><prosody rate="slow">{content}</prosody></speak>'}))


if __name__ == "__main__":
    main()
