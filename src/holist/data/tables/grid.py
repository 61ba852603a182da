"""From rows of cells to rows under a header."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

from holist.core.errors import UsageError
from holist.data.tables.header import ROWS_SAMPLED, Line, find_header, is_a_list_of_prompts
from holist.data.tables.table import MOST_COLUMNS, Rows, Scan, abbreviated, name_key

_TOTALS = ("total", "totals", "grand_total")


def grid_rows(lines: Iterable[Line], scan: Scan, unit: str) -> Rows:
    """No line is blank. `unit` is what the file's rows are called in messages."""
    header, body = _header_and_body(iter(lines), scan, unit)
    columns = _column_names(header, scan.name)
    # A column with no name is one only if it has data.
    unused = {n for n in range(len(columns)) if not header[n].strip("\ufeff").strip()}
    scan.columns = [column for n, column in enumerate(columns) if n not in unused]
    for number, cells in _fitted(body, len(header), columns, scan, unit):
        if unused and (used := {n for n in unused if cells[n].strip()}):
            unused -= used
            scan.columns = [column for n, column in enumerate(columns) if n not in unused]
        yield f"{unit} {number}", dict(zip(columns, cells))  # noqa: B905 (a keyword is slow here)


def _header_and_body(
    lines: Iterator[Line], scan: Scan, unit: str
) -> tuple[list[str], Iterable[Line]]:
    head, reading = list(islice(lines, ROWS_SAMPLED)), scan.reading
    if not head:
        raise UsageError(f"{scan.name} is empty. It needs a header and at least one row.")
    if reading.header and not is_a_list_of_prompts(head, reading.names):
        position = find_header(head, reading.names)
        (number, header), body = head[position], chain(head[position + 1 :], lines)
        if position:
            scan.remarks.append(f"The header is on {unit} {number}; what is above is skipped.")
    else:
        header, body = [str(n + 1) for n in range(len(head[0][1]))], chain(head, lines)
        if reading.header:
            scan.remarks.append("There seems to be no header, so every line is a row.")
    return header, _data_only(body, header, scan, unit) if len(header) > 1 else body


def _data_only(body: Iterable[Line], header: list[str], scan: Scan, unit: str) -> Iterator[Line]:
    """Without a final total, or the headers of files that were joined end to end."""
    keys = [name_key(cell) for cell in header]
    # A quick test of one cell rules out nearly every row.
    telling = keys.index(max(keys, key=len))
    words = re.findall(r"[^\W_]+", header[telling])
    resembles = re.compile(r"[\W_]*".join(["", *words]), re.IGNORECASE).match
    held, repeated = None, False
    for line in body:
        if held:
            yield held
        held, cells = line, line[1]
        alike = len(cells) == len(keys) and resembles(cells[telling])
        if alike and scan.reading.header and [*map(name_key, cells)] == keys:
            if not repeated:
                remark = f"The header is repeated on {unit} {line[0]}; repeats are skipped."
                scan.remarks.append(remark)
            held, repeated = None, True
    if held and _is_a_total(held[1]):
        scan.remarks.append(f"The total on {unit} {held[0]} is skipped.")
    elif held:
        yield held


def _is_a_total(cells: Sequence[str]) -> bool:
    """The word, with nothing but figures beside it."""
    word, *figures = [*filter(None, map(name_key, cells))] or [""]
    return word.rstrip(":") in _TOTALS and not any(re.search(r"[^\W\d_]", each) for each in figures)


def _fitted(
    body: Iterable[Line], width: int, columns: Sequence[str], scan: Scan, unit: str
) -> Iterator[Line]:
    """Pads short rows, and refuses one whose cells may have slid sideways."""
    last = len(columns) - 1
    regular, irregular, always_filled = 0, 0, True
    short = long = None
    for line in body:
        number, cells = line
        if len(cells) > last + 1 and (surplus := " ".join(cells[last + 1 :]).strip()):
            quote = "Put quotes around text that holds the separator, or name"
            raise UsageError(
                f"{scan.name}, {unit} {number}: '{abbreviated(surplus)}' lies beyond the last "
                f"column ({columns[last]}). {quote if scan.separator else 'Name'} its column."
            )
        if len(cells) == width:
            regular += 1
            always_filled = always_filled and bool(cells[last].strip())
            yield line
            continue
        irregular += 1
        if len(cells) <= last:
            short = short or line
        elif len(cells) > width and cells[last].strip():
            long = long or line
        yield number, cells + [""] * (width - len(cells))
    # Where the last column is always filled, a short row has lost a cell from somewhere.
    lost_a_cell = short if regular > irregular and last > 1 else None
    if slid := lost_a_cell if always_filled else long:
        raise UsageError(
            f"{scan.name}, line {slid[0]}: it has {len(slid[1])} cells, and the header has "
            f"{width}. Give it a cell for each column, with quotes around text that holds the "
            "separator."
        )


def _column_names(header: Sequence[str], name: str) -> list[str]:
    """As far as the last that has a name."""
    if len(header) > MOST_COLUMNS:
        raise UsageError(f"{name} has over {MOST_COLUMNS:,} columns. Keep the ones you need.")
    last = max(position for position, cell in enumerate(header) if cell.strip())
    columns = [
        " ".join(cell.replace("\ufeff", "").split()) or f"unnamed {number}"
        for number, cell in enumerate(header[: last + 1], start=1)
    ]
    for key, count in Counter(map(name_key, columns)).items():
        if count > 1:
            raise UsageError(
                f"{name} has {count} columns named '{abbreviated(key)}'. Rename one; or, if the "
                f"file has no header, write {name}:header=false."
            )
    return columns
