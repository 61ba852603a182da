"""Workbooks and Parquet files."""

import json
import re
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

from holist.core.errors import UsageError, first_line, unknown
from holist.data.tables.grid import grid_rows
from holist.data.tables.header import Line, find_header, known_names
from holist.data.tables.records import as_text, record_rows
from holist.data.tables.shown import Shown, column_number, shown_cells
from holist.data.tables.table import MOST_BYTES, Reading, Rows, Scan, too_large

_FILLED_CELL = re.compile(rb'<(?:\w+:)?c r="([A-Z]{1,3})(\d{1,7})"[^<>]*+(?<!/)><(?!/)')
_MOST_EMPTY_CELLS = 2_000_000
_ROWS_AT_A_TIME = 4096


def workbook_rows(path: Path, scan: Scan) -> Rows:
    name, reading = scan.name, scan.reading
    sheets = _sheets(name, path, reading)
    if reading.sheet:
        if reading.sheet not in sheets:
            raise unknown(f"sheet of {name}", reading.sheet, sheets)
        return grid_rows(sheets[reading.sheet], scan, "row")

    def familiar(lines: Sequence[Line]) -> bool:
        return known_names(lines[find_header(lines, reading.names)][1], reading.names) > 0

    filled = [title for title, lines in sheets.items() if len(lines) > 1] or list(sheets)[:1]
    chosen = [title for title in filled if sheets[title] and familiar(sheets[title])]
    # A legend has familiar headers too, but fewer rows than the data.
    if not chosen or any(len(sheets[title]) > len(sheets[chosen[0]]) for title in filled):
        chosen = filled
    if len(chosen) > 1:
        raise UsageError(
            f"{name} has data on several sheets ({', '.join(chosen)}). Choose one, as in "
            f"'{name}:sheet={chosen[0]}'."
        )
    if len(filled) > 1:
        scan.remarks.append(f"The sheet is '{chosen[0]}'.")
    return grid_rows(sheets[chosen[0]] if chosen else [], scan, "row")


def _sheets(name: str, path: Path, reading: Reading) -> dict[str, list[Line]]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    shown = {}
    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                if sum(member.file_size for member in archive.infolist()) > MOST_BYTES:
                    raise too_large(name)
                for member in archive.namelist():
                    if member.startswith("xl/worksheets/"):
                        _refuse_a_stray_cell(name, archive.read(member))
                shown = shown_cells(archive) if reading.as_shown else {}
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
            grids = {
                sheet.name: _grid(workbook.get_sheet_by_name(sheet.name), shown.get(sheet.name, {}))
                for sheet in workbook.sheets_metadata
                if sheet.visible == SheetVisibleEnum.Visible or sheet.name == reading.sheet
            }
    except (CalamineError, zipfile.BadZipFile, ParseError) as error:
        raise UsageError(
            f"{name} is not a workbook that can be read ({first_line(error)}). If it has a "
            "password, remove it; otherwise save it again as xlsx or CSV."
        ) from error
    return {title: [*_lines(grid)] for title, grid in grids.items()}


def _lines(grid: list[list[object]]) -> Iterator[Line]:
    for number, values in enumerate(grid, start=1):
        if "".join(cells := [*map(as_text, values)]).strip():
            yield number, cells


def _refuse_a_stray_cell(name: str, sheet: bytes) -> None:
    """A sheet is loaded as a rectangle, which one far cell can make larger than memory."""
    rows = columns = 0
    for count, cell in enumerate(_FILLED_CELL.finditer(sheet)):
        rows, columns = max(rows, int(cell[2])), max(columns, column_number(cell[1].decode()))
        if rows * columns > _MOST_EMPTY_CELLS + 100 * count:
            raise UsageError(
                f"{name}: cell {(cell[1] + cell[2]).decode()} is not empty, and lies far from the "
                "rest of its sheet. Delete it, or save the table as CSV."
            )


def _grid(sheet: Any, shown: Shown) -> list[list[object]]:
    """A cell that is merged down several rows belongs to each of them."""
    grid: list[list[object]] = sheet.to_python(skip_empty_area=False)
    for (down, across), show in shown.items():
        if down < len(grid) and across < len(grid[down]):
            grid[down][across] = show(grid[down][across])
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
        for row in grid[top + 1 : bottom + 1]:
            if left < len(row) and any(cell != "" for cell in row):
                row[left] = grid[top][left]
    return grid


def parquet_rows(path: Path, scan: Scan, most_bytes: float) -> Rows:
    import pyarrow.parquet

    try:
        with pyarrow.parquet.ParquetFile(path) as file:
            groups = map(file.metadata.row_group, range(file.num_row_groups))
            if sum(group.total_byte_size for group in groups) > most_bytes:
                raise too_large(scan.name)
            records = enumerate(_parquet_records(file, scan), start=1)
            yield from record_rows(((f"row {n}", each) for n, each in records), scan)
    except (pyarrow.ArrowException, OSError) as error:
        raise UsageError(
            f"{scan.name} is not a Parquet file that can be read ({first_line(error)}). Save it "
            "again."
        ) from error


def _parquet_records(file: Any, scan: Scan) -> Iterator[dict[str, Any]]:
    import pyarrow

    schema, needs = file.schema_arrow, scan.reading.needs
    used = [f.name for f in schema if not needs or needs(f.name) or pyarrow.types.is_struct(f.type)]
    scan.columns += [name for name in schema.names if name not in used]
    class_names = _class_names(schema.metadata or {})
    labels = {column: dict(enumerate(class_names[column])) for column in class_names.keys() & used}
    for batch in file.iter_batches(_ROWS_AT_A_TIME, columns=used):
        widened = pyarrow.RecordBatch.from_arrays(
            [*map(_widened, batch.columns)], batch.schema.names
        )
        for record in widened.to_pylist():
            for column, names in labels.items():
                # The hub marks a withheld label with -1.
                record[column] = names.get(record[column])
            yield _without_nulls(record) if scan.reading.as_json else record


def arrow_values(column: Any) -> list[Any]:
    return list(map(_without_nulls, _widened(column).to_pylist()))


def _without_nulls(value: Any) -> Any:
    """Parquet gives each object the fields of all the others in its column, as nulls."""
    if isinstance(value, dict):
        return {str(k): _without_nulls(each) for k, each in value.items() if each is not None}
    if not isinstance(value, list):
        return value
    # pyarrow gives a map as its pairs.
    is_a_map = value and isinstance(value[0], tuple)
    return _without_nulls(dict(value)) if is_a_map else list(map(_without_nulls, value))


def _widened(values: Any) -> Any:
    """By way of text, a 32-bit 0.1 stays 0.1, and does not become 0.100000001490116."""
    import pyarrow

    def retyped(kind: Any, floats: Any) -> Any:
        if pyarrow.types.is_struct(kind):
            return pyarrow.struct([field.with_type(retyped(field.type, floats)) for field in kind])
        if pyarrow.types.is_list(kind) or pyarrow.types.is_large_list(kind):
            return pyarrow.large_list(retyped(kind.value_type, floats))
        return floats if kind == pyarrow.float32() else kind

    as_words, as_doubles = (retyped(values.type, k) for k in (pyarrow.string(), pyarrow.float64()))
    return values if as_words == as_doubles else values.cast(as_words).cast(as_doubles)


def _class_names(metadata: dict[bytes, bytes]) -> dict[str, list[str]]:
    """Hugging Face stores labels as numbers, and their names in the file's metadata."""
    with suppress(KeyError, ValueError, AttributeError):
        features = json.loads(metadata[b"huggingface"])["info"]["features"]
        return {
            column: feature["names"]
            for column, feature in features.items()
            if isinstance(feature, dict) and feature.get("_type") == "ClassLabel"
        }
    return {}
