"""A trial's figures, as JSON and as tables."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import Any

from sayonce.admin.comparison.intervals import MIN_TEXTS, Estimate, Tally, average, difference
from sayonce.admin.comparison.measures import Measured
from sayonce.admin.comparison.trial import Trial

Json = Mapping[str, Any]

MOS_LIMITS = (
    "Predicted MOS rates noise and distortion. It cannot judge joins, intonation, pronunciation, wrong words "
    "or which voice people like. For those, listen."
)
_MOST_ERRORS = 0.5
"""If even the best arm has more, they are the recogniser's."""
_NOT_READ = "The recogniser cannot read this language or these voices"


def _errors(measured: Measured) -> Tally:
    return (measured.read_back.errors, measured.read_back.words) if measured.read_back else (0, 0)


def _sizes(steps: Sequence[float]) -> Tally:
    return sum(map(abs, steps)), len(steps)


def _joins(measured: Measured, side: int) -> Tally:
    """Only those that have a pitch in both takes, so that the two columns are of the same places."""
    pairs = [(each.semitones, each.spoken_whole) for each in measured.joins]
    return _sizes([(one, other)[side] for one, other in pairs if one is not None and other is not None])


_MEASURES: dict[str, Callable[[Measured], Tally]] = {
    "mos": lambda measured: (measured.mos, 1),
    "read_back_errors": _errors,
    "pitch_step": lambda measured: _joins(measured, 0),
    "pitch_step_spoken_whole": lambda measured: _joins(measured, 1),
    "pitch_step_between_words": lambda measured: _sizes(measured.word_boundaries),
}
_HELD_AGAINST_THE_FIRST = ("mos", "read_back_errors", "pitch_step")


def summary(trial: Trial, model: str) -> Json:
    names, rows = [arm.name for arm in trial.arms], trial.results
    columns = [[heard[index].measured for heard in rows.values()] for index in range(len(names))]
    tallies = [{name: list(map(tally, column)) for name, tally in _MEASURES.items()} for column in columns]
    rates = [rate.value for each in tallies if (rate := average(each["read_back_errors"]))]
    is_read = bool(rates) and min(rates) <= _MOST_ERRORS
    for each in [] if is_read else tallies:
        each["read_back_errors"] = []
    notes = [MOS_LIMITS]
    if not is_read:
        notes.append(f"{_NOT_READ}, so read-back errors were not counted. `sayonce audit` has other checks.")
    elif unread := sum(not all(each.measured.read_back for each in heard) for heard in rows.values()):
        notes.append(f"Read-back errors leave out {unread} of the texts, whose language cannot be read.")
    if len(rows) < MIN_TEXTS:
        notes.append(f"Too few texts to tell arms apart. Intervals need {MIN_TEXTS}, and 30 are better.")
    return {
        "texts": len(rows),
        "characters": trial.speaker.characters_paid,
        "recogniser": model,
        "arms": [
            {"name": name, "joins": sum(len(each.joins) for each in column), **_figures(own, tallies[0])}
            for name, column, own in zip(names, columns, tallies, strict=True)
        ],
        "rows": [
            {
                **text._asdict(),
                "arms": [_row(name, each.measured, is_read) for name, each in zip(names, heard, strict=True)],
            }
            for text, heard in rows.items()
        ],
        "notes": notes,
    }


def _figures(own: Mapping[str, list[Tally]], first: Mapping[str, list[Tally]]) -> Json:
    against = {name: _json(difference(own[name], first[name])) for name in _HELD_AGAINST_THE_FIRST}
    return {
        **{name: _json(average(tallies)) for name, tallies in own.items()},
        "against_first": None if own is first else against,
        "against_spoken_whole": _json(difference(own["pitch_step"], own["pitch_step_spoken_whole"])),
    }


def _row(name: str, measured: Measured, is_read: bool) -> Json:
    read_back = asdict(measured.read_back) if measured.read_back and is_read else None
    return {
        "name": name,
        "mos": measured.mos,
        "read_back": read_back,
        "joins": list(map(asdict, measured.joins)),
    }


def _json(estimate: Estimate | None) -> Json | None:
    return asdict(estimate) if estimate else None


def tables(figures: Json) -> list[str]:
    """The lines to print, from a `summary`."""
    arms, count = figures["arms"], figures["texts"]
    lines = [f"{count:,} text{'s' * (count > 1)}. The ranges are 95% confidence intervals."]
    lines += _against_first(arms, "mos", "Predicted MOS, from 1 to 5", ".2f")
    if any(arm["read_back_errors"] for arm in arms):
        title = f"Read-back errors, as a share of the words (Whisper {figures['recogniser']})"
        lines += _against_first(arms, "read_back_errors", title, ".1%")
    if any(arm["joins"] for arm in arms):
        if arms[0]["joins"]:
            lines += _against_first(arms, "pitch_step", "Pitch step at joins, in semitones", ".1f")
        lines += _against_whole_takes(arms)
    else:
        lines += ["", "No text has a join in any arm, so there is no pitch step to measure."]
    return [*lines, "", *figures["notes"]]


def _against_first(arms: Sequence[Json], name: str, title: str, form: str) -> Iterator[str]:
    rows = [["arm", "mean", f"against {arms[0]['name']}", ""]]
    for arm in arms:
        change = (arm["against_first"] or {}).get(name)
        rows.append([arm["name"], _shown(arm[name], form), _shown(change, f"+{form}"), _verdict(change)])
    return _table(title, rows)


def _against_whole_takes(arms: Sequence[Json]) -> Iterator[str]:
    steps = ("pitch_step", "pitch_step_spoken_whole", "pitch_step_between_words")
    rows = [["arm", "joins", "at joins", "same places, uncut", "all words, uncut", "against same places"]]
    for arm in arms:
        change = arm["against_spoken_whole"]
        verdict = f"{_shown(change, '+.1f')}  {_verdict(change)}"
        rows.append([arm["name"], str(arm["joins"]), *(_shown(arm[each], ".1f") for each in steps), verdict])
    return _table("Pitch step in semitones, beside that in whole takes", rows)


def _shown(estimate: Json | None, form: str) -> str:
    if estimate is None:
        return "-"
    value, low, high = estimate["value"], estimate["low"], estimate["high"]
    return f"{value:{form}}" if low is None else f"{value:{form}} ({low:{form}} to {high:{form}})"


def _verdict(change: Json | None) -> str:
    if change is None:
        return ""
    if change["low"] is None:
        return f"too few texts ({change['texts']})"
    return ("higher" if change["value"] > 0 else "lower") if change["told_apart"] else "cannot be told apart"


def _table(title: str, rows: Sequence[Sequence[str]]) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    yield from ("", title)
    for row in rows:
        yield "".join(f"  {cell:<{width}}" for cell, width in zip(row, widths, strict=True)).rstrip()
