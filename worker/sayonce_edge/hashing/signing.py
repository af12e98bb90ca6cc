"""Signatures under `SAYONCE_SECRET`. Each purpose has its own key, so one never passes for another."""

import base64
import hmac

MIN_SECRET_CHARACTERS = 16


def b64(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).rstrip(b"=").decode()


def unb64(text: str) -> bytes:
    return base64.urlsafe_b64decode(text + "=" * (-len(text) % 4))


class Signer:
    def __init__(self, secret: str, purpose: str) -> None:
        self._key = hmac.digest(secret.encode(), purpose.encode(), "sha256")

    def sign(self, message: bytes) -> str:
        return b64(hmac.digest(self._key, message, "sha256"))

    def verifies(self, message: bytes, signature: str) -> bool:
        return hmac.compare_digest(self.sign(message).encode(), signature.encode(errors="replace"))
