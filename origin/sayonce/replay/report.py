"""A replay's findings, for programs and for people."""

from collections.abc import Callable, Mapping
from typing import Any

from sayonce.config.settings import MEGABYTE
from sayonce.replay.log import Log
from sayonce.replay.simulation import Findings, Saving

_LONGEST_SHOWN = 100
_VOICES_SHOWN = 10


def report(findings: Findings, log: Log, price: float | None) -> dict[str, Any]:
    """`price` is for 1,000 characters."""

    def money(characters: int) -> float | None:
        return None if price is None else round(characters * price / 1000, 4)

    def setting(saving: Saving) -> dict[str, Any]:
        return {
            "name": saving.choice.name,
            "reuse": saving.choice.reuse,
            "splice_numbers": saving.choice.splice_numbers,
            "compose_numbers": saving.choice.compose_numbers,
            "characters_saved": saving.characters,
            "characters_saved_percent": round(100 * saving.characters / findings.characters, 2),
            "first_audio_cached": saving.first_audio,
            "first_audio_cached_percent": round(100 * saving.first_audio / findings.replies, 2),
            "whole_replies_cached": saving.whole_replies,
            "joins_per_reply": round(saving.joins / findings.replies, 2),
            "joins_inside_clauses_per_reply": round(saving.inner_joins / findings.replies, 2),
            "carrier_characters": saving.carriers,
            "storage_bytes": saving.stored_bytes,
            "warming_characters": saving.warming,
            "money_saved": money(saving.characters - saving.warming),
        }

    return {
        "replies": findings.replies,
        "characters": findings.characters,
        "seconds": round(findings.seconds) if log.times.count else None,
        "out_of_order": log.times.disordered,
        "skipped": log.skipped.count,
        "problems": log.skipped.first,
        "cost_without_cache": money(findings.characters),
        "settings": [setting(saving) for saving in findings.savings],
        "refused": [each._asdict() for each in findings.refused],
        "unused_catalogue_rows": findings.unused_rows,
    }


def described(found: Mapping[str, Any], printable: Callable[[str], str]) -> str:
    span = "with no times, as if within half an hour"
    if found["seconds"] is not None:
        span = f"over {found['seconds'] / 3600:,.1f} hours"
    lines = [f"{found['replies']:,} replies, {found['characters']:,} characters, {span}.", ""]
    lines += _aligned([_cells(each, found) for each in found["settings"]])
    if found["cost_without_cache"] is None:
        lines += ["", "Give --price, for 1,000 characters, to see the money saved."]
    else:
        lines += ["", f"With no cache these replies cost {found['cost_without_cache']:,.2f}."]
    if unused := list(found["unused_catalogue_rows"].items())[:_VOICES_SHOWN]:
        lines += ["", "Catalogue rows left out, as no reply has their voice. --voice sets the default one:"]
        lines += [f"{rows:>8,}  {printable(voice[:_LONGEST_SHOWN])}" for voice, rows in unused]
    if found["refused"]:
        lines += ["", "Heard by several callers, but never kept. Warm any that is not personal:"]
        lines += [
            f"{each['times']:>8,}  {each['reason']:<11}  {printable(each['text'][:_LONGEST_SHOWN])}"
            for each in found["refused"]
        ]
    if suggested := found.get("suggested"):
        lines += [
            "",
            f"Wrote {suggested['prompts']:,} prompts and {suggested['templates']:,} templates to "
            f"{suggested['file']}. Warming takes at most {suggested['warming_characters']:,} characters.",
            "Read it first: what is warmed is kept for good, and names are found only by rule.",
        ]
    return "\n".join(lines)


def _cells(setting: Mapping[str, Any], found: Mapping[str, Any]) -> dict[str, str]:
    cells = {
        "reuse": setting["name"],
        "characters saved": f"{setting['characters_saved']:,}  {setting['characters_saved_percent']:5.1f}%",
        "first audio cached": f"{setting['first_audio_cached_percent']:.1f}%",
        "joins a reply": f"{setting['joins_per_reply']:.2f}",
        "storage": f"{setting['storage_bytes'] / MEGABYTE:,.1f} MB",
    }
    if any(each["warming_characters"] for each in found["settings"]):
        cells["characters to warm"] = f"{setting['warming_characters']:,}"
    if setting["money_saved"] is not None:
        cells["money saved"] = f"{setting['money_saved']:,.2f}"
    return cells


def _aligned(rows: list[dict[str, str]]) -> list[str]:
    table = [list(rows[0]), *(list(row.values()) for row in rows)]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    return ["   ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) for row in table]
