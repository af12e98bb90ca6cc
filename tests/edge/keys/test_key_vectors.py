"""Key version 1 is frozen. A failure here means that users would lose audio that they paid for."""

import hmac
import json

import pytest

from sayonce.config.loading import parse
from sayonce_edge.keys.profiles import Profiles
from tests.support.gateway import merged
from tests.support.paths import DATA
from tests.support.vectors import computed

VECTORS = json.loads((DATA / "key_vectors.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("case", VECTORS["cases"], ids=lambda case: case["name"])
def test_a_golden_vector(case):
    assert computed(VECTORS, case) == case["expected"]


def test_the_same_config_still_gives_the_same_voices():
    config = merged(VECTORS["config"], {"defaults": {"first_audio_timeout": 30}})
    assert parse(config).voices == Profiles.from_json(VECTORS["voices"])


def test_a_key_is_made_as_the_docs_say():
    [case] = [case for case in VECTORS["cases"] if case["name"] == "built-in English"]
    parameters = '{"engine.kind":"espeak","engine.revision":"1","language":"en","voice":"en-us"}'
    fields = ["1", "default", "clip", "Please hold.", "strict", parameters, "", "whole", ""]
    secret = hmac.digest(bytes.fromhex(VECTORS["salt"]), b"key", "sha256")
    message = "".join(f"{len(field)}:{field}" for field in fields).encode()
    assert case["expected"]["clips"] == [["Please hold.", hmac.digest(secret, message, "sha256").hex()]]
