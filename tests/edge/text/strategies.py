"""Random texts that are dense in the cases the rules care about."""

import os

from hypothesis import settings
from hypothesis import strategies as st

seeded = settings(
    derandomize=True, database=None, deadline=None, max_examples=int(os.environ.get("TEXT_EXAMPLES", "300"))
)

SPELLING = [
    *"अआइएऍॲकतनमरयह़्ािेैॅॉंँः",
    *"\u0931\u095b\u200b\u200c\u200d\xad\ufeff\xa0\u0301\u0323\u05b4",
    *" \t\r\n:|।.ae1１ﬁبകก😀",
    "र्",
    "दु",
    "स्वत",
]
PROSE = [
    *["Hello", "The", "world", "a", "I", "No", "Dr", "p.m", "etc", "café", "1", "2", "one", "Ｔｈｅ", "ﬁne"],
    *[
        "नमस्कार",
        "आहे",
        "डॉ",
        "डा\u0945",
        "हो",
        "ल",
        "स्वत",
        "र्\u200dया",
        "५",
        "你",
        "好",
        "😀",
        "<b>",
        "</b>",
        "<break/>",
    ],
    *[" ", " ", " ", ". ", ". ", ". ", "? ", ", ", "\n", "\r\n", "\xa0", "\u200b", "\u200d", "\xad"],
    *".!…।|。，:;\"'“”()[]<-/",
]

languages = st.sampled_from(["mr", "hi", "en", "zh", "ne", None])
spellings = st.lists(st.sampled_from(SPELLING), max_size=20).map("".join)
prose = st.lists(st.sampled_from(PROSE), min_size=4, max_size=40).map("".join)
