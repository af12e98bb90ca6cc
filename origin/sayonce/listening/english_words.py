"""English words that are not said as they are written. Model-written."""

import re

from sayonce.listening.word_graph import Reading


def _table(text: str) -> dict[str, list[str]]:
    """From `key=one|another; ...`."""
    rows = (row.strip().partition("=") for row in text.split(";"))
    return {key: values.split("|") for key, _, values in rows}


SYMBOLS = _table(
    """&=and; %=percent|per cent; +=plus; @=at; #=|number|pound|hash|hashtag; *=|star|asterisk|times;
    /=|slash|forward slash|per|or|of|over|out of; \\=|backslash; _=|underscore; °=degrees|degree;
    ×=times|by; ¢=cents|cent; ~=|about|tilde; ©=|copyright; ®=|registered; §=section; ÷=divided by;
    ±=plus or minus; <=|less than; >=|greater than|more than"""
) | {"=": ["equals", "equal to", "is"]}
INSIDE_A_WORD = _table(".=|dot|point; -=|dash|hyphen|to|minus; –=|to|dash; :=|colon|to; ?=|question mark")
"""As in an address, a range or a code."""
LETTERS = _table(
    """a=ay|eh; b=be|bee; c=see|sea; d=dee; e=ee; f=ef; g=gee; h=aitch; i=eye; j=jay; k=kay; l=el; m=em;
    n=en; o=oh; p=pee; q=cue|queue; r=are; s=es; t=tea|tee; u=you; v=vee; w=double you; x=ex; y=why;
    z=zee|zed"""
)
_SHORT_FORMS = _table(
    """mr=mister; mrs=missus|misses; ms=miss|miz|milliseconds; dr=doctor|drive; prof=professor;
    st=street|saint; jr=junior; sr=senior; ave=avenue; rd=road; blvd=boulevard; ln=lane; apt=apartment;
    ste=suite; hwy=highway; mt=mount; ft=feet|foot|fort; dept=department; ext=extension; no=number;
    tel=telephone; ref=reference; acct=account; appt=appointment; approx=approximately; inc=incorporated;
    ltd=limited; co=company; corp=corporation; pvt=private; govt=government; vs=versus; etc=et cetera;
    eg=for example; ie=that is; ok=okay; okay=o k; alright=all right; jan=january; feb=february;
    mar=march; apr=april; jun=june; jul=july; aug=august; sep=september; sept=september; oct=october;
    nov=november; dec=december; mon=monday; tue=tuesday; tues=tuesday; wed=wednesday; thu=thursday;
    thur=thursday; thurs=thursday; fri=friday; sat=saturday; sun=sunday; cannot=can't;
    can't=cannot|can not; won't=will not; shan't=shall not; let's=let us; gonna=going to; wanna=want to;
    till=until; mph=miles per hour|miles an hour; kph=kilometers per hour; ii=two|the second;
    iii=three|the third; iv=four|the fourth; www=w w w"""
)
_UNITS = _table(
    """km=kilometer; m=meter|million|minute; cm=centimeter; mm=millimeter; mi=mile; in=inch|inche;
    kg=kilogram|kilo; g=gram; mg=milligram; lb=pound; lbs=pound; oz=ounce; l=liter; ml=milliliter;
    h=hour; hr=hour; hrs=hour; min=minute; mins=minute; s=second; sec=second; secs=second; kb=kilobyte;
    mb=megabyte; gb=gigabyte|gig; tb=terabyte; mbps=megabits per second; kw=kilowatt; kwh=kilowatt hour;
    w=watt; v=volt; c=celsius|cent; f=fahrenheit; k=thousand; p=pence; x=time; am=in the morning;
    pm=in the afternoon|in the evening|at night"""
)
_CONTRACTED = _table("n't=not; 're=are; 've=have; 'll=will|shall; 'm=am; 'd=would|had; 's=is|has")
_CONTRACTION = re.compile(f"(.+?)({'|'.join(_CONTRACTED)})")

_HOMOPHONES = """
    two to too, four for fore, one won, eight ate, oh o owe, cents sense scents, cent sent scent,
    right write, there their they're, your you're, here hear, by buy bye, no know, new knew, hour our,
    week weak, wait weight, mail male, check cheque, whether weather, would wood, whole hole, fare fair,
    plane plain, break brake, sale sail, site sight, cell sell, meet meat, pair pear, piece peace,
    road rode, way weigh, hi high, see sea c, be bee b, you u, are r, why y, i eye, tea t, queue cue q,
    whose who's, wear where, which witch, through threw, seen scene, son sun, made maid, passed past,
    allowed aloud, board bored, suite sweet, aisle i'll, gray grey, tire tyre, program programme,
    john jon, sara sarah, nought naught"""
_SAME_SOUND = {word: group.split()[0] for group in _HOMOPHONES.split(",") for word in group.split()}
_BRITISH = [
    (re.compile(pattern), american)
    for pattern, american in (
        (r"(?<=\w{3})our", "or"), (r"(?<=\w{2}[iy])s(?=e|ing|ation)", "z"), (r"(?<=\w[tb])re(?=s?$)", "er"),
        (r"(?<=\w{2})ll(?=ed|ing|er|ment|$)", "l"), (r"(?<=\w{3})ence", "ense"), (r"(?<=\w{3})ogue", "og"),
    )
]  # fmt: skip


def other_readings(word: str, after_a_number: bool) -> list[Reading]:
    """What a word in lower case may stand for, besides itself."""
    readings: list[Reading] = [*_SHORT_FORMS.get(word, [])]
    if after_a_number:
        readings += [name + ending for name in _UNITS.get(word, []) for ending in ("", "s")]
    if not readings and (found := _CONTRACTION.fullmatch(word)):
        readings.append((found[1], [*_CONTRACTED[found[2]]]))
    return readings


def one_spelling(word: str) -> str:
    """The same for words that sound the same, as far as a short list and a few rules can tell."""
    word = _SAME_SOUND.get(word, word).replace("'", "")
    for pattern, american in _BRITISH:
        word = pattern.sub(american, word)
    return word
