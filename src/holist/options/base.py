"""An option, as a field of a dataclass that checks what it is given.

Such a record is not frozen only because mypy would then give inherited fields their `Given` types.
"""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, fields
from typing import Any, ClassVar, Generic, ParamSpec, Self, TypeVar, overload

from holist.core.errors import UsageError

Given = TypeVar("Given")
Value = TypeVar("Value")
_Fields = ParamSpec("_Fields")


@dataclass(eq=False)
class Option(Generic[Given, Value]):
    """Its record's constructor takes a `Given`, or None for the default, and holds a `Value`."""

    help: str = ""
    """An option with none is for Python or run entries alone."""
    metavar: str = ""
    _: KW_ONLY
    default: Any = None
    flag: str = ""
    """By default its name, with hyphens."""
    key: str = ""
    """What a run entry calls it. By default its name."""
    affects_scores: bool = True
    """If so, it is part of the stored command that repeats the run."""
    in_file: bool = True
    """If not, it is for one invocation: neither an evaluation file nor that command has it."""
    is_path: Callable[[str], bool] = lambda text: False
    """Which of its values start from an evaluation file's folder. `bool` says that all do."""

    cli_type: ClassVar[Any] = str
    toml_type: ClassVar[Any] = str

    def parse(self, given: Given, called: str) -> Value:
        """Must accept its own results too, since records are copied."""
        raise NotImplementedError

    def from_entry(self, text: str) -> Any:
        """Any fault is reported under the entry's key."""
        return self.parse(text, self.key)  # type: ignore[arg-type]

    def as_entry(self, value: Value) -> str:
        return str(value)

    def as_words(self, value: Value) -> list[str]:
        """The part of a command line that gives this value."""
        return [self.flag, str(value)]

    def __set_name__(self, record: type, name: str) -> None:
        self.name = name
        self.key = self.key or name
        self.flag = self.flag or f"--{name.replace('_', '-')}"

    def __set__(self, record: object, given: Given | None) -> None:
        # A dataclass passes the field's default, which is this object, for a missing argument.
        try:
            value = self.default if given is None or given is self else self.parse(given, self.flag)
        except TypeError as error:
            problem = f"{self.name}= takes {self.metavar}, and was given the wrong type: {error}."
            raise UsageError(problem) from error
        vars(record)[self.name] = value

    @overload
    def __get__(self, record: None, owner: type) -> Self: ...
    @overload
    def __get__(self, record: object, owner: type) -> Value: ...
    def __get__(self, record: object, owner: type) -> object:
        return self if record is None else vars(record)[self.name]


AnyOption = Option[Any, Any]


def declared(record: type) -> dict[str, AnyOption]:
    """A record's options by name, in the order of their declaration."""
    return {each.name: each.default for each in fields(record) if isinstance(each.default, Option)}


def given_in(record: object, part: type) -> dict[str, Any]:
    """Those of the record's values that `part` declares, and that are not left out or blank."""
    values = ((option, getattr(record, name)) for name, option in declared(part).items())
    return {option.name: value for option, value in values if value not in (option.default, "")}


def taking(
    record: Callable[_Fields, object],
) -> Callable[[Callable[..., Value]], Callable[_Fields, Value]]:
    """Shows editors and type checkers the record's fields as a function's parameters."""
    return lambda function: function
