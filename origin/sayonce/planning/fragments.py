"""What stays personal when a personal sentence is cut up.

Alone, "Asha," or "March" shows no reason, since the words that gave it away are in another fragment. So a
fragment inherits the sentence's reason if it holds any part of what the personal test found. It also does if
it might hold a name that the test missed, which the whole sentence would have shielded.
"""

import re
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate

from sayonce.planning.cuts import Cut
from sayonce_edge.text.abbreviations import SENTENCE_OPENERS
from sayonce_edge.text.characters import DEVANAGARI
from sayonce_edge.text.personal import findings, plain

_CAPITALISED = re.compile(r"(?<![\w'’])([A-Z][a-z]+)(,|['’]s\b)?")
_COURTESY = re.compile(
    "Alright|Hi|Hey|Welcome|Dear|Congratulations|Perfect|Right|"
    "नमस्कार|नमस्ते|धन्यवाद|कृपया|हो|होय|ठीक|आहे|है|हाँ|जी|माफ|करा|क्षमस्व|अभिनंदन|प्रिय|ग्राहक"
)
_TITLE = re.compile(
    f"(?<![{DEVANAGARI}])(?:श्री|श्रीमती|सौ\\.|कु\\.|डॉ\\.|यांच[{DEVANAGARI}]+|यांना|जी)(?![{DEVANAGARI}])|先生|女士|小姐"
)
# Up to three words that commas set off, as in "नमस्कार आशा, ...".
_ADDRESS = re.compile(f"(?:^|, )((?:[{DEVANAGARI}]+ ){{0,2}}[{DEVANAGARI}]+)(?=,)")
_LAST_ADDRESS = re.compile(f", ((?:[{DEVANAGARI}]+ ){{0,2}}[{DEVANAGARI}]+)[.!?।]*\\s*\\Z")


def guarded(cuts: Sequence[Cut], texts: Sequence[str], reason: str) -> list[Cut]:
    """`cuts` of a sentence that is personal for `reason`, and their repaired `texts`."""
    holders = _holders(texts, reason)
    return [
        replace(each, personal=reason)
        if at in holders or _may_name(text, texts[at - 1] if at else None, is_last=at + 1 == len(cuts))
        else each
        for at, (each, text) in enumerate(zip(cuts, texts, strict=True))
    ]


def _holders(texts: Sequence[str], reason: str) -> set[int]:
    """Which fragments hold something personal."""
    texts = [plain(text) for text in texts]
    found = set(findings(" ".join(texts)))
    if reason not in {each.reason for each in found}:
        # It lay in markup, or a cut went through a word. No fragment can be cleared.
        return set(range(len(texts)))
    ends = list(accumulate(len(text) + 1 for text in texts))
    return {
        at
        for _, start, end in found
        for at in range(bisect_right(ends, start), bisect_right(ends, end - 1) + 1)
    }


def _may_name(text: str, before: str | None, *, is_last: bool) -> bool:
    for word in _CAPITALISED.finditer(text):
        opens_sentence = before is None and word.start() == 0 and not word[2]
        if not (opens_sentence or word[1] in SENTENCE_OPENERS or _COURTESY.fullmatch(word[1])):
            return True
    text = text if before is None else f", {text}" if before.endswith(",") else f"… {text}"
    addresses = _ADDRESS.findall(text) + (_LAST_ADDRESS.findall(text) if is_last else [])
    return bool(_TITLE.search(text)) or not all(map(_COURTESY.fullmatch, " ".join(addresses).split()))
