"""Plays the same calls straight at a simulated engine, through nginx and through Sayonce."""

import argparse
import math
import os
import random
from contextlib import suppress
from pathlib import Path
from typing import Any

from devtools.programs import ToolError, system_program
from loadtest.reporting.page import write_report
from loadtest.rig.machine import circumstances
from loadtest.rig.processes import run_measurement
from loadtest.rig.servers import Server
from loadtest.traffic import run
from loadtest.traffic.figures import doubts, figures, ratios
from loadtest.traffic.listening import bytes_a_second
from loadtest.traffic.run import ARMS, ENGINES, Scenario
from loadtest.traffic.workloads import Pauses, Workload, logged, phone_menu
from sayonce.replay.log import LogError
from sayonce_edge.model.formats import FORMATS
from sayonce_edge.text.language import canonical


def count(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def seconds(text: str) -> tuple[float, float]:
    with suppress(ValueError):
        shortest, longest = map(float, text.split(","))
        if 0 <= shortest <= longest < math.inf:
            return shortest, longest
    raise argparse.ArgumentTypeError("give the shortest and the longest, such as 3,7")


def audio_format(name: str) -> str:
    try:
        bytes_a_second(FORMATS[name])
    except (KeyError, ValueError):
        raise argparse.ArgumentTypeError(f"{name} is not an MP3, PCM, μ-law or A-law format") from None
    return name


def language(tag: str) -> str:
    if not canonical(tag):
        raise ValueError(tag)
    return tag


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m loadtest", description=__doc__)
    add = parser.add_argument
    add("--users", type=count, default=1000, help="callers at once (default: 1000)")
    add("--turns", type=count, default=12, help="each caller's turns of the phone menu (default: 12)")
    add(
        "--pause",
        type=seconds,
        default=(3, 7),
        metavar="MIN,MAX",
        help="seconds between turns (default: 3,7)",
    )
    add("--log", type=Path, help="also play this traffic log, from cold, in the first format")
    add("--log-turns", type=count, default=10_000, help="how much of it (default: 10000)")
    add("--log-language", type=language, default="en", help="its language (default: en)")
    add("--no-menu", action="store_true", help="play only the log")
    add("--engine", nargs="+", choices=ENGINES, default=["slow"], help="1.62 s, or 300 ms (default: slow)")
    add(
        "--format",
        nargs="+",
        type=audio_format,
        default=["ulaw_8000", "mp3_44100_128"],
        help="MP3, PCM, μ-law or A-law, by ElevenLabs' names (default: ulaw_8000 mp3_44100_128)",
    )
    add(
        "--arm",
        nargs="+",
        choices=ARMS,
        help="what to call (default: direct nginx sayonce, and for a log, clauses)",
    )
    add("--url", help="aim at your own deployment instead, with the key in SAYONCE_KEY")
    add("--voice", help="its voice")
    add("--pay", action="store_true", help="accept that its engine will bill the misses")
    add("--out", type=Path, default=Path("reports"), help="the report's folder (default: reports)")
    options = parser.parse_args()
    if options.no_menu and not options.log:
        parser.error("--no-menu needs --log")
    if bool(options.url) != bool(options.voice) or (options.url and options.arm):
        parser.error("--url and --voice go together, and without --arm")
    if options.pay and not options.url:
        parser.error("--pay needs --url: the simulator is free")
    if options.url and not options.url.startswith(("http://", "https://")):
        parser.error("--url must start with http:// or https://")
    return options


def _scenarios(options: argparse.Namespace) -> list[Scenario]:
    played = []
    if not options.no_menu:
        # A deployment remembers earlier runs, and one format's clips serve the next.
        start = random.randrange(10**6) if options.url else 0
        for index, name in enumerate(dict.fromkeys(options.format)):
            skip = start + index * options.users * options.turns if options.url else 0
            played.append((phone_menu(options.users, options.turns, Pauses(*options.pause), skip), name))
    if options.log:
        log = logged(
            options.log, options.log_turns, options.log_language, options.users, Pauses(*options.pause)
        )
        played.append((log, options.format[0]))
    engines = ["own"] if options.url else dict.fromkeys(options.engine)
    return [Scenario(workload, engine, name) for engine in engines for workload, name in played]


async def _measured(scenario: Scenario, options: argparse.Namespace) -> dict[str, Any]:
    workload, arms = scenario.workload, {}
    usual = ["direct", "nginx", "sayonce"] + ([] if workload.catalogue else ["clauses"])
    print(f"{workload.name}, {scenario.engine} engine, {scenario.format}", flush=True)
    for arm in ["deployment"] if options.url else dict.fromkeys(options.arm or usual):
        if options.url:
            gateway = Server(options.url.rstrip("/"), os.environ.get("SAYONCE_KEY", "unused"))
            arms[arm] = figures(await run.deployed(scenario, gateway, options.voice))
        else:
            arms[arm] = figures(await run.simulated(scenario, arm))
        print(f"  {arm:11}{_headline(arms[arm])}", flush=True)
    warnings = doubts(arms, scenario.engine)
    for warning in warnings:
        print(f"  {warning}", flush=True)
    return {
        "workload": workload.name,
        "description": f"{workload.description} {_warming(workload, is_deployed=bool(options.url))}",
        "users": len(workload.callers),
        "pause_seconds": options.pause,
        "engine": scenario.engine,
        "format": scenario.format,
        "arms": arms,
        "ratios": ratios(arms),
        "warnings": warnings,
    }


def _warming(workload: Workload, *, is_deployed: bool) -> str:
    if is_deployed:
        sent = (
            "The prompts were sent once beforehand, and no template was warmed. " if workload.prompts else ""
        )
        return f"{sent}The deployment kept whatever it already held."
    return "Every cache is warmed with all it can use." if workload.prompts else "Every cache starts cold."


def _headline(arm: dict[str, Any]) -> str:
    first = arm["replies"].get("all", {}).get("first_audio", {})
    times = "".join(f"{name} {first[name]:7.1f} ms   " for name in ("p50", "p95", "p99", "mean") if first)
    return f"{times}{arm['characters']['paid']:,} characters paid, {sum(arm['errors'].values())} errors"


async def _main(options: argparse.Namespace) -> bool:
    scenarios = _scenarios(options)
    if options.url and not options.pay:
        most = sum(len(text) for each in scenarios for text in (*each.workload.texts, *each.workload.prompts))
        raise ToolError(f"Your engine could bill up to {most:,} characters. Add --pay to go ahead.")
    if not options.url and "nginx" in (options.arm or ["nginx"]):
        system_program("nginx", "nginx-light")
    options.out.mkdir(parents=True, exist_ok=True)
    report: dict[str, Any] = {**circumstances("loadtest"), "scenarios": []}
    for scenario in scenarios:
        report["scenarios"].append(await _measured(scenario, options))
        page = write_report(report, options.out)
    print(f"The report is {page}, with JSON beside it.")
    return not any(arm["errors"] for each in report["scenarios"] for arm in each["arms"].values())


if __name__ == "__main__":
    run_measurement(_main(_options()), "Some turns failed.", (ToolError, LogError, OSError, ValueError))
