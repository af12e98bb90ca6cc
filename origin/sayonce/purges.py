"""What `purge` and `forget` look for, and what they report."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import product
from typing import Any

from sayonce.cache.erasure import Search
from sayonce.origin import Origin
from sayonce.publishing.entries import Entry, holds_templates, read_entry
from sayonce.publishing.library import templates_of
from sayonce.replies.choices import CHOICES, Choice
from sayonce.replies.plan import Planner
from sayonce.replies.templates import Template
from sayonce_edge.errors import Cause, Refusal
from sayonce_edge.fields import Fields, present
from sayonce_edge.keys import Role
from sayonce_edge.records import Pool
from sayonce_edge.rules import Match, Reuse, Rules
from sayonce_edge.speech import SpeechRequest
from sayonce_edge.state import EdgeState
from sayonce_edge.text.repair import repair
from sayonce_edge.text.screen import screen
from sayonce_edge.text.split import split
from sayonce_edge.text.spoken import spoken_form
from sayonce_edge.voices import Resolved
from sayonce_edge.voicing import Voicing

# Each of these has text rules of its own. All other languages share the last one's.
_LANGUAGES = ("mr", "hi", None, "zh", "en")
_WHOLE_CUTS = frozenset({Choice(Reuse.WHOLE), Choice(Reuse.SENTENCE)})
_BEYOND_REACH = (
    "the provider's own history",
    "copies that clients have downloaded or exported",
    "backups of the store",
)

Meta = Mapping[str, Any]


async def purge(origin: Origin, tenant: str, body: Fields) -> dict[str, Any]:
    text, containing, voice = body.text("text"), body.text("containing"), body.name("voice")
    if (
        len(present(text=text, containing=containing, voice=voice, all=body.flag("all") or None)) != 1
        or body.rest
    ):
        raise Refusal(Cause.INVALID_REQUEST, "Give exactly one of `text`, `containing`, `voice` and `all`.")
    await origin.state.refresh()
    beyond = []
    if text is not None:
        await asyncio.to_thread(screen, text)
        searches = await asyncio.to_thread(_by_text, origin.state.current, tenant, text)
        for search in searches:
            if search.fingerprint:
                origin.policy.sightings.forget(search.fingerprint)
        searches += await _through_templates(origin, tenant, text)
        beyond.append("other sentences with the same words in them: use `--containing`")
    elif containing is not None:
        await asyncio.to_thread(screen, containing)
        searches = [await asyncio.to_thread(_by_words, containing)]
        beyond.append("other spellings and scripts of these words")
    elif voice is not None:
        searches = [_by_voice(origin.state.current, voice)]
    else:
        searches = [Search()]
    removed = await origin.eraser.erase(tenant, searches)
    if origin.state.current.tenant(tenant).published:
        await origin.editions.rebuild(tenant)
    return _report(removed, beyond)


async def forget(origin: Origin, tenant: str, subject: str) -> dict[str, Any]:
    await origin.state.refresh()
    tag = origin.state.current.keys(tenant).subject(subject)
    search = Search([Pool.PRIVATE], dooms=lambda meta: meta.get("subject") == tag)
    untagged = "untagged clips, such as a name that other callers also heard: use `purge --containing`"
    return _report(await origin.eraser.erase(tenant, [search]), [untagged])


def _report(removed: Counter[str], beyond: list[str]) -> dict[str, Any]:
    return {"removed": {pool: removed[pool] for pool in Pool}, "beyond_reach": [*beyond, *_BEYOND_REACH]}


def _by_text(state: EdgeState, tenant: str, text: str) -> list[Search]:
    """A text's own clips are found by name. What merely contains them must have its header read."""
    fingerprints = _fingerprints(state, tenant, text, _WHOLE_CUTS)
    fragments = _fingerprints(state, tenant, text, set(CHOICES) - _WHOLE_CUTS) - fingerprints
    sentences = _sentences(text)

    def contains_it(meta: Meta) -> bool:
        made_of = {fingerprint for fingerprint, _ in meta.get("clips", ())}
        return bool(made_of & fingerprints or any(_sentences(each) & sentences for each in _texts(meta)))

    return [
        *(Search(fingerprint=each) for each in fingerprints),
        # Learned fragments outlive the setting that cut them. A published one is a template's own words.
        *(Search([Pool.LEARNED, Pool.PRIVATE], each) for each in fragments),
        # In any profile a clip may hold several sentences: a dialogue's, or one with audio effects.
        Search(dooms=contains_it),
    ]


def _texts(meta: Meta) -> list[str]:
    """A template's entry also holds its listed values."""
    return [meta.get("text", ""), *(value for listed in meta.get("values", {}).values() for value in listed)]


async def _through_templates(origin: Origin, tenant: str, text: str) -> list[Search]:
    """A template's own text reaches all its clips. A sentence that fills one reaches only its slots."""
    state, by_language = origin.state.current, defaultdict[str | None, list[Entry]](list)
    async for address in origin.store.scan(Pool.PUBLISHED, tenant):
        if holds_templates(address) and (entry := await read_entry(origin.store, address)):
            by_language[entry.language].append(entry)

    def fingerprints() -> set[str]:
        sentences = _sentences(text)
        quoted = (each for its in by_language.values() for each in its if _sentences(each.text) <= sentences)
        found = {fingerprint for entry in quoted for fingerprint, _ in entry.clips}
        for language, match, reuse in product(by_language, Match, (Reuse.WHOLE, Reuse.SENTENCE)):
            voicing = Voicing("", language=language)
            resolved = Resolved(None, "", voicing, Rules(reuse, match=match), {})
            templates = templates_of(by_language[language], resolved)
            planner = Planner(resolved, state.keys(tenant), templates=templates)
            parts = planner.plan(SpeechRequest("native", text, voicing))
            found.update(part.fingerprint for part in parts if part.role is Role.SLOT)
            with suppress(ValueError):
                examples = planner.examples(Template.parse("", text))
                found.update(part.fingerprint for example in examples for part in example.parts)
        return found

    return [Search(fingerprint=each) for each in await asyncio.to_thread(fingerprints)]


def _fingerprints(state: EdgeState, tenant: str, text: str, cuts: Collection[Choice]) -> set[str]:
    """The text as each of `cuts` has it, under the text rules of every language."""
    found = set[str]()
    for language, match, (reuse, splice_numbers) in product(_LANGUAGES, Match, cuts):
        voicing = Voicing("", language=language)
        rules = replace(state.voices.defaults.rules, match=match, reuse=reuse, splice_numbers=splice_numbers)
        planner = Planner(Resolved(None, "", voicing, rules, {}), state.keys(tenant))
        found.update(part.fingerprint for part in planner.plan(SpeechRequest("native", text, voicing)))
    return found


def _sound(text: str) -> str:
    """Marathi's lenient rules merge the most, and leave other scripts alone."""
    return spoken_form(repair(text, "mr"), "mr", lenient=True)


def _sentences(text: str) -> set[str]:
    return set(map(_sound, split(text, None)))


def _by_words(words: str) -> Search:
    """By letters too, since a suffix changes a word's last sound: राम is in रामाला."""

    def forms(text: str) -> tuple[str, str]:
        folded = " ".join(text.casefold().split())
        return repair(folded, "mr"), _sound(folded)

    letters, sound = forms(words)

    def contains_them(meta: Meta) -> bool:
        its_letters, its_sound = forms(" | ".join(_texts(meta)))
        return letters in its_letters or sound in its_sound

    return Search(dooms=contains_them)


def _by_voice(state: EdgeState, voice: str) -> Search:
    """A profile's name also reaches the voices that it had before, and other profiles' clips of its voice."""
    profile = state.voices.profiles.get(voice)
    voice_id = profile.voicing.voice if profile else voice
    return Search(dooms=lambda meta: meta.get("profile") == voice or meta.get("voice") == voice_id)
