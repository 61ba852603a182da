"""A table of text, which remembers where each row came from."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from holist.core.errors import UsageError, suggestion
from holist.core.streams import are_first, fingerprint, mapped, selected, stored

Cell = str | list["Cell"] | dict[str, "Cell"]
"""Text as it was written, or a list or mapping of it. An absent value is the empty string."""
Rows = Iterator[tuple[str, Mapping[str, Cell]]]
"""Each row's place and cells, as they are read."""

MOST_BYTES = 1 << 30
LONGEST_CELL = 50_000_000
"""Characters: room for ten million tokens, or for an image of 37 MB as a data URL."""
MOST_COLUMNS = 10_000
MOST_NESTING = 64
_COLUMNS_LISTED = 30


@dataclass(frozen=True)
class Reading:
    """What the user says of a file, where it could be read in more than one way."""

    encoding: str | None = None
    separator: str | None = None
    sheet: str | None = None
    header: bool = True
    as_shown: bool = True
    """False for the bare values of a workbook's cells, such as 0.2 for 20%."""
    names: Collection[str] = ()
    """The keys of column names to expect, which tell a header from a title above it."""
    needs: Callable[[str], bool] | None = None
    """Whether a column is of any use. A reader may leave out the cells of the others."""
    as_json: Collection[str] = ()
    """The keys of fields whose values are wanted whole and with their types, as JSON text."""


@dataclass(frozen=True, slots=True)
class Row:
    place: str
    """Such as `line 7`."""
    cells: Mapping[str, Cell]


@dataclass(frozen=True)
class Table:
    name: str
    columns: Sequence[str]
    rows: Sequence[Row]
    """A large file's are on disk. Use `core.streams` for anything with an entry for each."""
    separator: str | None = None
    remarks: list[str] = field(default_factory=list)
    """What had to be guessed or skipped, for the user to check."""
    of_records: bool = False
    """Its values had types, and a column such as `a.b` may be a field of an object."""

    def column(self, wanted: str, option: str) -> str:
        """The column of this name, whatever its case and spacing."""
        if wanted in self.columns:
            return wanted
        for column in self.columns:
            if name_key(column) == name_key(wanted):
                return column
        parts = [f"{self.name} has no column '{wanted}' for {option}."]
        parts += [suggestion(wanted, self.columns), self.list_columns()]
        raise UsageError(" ".join(filter(None, parts)))

    def all_columns(self, wanted: Sequence[str], option: str) -> list[str]:
        """Each of `wanted` is a column's name, or else several with commas between them."""
        keys = set(map(name_key, self.columns))
        names = [
            n for each in wanted for n in ([each] if name_key(each) in keys else each.split(","))
        ]
        return [self.column(name, option) for name in names]

    def distinct_in(self, columns: Sequence[str]) -> "Table":
        """With one of each set of rows that agree in these columns."""
        keys = ([row.cells.get(name, "") for name in columns] for row in self.rows)
        return replace(self, rows=selected(self.rows, are_first(map(fingerprint, keys))))

    def list_columns(self) -> str:
        more = ", ..." if len(self.columns) > _COLUMNS_LISTED else ""
        names = ", ".join(abbreviated(column) for column in self.columns[:_COLUMNS_LISTED])
        return f"Its columns are: {names}{more}."

    def error(self, row: Row, problem: str) -> UsageError:
        return UsageError(f"{self.name}, {row.place}: {problem}")


@dataclass
class Scan:
    """One pass over a file. A reader yields the rows, and notes here what else it finds, some of
    which is known only at the end."""

    name: str
    reading: Reading = Reading()
    columns: list[str] = field(default_factory=list)
    separator: str | None = None
    remarks: list[str] = field(default_factory=list)
    of_records: bool = False

    def table(self, rows: Iterable[tuple[str, Mapping[str, Cell]]] = ()) -> Table:
        held = stored_rows(rows)
        return Table(self.name, self.columns, held, self.separator, self.remarks, self.of_records)


def stored_rows(rows: Iterable[tuple[str, Mapping[str, Cell]]]) -> Sequence[Row]:
    return mapped(lambda pair: Row(*pair), stored(rows))


def name_key(name: str) -> str:
    """`Ticket Text`, ` ticket_text` and `TICKET-TEXT` are one name."""
    return "_".join(re.split(r"[\s_\-\ufeff\u200b]+", name.casefold())).strip("_")


def name_keys(*options: Sequence[str]) -> set[str]:
    """Each is a column's name, or else several with commas between them."""
    return {name_key(n) for given in options for each in given for n in (each, *each.split(","))}


def abbreviated(text: str, longest: int = 40) -> str:
    return text if len(text) <= longest else f"{text[: longest - 3]}..."


def no_rows(name: str) -> UsageError:
    return UsageError(f"{name} has no rows. It needs a header and at least one row below it.")


def too_long(name: str, place: str, fix: str = "Shorten it, or remove the row.") -> UsageError:
    return UsageError(f"{name}, {place}: a cell has over {LONGEST_CELL:,} characters. {fix}")


def too_large(name: str) -> UsageError:
    return UsageError(
        f"{name} holds more than {MOST_BYTES >> 30} GiB of data. Save a sample of its rows."
    )
