"""Hiding the markdown and emoji in a text, whether it comes whole or a character at a time.

A hidden character becomes `HIDDEN`, which repair deletes. The length never changes, so a cut in the result
is also a cut in the caller's text.

This is not a markdown parser. A client may send half of a bold span, and a stream cannot wait for the end of
a paragraph, so each sign is judged by its neighbours and by a short look ahead.
"""

import re
from collections import Counter

from sayonce_edge.text.characters import CELL_END, HAN, HIDDEN, category

_PICTURES = (
    "\u231a\u231b\u2328\u23cf\u23e9-\u23f3\u23f8-\u23fa\u25aa\u25ab\u25b6\u25c0\u25fb-\u25fe"
    "\u2600-\u266c\u2670-\u275a\u2763-\u2767\u2794-\u27bf\u2934\u2935\u2b05-\u2b07\u2b1b\u2b1c\u2b50\u2b55"
    "\U0001f000-\U0001f0ff\U0001f170-\U0001faff"
)
_SELECTORS = "\ufe0e\ufe0f\u20e3\U000e0020-\U000e007f"  # presentation, keycaps, and the flags of regions
_LETTERS = {chr(0x1F170 + at): chr(ord("A") + at) for at in range(26)} | {"🆎": "🆎", "🔟": "🔟"}
"""Always spoken. Repair spells out those that stand for two characters."""
_EMOJI = re.compile(
    f"[{_SELECTORS}]{{1,64}}|[{_PICTURES}](?:(?![{''.join(_LETTERS)}])[{_PICTURES}{_SELECTORS}\u200d]){{0,63}}"
)
_ARITHMETIC = dict(zip("➕➖➗✖🟰", "+−÷×=", strict=True))
_WORD_SIGNS = "🆓🆕🆗🆘🆖💯"
_VALUES = f"✅✔✓☑☐☒❌❎✖✗✘🚫⛔⭕👍👎🟢🟡🟠🔴⚠❓★☆⭐➕➖{_WORD_SIGNS}"
"""After a label or in a table's cell, these are the answer."""
_BEFORE_VALUE = rf"[ \t*_{_VALUES}\ufe0f]*\Z"
_LABEL = re.compile(rf"(?:[:：=]|\w[*_]* [-–—→]){_BEFORE_VALUE}")
_LABEL_ABOVE = re.compile(rf"[:：][ *_\r]*\n{_BEFORE_VALUE}")
_CELL_START = re.compile(rf"\|{_BEFORE_VALUE}")
_GAP = re.compile(r"[ \t*_]{0,8}")
_AFTER_NUMBER = "★☆⭐➕➖➗✖"
"""After a digit, these are a rating or arithmetic."""

_SIGNS = rf"[*_~`#\\\[<!\n\u2139\u2194-\u21aa{_PICTURES}{_SELECTORS}]"
_SIGN = re.compile(_SIGNS)
_SIGN_IN_TABLE = re.compile(rf"{_SIGNS}|\|")
_MAY_HIDE = re.compile(
    rf"[*_~`\\\[<\u2139\u2194-\u21aa{_PICTURES}{_SELECTORS}]|^[ \t]*[-+#>=|:•◦‣]", re.MULTILINE
)

# Each construct has a second pattern, for a text that ends too soon to tell.
_RULE = re.compile(
    r"[ \t]{0,40}(?:(?P<fence>```+|~~~+)[A-Za-z0-9+#-]{0,20}|#{2,6}|>"
    r"|(?=[^\n]{0,9}?[-=*_] ?[-=*_]|\|[ :]*-)[-=*_|: ]{2,400}+)"
    r"[ \t\r]{0,40}(?:\n|\Z)"
)
_LINE_MARK = re.compile(
    r"[ \t]{0,40}(?:>(?!=| ?[-$₹]?[0-9०-९]) ?"
    r"|(?:[-•◦‣]|\+(?! [0-9])|(?:\*|#{1,6})(?! (?:key|button|दबा|दाब|बट[नण]))(?<!#(?= (?:of|to) )))[ \t]{1,8}"
    r"(?:\[[ xX]\] )?)"
)
_ROW = re.compile(r"[ \t]{0,40}\| ?")
_LINE_UNSETTLED = re.compile(
    r"[-=*_|:#>+•◦‣ \t\r]{0,480}+(?:(?<=[*#] )(?:ke?|b(?:u(?:t(?:to?)?)?)?|[दब]\S?|of?|to?)|(?<=[>])[$₹]"
    r"|(?<=> )[$₹]|(?<=[ \t])\[[ xX]?\]?|[`~]{1,40}[A-Za-z0-9+#-]{0,20}[ \t\r]{0,40})?\Z"
)
_BAR = re.compile(r"\|[ \t]{0,80}")

# Kokoro gives a word's sounds as [word](/sounds/), and its stress as [word](+1).
_LINK = re.compile(
    r"(?P<image>!)?\[(?P<label>[^\[\]\n]{0,300})\]"
    r"(?:\((?![-+][0-9]\)|/[^/)]{0,99}[^\0-~])(?:[^()\s]|\([^()\s]{0,99}\)){0,2000}(?: \"[^\"\n]{0,200}\")?\)"
    r"|(?<![0-9]\])\[[0-9]{1,3}\])|\[\^[A-Za-z0-9]{1,20}\]"
)
_LINK_UNSETTLED = re.compile(
    r"!\Z|!?\[(?:[^\[\]\n]{0,300}(?:\](?:\[[0-9]{0,3}|\((?:[^()\s]|\([^()\s]{0,99}\)){0,2000}"
    r"(?:\([^()\s]{0,99}| (?:\"[^\"\n]{0,200}\"?)?)?)?)?|\[[^\[\]]{0,300}\]?)\Z"
)
_MARKUP = re.compile(r"\[\[[^\[\]]{0,300}\]\]|<(?P<address>https?://)?[A-Za-z/][^<>]{0,500}>")
_TAG_UNSETTLED = re.compile(r"<(?:[A-Za-z/][^<>]{0,508})?\Z")

_RUN = re.compile(r"(.)\1{0,63}")
_ESCAPED = "\\`*_{}[]()#+-.!|<>~$"
_DIAL_CODE = re.compile(r"#?[0-9][0-9*#]{0,40}#(\*{0,3})")
_DIAL_CODE_UNSETTLED = re.compile(r"[0-9*#]{0,46}\Z")
# A code with blanks to fill in, such as *PIN*amount#.
_FIELD = r"\*[^\s*#.,?!][^\n*#.,?!]{0,29}"
_DIAL_FORM = re.compile(rf"#?[A-Za-z0-9]{{1,20}}(?:{_FIELD}){{1,6}}(?<! )#(\*{{0,3}})")
_DIAL_FORM_UNSETTLED = re.compile(rf"#?[A-Za-z0-9]{{0,20}}(?:{_FIELD}){{0,6}}(?:\*|#\*{{0,2}})?\Z")
_DIAL_WORD = re.compile(r"[A-Za-z]{2,20}#")
_STRUCK = re.compile(r"~~[^\s~][^\n]{0,600}?(?<![\s~])~~")
_STRUCK_UNSETTLED = re.compile(r"~~[^\s~][^\n]{0,601}\Z")
_SENTENCE_END = re.compile(r"[\n.?!।。](?:(?<=\n)|\s)")
_CLOSING_RUN = re.compile(r"[*_~](?<=\S.)(?:(?<=\*)\*{0,2}|(?<=~)~)?+(?![A-Za-z0-9])")
_LONGEST_SPAN = 160
_ENDS_PHRASE = ".?!:,।。！？"
_NEVER_OPENS = ".?!:;,)]}।。！？，"
_UNSPACED = re.compile(f"[{HAN}\u3040-\u30ff]")
_DIGIT = re.compile("[0-9०-९]")

_LOOK_BACK = 80
_KEYPAD = re.compile(r"\b(?:press|dial|enter|key|hit|tap|type|daba|daab)|दबा|दाब|डायल", re.IGNORECASE)
_ALTERNATIVES = re.compile(r", | (?:or|then|या|किंवा) ")
_REST_OF_WORD = re.compile(r"\S{0,64}")
_LIKE_PASSWORD = re.compile(r"[A-Za-z]{3}[_!@#$%&]?[0-9]|[0-9][A-Za-z]{3}|[A-Za-z][!@#$%&][A-Za-z0-9]")
_PASSWORD_CUE = re.compile(
    r"(?:(?:pass(?:word|code|phrase)|user ?name)(?:[^.?!\n]{0,40} (?:is|to)(?: now)?:?|:)"
    r"|(?:password|पासवर्ड)(?: है| आहे| hai)?:?)\**\s+\Z",
    re.IGNORECASE,
)
_PLAIN_WORD = re.compile(r"[a-z'’-]*[.?!,:;]*|[^A-Za-z]*")


def unmarked(text: str, *, in_line: bool = False) -> str:
    """`text` with its markdown and emoji hidden. With `in_line`, it does not begin a line."""
    return Unmarker(in_line=in_line).finish(text) if _MAY_HIDE.search(text) else text


class _Unsettled(Exception):
    """The next characters will decide."""


class Unmarker:
    def __init__(self, *, in_line: bool = False) -> None:
        self._text = "\n"
        """The last character that was given out, and all that is held after it."""
        self._past = ""
        """The last characters before `_text`."""
        self._is_whole = False
        self._starts_line = not in_line
        self._in_heading = self._in_row = self._in_code = self._in_fence = False
        self._open = Counter[str]()

    def feed(self, text: str) -> str:
        """As much as is now certain. It holds back a few thousand characters at most."""
        self._text += text
        at, pieces = 1, []
        try:
            while at < len(self._text):
                pieces.append(self._next(at))
                at += len(pieces[-1])
        except _Unsettled:
            pass
        self._past, self._text = self._behind(at - 1), self._text[at - 1 :]
        return "".join(pieces)

    def finish(self, text: str = "") -> str:
        self._is_whole = True
        return self.feed(text)

    def _wait_if(self, unsettled: re.Pattern[str], at: int) -> None:
        if not self._is_whole and unsettled.match(self._text, at):
            raise _Unsettled

    def _peek(self, at: int) -> str:
        """A line break stands for the end of the text."""
        if at >= len(self._text) and not self._is_whole:
            raise _Unsettled
        return self._text[at : at + 1] or "\n"

    def _behind(self, at: int) -> str:
        return (self._past + self._text[max(at - _LOOK_BACK, 0) : at])[-_LOOK_BACK:]

    def _next(self, at: int) -> str:
        """What stands for the characters from `at` on. It changes no state until it is sure not to wait."""
        text = self._text
        if self._starts_line:
            return self._line_start(at)
        sign = (_SIGN_IN_TABLE if self._in_row else _SIGN).search(text, at)
        if sign is None or sign.start() > at:
            return text[at : sign.start() if sign else None]
        character = text[at]
        if character == "\n":
            self._starts_line = True
            self._in_heading = self._in_row = self._in_code = False
            self._open.clear()
            return character
        if not character.isascii():
            return self._emoji(at)
        if character == "`" and not self._in_fence:
            return self._backticks(at)
        if self._in_code or self._in_fence:
            return character
        if character in "*_~":
            return self._emphasis(at)
        if character == "\\":
            after = self._peek(at + 1)
            return HIDDEN + after if after in _ESCAPED else HIDDEN if after == "\n" else character
        if character == "#":
            run = _matched(_RUN, text, at)
            ends_line = self._peek(run.end()) in "\r\n"
            is_closing = ends_line and self._in_heading and text[at - 1] == " " and len(run[0]) > 1
            return HIDDEN * len(run[0]) if is_closing else run[0]
        return self._cell_end(at) if character == "|" else self._bracket(at)

    def _line_start(self, at: int) -> str:
        text = self._text
        self._wait_if(_LINE_UNSETTLED, at)
        rule = _RULE.match(text, at)
        if rule and (rule["fence"] or not self._in_fence):
            self._in_fence ^= bool(rule["fence"])
            return HIDDEN * len(rule[0])
        if not self._in_fence and (mark := _LINE_MARK.match(text, at)):
            self._in_heading = "#" in mark[0]
            return HIDDEN * len(mark[0])
        row = None if self._in_fence else _ROW.match(text, at)
        self._starts_line, self._in_row = False, row is not None
        return HIDDEN * len(row[0]) if row else ""

    def _cell_end(self, at: int) -> str:
        """Cells are read as a list."""
        end = _matched(_BAR, self._text, at).end()
        return HIDDEN * (end - at) if self._peek(end) in "\r\n|" else CELL_END.ljust(end - at)

    def _emoji(self, at: int) -> str:
        text = self._text
        before, character = text[at - 1], text[at]
        if not (emoji := _EMOJI.match(text, at)):
            # An arrow is an emoji only with the selector that says so.
            return HIDDEN if self._peek(at + 1) == "\ufe0f" else character
        if character in _AFTER_NUMBER and _DIGIT.match(before):
            return character
        if character in _LETTERS:
            return _LETTERS[character]
        after = self._peek(emoji.end())
        if (character in _VALUES or character in _ARITHMETIC) and (meant := self._meant(emoji)):
            return meant
        before = self._behind(at).rstrip("\ufe0e\ufe0f\u20e3")[-1:] or before
        parts_words = (_is_word(before) or before in _ENDS_PHRASE or before in _LETTERS) and _is_word(after)
        return HIDDEN * (len(emoji[0]) - 1) + (" " if parts_words and not _UNSPACED.match(after) else HIDDEN)

    def _meant(self, emoji: re.Match[str]) -> str | None:
        """What is spoken for the first of these emoji, or `None` if it is decoration."""
        sign, behind = emoji[0][0], self._behind(emoji.start())
        following = self._peek(_matched(_GAP, self._text, emoji.end()).end())
        last = behind.rstrip(" \t*_\ufe0f\u20e3")[-1:] or "\n"
        follows_word = _is_word(last) or last in _LETTERS or last in ")%"
        if sign in _ARITHMETIC:
            has_operand = _is_word(following) or following in _LETTERS or following in "($₹€£"
            # At the end of a phrase a cross is a tick's opposite, but a plus may end a blood group.
            is_in_sentence = follows_word and (has_operand or sign != "✖")
            if is_in_sentence or (sign != "✖" and _DIGIT.match(self._peek(emoji.end()))):
                return _ARITHMETIC[sign]
        is_value = (
            _LABEL.search(behind)
            or (self._in_row and _CELL_START.search(behind))
            or (following in "\r\n" and _LABEL_ABOVE.search(behind))
            or (sign in _WORD_SIGNS and follows_word and (sign != "💯" or _is_word(following)))
        )
        return sign if is_value else None

    def _backticks(self, at: int) -> str:
        run = _matched(_RUN, self._text, at)
        after = self._peek(run.end())
        if not self._in_code and _is_word(self._text[at - 1]) and "a" <= after <= "z":
            return run[0]  # don`t
        self._in_code = not self._in_code
        return HIDDEN * len(run[0])

    def _bracket(self, at: int) -> str:
        text = self._text
        self._wait_if(_TAG_UNSETTLED if text[at] == "<" else _LINK_UNSETTLED, at)
        if markup := _MARKUP.match(text, at):
            return HIDDEN + markup[0][1:-1] + HIDDEN if markup["address"] else markup[0]
        if not (link := _LINK.match(text, at)):
            return text[at]
        if link["image"] and _is_word(text[at - 1]):
            return text[at]
        label = "" if link["image"] or not link["label"] else unmarked(link["label"], in_line=True)
        return (HIDDEN + label).ljust(len(link[0]), HIDDEN)

    def _emphasis(self, at: int) -> str:
        text = self._text
        run = _matched(_RUN, text, at)
        sign, count, before, after = run[1], len(run[0]), text[at - 1], self._peek(run.end())
        if run[0] == "~~" and not self._open[sign]:
            if struck := _STRUCK.match(text, at):
                return HIDDEN * len(struck[0])
            self._wait_if(_STRUCK_UNSETTLED, at)
        if sign == "*" and not _is_word(before) and (after == "#" or _is_word(after)):
            self._wait_if(_DIAL_CODE_UNSETTLED, run.end())
            self._wait_if(_DIAL_FORM_UNSETTLED, run.end())
            if count == 1 and _DIAL_WORD.match(text, run.end()) and not self._is_closed_soon(run):
                return run[0]
            if code := _DIAL_CODE.match(text, run.end()) or _DIAL_FORM.match(text, run.end()):
                # In ***121#**, the stars that match those after the code are emphasis.
                marks = len(code[1]) if len(code[1]) <= count and not self._open[sign] else 0
                self._open[sign] += marks
                return HIDDEN * marks + run[0][marks:] + text[run.end() : code.start(1)]
        if count > 3 or (sign == "~" and count != 2):
            return run[0]
        if self._closes(sign, count, before, after):
            # A sign with no partner is half of an emphasis that was cut in two, unless a password ends in it.
            is_spare = self._open[sign] < count and self._ends_password(run)
            marks = self._open[sign] if is_spare else count
            self._open[sign] = max(self._open[sign] - count, 0)
            return run[0][marks:] + HIDDEN * marks
        if not self._opens(run, before, after):
            return run[0]
        marks = count
        if self._starts_password(run):
            marks = min(max((len(found[0]) for found in self._closings(run)), default=0), count)
        self._open[sign] += marks
        return HIDDEN * marks + run[0][marks:]

    def _starts_password(self, run: re.Match[str]) -> bool:
        word = _matched(_REST_OF_WORD, self._text, run.end())
        self._peek(word.end())
        return _is_password(self._behind(run.start()), word[0], len(run[0]))

    def _ends_password(self, run: re.Match[str]) -> bool:
        behind = self._behind(run.start())
        word = re.split(r"\s", behind)[-1]
        lead = behind[: len(behind) - len(word)]
        return not word.endswith((".", ":", ",", "।")) and _is_password(lead, word, len(run[0]))

    def _closes(self, sign: str, count: int, before: str, after: str) -> bool:
        is_open = self._open[sign] >= count
        if before.isspace():
            return is_open and count > 1 and not _is_word(after)
        if not _is_word(after):
            # Its opening may have come in an earlier request. But A* is a grade, and 12** a masked number.
            is_evident = before in _ENDS_PHRASE or (count == 2 and not _DIGIT.match(before))
            return (is_open and before not in "(\"'") or (is_open and count > 1) or is_evident
        # 2*3, or one star inside a bold word.
        is_spoken = count == 1 and (_DIGIT.match(after) or self._open[sign] == 2)
        return is_open and sign != "_" and not is_spoken and (_is_word(before) or before in _ENDS_PHRASE)

    def _opens(self, run: re.Match[str], before: str, after: str) -> bool:
        sign, count = run[1], len(run[0])
        if run[0] == "**" and after == " " and before.isspace():
            return not _DIGIT.match(self._peek(run.end() + 1))  # 2 ** 3
        if after.isspace() or after in _NEVER_OPENS:
            return False
        if _is_word(before):
            # One sign inside a word is snake_case or 2*3, except in scripts without spaces.
            may_open = _UNSPACED.match(before) or (count > 1 and not _DIGIT.match(after))
            return sign != "_" and bool(may_open) and self._is_closed_soon(run)
        if count > 1 or category(after) in (("Lu", "Ll", "Lo") if sign == "*" else ("Lu",)):
            return True
        return not (after == before and after in "\"'") and self._is_closed_soon(run)

    def _is_closed_soon(self, run: re.Match[str]) -> bool:
        """Whether the same run ends a word later in the sentence."""
        ends = (found for found in self._closings(run) if found[0] == run[0])
        closing = next(ends, None)
        return closing is not None and not self._are_keys(run, closing)

    def _are_keys(self, run: re.Match[str], closing: re.Match[str]) -> bool:
        """As in "Press *9 to go back, or 0* to leave", where the stars only look like a pair."""
        inside = self._text[run.end() : closing.start()]
        if run[0] != "*" or not _DIGIT.match(inside) or " " not in inside:
            return False
        if inside.endswith(("(", '"', "'")) or re.search(r"\s\*[^\s*]+\Z|\s\*[^\W\d][^*]*\Z", inside):
            return True  # The later star is quoted, or has a partner of its own.
        earlier = _SENTENCE_END.split(self._behind(run.start()))[-1]
        sentence = earlier + self._text[run.start() : self._span_end(run)]
        return bool(_DIGIT.match(inside[-1]) and (_ALTERNATIVES.search(inside) or _KEYPAD.search(sentence)))

    def _closings(self, run: re.Match[str]) -> list[re.Match[str]]:
        """The runs of the same sign that end a word later in the sentence."""
        later = _CLOSING_RUN.finditer(self._text, run.end() + 1, self._span_end(run))
        return [found for found in later if found[0][0] == run[1]]

    def _span_end(self, run: re.Match[str]) -> int:
        start = run.end()
        stop = _SENTENCE_END.search(self._text, start, start + _LONGEST_SPAN)
        end = stop.end() if stop else start + _LONGEST_SPAN
        self._peek(end - 1)
        return end


def _is_password(lead: str, word: str, signs: int) -> bool:
    """Whether a word that has `signs` at one end is a password, by its look or by the `lead` before it."""
    is_announced = _PASSWORD_CUE.search(lead.rstrip("*_")) is not None
    if _LIKE_PASSWORD.search(word):
        return signs == 1 or is_announced
    return is_announced and not _PLAIN_WORD.fullmatch(word)


def _matched(pattern: re.Pattern[str], text: str, at: int) -> re.Match[str]:
    found = pattern.match(text, at)
    assert found
    return found


def _is_word(character: str) -> bool:
    return (
        category(character)[0] in "LN"
        or "\u0900" <= character <= "\u0963"
        or "\u0980" <= character <= "\u0dff"
    )
