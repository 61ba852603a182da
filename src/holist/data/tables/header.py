"""Finding a table's header among titles and empty rows."""

from collections.abc import Collection, Sequence
from statistics import mode

from holist.data.tables.table import name_key

Line = tuple[int, list[str]]
"""A row's number in its file, and its cells."""
ROWS_SAMPLED = 200
_MOST_TITLE_ROWS = 30


def known_names(cells: Sequence[str], names: Collection[str]) -> int:
    return len({key for cell in cells if len(cell) < 200 and (key := name_key(cell)) in names})


def splits_in_prose(cells: Sequence[str]) -> int:
    """How many separators have a space after them, in a row whose others have none."""
    spaced = sum(cell.startswith(" ") and not cell.isspace() for cell in cells[1:])
    return spaced if spaced < sum(map(bool, map(str.strip, cells[1:]))) else 0


def find_header(lines: Sequence[Line], names: Collection[str]) -> int:
    """The position of the header among non-blank rows."""
    sample = lines[:ROWS_SAMPLED]
    rows = [cells for _, cells in sample]
    filled = [sum(map(bool, map(str.strip, cells))) for cells in rows]
    lower_half = range(len(rows) // 2, len(rows))
    usual = mode(filled[n] for n in lower_half)
    usual_but_for_prose = mode(filled[n] - splits_in_prose(rows[n]) for n in lower_half)
    candidates = range(min(len(rows), _MOST_TITLE_ROWS))

    def is_wide(position: int) -> bool:
        # A header may lack the name of an index column, which pandas and R leave empty.
        unnamed_index = not rows[position][0].strip()
        leads_rows = position + 1 < len(rows) and not follows_a_gap(position + 1)
        return filled[position] + unnamed_index >= (usual_but_for_prose if leads_rows else usual)

    def follows_a_gap(position: int) -> bool:
        number, cells = sample[position - 1]
        lines_taken = 1 + sum(cell.count("\n") for cell in cells)
        return position > 0 and sample[position][0] > number + lines_taken

    def lies_among_data(position: int) -> bool:
        """A word above it comes again in its column, as labels do and titles do not."""
        above, rest = _words(rows[first_wide + 1 : position]), _words(rows[position:])
        return bool(above & rest) and not follows_a_gap(position)

    first_wide = next(filter(is_wide, candidates), 0)
    known = [known_names(rows[position], names) for position in candidates]
    # One familiar word may be a title's, or a label in the data unless a gap sets its row apart.
    familiar = [p for p in candidates if known[p] >= 2 and not lies_among_data(p)] or [
        p for p in candidates if known[p] and is_wide(p) and (p == first_wide or follows_a_gap(p))
    ]
    return familiar[0] if familiar else first_wide


def is_a_list_of_prompts(lines: Sequence[Line], names: Collection[str]) -> bool:
    """One column that starts with a sentence, and has no familiar name near its top."""
    first = lines[0][1][0].rstrip()
    prose = len(first.split()) > 3 or first.endswith((".", "?", "!"))
    named = any(known_names(cells, names) for _, cells in lines[:_MOST_TITLE_ROWS])
    return prose and not named and all(len(cells) == 1 for _, cells in lines)


def _words(rows: Sequence[list[str]]) -> set[tuple[int, str]]:
    return {(n, cell) for cells in rows for n, cell in enumerate(cells) if cell[:1].isalpha()}
