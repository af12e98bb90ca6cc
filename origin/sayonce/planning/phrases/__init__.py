"""`reuse = "phrase"`: a sentence that is not cached, as phrases that are and the gaps between them.

    Your reservation at | Bella Italia | is confirmed.
    phrase                gap            phrase

| file | what it does |
| --- | --- |
| `seams.py` | where a sentence may be cut, and which of its words no phrase may hold |
| `wording.py` | a sentence as the phrases that it could have, with their keys and parts |
| `cover.py` | which of the known phrases are worth their joins |

`cache/phrase_index.py` learns which phrases to cut. `replies/phrases.py` does the cutting in a gateway, and
`cache/shadow_phrases.py` stands in for that in a replay.
"""
