"""Recognising config files, source code and documents, whose lines would otherwise pass for prompts."""

import re
from collections.abc import Sequence
from pathlib import Path

from sayonce.text_files import Unreadable

_ADVICE = "Save the prompts as a table: id, text"
_SUFFIXES = {
    "config": "ini toml conf cfg cnf config env ael service tf hcl plist lock reg pem",
    "source code": "js mjs jsx ts tsx vue py php rb pl lua go rs c h cc cpp hpp cs java kt swift dart "
    "sh bash zsh bat ps1 sql css scss gradle proto agi ipynb",
    "documents": "html htm pdf rtf docx md markdown rst tex srt vtt diff patch",
    "other resource formats": "strings stringsdict resx xlf xliff vxml ftl mo",
}
_KINDS = {f".{suffix}": kind for kind, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}
_TOOL_FILE = re.compile(
    r"Makefile|Dockerfile|\.env(?:\..*)?|\.git\w+|\.\w+rc|requirements(?:-\w+)?\.txt|package(?:-lock)?\.json"
    r"|tsconfig\.json|(?:docker-)?compose\.ya?ml"
    r"|(?:application|bootstrap)(?:-\w+)?\.(?:properties|ya?ml)|(?:gradle|local|log4j2?)\.properties"
)
_DIALPLAN = re.compile(r"\s*(?:exten|same)\s*=>?\s*[^\s,]+,")
_TOOL_SETTING = re.compile(
    r'\s*"?(?:apiVersion|runs-on|compilerOptions|devDependencies|openapi|swagger)"?\s*:'
)
_CODE = re.compile(
    r"\s*(?:[\])}][\])};,]*$|//|/\*|#(?:include|define)\b|import [\w.]+;?$|from [\w.]+ import "
    r"|(?:def|class|func|function|fn) \w+ ?[(:{]|(?:const|let|var|local|export) \w+ ?="
    r"|(?:return |await )?[\w.]+\(.*\);?$|[\w.]+ ?:?= ?[\w.]+\(|[\w-]+ => "
    r"|(?:SELECT .* FROM|INSERT INTO|CREATE TABLE) |(?:FROM|RUN|COPY|WORKDIR) [a-z./]"
    r"|[a-z_]+ [^\s]*[\d/_][^\s]*;$)|.*(?:\{|\w\(.*\);)$"
)
_SETTING_VALUE = re.compile(
    r"true|false|null|localhost|[~^v]?\d+(?:\.\d+){2,}|\.{0,2}/[\w.-]\S*|[a-z][\w.:+-]*://\S+"
    r"|[a-z][\w./-]*:[\w.-]+|[a-z]\w+(?:\.[a-z]\w+){2,}|[a-z0-9]+(?:_[a-z0-9]+)+"
)
_LINK_OR_FILE = re.compile(
    r"[a-z][\w.:+-]*://\S+|(?:mailto|tel|sips?|classpath|file):\S+|(?:[.~]{0,2}/[\w.-]+/|[a-z]:\\)\S*"
    r"|\S+\.(?:wav|mp3|ogg|opus|flac|m4a|gsm|[ua]law|sln\d*|png|jpe?g|gif|svg|pdf|html?|xml|json|js|pem|jks)",
    re.IGNORECASE,
)
_CONNECTION = re.compile(r"jdbc:\S+|[a-z][\w+]*://[^\s/:@]*:[^\s/@]+@\S+")
_SECRET_ID = re.compile(
    r"(?:pass(?:word|wd|phrase)|pwd|secret|token|credentials?|(?:api|access|secret|private)[._-]?key)\Z",
    re.IGNORECASE,
)
_SERVICE_ID = re.compile(
    r"(?:^|[._-])(?:db|database|datasource|jdbc|smtp|ldap|redis|keystore|ssl|aws|proxy)[._-]", re.IGNORECASE
)
# `login.password=Password` labels a field.
_FIELD_LABEL = re.compile(r"(?:[A-Z][a-z]+|password|token|secret|PASSWORD|PIN|OTP)[:.?]?")
_COMMENT = re.compile(r"\s*(?:;|#(?!include|define))")
_LONGEST_JUDGED = 300


def refuse_by_name(path: Path) -> None:
    suffix = path.suffix.lower()
    if kind := _KINDS.get(suffix):
        raise Unreadable(f"{suffix} files are not read, as {kind}. {_ADVICE}")
    if _TOOL_FILE.fullmatch(path.name):
        raise Unreadable(f"Its name is that of a config file, which is not read. {_ADVICE}")


def refuse_tool_settings(lines: Sequence[str]) -> None:
    """YAML and JSON hold prompts as well as config, so only a key that tools use tells them apart."""
    if any(map(_TOOL_SETTING.match, lines)):
        raise Unreadable(f"It looks like a config file, which is not read. {_ADVICE}")


def refuse_code(lines: Sequence[str]) -> None:
    """Refuses a dialplan, or a file in which over a third of the lines look like code."""
    content = [line.rstrip()[:_LONGEST_JUDGED] for line in lines if line.strip() and not _COMMENT.match(line)]
    if any(map(_DIALPLAN.match, content)):
        raise Unreadable(f"It looks like an Asterisk dialplan, which is not read. {_ADVICE}")
    code = [line for line in content if _CODE.match(line)]
    if 3 * len(code) > len(content):
        raise Unreadable(f"It looks like source code or config, which is not read. {_ADVICE}")


def not_a_prompt(line: int, name: str, text: str) -> str | None:
    """Why a resource is not speech. A credential refuses the file, since what is beside it is config too."""
    is_one_token = text.isascii() and len(text.split()) == 1 and not _FIELD_LABEL.fullmatch(text)
    is_secret = _SECRET_ID.search(name.strip()) and (is_one_token or _SERVICE_ID.search(name))
    text = text[: 10 * _LONGEST_JUDGED]
    if is_secret or _CONNECTION.fullmatch(text):
        raise Unreadable(
            f"It looks like config: line {line} holds a credential or a database's address. {_ADVICE}"
        )
    if _LINK_OR_FILE.fullmatch(text):
        return "It is a link or a file's name, not a prompt. To speak it, put it in a table: id, text"
    return None


def refuse_settings(texts: Sequence[str]) -> None:
    """Refuses a file if most of its texts look like settings. Bare numbers are not counted either way."""
    worded = [text[:_LONGEST_JUDGED].strip() for text in texts if not text.strip().isdecimal()]
    settings = [text for text in worded if _SETTING_VALUE.fullmatch(text)]
    if len(settings) > 1 and 2 * len(settings) > len(worded):
        raise Unreadable(f"It looks like config: most of its texts are like `{settings[0]}`. {_ADVICE}")
