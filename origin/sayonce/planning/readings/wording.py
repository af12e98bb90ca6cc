"""A reading, the words that readings are made of, and what each language must supply."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum, auto
from typing import NamedTuple

from sayonce.planning.readings.written import Currency, Date, Numeral, Time


class Kind(StrEnum):
    NUMBER = auto()
    DIGITS = auto()
    MONEY = auto()
    DATE = auto()
    TIME = auto()
    # The rest are found in free text.
    ORDINAL = auto()
    MEASURE = auto()
    """A number with a unit that is not written as it is said: "5%", "12 oz"."""


@dataclass(frozen=True, slots=True)
class Reading:
    groups: tuple[tuple[str, ...], ...]
    """Each is said in one breath."""

    @property
    def words(self) -> tuple[str, ...]:
        return tuple(word for group in self.groups for word in group)

    @property
    def text(self) -> str:
        return ", ".join(" ".join(group) for group in self.groups)


@dataclass(frozen=True)
class Vocabulary:
    sets: Mapping[str, tuple[str, ...]]
    """Small sets of words, by name. No word is in two."""
    needs: Mapping[Kind, tuple[str, ...]]
    """The names of the sets that each kind is read with."""

    def words(self, *kinds: Kind) -> tuple[str, ...]:
        names = dict.fromkeys(name for kind in kinds for name in self.needs[kind])
        return tuple(word for name in names for word in self.sets[name])


class Neighbours(NamedTuple):
    """The words that are said on either side of a value, folded, as far as the nearest punctuation."""

    before: tuple[str, ...] = ()
    after: tuple[str, ...] = ()

    @property
    def previous(self) -> str:
        return self.before[-1] if self.before else ""

    @property
    def next(self) -> str:
        return self.after[0] if self.after else ""


class CurrencyWords(NamedTuple):
    one: str
    many: str
    one_hundredth: str
    hundredths: str


class Wording(ABC):
    """One language in one locale. A method gives `None` for what it cannot say with certainty."""

    vocabulary: Vocabulary
    digits: tuple[str, ...]
    scales: Mapping[int, str]
    currencies: Mapping[Currency, CurrencyWords]
    units: Mapping[str, tuple[str, str]]
    """How each written unit is said: for one, and for more."""
    minus: str
    plus: str
    point: str
    before_hundredths: tuple[str, ...] = ()

    currency: Currency | None
    is_day_first: bool | None
    is_indian: bool

    @abstractmethod
    def cardinal(self, number: int, *, in_lakhs: bool | None = None) -> list[str]: ...

    @abstractmethod
    def ordinal(self, number: int, ending: str) -> list[str] | None: ...

    @abstractmethod
    def date(self, date: Date) -> list[str] | None: ...

    @abstractmethod
    def time(self, time: Time, around: Neighbours) -> list[str] | None: ...

    def time_range(self, start: Time, end: Time) -> list[str] | None:
        return None

    def is_singular(self, is_one: bool, around: Neighbours) -> bool:
        """Whether a currency or a unit takes the singular's form, which the sentence can decide."""
        return is_one

    def inflected(self, words: list[str], around: Neighbours) -> list[str] | None:
        """With the last word, a currency or a unit, in the form that the next word asks for."""
        return words

    def number(self, number: Numeral) -> list[str] | None:
        words = [self.minus] * number.is_negative + self.cardinal(number.whole, in_lakhs=number.in_lakhs)
        if number.fraction:
            words += [self.point, *self.spelt(number.fraction)]
        if number.scale:
            return [*words, self.scales[number.scale]] if number.scale in self.scales else None
        return words

    def spelt(self, figures: str) -> list[str]:
        return [self.plus if figure == "+" else self.digits[int(figure)] for figure in figures]

    def money(self, amount: Numeral, currency: Currency, around: Neighbours) -> list[str] | None:
        names = self.currencies[currency]
        if amount.scale:
            words = self.number(amount)
            name = names.one if self.is_singular(False, around) else names.many
            return words and self.inflected([*words, name], around)
        if len(amount.fraction) > 2:  # $1.500 is fifteen hundred dollars to some writers.
            return None
        hundredths = int(amount.fraction.ljust(2, "0"))
        words = [self.minus] * amount.is_negative
        if amount.whole or not hundredths:
            words += self.cardinal(amount.whole, in_lakhs=amount.in_lakhs)
            words += [names.one if self.is_singular(amount.whole == 1, around) else names.many]
            words += self.before_hundredths if hundredths else ()
        if hundredths:
            words += self.cardinal(hundredths)
            words += [names.one_hundredth if self.is_singular(hundredths == 1, around) else names.hundredths]
        return self.inflected(words, around)


def currency_sets(currencies: Mapping[Currency, CurrencyWords]) -> dict[str, tuple[str, ...]]:
    """A set for each currency. Euros borrow the dollar's cents."""
    sets = {str(currency): tuple(dict.fromkeys(words)) for currency, words in currencies.items()}
    sets[Currency.EUROS] = tuple(word for word in sets[Currency.EUROS] if word not in sets[Currency.DOLLARS])
    return sets
