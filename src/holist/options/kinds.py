"""The kinds of value that options have."""

import os
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar, cast

from holist.core.entries import boolean, non_negative, one_of, whole_number
from holist.core.errors import UsageError
from holist.options.base import Given, Option
from holist.options.names import (
    Location,
    Name,
    Names,
    Targets,
    model_names,
    names_of,
    without_credentials,
)

# What an option holds when it is left out: a `Count` may be None, and a `Count[int]` may not.
if TYPE_CHECKING:
    import typing_extensions

    Default = typing_extensions.TypeVar("Default", default=None)
else:
    Default = TypeVar("Default")
Section = TypeVar("Section")


@dataclass(eq=False, kw_only=True)
class Switch(Option[bool, bool]):
    default: bool = False
    cli_type = toml_type = bool

    def parse(self, given: bool, called: str) -> bool:
        return bool(given)

    def from_entry(self, text: str) -> bool:
        return boolean(self.key, text)

    def as_words(self, value: bool) -> list[str]:
        return [self.flag] if value else []


@dataclass(eq=False, kw_only=True)
class Count(Option[int, int | Default]):
    minimum: int = 1
    maximum: int | None = None
    cli_type = toml_type = int

    def parse(self, given: int, called: str) -> int:
        return whole_number(called, given, self.minimum, self.maximum)


class Amount(Option[float, float | Default]):
    cli_type = toml_type = float

    def parse(self, given: float, called: str) -> float:
        return non_negative(called, given)


@dataclass(eq=False, kw_only=True)
class Share(Amount[Default]):
    may_be_zero: bool = False

    def parse(self, given: float, called: str) -> float:
        if (share := non_negative(called, given)) >= 1 or not (share or self.may_be_zero):
            raise UsageError(f"{called} is a share between 0 and 1, such as 0.02.")
        return share


class Probability(Amount[Default]):
    def parse(self, given: float, called: str) -> float:
        if not 0 < (number := non_negative(called, given)) <= 1:
            raise UsageError(f"{called} must be above 0 and at most 1, not '{given}'.")
        return number


class Tolerance(Option[str | float, str | None]):
    """A distance, or a percentage of the answer. Equal ones are spelt alike, for the signature."""

    toml_type = str | float

    def parse(self, given: str | float, called: str) -> str:
        written = re.fullmatch(r"(\d*\.?\d+(?:e-?\d\d?)?) ?(%?)", str(given).strip())
        if not written or (written[2] and float(written[1]) >= 100):
            raise UsageError(
                f"{called} takes a percentage below 100, such as 1%, or a distance, such as 0.5, "
                f"not '{given}'."
            )
        return f"{Decimal(written[1]).normalize():f}{written[2]}"


@dataclass(eq=False, kw_only=True)
class Text(Option[Location, str | Default]):
    choices: Collection[str] = ()

    def parse(self, given: Location, called: str) -> str:
        # Not `given or ""`, since a data frame given by mistake is neither true nor false.
        text = "" if isinstance(given, int | Sequence) and not given else os.fspath(given)
        return one_of(called, text, self.choices) if self.choices and text != self.default else text


class Wording(Text[Default]):
    """Text of which users may expect to compare several, by repeating its flag."""

    cli_type = list[str]


class Folder(Option[Location, Path]):
    cli_type = Path

    def parse(self, given: Location, called: str) -> Path:
        return Path(given)


class Function(Option[Name, str | None]):
    """One that a decorator has marked, or its name."""

    def parse(self, given: Name, called: str) -> str | None:
        if "" in (names := names_of(given)):
            raise UsageError(f"{called} is empty. Give a function's name, or leave it out.")
        return "+".join(names) or None


@dataclass(eq=False, kw_only=True)
class Several(Option[Given, tuple[str, ...]]):
    default: tuple[str, ...] = ()
    toml_type: ClassVar[Any] = str | list[str]

    def from_entry(self, text: str) -> tuple[str, ...]:
        """A comma would end the key's value, so a run entry has a plus sign."""
        return tuple(filter(None, text.split("+")))

    def as_entry(self, value: tuple[str, ...]) -> str:
        return "+".join(value)

    def as_words(self, value: tuple[str, ...]) -> list[str]:
        return [self.flag, ",".join(value)]


class Columns(Several[str | Sequence[str]]):
    """Only the file can tell whether a comma parts two names, or is part of one."""

    def parse(self, given: str | Sequence[str], called: str) -> tuple[str, ...]:
        return (given,) if isinstance(given, str) else tuple(map(os.fspath, given or ()))


class Labels(Columns):
    """Those in a list may hold commas."""

    toml_type = list[str]

    def parse(self, given: str | Sequence[str], called: str) -> tuple[str, ...]:
        return _split(given) if isinstance(given, str) else super().parse(given, called)


class NameList(Several[Names]):
    def parse(self, given: Names, called: str) -> tuple[str, ...]:
        return _split(",".join(names_of(given)))


class Repeated(Several[Names]):
    """Its flag is given once for each."""

    cli_type = toml_type = list[str]

    def parse(self, given: Names, called: str) -> tuple[str, ...]:
        return tuple(names_of(given))

    def as_words(self, value: tuple[str, ...]) -> list[str]:
        return [f"{self.flag}={each}" for each in value]


class TargetNames(Several[Targets]):
    """`holist.run` also takes tables, which it sets apart before it checks the options."""

    def parse(self, given: Targets, called: str) -> tuple[str, ...]:
        return tuple(names_of(cast(Names, given)))


class Files(Repeated):
    toml_type: ClassVar[Any] = str | list[str]


class OneModel(Option[Name, str | None]):
    cli_type = toml_type = str

    def parse(self, given: Name, called: str) -> str:
        if len(names := model_names(given)) != 1:
            raise UsageError(f"{called} takes one model.")
        return names[0]

    def as_words(self, value: str | None) -> list[str]:
        return super().as_words(value and without_credentials(value))


class Models(Repeated):
    def parse(self, given: Names, called: str) -> tuple[str, ...]:
        return tuple(model_names(given))

    def as_words(self, value: tuple[str, ...]) -> list[str]:
        return super().as_words(tuple(map(without_credentials, value)))


@dataclass(eq=False, kw_only=True)
class Pairs(Option[Mapping[str, Location], Mapping[str, str]]):
    """A mapping, or on the command line its flag once for each pair."""

    example: str
    default: Mapping[str, str] = field(default_factory=dict)
    cli_type = list[str]
    toml_type: ClassVar[Any] = dict[str, str]

    def parse(self, given: Mapping[str, Location] | list[str], called: str) -> dict[str, str]:
        if isinstance(given, Mapping):
            return {kind: os.fspath(value) for kind, value in given.items()}
        pairs = {}
        for text in names_of(given):
            kind, _, pairs[kind] = text.partition("=")
            if not pairs[kind]:
                usage = f"{called} takes {self.metavar}, as in {self.example}"
                raise UsageError(f"{usage}, not '{text}'.")
        return pairs

    def as_words(self, value: Mapping[str, str]) -> list[str]:
        return [f"{self.flag}={kind}={each}" for kind, each in value.items()]


class Meanings(Pairs):
    """Pairs whose values may be numbers."""

    toml_type: ClassVar[Any] = dict[str, str | float]

    def parse(self, given: Mapping[str, Any] | list[str], called: str) -> dict[str, str]:
        if isinstance(given, Mapping):
            return {str(word): str(meaning) for word, meaning in given.items()}
        return super().parse(given, called)


@dataclass(eq=False, kw_only=True)
class Sections(Option[Sequence[Section], tuple[Section, ...]]):
    """The tables of one name in an evaluation file."""

    record: type[Section]
    default: tuple[()] = ()

    def parse(self, given: Sequence[Section], called: str) -> tuple[Section, ...]:
        if not all(isinstance(each, self.record) for each in given):
            raise UsageError(f"{self.name} are listed in an evaluation file. Run one of those.")
        return tuple(given)


def _split(text: str) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, text.split(","))))
