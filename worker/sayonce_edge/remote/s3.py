"""Reading the store over S3's HTTP API, since a Worker cannot carry boto3."""

import hmac
import logging
import re
import time
from collections.abc import Callable
from hashlib import sha256
from urllib.parse import quote

from sayonce_edge.errors import Cause, Refusal
from sayonce_edge.http.messages import TooLarge
from sayonce_edge.remote.platform import Platform, Unreachable
from sayonce_edge.remote.settings import Bucket

log = logging.getLogger(__name__)

_STALL_SECONDS = 3
_TRIES = 2
"""A healthy S3 still answers the odd request with a 500 or a 503, and expects it to be sent again."""
_FAILURES_TO_BACK_OFF = 3
_BACK_OFF_SECONDS = 5
_ERROR_CODE = re.compile(rb"<Code>([A-Za-z]{1,64})</Code>")
# Without permission to list the bucket, a missing object is denied rather than not found.
_MISSING = (b"NoSuchKey", b"AccessDenied")
_NO_BODY = sha256(b"").hexdigest()


class S3Reader:
    """After several failures in a row, only one read in a while is tried. The rest fail at once."""

    def __init__(
        self, bucket: Bucket, platform: Platform, clock: Callable[[], float], max_bytes: int
    ) -> None:
        self._bucket = bucket
        self._platform = platform
        self._clock = clock
        self._max_bytes = max_bytes
        self._failures = 0
        self._last_try = 0.0

    async def read(self, name: str) -> bytes | None:
        now = self._clock()
        if self._failures >= _FAILURES_TO_BACK_OFF and abs(now - self._last_try) < _BACK_OFF_SECONDS:
            raise _unavailable()
        self._last_try = now
        try:
            data = await self._get(name, now)
        except Unreachable as error:
            self._failures += 1
            log.warning("The store cannot be read: %s", error)
            raise _unavailable() from None
        except TooLarge:
            raise Refusal(Cause.UNAVAILABLE, "A stored object is too large for the edge to hold.") from None
        self._failures = 0
        return data

    async def _get(self, name: str, now: float) -> bytes | None:
        url, headers = signed_get(self._bucket, name, now)
        for _ in range(_TRIES):
            response = await self._platform.fetch("GET", url, headers, b"", _STALL_SECONDS)
            data = await response.read(self._max_bytes)
            if response.status < 500:
                break
        if response.status == 200:
            return data
        code = _ERROR_CODE.search(data)
        if code and code[1] in _MISSING:
            return None
        raise Unreachable(f"it answered {response.status} {code[1].decode() if code else 'with no code'}.")


def _unavailable() -> Refusal:
    return Refusal(Cause.UNAVAILABLE, "The store is not answering.", retry_after=_BACK_OFF_SECONDS)


def signed_get(bucket: Bucket, name: str, now: float) -> tuple[str, dict[str, str]]:
    """The URL and headers of a GET, under AWS Signature Version 4."""
    server, path = _location(bucket, name)
    stamp = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime(now))
    headers = {"x-amz-content-sha256": _NO_BODY, "x-amz-date": stamp}
    if bucket.token:
        headers["x-amz-security-token"] = bucket.token
    covered = {"host": server.partition("://")[2], **headers}
    names = ";".join(covered)
    canonical = "\n".join(["GET", path, "", *map(":".join, covered.items()), "", names, _NO_BODY])

    scope = f"{stamp[:8]}/{bucket.region}/s3/aws4_request"
    statement = "\n".join(["AWS4-HMAC-SHA256", stamp, scope, sha256(canonical.encode()).hexdigest()])
    signature = f"AWS4{bucket.secret}".encode()
    for part in (*scope.split("/"), statement):
        signature = hmac.digest(signature, part.encode(), "sha256")
    headers["authorization"] = (
        f"AWS4-HMAC-SHA256 Credential={bucket.key_id}/{scope}, "
        f"SignedHeaders={names}, Signature={signature.hex()}"
    )
    return server + path, headers


def _location(bucket: Bucket, name: str) -> tuple[str, str]:
    path = quote(f"/{bucket.prefix}{name}")
    if bucket.endpoint:
        return bucket.endpoint, f"/{bucket.name}{path}"
    aws = f"s3.{bucket.region}.amazonaws.com" + (".cn" if bucket.region.startswith("cn-") else "")
    # AWS's certificate does not cover a bucket with a dot in its name.
    if "." in bucket.name:
        return f"https://{aws}", f"/{bucket.name}{path}"
    return f"https://{bucket.name}.{aws}", path
