"""What a caller says of its audio, which is spelt alike in a form and in a socket's session."""

from dataclasses import dataclass, replace

from sayonce_edge.http.fields import Fields, invalid

MAX_VOCABULARY_CHARACTERS = 8000


@dataclass(frozen=True, slots=True)
class Hints:
    language: str | None = None
    prompt: str = ""
    keywords: tuple[str, ...] = ()

    @property
    def vocabulary(self) -> str:
        return ", ".join(filter(None, (*self.keywords, self.prompt)))

    def updated(self, fields: Fields) -> "Hints":
        """A field that is left out keeps its value. Among several `languages`, the model finds its own."""
        hints = self
        if (languages := _strings(fields, "languages")) is not None:
            hints = replace(hints, language=languages[0] if len(languages) == 1 else None)
        if (language := fields.text("language")) is not None:
            hints = replace(hints, language=language or None)
        if (prompt := fields.text("prompt")) is not None:
            hints = replace(hints, prompt=prompt)
        if (keywords := _strings(fields, "keywords")) is not None:
            hints = replace(hints, keywords=keywords)
        if len(hints.vocabulary) > MAX_VOCABULARY_CHARACTERS:
            raise invalid("prompt", f"at most {MAX_VOCABULARY_CHARACTERS:,} characters, with any `keywords`")
        return hints


def _strings(fields: Fields, name: str) -> tuple[str, ...] | None:
    items = fields.items(name)
    if items is not None and not all(isinstance(each, str) for each in items):
        raise invalid(name, "a list of strings")
    return None if items is None else tuple(items)
