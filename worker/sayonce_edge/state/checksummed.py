"""JSON documents that show when they are damaged: a line of SHA-256, then the JSON it covers."""

import hashlib
import json
from typing import Any

from sayonce_edge.http.messages import json_bytes


def seal(value: Any) -> bytes:
    payload = json_bytes(value)
    return hashlib.sha256(payload).hexdigest().encode() + b"\n" + payload


def unseal(data: bytes) -> Any:
    digest, _, payload = data.partition(b"\n")
    if hashlib.sha256(payload).hexdigest().encode() != digest:
        raise ValueError("the checksum does not match")
    return json.loads(payload)
