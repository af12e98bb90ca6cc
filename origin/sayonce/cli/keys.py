"""`sayonce keys`. These work on the store, because only the holder of SAYONCE_SECRET can make a key."""

import secrets
import sys
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sayonce.cli.common import CommandError, ConfigOption, TenantOption, load_config, run
from sayonce_edge.auth.access import DEFAULT_TENANT, Access, AccessKeys, KeyRole
from sayonce_edge.http.cors import WEB_ORIGIN
from sayonce_edge.model.rules import StoreMode

if TYPE_CHECKING:
    from sayonce.state.issued_keys import IssuedKey, IssuedKeys
    from sayonce.state.shared_state import SharedState

_PUBLIC_RATE = 600

app = typer.Typer(no_args_is_help=True, help="Create, list and revoke access keys.")


@asynccontextmanager
async def _key_store(config: Path | None) -> AsyncIterator[tuple["IssuedKeys", "SharedState"]]:
    from sayonce.origin import blobs_for
    from sayonce.state.issued_keys import IssuedKeys
    from sayonce.state.shared_state import SharedState

    loaded = load_config(config)
    blobs = blobs_for(loaded)
    try:
        yield IssuedKeys(blobs), SharedState(blobs, loaded, time.time)
    finally:
        await blobs.close()


@app.command()
def create(
    role: Annotated[KeyRole, typer.Option(help="What the key may do.")] = KeyRole.SERVER,
    tenant: TenantOption = None,
    days: Annotated[float | None, typer.Option(min=0, max=36500, help="Expire after this many days.")] = None,
    store: Annotated[
        StoreMode | None, typer.Option(help="The store mode for requests that name none.")
    ] = None,
    budget: Annotated[
        int | None,
        typer.Option(min=1, help="Characters synthesised a day. It opens a public key to free text."),
    ] = None,
    rate: Annotated[
        int | None,
        typer.Option(min=1, help="Requests a minute.", show_default=f"{_PUBLIC_RATE} for a public key"),
    ] = None,
    origin: Annotated[
        list[str] | None, typer.Option(help="A web origin that may use this public key. Repeat it for more.")
    ] = None,
    config: ConfigOption = None,
) -> None:
    """Print a new key, alone, on standard output. It cannot be shown again."""
    from sayonce.config.loading import secret
    from sayonce.state.issued_keys import IssuedKey

    now = int(time.time())
    expires = None if days is None else now + round(days * 86400)
    origins = tuple(map(_web_origin, origin or ()))
    if role is KeyRole.PUBLIC:
        rate = rate or _PUBLIC_RATE
        if store in (StoreMode.SHARED, StoreMode.PRIVATE):
            raise CommandError(f"A public key cannot store as {store}: anyone can choose its text.")
    elif origins:
        raise CommandError("--origin is for public keys. No other belongs in a web page.")
    access = Access(
        tenant or DEFAULT_TENANT, role, secrets.token_hex(6), expires, store, budget, rate, origins
    )

    async def issue() -> str:
        key = AccessKeys(secret()).issue(access)
        async with _key_store(config) as (issued, _):
            await issued.record(IssuedKey(access, now, revoked=False))
        return key

    print(run(issue()))
    print(f"Created {role} key {access.id} for tenant {access.tenant}.", file=sys.stderr)


@app.command("list")
def list_keys(tenant: TenantOption = None, config: ConfigOption = None) -> None:
    """List each key's id, tenant, role, standing and limits."""

    async def show() -> None:
        async with _key_store(config) as (issued, _):
            for key in await issued.all():
                if tenant in (None, key.access.tenant):
                    print(_described(key))

    run(show())


@app.command()
def revoke(key_id: Annotated[str, typer.Argument(metavar="ID")], config: ConfigOption = None) -> None:
    """Revoke a key. Every edge refuses it within 60 seconds."""

    async def withdraw() -> None:
        async with _key_store(config) as (issued, shared):
            key = next((key for key in await issued.all() if key.access.id == key_id), None)
            if key is None:
                raise CommandError("There is no key with that id. `sayonce keys list` shows them.")
            await issued.record(replace(key, revoked=True))
            await shared.update(
                lambda state: replace(state, revoked=frozenset({key_id, *(state.revoked or ())}))
            )

    run(withdraw())
    print(f"Revoked {key_id}.")


def _web_origin(given: str) -> str:
    """As a browser writes it: in lower case, and without the scheme's usual port."""
    origin = given.lower().removesuffix("/")
    if not WEB_ORIGIN.fullmatch(origin):
        raise CommandError("--origin must be a scheme and a host, such as https://app.example.com.")
    return origin.removesuffix(":443" if origin.startswith("https") else ":80")


def _described(key: "IssuedKey") -> str:
    access, status = key.access, "revoked" if key.revoked else "active"
    if access.expires is not None and not key.revoked:
        status = f"{'expires' if access.expires > time.time() else 'expired'} {_day(access.expires)}"
    options = [("rate", access.rate), ("budget", access.budget), ("store", access.store)]
    limits = [f"{name}={value}" for name, value in options if value]
    limits += [f"origin={each}" for each in access.origins]
    return "\t".join([access.id, access.tenant, access.role, f"created {_day(key.created)}", status, *limits])


def _day(when: int) -> str:
    return datetime.fromtimestamp(when, UTC).date().isoformat()
