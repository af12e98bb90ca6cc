"""Recomputes the golden vectors of key version 1. It runs on Pyodide too, so it imports only the edge."""

import json

from sayonce_edge.dialects import DIALECTS
from sayonce_edge.hashing.fingerprints import semantic
from sayonce_edge.http.messages import Request
from sayonce_edge.keys.cache_keys import Keys, Role
from sayonce_edge.keys.profiles import Profiles
from sayonce_edge.model.rules import Reuse
from sayonce_edge.text.repair import repair
from sayonce_edge.text.split import split


def computed(vectors, case):
    request = Request("POST", case["path"], case["query"], body=json.dumps(case["body"]).encode())
    dialect = next(each for each in DIALECTS.values() if each.route.fullmatch(request.path))
    speech = dialect.parse(request, dialect.route.fullmatch(request.path))
    resolved = Profiles.from_json(vectors["voices"]).resolve(speech)
    keys, language = Keys(bytes.fromhex(vectors["salt"]), case["tenant"]), resolved.params.language
    repaired = repair(speech.text, language)
    spoken = resolved.spoken(repaired)
    pieces = split(speech.text, language, clauses=resolved.rules.reuse is Reuse.CLAUSE)
    return {
        "repaired": repaired,
        "spoken": spoken,
        "semantic": f"{semantic(repaired):016x}",
        "phoneme": keys.fingerprint(spoken),
        "rendition": keys.rendition(spoken, resolved, speech),
        "clips": [[piece, keys.clip(resolved.spoken(repair(piece, language)), resolved)] for piece in pieces],
        "private_slot": keys.clip(spoken, resolved, Role.SLOT, speech.context, "subject-1"),
    }


def mismatches(vectors):
    return [case["name"] for case in vectors["cases"] if computed(vectors, case) != case["expected"]]
