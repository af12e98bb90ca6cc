"""Where a sentence names a person. The words around a name decide, since no list holds every name.

A word may be a name if it is capitalised or in a script without capitals, and is no everyday word. A few of
those in a row are a name if they fit a frame, such as "Mr X" or "Hello X,", unless they name a business.
"""

import re
from collections.abc import Callable, Iterator

from sayonce_edge.text.characters import HAN
from sayonce_edge.text.personal import name_words as words
from sayonce_edge.text.personal.everyday_words import EVERYDAY, is_everyday
from sayonce_edge.text.personal.name_words import COMMON_NAMES, stem_of
from sayonce_edge.text.tokens import Span, Tokens, table

_LONGEST_NAME = 4
_PAUSES = (",", "!", "—", "–", "،")
_ENDS = (*_PAUSES, ".", "?", "।", ":", ";", "-", "…", "۔")
_POSSESSIVE = ("'", "’")
_OF = table("ka ki ke ko का की के को")
_TO_LISTENER = table(
    "आप आपका आपकी आपके आपको आपने आपसे तुम्ही तुमचा तुमची तुमचे तुमचं तुमच्या तुम्हाला आपण आपला आपली आपले आपलं",
    "आपल्या आपल्याला कृपया क्या मैं हम हमने हमें मी आम्ही",
)
_THEIRS = table("हिचा हिची हिचे हिचं हिच्या हिला याचा याची याचे याचं याच्या याला")
_IN_NAME_OF = table("नावावर नावाने नावे नावाचा नावाची नावाचे नावावरील")
_BEFORE_THING = table("the a an our your in at on from near calling to")
_AFTER_PERSON = table("at on is has was will in and")
_ASKING = {("is", "this"), ("is", "that"), ("are", "you"), ("you", "are"), ("you", "re")}
_YOU_ARE = table("हैं आहात hain aahat")
_AILMENTS = tuple(words.HEALTH | words.BODY)
_SPELLING = table("name surname spelt spelled spell spelling naam नाम नाव")
_LETTERS = re.compile(r"\b[A-Z](?:[ ,.\-]{1,2}[A-Z]\b){2,}+")
_HAN_NAME = re.compile(f"(?<![各位的这那好])(?<=[{HAN}])(?:先生|女士|小姐)(?!们)")


def find_names(tokens: Tokens) -> Iterator[Span]:
    frames = _frames(tokens)
    for first, end in _candidates(tokens) if frames else ():
        if any(fits(tokens, first, end) for fits in frames) and not _is_organisation(tokens, first, end):
            yield tokens.span(first, end)
    # After a title, a capital is enough: Mr Good, Mrs Banks.
    for at in tokens.where(_SURE_TITLES):
        if tokens.key(at + 1) and tokens.gap(at + 1) in ("", ".") and tokens.words[at + 1][0].isupper():
            yield tokens.span(at + 1, at + 2)
    yield from _spelt(tokens)
    if tokens.has_han:
        yield from ((max(found.start() - 3, 0), found.end()) for found in _HAN_NAME.finditer(tokens.text))


_SURE_TITLES = table("mr mrs smt mx")
_NOT_NAMES = words.TITLES | words.HONORIFICS - {"ben"} | words.GREETINGS | words.NAME_LABELS | _IN_NAME_OF
_NOT_NAMES |= words.SPEAKING | words.ROLES | words.BRAND_WORDS | words.PLACES | _THEIRS


def _candidates(tokens: Tokens) -> Iterator[tuple[int, int]]:
    """Runs of words that may be a name."""
    is_caseless = tokens.text.islower() or tokens.text.isupper()
    first = end = -1
    for at, (word, key) in enumerate(zip(tokens.words, tokens.keys, strict=True)):
        if key in EVERYDAY or key in _NOT_NAMES or not key or word.isdecimal():
            continue
        if key not in COMMON_NAMES or (word.islower() and not is_caseless):
            if word[0].islower() or word.isupper():
                # With no capitals to go by, only a title or an honorific vouches for a word.
                is_vouched = tokens.key(at - 1) in _SURE_TITLES or tokens.key(at + 1) == "ji"
                is_greeted = is_caseless and _after_greeting(tokens, at) and not tokens.gap(at)
                if not (is_vouched or is_greeted):
                    continue
            is_inflected_name = key.endswith(words.CASE_ENDINGS) and (
                stem_of(key) in COMMON_NAMES or (at == 0 and tokens.has(words.FINDINGS))
            )
            if _is_honorific(key) or (is_everyday(key) and not is_inflected_name):
                continue
        if at != end or tokens.gap(at) not in ("", "-", *_POSSESSIVE):
            if end > 0:
                yield first, end
            first = at
        end = at + 1
    if end > 0:
        yield first, end


def _is_organisation(tokens: Tokens, first: int, end: int) -> bool:
    """Apollo Clinic, but not the Asha of "Hello Asha, clinic hours have changed"."""
    for at in range(first + 1, min(end + 2, len(tokens))):
        is_parted = tokens.key(at) in words.HONORIFICS or tokens.key(at) in _OF
        if is_parted or tokens.gap(at) not in ("", "-", *_POSSESSIVE):
            break
        key, word = tokens.key(at), tokens.words[at]
        if at > end and (word[0].islower() or not tokens.words[end][0].isupper()):
            break
        if key in words.ORGANISATIONS or key.startswith(words.ORGANISATION_STEMS):
            return True
    return tokens.key(first) in words.ORGANISATIONS


def _is_caseless(tokens: Tokens, at: int) -> bool:
    return tokens.words[at][0] > "\u058f"


def _is_verb(key: str) -> bool:
    """It has the shape of a Marathi or Hindi verb that ends a clause."""
    return key.endswith(("ते", "तो", "तील", "ेल", "ला", "लं", "ले", "ूं", "ू", "ें", "वा", "सा", "व्हे", "तली", "वली"))


def _closes(tokens: Tokens, end: int) -> bool:
    return end == len(tokens) or tokens.gap(end).startswith(_ENDS)


def _after_greeting(tokens: Tokens, at: int) -> bool:
    pair = tokens.key(at - 2), tokens.key(at - 1)
    return pair[1] in words.GREETINGS or pair in words.TWO_WORD_GREETINGS


def _before_initials(tokens: Tokens, first: int) -> int:
    """The word before "R. K. Sharma"."""
    at = first - 1
    while first - at < 4 and tokens.key(at) and tokens.key(at) not in words.TITLES:
        is_initial = len(tokens.key(at)) == 1 or (len(tokens.key(at)) <= 2 and tokens.gap(at + 1) == ".")
        if not is_initial:
            break
        at -= 1
    return at


def _is_titled(tokens: Tokens, first: int, end: int) -> bool:
    at = _before_initials(tokens, first)
    title, gap = tokens.key(at), tokens.gap(at + 1)
    if title in words.TITLES_WITH_STOP:
        return gap == "."
    if title in ("doctor", "डॉक्टर", "miss", "master"):
        # "डॉक्टर छुट्टी पर हैं" has the same shape as "डॉक्टर मेहरा".
        return not gap and not _is_caseless(tokens, first)
    return title in words.TITLES and gap in ("", ".")


def _is_honorific(key: str) -> bool:
    """With or without a case ending: साहेब, साहेबांना."""
    return key in words.HONORIFICS or (key.endswith(words.CASE_ENDINGS) and stem_of(key) in words.HONORIFICS)


def _is_honoured(tokens: Tokens, first: int, end: int) -> bool:
    if _is_honorific(tokens.key(end)) and not tokens.gap(end).strip("-"):
        return True
    if tokens.key(end) in _THEIRS and end - first > 1 and not tokens.gap(end):  # "मृण्मयी साठे हिची फी"
        return not _is_verb(tokens.key(first))
    for key in tokens.keys[first:end] if _is_caseless(tokens, first) else ():
        stem = stem_of(key)
        is_joined = stem.endswith(words.JOINED_HONORIFICS) and len(stem) > 5 and stem not in words.NOT_JOINED
        if is_joined and not stem.endswith(("लॉजी", "लोजी", "ऐवजी", "बाजी", "राजी", "र्जी", "पीजी", "सीजी")):
            return True
    return False


def _is_greeted(tokens: Tokens, first: int, end: int) -> bool:
    if not _after_greeting(tokens, first) or end - first > _LONGEST_NAME:
        return False
    gap = tokens.gap(first)
    if _is_caseless(tokens, first) or tokens.words[first][0].islower():
        if gap and _is_verb(tokens.key(end - 1)):  # "ठीक आहे, बघते."
            return False
        return gap in ("", ",") and (_closes(tokens, end) or (not gap and tokens.key(end) in _TO_LISTENER))
    return not gap or (gap in _PAUSES and _closes(tokens, end))


def _is_called(tokens: Tokens, first: int, end: int) -> bool:
    """Set off by commas: "Asha, your order is here", "It is on its way, Asha." A list is not that."""
    if end - first > 3 or not _closes(tokens, end):
        return False
    is_caseless = _is_caseless(tokens, first)
    if first == 0:
        if not tokens.gap(end).startswith(_PAUSES) or not tokens.key(end):
            return False
        if is_caseless:
            return tokens.near(end, end + 3, _TO_LISTENER)
        return is_everyday(tokens.key(end)) or tokens.words[end][0].islower()
    if first == 1 and not tokens.gap(first) and tokens.key(0) in _ANSWERS:
        return not _is_verb(tokens.key(end - 1))
    if not tokens.gap(first):  # Writers often drop the first comma: "Don't worry Asha, we will fix it."
        ends_clause = tokens.key(first - 1) in _VERBS or tokens.key(first - 1).endswith(_IMPERATIVES)
        is_set_off = not is_caseless or (tokens.gap(end) == "," and not _is_verb(tokens.key(end - 1)))
        return ends_clause and is_set_off
    if tokens.gap(first) != "," or _is_in_list(tokens, first, end):
        return False
    if is_caseless:
        is_placed = tokens.key(first - 1) in _VERBS or tokens.key(first - 1).endswith(_CLAUSE_ENDINGS)
        is_placed |= end == first + 1 == len(tokens) and tokens.text.count(",") == 1 and first > 2
        is_placed |= first <= 2 and tokens.key(end) in _TO_LISTENER
        return is_placed and not _is_verb(tokens.key(end - 1))
    before = tokens.words[first - 1]
    return first == 1 or not before[0].isupper() or before.isupper() or tokens.key(first - 1) in EVERYDAY


_IMPERATIVES = ("िए", "िये", "एं", "ें", "iye", "ein")
_ANSWERS = table(
    "yes no sure right great perfect well so and haan han ji achha accha nahi ho हां जी हो होय नहीं"
)
_CLAUSE_ENDINGS = tuple(table("ते का तो तील ेल ला ली लं ले ूं ू ें वा िए िये एं गा गी गे या था थी"))
_POSTPOSITIONS = table("में से पर तक")
_AUXILIARIES = table("था थी थे रहा रही रहे हुआ हुई होता होती होते झाला झाली असेल असल्यास")
_VERBS = table(
    "है हैं हूं आहे आहेत आहात आहोत नाही नहीं करा करें कीजिए नका घ्या रखें होईल जाएगा जाएगी हां हो",
    "worry again waiting holding patience please hai hain hoon nahi aahe kara naka",
)


def _is_in_list(tokens: Tokens, first: int, end: int) -> bool:
    if tokens.gap(end) != "," or not tokens.key(end):
        return False
    is_item = tokens.words[end][0].isupper() and not is_everyday(tokens.key(end))
    follows_item = first > 1 and tokens.words[first - 1][0].isupper()
    return is_item or follows_item


def _is_object(tokens: Tokens, first: int, end: int) -> bool:
    """ "I have added Asha", "Asha ko bata dijiye"."""
    if _is_caseless(tokens, first) or not first or tokens.gap(first):
        return False
    before = tokens.key(first - 1)
    if before in ("by", "to", "for"):
        is_cued = tokens.near(first - 4, first, words.BELONGINGS if before == "for" else words.RECEIVING)
        return is_cued and (_closes(tokens, end) or tokens.key(end) in _AFTER_PERSON)
    return before in words.ACTS_ON_PERSON or tokens.key(end) in ("ko", "ne")


def _is_owner(tokens: Tokens, first: int, end: int) -> bool:
    return tokens.key(end) == "s" and tokens.gap(end) in _POSSESSIVE


def _has_initial(tokens: Tokens, first: int, end: int) -> bool:
    initial = tokens.words[first - 1] if first else ""
    is_initial = len(initial) == 1 and initial.isupper() and tokens.gap(first) == "."
    return is_initial and (first == 1 or tokens.words[first - 2].islower() or tokens.gap(first - 1) == ".")


def _is_labelled(tokens: Tokens, first: int, end: int) -> bool:
    """ "The name on the card is Asha Rao", "your nominee, Asha", "आपका नाम आशा है"."""
    at = _before_initials(tokens, first)
    is_caseless, label = _is_caseless(tokens, first), tokens.key(at)
    if tokens.near(at - 3, at + 1, words.SPEAKERS) or tokens.gap(first) not in ("", ",", ":", "-", ".", '"'):
        return False
    if is_caseless:
        # "नाम बदलना है" has the same shape, so some word must not look like a verb.
        is_verb = all(key.endswith(_VERB_ENDINGS) for key in tokens.keys[first:end])
        is_verb &= end - first == 1 or not tokens.key(end - 1).endswith("ों")
        is_stated = tokens.key(end) in words.COPULAS or (_closes(tokens, end) and tokens.gap(first) == ":")
        if label in words.NAME_LABELS and not tokens.gap(first).strip(":"):
            return not is_verb and (is_stated or (end - first > 1 and tokens.key(end) in ("दर्ज", "लिखा")))
        if label in words.COPULAS and tokens.key(at - 1) in words.NAME_LABELS:
            return _closes(tokens, end)
        is_subject = tokens.key(end) in _OF | _THEIRS | {"ने"} or (is_stated and end - first > 1)
        is_verb = tokens.key(end - 1).endswith(("ने", "ों")) if tokens.key(end) in _OF else is_verb
        # "तुमची मुलगी सानिका आज आली नाही". In "तुमची मुलगी गैरहजर आहे" the verb comes straight after the word.
        is_relative = label in words.RELATIVES and tokens.key(at - 1) in _TO_LISTENER
        is_relative &= tokens.key(end) not in _POSTPOSITIONS
        if is_relative and not tokens.near(end, end + 2, _VERBS | _AUXILIARIES) and end + 2 < len(tokens):
            is_subject, is_verb = True, tokens.key(first).endswith(("ने", "ों", "ला", "ले", "ात"))
        return label in words.ROLES and not tokens.gap(first) and is_subject and not is_verb
    if label in words.COPULAS:
        return (
            tokens.near(at - 5, at, words.NAME_LABELS)
            or tokens.near(at - 5, at, words.HOLDERS)
            or tokens.near(at - 2, at, words.ROLES)
        )
    is_label = label in words.NAME_LABELS or label in words.ROLES
    return (is_label and tokens.gap(first) != ".") or (label == "of" and tokens.key(at - 1) == "name")


_VERB_ENDINGS = ("ना", "नी", "ने", "ला", "ले", "लं", "ली", "या", "णे", "णं", "ते", "तो", "ित", "ीत", "ों", "ात")


def _is_asked_for(tokens: Tokens, first: int, end: int) -> bool:
    """ "Am I speaking with Asha?", "is this Asha?", "क्या मैं आशा से बात कर रही हूँ?", "आशा के नाम पर"."""
    two_before, before = tokens.key(first - 2), tokens.key(first - 1)
    after, two_after = tokens.key(end), tokens.key(end + 1)
    if two_before in words.SPEAKS_WITH and before in ("with", "to"):
        return tokens.key(first - 4) != "you"  # "You are speaking with Maya" is the agent.
    if (two_before, before) in _ASKING:
        return _closes(tokens, end) or after in ("speaking", "on", "i")
    if after in _IN_NAME_OF or (after in ("के", "ke") and two_after in ("नाम", "naam")):
        return not tokens.key(end - 1).endswith(("ों", "च्या")) or end - first > 1
    if before in ("बात", "baat") and two_before in ("मेरी", "meri"):
        return after in ("से", "se")
    if after == "बोलताय" or (after == "with" and two_after in ("a", "an") and len(tokens.key(end + 2)) == 1):
        return True
    if before in words.LISTENERS:
        return after in words.SPEAKING or (
            after in _YOU_ARE and (end - first > 1 or _is_question(tokens, first, end))
        )
    is_with = (after in ("से", "se") and two_after in ("बात", "baat")) or (
        tokens.key(end - 1).endswith("शी") and after in words.SPEAKING
    )
    return is_with and (before in words.SELVES or before in ("मेरी", "meri"))


def _is_question(tokens: Tokens, first: int, end: int) -> bool:
    """ "क्या आप विमल हैं?", but not a participle, as in "क्या आप जानते हैं?"."""
    is_asked = tokens.key(first - 2) in ("क्या", "kya") or tokens.key(end + 1) in ("का", "ना", "ka")
    return is_asked and not tokens.key(first).endswith(("ते", "ती", "ित", "त", "े", "ार"))


def _is_patient(tokens: Tokens, first: int, end: int) -> bool:
    """In a sentence about health: "a scan for Asha", "आशा की जाँच पॉज़िटिव है"."""
    # The run may go on into the illness: "Asha HIV", "आशा मधुमेह".
    end = next((at for at in range(first + 1, min(end, first + 3)) if tokens.key(at) in words.HEALTH), end)
    if tokens.near(first, end, words.HEALTH) or tokens.near(first, end, words.BODY):
        return False
    after = tokens.key(end)
    if _is_caseless(tokens, first):
        is_owner = after in _OF or tokens.key(0).endswith(("चा", "ची", "चे", "च्या", "ला"))
        is_result = tokens.has(words.FINDINGS) and first == 0 and (end <= 2 or after not in _OF)
        return is_owner and is_result and not tokens.key(0).startswith(_AILMENTS)
    if first == 0:
        return end > 1 or (after in _OF | {"has"} and tokens.has(words.FINDINGS))
    return tokens.key(first - 1) not in _BEFORE_THING and after not in words.HEALTH


def _is_full_name(tokens: Tokens, first: int, end: int) -> bool:
    """Two or three words where a person would stand: "signed for by Asha Rao", "आशा राव को भेज दिया"."""
    before, after = tokens.key(first - 1), tokens.key(end)
    fewest = 1 if before in words.BELONGINGS and after == "को" else 2
    if not fewest <= end - first <= 3 or tokens.near(first - 4, end + 4, words.ABOUT_BUSINESS):
        return False
    if before in words.BELONGINGS and after in ("का", "की") and tokens.key(end + 1) in words.COPULAS:
        return True
    if after in ("को", "ko", "ने", "ne") and tokens.near(end + 1, end + 5, words.HANDED):
        return not tokens.key(end - 1).endswith(("ों", "ने"))
    if after in ("के", "ke") and tokens.key(end + 1) in ("लिए", "liye") and before in words.BELONGINGS:
        return not tokens.key(end - 1).endswith(("ने", "ne"))
    if _is_caseless(tokens, first) or tokens.near(first - 4, first, words.SPEAKERS):
        return False
    is_thing = tokens.key(end) and not tokens.gap(end) and tokens.words[end].istitle()
    if _is_in_list(tokens, first, end):
        return False
    if after in _OF:
        return after not in ("ke", "ki") or tokens.near(end, end + 3, words.BELONGINGS)
    return before in words.BEFORE_PERSON and tokens.key(first - 2) not in ("this", "it") and not is_thing


def _spelt(tokens: Tokens) -> Iterator[Span]:
    """ "Your surname is K, H, A, R, E"."""
    if tokens.has(_SPELLING):
        yield from (found.span() for found in _LETTERS.finditer(tokens.text))


def _is_well_known(tokens: Tokens, first: int, end: int) -> bool:
    keys = tokens.keys[first:end]
    if COMMON_NAMES.isdisjoint(keys) and COMMON_NAMES.isdisjoint(map(stem_of, keys)):
        return not words.AFTER_FIRST_NAME.isdisjoint(keys[1:]) and stem_of(keys[0]) == keys[0]
    before = tokens.key(first - 2), tokens.key(first - 1)
    is_agent = (
        before in (("this", "is"), ("i", "am"), ("i", "m"))
        or (
            tokens.near(first - 3, first, words.SPEAKERS) and tokens.near(first - 2, first, words.NAME_LABELS)
        )
        or (
            before[1] in words.SELVES
            and not tokens.near(end, end + 2, _WITH)
            and stem_of(keys[-1]) == keys[-1]
        )
    )
    is_agent |= tokens.key(end) == "here" or (before[0] == "speaking" and tokens.key(first - 4) == "you")
    is_speaker = tokens.key(end) in _SAYS and stem_of(keys[-1]) == keys[-1]
    is_agent |= is_speaker and not tokens.near(first - 3, first, words.LISTENERS)
    return not is_agent and (keys[-1], tokens.key(end)) not in _NO_NAME


_SAYS = table("बोल बोलत बोलतोय बोलतेय बोलते बोलतो bol bolat")
_NO_NAME = {
    ("priya", "grahak"),
    ("priya", "graahak"),
    *(("asha", verb) for verb in ("hai", "karte", "karti", "karta")),
}
"""Romanised, "dear customer" and "I hope" are spelt like names."""
_WITH = table("se ko ke ki ka से को के की का")
_Frame = Callable[[Tokens, int, int], bool]
_CUED_FRAMES: tuple[tuple[frozenset[str], _Frame], ...] = (
    (words.TITLES, _is_titled),
    (words.HONORIFICS | _THEIRS, _is_honoured),
    (words.GREETINGS | {max(pair, key=len) for pair in words.TWO_WORD_GREETINGS}, _is_greeted),
    (words.NAME_LABELS | words.ROLES, _is_labelled),
    (
        words.SPEAKS_WITH | words.SPEAKING | _IN_NAME_OF | table("this that are re नाम naam आप aap आहात"),
        _is_asked_for,
    ),
    (words.HEALTH, _is_patient),
    (table("s"), _is_owner),
    (words.ACTS_ON_PERSON | words.RECEIVING | words.BELONGINGS | {"ko", "ne"}, _is_object),
    (words.HANDED | words.BELONGINGS, _is_full_name),
    (COMMON_NAMES | words.AFTER_FIRST_NAME, _is_well_known),
)
_ANY_CUE = frozenset[str]().union(*(cues for cues, _ in _CUED_FRAMES))
_TWO_CAPITALISED = re.compile("[A-Z][a-z]++ [A-Z]")
_INITIAL = re.compile(r"[A-Z]\. ?[A-Z][a-z]")
_PAUSE = re.compile("[,!—–،].")
_JOINED = re.compile("|".join([*words.JOINED_HONORIFICS, "सरां", "मावशी", "आजोबा"]))


def _frames(tokens: Tokens) -> list[_Frame]:
    """The frames whose words are in the sentence at all. Most sentences have none."""
    frames = [frame for cues, frame in _CUED_FRAMES if tokens.has(cues)] if tokens.has(_ANY_CUE) else []
    if _PAUSE.search(tokens.text):
        frames.append(_is_called)
    if _INITIAL.search(tokens.text):
        frames.append(_has_initial)
    if _TWO_CAPITALISED.search(tokens.text):
        frames.append(_is_full_name)
    if not tokens.text.isascii():
        if _JOINED.search(tokens.text):
            frames.append(_is_honoured)
        if not COMMON_NAMES.isdisjoint(
            [stem_of(key) for key in tokens.keys if key.endswith(words.CASE_ENDINGS)]
        ):
            frames.append(_is_well_known)
    return frames
