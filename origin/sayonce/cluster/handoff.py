"""Passing a clip to another origin through Valkey, when too few have heard it for the store to hold it.

Valkey may write to its own disk, so a loan is encrypted. The key comes from the store's salt, which Valkey
never sees.
"""

import secrets

from sayonce.audio.clip import Clip
from sayonce.cache.clip_spec import ClipSpec
from sayonce.cluster.connection import Cluster, LuaScript
from sayonce_edge.keys.cache_keys import Keys
from sayonce_edge.model.records import Record, pack, unpack

LOAN_SECONDS = 60
MAX_LOAN_BYTES = 2 * 1024 * 1024
_NONCE_BYTES = 12
_PUT = "return redis.call('SET', KEYS[1], ARGV[1], 'EX', ARGV[2])"
_GET = "return redis.call('GET', KEYS[1])"


async def lend(cluster: Cluster, keys: Keys, spec: ClipSpec, clip: Clip) -> None:
    from cryptography.hazmat.primitives.ciphers.aead import AESGCM  # Only a cluster needs it.

    name, nonce = _name(spec), secrets.token_bytes(_NONCE_BYTES)
    if len(clip.pcm) <= MAX_LOAN_BYTES:
        plain = pack(name, Record(clip.to_meta(), clip.pcm, 0, None))
        sealed = nonce + AESGCM(_key(keys, name)).encrypt(nonce, plain, None)
        await cluster.run(LuaScript(_PUT, [name], [sealed, LOAN_SECONDS]))


async def borrow(cluster: Cluster, keys: Keys, spec: ClipSpec) -> Clip | None:
    from cryptography.exceptions import InvalidTag
    from cryptography.hazmat.primitives.ciphers.aead import AESGCM

    name = _name(spec)
    if not (sealed := await cluster.run(LuaScript(_GET, [name]))):
        return None
    try:
        plain = AESGCM(_key(keys, name)).decrypt(sealed[:_NONCE_BYTES], sealed[_NONCE_BYTES:], None)
    except (InvalidTag, ValueError):
        return None
    return Clip.from_record(unpack(name, plain))


def _name(spec: ClipSpec) -> str:
    """After a purge, nobody asks for a loan from before it."""
    return f"loan:{spec.key}:{spec.generation}"


def _key(keys: Keys, name: str) -> bytes:
    # No subject can hold a line break, so this is never a subject's tag, and those are stored.
    return bytes.fromhex(keys.subject(f"\n{name}"))
