"""How a value is said in Marathi, Hindi and English. Whatever is in doubt is left to the engine.

| file | what it does |
| --- | --- |
| `reader.py` | `read`: a value of a known kind, to words |
| `finder.py` | `find_values`: the values in any sentence that `certainty.py` is sure of |
| `written.py` | the ways to write a number, an amount, a date or a time |
| `wording.py` | what the languages share. `english.py` and `indic.py` have their words and grammar. |
"""

from sayonce.planning.readings.finder import FoundValue, find_values, language_of
from sayonce.planning.readings.reader import read, vocabulary
from sayonce.planning.readings.wording import Kind, Reading, Vocabulary

__all__ = ["FoundValue", "Kind", "Reading", "Vocabulary", "find_values", "language_of", "read", "vocabulary"]
