"""Reading each row's options, and which of them its answer names."""

import re
from collections.abc import Callable, Sequence

from holist.adapters.prompts import option_letter
from holist.core.instances import Reference, options_with_answer
from holist.core.streams import mapped, stored
from holist.data.tables.table import Row, Table, abbreviated
from holist.scenarios.files.cells import list_of, structured, tidy, values_in_place

_Offered = list[str]
"""In their written positions. One that is left empty keeps its place, and is not offered."""
_Reader = Callable[[str, _Offered], int | None]
_OPTION_SEPARATORS = ("\n", "|", ";")


def _by_text(answer: str, options: _Offered) -> int | None:
    if answer in options:
        return options.index(answer)
    folded = [tidy(option).casefold() for option in options]
    return folded.index(key) if (key := tidy(answer).casefold()) in folded else None


def _by_letter(answer: str, options: _Offered) -> int | None:
    letters = [option_letter(position) for position in range(len(options))]
    return letters.index(key) if (key := answer.strip("(). ").upper()) in letters else None


def _by_index(first: int) -> _Reader:
    def read(answer: str, options: _Offered) -> int | None:
        number = re.fullmatch(r"(\d{1,4})(?:\.0)?", answer)
        position = int(number[1]) - first if number else -1
        return position if 0 <= position < len(options) else None

    return read


def _by_letter_or_text(answer: str, options: _Offered) -> int | None:
    position = _by_letter(answer, options)
    return _by_text(answer, options) if position is None else position


ANSWER_FORMS: dict[str, _Reader] = {
    "text": _by_text,
    "letter": _by_letter,
    "index0": _by_index(0),
    "index1": _by_index(1),
}


def read_choices(
    table: Table, columns: Sequence[str], answers: Sequence[list[str]], form: str | None
) -> Sequence[tuple[Reference, ...]]:
    options = stored(_options(table, row, columns) for row in table.rows)
    for row, given in zip(table.rows, answers, strict=True):
        if len(given) > 1:
            raise table.error(row, "it has several answers. A choice needs exactly one.")

    def positions(read: _Reader) -> Sequence[int | None]:
        found = (read(given[0], each) for given, each in zip(answers, options, strict=True))
        return stored(
            p if p is not None and each[p] else None for p, each in zip(found, options, strict=True)
        )

    # The whole column is read one way, so that "2" is never an index here and a text there.
    readings = {
        name: positions(read) for name, read in ANSWER_FORMS.items() if form in (None, name)
    }
    whole = {name: found for name, found in readings.items() if None not in found}
    if any(len(set(each)) > 1 for each in zip(*whole.values(), strict=True)):
        raise table.error(
            table.rows[0],
            f"the answers could be read as {' or '.join(whole)}. Say which, as in "
            f"{table.name}:answers_are={next(iter(whole))}.",
        )
    mixed = [] if form or whole else [positions(_by_letter_or_text)]
    best = min([*readings.values(), *mixed], key=lambda found: found.count(None))

    for row, given, offered, position in zip(table.rows, answers, options, best, strict=True):
        if position is None:
            raise table.error(
                row,
                f"the answer '{abbreviated(given[0])}' is none of its {sum(map(bool, offered))} "
                "options. Give an option's letter or its text.",
            )
    return mapped(_references, options, best)


def _references(offered: _Offered, position: int) -> tuple[Reference, ...]:
    return options_with_answer(list(filter(None, offered)), offered[position])


def _options(table: Table, row: Row, columns: Sequence[str]) -> _Offered:
    if len(columns) > 1:
        options = ["\n".join(list_of(row.cells.get(column, ""))) for column in columns]
    else:
        cell = structured(row.cells.get(columns[0], ""))
        separator = next((each for each in _OPTION_SEPARATORS if each in cell), None)
        options = values_in_place(cell.strip() if isinstance(cell, str) else cell, separator)
    if sum(map(bool, options)) < 2:
        raise table.error(
            row,
            "it has fewer than two options. Give each a column, or list them in one cell as JSON "
            "or with | between them.",
        )
    return options
