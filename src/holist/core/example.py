"""An instance as users' own functions give and receive it."""

import reprlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Number

from holist.core.errors import UsageError


@dataclass(frozen=True)
class Example:
    """One question with its answer, as a scenario yields it and as a metric receives it."""

    input: str
    answer: str | float | Sequence[str] | None = None
    """The accepted answer, or several. For a choice, the right option's text."""
    choices: Sequence[str] = ()
    """The options of a multiple-choice question."""
    group: str = ""
    """Examples that share a group get a score of their own."""

    def __post_init__(self) -> None:
        for field, value in (("input", self.input), ("group", self.group)):
            if isinstance(value, Mapping):
                raise _refused(field, value, "Give a string.")
        if not isinstance(self.answer, str | Number | None):
            self._check_list("answer", "Give a string, a number or a list of accepted answers.")
        self._check_list("choices", "Give a list of the options' texts.")

    @property
    def answers(self) -> tuple[str, ...]:
        """The accepted answers, always as a tuple."""
        if self.answer is None:
            return ()
        if isinstance(self.answer, Iterable) and not isinstance(self.answer, str):
            return tuple(self.answer)
        return (str(self.answer),)

    def _check_list(self, field: str, fix: str) -> None:
        given = getattr(self, field)
        if not (_is_a_list(given) and all(map(_is_one_text, items := tuple(given)))):
            raise _refused(field, given, fix)
        if iter(given) is given:
            # A generator can be read only once.
            object.__setattr__(self, field, items)


def _is_a_list(value: object) -> bool:
    """Iterating a mapping would give its keys, a table its columns' names, and bytes numbers."""
    misread = isinstance(value, Mapping | bytes | bytearray | memoryview)
    return isinstance(value, Iterable) and not misread and getattr(value, "ndim", 1) == 1


def _is_one_text(item: object) -> bool:
    """As in a data file, an object stands for its `text`, which is how SQuAD lists answers."""
    if isinstance(item, Mapping):
        return isinstance(item.get("text"), str)
    return isinstance(item, str | bytes) or not isinstance(item, Iterable)


def _refused(field: str, value: object, fix: str) -> UsageError:
    return UsageError(
        f"An Example's {field} cannot be the {type(value).__name__} {reprlib.repr(value)}. {fix} "
        "Write anything structured as text, with json.dumps, and decode any bytes."
    )
