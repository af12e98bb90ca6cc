"""The first sound from a real engine on this machine, with and without the cache."""

import itertools
from collections import defaultdict

from devtools.programs import TOOLS, ToolError
from loadtest.bench.findings import Findings
from loadtest.rig import servers
from loadtest.rig.client import client
from loadtest.traffic.figures import spread
from sayonce.engines.interface import EngineSetupError
from sayonce.engines.kinds.piper.download import download_voice

_VOICE = "en_US-ljspeech-medium"
_FOLDER = TOOLS / "piper"
_THINGS = ("parcel", "new card", "prescription", "passport", "ticket", "statement")
_PLACES = ("front desk", "station", "post office", "nearest branch", "main gate")


async def measure(scale: float) -> list[Findings]:
    try:
        await download_voice(_VOICE, _FOLDER)
    except EngineSetupError as error:
        raise ToolError(str(error)) from None
    sections = {
        "engines": {"piper": {"kind": "piper", "voices_dir": str(_FOLDER)}},
        "voices": {servers.VOICE: {"voice": _VOICE, "language": "en"}},
    }
    cases = list(itertools.product(_THINGS, _PLACES))[: max(int(30 * scale), 1)]
    times: dict[str, list[float]] = defaultdict(list)
    async with servers.gateway(sections) as gateway, client(gateway, "mp3_44100_128") as caller:
        await caller.say("The first call loads the model.")
        for thing, place in cases:
            text = f"Your {thing} is ready, and you can collect it from the {place}."
            longer = f"{text} The {place} will keep the {thing} for a week."
            for name, said in {
                "without the cache (store: none)": (await caller.say(text, store="none")).expect("fwd=miss"),
                "miss": (await caller.say(text, store="shared")).expect("fwd=miss"),
                "hit": (await caller.say(text)).expect("; hit"),
                "first sentence cached": (await caller.say(longer)).expect("fwd=partial"),
            }.items():
                times[name].append(said.first_audio)
    title = f"First audio from Piper ({_VOICE}) as MP3, in ms, over {len(cases)} sentences"
    return [Findings(title, [{"reply": name, **spread(each)} for name, each in times.items()])]
