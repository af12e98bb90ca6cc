"""Under every setting, and whatever has been learnt, a reply holds exactly its own words in order."""

import re
from collections import defaultdict
from itertools import product
from random import Random

import pytest

from loadtest.simulator import audio_for
from loadtest.simulator.speech import MS_PER_CHARACTER
from sayonce.cache.policy import Policy
from sayonce.cache.shadow import ShadowCache
from sayonce.cache.shadow_replies import ShadowReplies, Wanted
from sayonce.config.settings import KeepSettings
from sayonce.planning.phrases.cover import MAX_JOINS
from sayonce_edge.model.rules import Reuse, StoreMode
from sayonce_edge.text.repair import repair
from tests.support.catalogue import warm
from tests.support.gateway import VOICE, status
from tests.support.planning import planner, request

SETTINGS = [
    {"reuse": reuse, "splice_numbers": splices, "compose_numbers": composes}
    for reuse, splices, composes in product(Reuse, (False, True), (False, True))
]
SAY_AS = {"Qwikr": "Quicker", "bar": "front counter"}
TEMPLATE = "Your table near {place} will open soon."

# Any run of these may follow any other, so the same words come to open, continue and close sentences.
ENGLISH = (
    *("Okay,", "your order will come", "your order", "from the coffee bar", "would you like", "with Qwikr"),
    *("with some warm milk", "after 15 minutes", "for 42 people", "and that was all,", "not today"),
)
AWKWARD = (
    *(
        "**your order will come**",
        "your  order\twill come",
        "costs $20",
        "Dr. Rao said",
        "code 482913",
        "🙂",
        "—",
    ),
    *('"with some warm milk"', "[your order](http://a.b)", '<break time="1s"/>', "Qwikr's", "ﬁne print"),
)
INDIC = (
    "नमस्कार,",
    "तुमची गाडी आता",
    "१५ मिनिटांत",
    "स्थानकावर येत आहे",
    "आपका ऑर्डर अभी",
    "घर के पास",
    "₹500",
    "您好，",
)
_SILENCE = re.compile(b"(?:\\0\\0(?=\\0\\0|\\Z))*")
READINGS = {"15": ["fifteen"], "42": ["forty", "two"]}


def random_text(chance, runs, stops=(".", ".", "?", "!")):
    def sentence():
        if chance.random() < 0.1:
            return TEMPLATE.format(place=chance.choice(runs).strip(","))
        words = " ".join(chance.choices(runs, k=chance.randint(1, 4))).removesuffix(",")
        return words[0].upper() + words[1:] + chance.choice(stops)

    return " ".join(sentence() for _ in range(chance.randint(1, 2)))


def words_in(text):
    return re.findall(r"[\w\u0900-\u0963]+", re.sub("<[^>]*>", " ", text))


def letters_of(text):
    return "".join(words_in(text))


@pytest.mark.parametrize("setting", SETTINGS, ids=lambda each: "-".join(map(str, each.values())))
def test_at_the_planner(setting):
    chance, keep = Random(str(setting)), KeepSettings()
    is_phrase, phrases = setting["reuse"] is Reuse.PHRASE, 0
    for language, runs, extras in (
        ("en", ENGLISH, ()),
        ("en", ENGLISH + AWKWARD, (TEMPLATE,)),
        (None, ENGLISH[:3] + INDIC, (TEMPLATE,)),
        ("mr", INDIC, ()),
    ):
        profile = {"say_as": SAY_AS} if extras else {}
        plan = planner(*extras, **setting, **profile, **({"language": language} if language else {}))
        policy, meanings = Policy(keep), {}
        replies = ShadowReplies(ShadowCache(policy, 1e9, 1e9), policy, keep)
        for call in range(60 if is_phrase else 15):
            text = random_text(chance, runs, (".", "?", "।", "\n", ""))
            speech = request(text, session=str(call))
            if not (planned := plan.plan(speech)):
                continue
            wanted = [
                Wanted(each, policy.classify(each, StoreMode.AUTO, speech, 0), each.key) for each in planned
            ]
            parts = [part for part, _ in replies.play(plan, wanted, speech, StoreMode.AUTO, 0).clips]
            assert "".join(part.source for part in parts) == text
            said = "".join(letters_of(part.text) for part in parts)
            assert said == letters_of(repair(plan.resolved.unmarked(text), language)), text
            assert len(parts) <= len(planned) + MAX_JOINS * len(plan.sentences(text))
            for part in parts:
                # Whatever clip a key finds, it says these words, with this punctuation.
                assert meanings.setdefault(part.key, part.spoken) == part.spoken
                phrases += bool(part.folder)
    assert phrases > 50 if is_phrase else not phrases


def test_a_phrase_keeps_its_place_in_the_sentence():
    plan, keep = planner(reuse="phrase", language="en"), KeepSettings()
    policy = Policy(keep)
    replies = ShadowReplies(ShadowCache(policy, 1e9, 1e9), policy, keep)

    def reused(text):
        speech = request(text, session=text)
        wanted = [
            Wanted(each, policy.classify(each, StoreMode.AUTO, speech, 0), each.key)
            for each in plan.plan(speech)
        ]
        return [
            part.text
            for part, is_hit in replies.play(plan, wanted, speech, StoreMode.AUTO, 0).clips
            if is_hit
        ]

    for word in ("tea", "milk"):
        reused(f"right this way {word} is waiting for you")
        reused(f"Is {word} good enough for them?")
    assert reused("right this way cake is waiting for you") == ["right this way", "is waiting for you"]
    assert reused("come right this way please") == reused("so cake is waiting for you there") == []
    assert reused("Is cake good enough for them?") == ["good enough for them?"]
    assert reused("Jam was good enough for them.") == []


class Ear:
    """Tells the words in the simulator's audio, from the texts that it was given and nothing else."""

    CHARACTER = 48 * MS_PER_CHARACTER
    FADE = 48 * 6

    def __init__(self, sim):
        self._sim, self._known = sim, 0
        self._words = {}
        self._by_start = defaultdict(list)

    def words_in(self, pcm):
        """A stretch of sound that is no word must be as short as a space and a mark."""
        self._learn()
        words, at, unknown = [], 0, 0
        while (at := at + len(_SILENCE.match(pcm, at)[0])) < len(pcm):
            found = [each for each in self._by_start.get(pcm[at : at + 16], ()) if pcm.startswith(each, at)]
            if found:
                sound = max(found, key=len)
                words.append(self._words[sound])
                at, unknown = at + len(sound), 0
            else:
                unknown += 2
                assert unknown <= 2 * (self.CHARACTER + 2 * self.FADE), words
                at += 2
        return words

    def _learn(self):
        for call in self._sim.calls[self._known :]:
            fields = {name: value for name, value in call.body.items() if name == "language_code"}
            audio = audio_for(call.text, call.voice, 24000, **fields)
            for word in re.finditer(r"\w+", call.text):
                sound = audio[
                    word.start() * self.CHARACTER + self.FADE : word.end() * self.CHARACTER - self.FADE
                ]
                if len(word[0]) > 1 and sound not in self._words:
                    self._words[sound] = word[0].lower()
                    self._by_start[sound[:16]].append(sound)
        self._known = len(self._sim.calls)


def spelt_out(words):
    return [each for word in words for each in READINGS.get(word, [word])]


async def test_in_the_audio(start, sim):
    """All the profiles have one voice, so each also plays what the others have left in the cache."""
    profiles = {
        f"p{index}": {"voice": VOICE, "language": "en", **setting, "say_as": SAY_AS if index % 3 else {}}
        for index, setting in enumerate(SETTINGS)
    }
    with_phrases = [name for name, profile in profiles.items() if profile["reuse"] is Reuse.PHRASE]
    chance, ear = Random(4), Ear(sim)
    async with start(voices=profiles) as gateway:
        for name in list(profiles)[::3]:
            assert await warm(gateway, {"table": TEMPLATE}, voice=name)
        for call, name in enumerate([*with_phrases * 8, *profiles, *with_phrases * 4, *profiles] * 2):
            text = random_text(chance, ENGLISH)
            reply = await gateway.speak(text, voice=name, headers={"Sayonce-Session": str(call)})
            status(reply)
            await gateway.settle()
            await gateway.origin.gatherer.drain()
            expected = text
            for word, respelt in profiles[name]["say_as"].items():
                expected = expected.replace(word, respelt)
            assert spelt_out(ear.words_in(reply.content)) == spelt_out(words_in(expected.lower())), (
                name,
                text,
            )
        assert len(gateway.origin.phrases.index.phrases) > 20
