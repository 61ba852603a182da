"""Files as people save them give the rows of a clean one, or a message that says what is wrong."""

import csv
import gzip
import io
import json
import lzma
import zipfile
from datetime import date
from pathlib import Path

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st

from holist import HolistError
from holist.data.tables import binary, reader
from holist.data.tables import text as table_text
from holist.data.tables.reader import read_table
from holist.data.tables.table import Reading, name_key
from holist.scenarios.files.guess import KNOWN_NAMES

HEADER = ["text", "label"]
ROWS = [
    ["Charged twice, sadly; help", "billing"],
    ['The café’s "app" fails', "technical"],
    ["Two\nlines", "technical"],
    ["  007  ", "NA"],
    ["=1+1", "null"],
]
RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]


def table(content, name="data.csv", **reading):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return read_table(Path(name), Reading(names=KNOWN_NAMES, **reading))


def cells(content, name="data.csv", **reading):
    read = table(content, name, **reading)
    by_key = {name_key(column): column for column in read.columns}
    return [[row.cells[by_key[key]] for key in HEADER] for row in read.rows]


def written(rows=(HEADER, *ROWS), **dialect):
    file = io.StringIO()
    csv.writer(file, **{"lineterminator": "\n"} | dialect).writerows(rows)
    return file.getvalue()


def workbook(**sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
        for cell in (cell for row in sheet.iter_rows() for cell in row if cell.data_type == "f"):
            cell.data_type = "s"
    book.save(file := io.BytesIO())
    return file.getvalue()


def parquet(records, metadata=None):
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(records, metadata=metadata), "p")
    return Path("p").read_bytes()


CLEAN = written()
SAVED = {
    **{
        f"{name}.csv": CLEAN.encode(name)
        for name in "utf-8-sig utf-16 utf-16-le utf-16-be utf-32 cp1252 mac_roman".split()
    },
    "crlf.csv": CLEAN.replace("\n", "\r\n"),
    "cr.csv": CLEAN.replace("\n", "\r"),
    "doubled-cr.csv": CLEAN.replace("\n", "\r\r\n"),
    "excel.csv": ("\ufeff" + written(lineterminator="\r\n") + ",\r\n"),
    "semicolons.csv": written(delimiter=";"),
    "hint.csv": "sep=;\n" + written(delimiter=";"),
    "tabs.csv": written(delimiter="\t"),
    "commas.tsv": CLEAN,
    "pipes.txt": written(delimiter="|"),
    "quoted.csv": written(quoting=csv.QUOTE_ALL),
    "backslashes.csv": written(quoting=csv.QUOTE_ALL, doublequote=False, escapechar="\\"),
    "spaced.csv": written(quoting=csv.QUOTE_ALL).replace('","', '", "'),
    "title.csv": "Tickets, exported in May\n\n" + CLEAN,
    "named-title.csv": "Title,Support tickets\n\n" + CLEAN,
    "trailing-comma.csv": CLEAN.replace("billing", "billing,"),
    "padded-title.csv": "Tickets,\n,\n" + CLEAN,
    "gaps.csv": written([[], HEADER, [], *ROWS[:2], ["", " "], *ROWS[2:], []]),
    "margins.csv": written([["", *row, "", ""] for row in (HEADER, *ROWS)]),
    "index.csv": written([["", *HEADER], *([n, *row] for n, row in enumerate(ROWS))]),
    "capitals.csv": written([[" TEXT", "Label "], *ROWS]),
    "joined.csv": written([HEADER, *ROWS[:2], HEADER, *ROWS[2:]]),
    "total.csv": CLEAN + "Total,5\n",
    "fenced.csv": f"```csv\n{CLEAN}```\n",
    "packed.csv.gz": gzip.compress(CLEAN.encode()),
    "unpacked.csv.gz": CLEAN,
    "packed.csv": lzma.compress(CLEAN.encode()),
    "padded.csv": CLEAN + "\x1a" + "\0" * 300,
    "lines.jsonl": "\n\n".join(map(json.dumps, RECORDS)),
    "lines.json": "\ufeff" + "\r\n".join(map(json.dumps, RECORDS)),
    "array.jsonl": json.dumps(RECORDS, indent=2).encode("utf-16"),
    "wrapped.json": json.dumps({"name": "x", "data": RECORDS}),
    "by-id.json": json.dumps({f"t{n}": record for n, record in enumerate(RECORDS)}),
    "columns.json": json.dumps({key: [each[key] for each in RECORDS] for key in HEADER}),
    "pandas.json": json.dumps({k: dict(enumerate(each[k] for each in RECORDS)) for k in HEADER}),
    "split.json": json.dumps({"columns": HEADER, "index": [0, 1, 2, 3, 4], "data": ROWS}),
    "book.xlsx": workbook(Notes=[["Read me"], ["first"]], Data=[["Title"], [], HEADER, *ROWS]),
    "misnamed.csv": workbook(Data=[HEADER, *ROWS]),
}


@pytest.mark.parametrize("block", [11, 1 << 16])
@pytest.mark.parametrize("name", SAVED)
def test_every_way_of_saving_gives_the_same_rows(name, block, monkeypatch):
    monkeypatch.setattr(table_text, "_BLOCK", block)
    assert cells(SAVED[name], name) == ROWS


def test_parquet_gives_the_same_rows_and_names_the_hub_s_labels():
    assert cells(parquet(RECORDS), "data.parquet") == ROWS
    features = {"label": {"_type": "ClassLabel", "names": ["bad", "good"]}}
    metadata = {"huggingface": json.dumps({"info": {"features": features}})}
    records = [{"text": "a", "label": 1}, {"text": "b", "label": -1}]
    assert cells(parquet(records, metadata), "data.parquet") == [["a", "good"], ["b", ""]]


text = st.text(st.sampled_from("ab,;\t|\"'\\ \n=é你#\u2028"), min_size=1).filter(str.strip)


@given(st.lists(st.tuples(text, text).map(list), min_size=1), st.sampled_from(",;|"))
def test_any_text_that_a_csv_writer_saves_is_read_back_as_it_was(rows, separator):
    assert cells(written([HEADER, *rows], delimiter=separator)) == rows


def test_a_guessed_encoding_is_said_and_a_plain_one_is_not():
    (remark,) = table(CLEAN.encode("cp1252")).remarks
    assert "cp1252; encoding=" in remark
    assert table(CLEAN.encode("cp1252"), encoding="cp1252").remarks == []
    assert table(CLEAN).remarks == table(CLEAN.encode("utf-16")).remarks == []


def test_odd_quoting_is_found_however_far_down_it_starts():
    filler = [["plain", "x"]] * 20_000
    tabs = "\n".join(map("\t".join, [HEADER, *filler, ['"Hi" she said', "y"]]))
    assert cells(tabs)[-1] == ['"Hi" she said', "y"]
    escaped = written([HEADER, *filler]) + r'"a \"b\" in C:\\d",y'
    assert cells(escaped)[-1] == [r'a "b" in C:\d', "y"]


def test_rows_that_a_stray_quote_joins_are_pointed_out():
    (remark,) = table('text,label\nok,a\n"Too wide,a\nToo tall,b\nIt is 30",c\n').remarks
    assert "lines 3 to 5" in remark


def test_labels_that_are_also_usual_column_names_do_not_make_a_header():
    rows = ["Slow,bug,web", "Down,bug,web", "Nice,review,tweet", "Odd,bug,web"]
    read = table("\n".join(["body,kind,via", *rows]))
    assert (read.columns, len(read.rows)) == (["body", "kind", "via"], 4)


def test_a_last_row_of_dashes_is_a_row():
    assert cells("text,label\na,b\n-,-\n") == [["a", "b"], ["-", "-"]]


def test_32_bit_floats_keep_their_short_spelling():
    single = pyarrow.float32()
    columns = {
        "text": pyarrow.array([[0.3, None]], pyarrow.list_(single)),
        "label": pyarrow.array([2.7], single),
        "meta": pyarrow.array(
            [{"by": "07", "p": 1e-7}], pyarrow.struct({"by": "utf8", "p": single})
        ),
    }
    pyarrow.parquet.write_table(pyarrow.table(columns), "p")
    (row,) = read_table(Path("p"), Reading()).rows
    assert row.cells == {
        "text": ["0.3", ""],
        "label": "2.7",
        "meta.by": "07",
        "meta.p": "0.0000001",
    }


def test_a_far_cell_is_named_unless_it_is_only_formatted():
    book = openpyxl.load_workbook(io.BytesIO(workbook(Data=[HEADER, *ROWS])))
    book["Data"]["AZ900000"].number_format = "0.00"
    book.save("formatted.xlsx")
    assert cells(Path("formatted.xlsx").read_bytes(), "a.xlsx") == ROWS
    book["Data"]["AZ900000"] = "x"
    book.save("stray.xlsx")
    with pytest.raises(HolistError, match="cell AZ900000 is not empty"):
        read_table(Path("stray.xlsx"), Reading())


@pytest.mark.parametrize(
    ("value", "code", "text"),
    [
        (0.2, "0%", "20%"),
        (0.07, "0.00%", "7%"),
        (-0.125, "0.0 %;[Red]-0.0 %", "-12.5%"),
        (0.12345, "0%", "12.345%"),
        (20, '0"%"', "20"),
        (20, r"0\%", "20"),
        ("many", "0%", "many"),
        (True, "0%", "true"),
        (2134, "00000", "02134"),
        (1.5, "00", "1.5"),
        ("#N/A", "General", "#N/A"),
        (date(2024, 3, 4), "dd/mm/yyyy", "2024-03-04"),
        (date(2024, 3, 1), "mmm-yy", "March 2024"),
        (date(2024, 3, 4), "[$-409]mmmm d;@", "4 March"),
        (1, "0%", "100%"),
    ],
)
def test_a_workbook_s_cell_keeps_what_it_shows(value, code, text):
    book = openpyxl.load_workbook(io.BytesIO(workbook(Data=[[], HEADER, ["a", value], ["b", 0.2]])))
    book["Data"]["B3"].number_format = code
    book.save(file := io.BytesIO())
    assert cells(file.getvalue(), "a.xlsx") == [["a", text], ["b", "0.2"]]


def test_tsv_without_quoting_keeps_its_quotes_and_its_rows():
    rows = [['"Hello" she said', "a"], ['"Open', "b"], ['shut"', "c"]]
    for some in (rows, rows[1:]):
        assert cells("\n".join(map("\t".join, [HEADER, *some])), "data.tsv") == some


def test_one_column_may_hold_commas():
    rows = table('prompt\nHi, there\nWell, then\n"Two\nlines"\n').rows
    assert [row.cells["prompt"] for row in rows] == ["Hi, there", "Well, then", "Two\nlines"]


def test_numbers_keep_their_spelling():
    assert cells('{"text": 1.10, "label": 12345678901234567890}\n' * 2, "n.jsonl")[0] == [
        "1.10",
        "12345678901234567890",
    ]
    rows = [[3, True], [0.1 + 0.2, date(2026, 1, 2)], [1e-7, 1e15]]
    assert cells(workbook(Data=[HEADER, *rows]), "n.xlsx") == [
        ["3", "true"],
        ["0.3", "2026-01-02"],
        ["0.0000001", "1000000000000000"],
    ]


def test_only_a_real_total_is_skipped():
    assert len(table("id,question,answer\n1,a,4\n2,b,5\n,Total,9").rows) == 2
    assert len(table("label,text\nminor,a dent\ntotal,car crushed").rows) == 2


def test_a_label_after_a_cell_of_several_lines_is_not_the_header():
    assert table('Feedback,Kind\n"two\nlines",praise\nwhy,question\n').columns == [
        "Feedback",
        "Kind",
    ]


def test_one_line_of_json_lines_is_one_row():
    assert cells(json.dumps(RECORDS[0] | {"contexts": [{"a": 1}, {"a": 2}]}), "a.jsonl") == ROWS[:1]


def test_merged_cells_fill_their_rows_and_hidden_sheets_are_passed_over():
    sheets = workbook(Old=[HEADER, *ROWS], New=[HEADER, ["a", "x"], ["b", None]])
    book = openpyxl.load_workbook(io.BytesIO(sheets))
    book["Old"].sheet_state = "hidden"
    book["New"].merge_cells("B2:B3")
    book.save(file := io.BytesIO())
    assert cells(file.getvalue(), "a.xlsx") == [["a", "x"], ["b", "x"]]


@pytest.mark.parametrize(
    ("name", "row"),
    [("a.csv", "{},y"), ("a.jsonl", '{{"text": "{}"}}'), ("b.jsonl", '{{"text": ["{}"]}}')],
)
def test_a_cell_past_the_limit_is_refused_with_its_line(name, row, monkeypatch):
    for module in ("delimited", "records", "table"):
        monkeypatch.setattr(f"holist.data.tables.{module}.LONGEST_CELL", 100)
    head = "text,label\n" if name == "a.csv" else '{"text": "a"}\n'
    try:
        assert table(head + row.format("x" * 90), name).rows
        with pytest.raises(HolistError, match="line 2: a cell has over 100 characters"):
            table(head + row.format("x" * 101), name)
    finally:
        csv.field_size_limit(1 << 30)


def test_a_cell_may_be_long():
    assert cells(written([HEADER, ["x" * 1_000_000, "y"]]))[0][0] == "x" * 1_000_000


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "text,label\na,b\nc, d,e\n", r"a.csv, line 3: 'e' lies beyond.*Put quotes"),
        ("a.csv", 'text,label\n"a\nb",c\n"open,d\ne,f\n', "line 4: a quoted cell does not end"),
        ("a.csv", 'text,label\n"open,d\n"e",f\n', "line 2: a quoted cell"),
        ("a.csv", "text,label,notes\na,x,\nHi, I paid,x,\n", "line 3: it has 4 cells"),
        ("a.csv", "id,text,label,region\n1,a,x,EU\n2,x,EU\n3,b,y,US", "line 3: it has 3 cells"),
        (
            "a.xlsx",
            workbook(A=[["Was", "Art"], *ROWS], Legend=[["label", "text"], ROWS[0]]),
            "A, Legend",
        ),
        ("a.csv", "text,Text\na,b\n", "2 columns named 'text'"),
        ("a.csv", "text,label\n", "no rows"),
        ("a.csv", " \n", "empty"),
        ("a.csv", "é,è\n".encode() * 5000 + b"\xe9,b\n", "line 5001: a character is not valid"),
        ("a.csv", 'text,label\n"a \\"b\\"",x\nD:\\new,y\n', "line 2: a quoted cell"),
        ("a.csv", "Vraag,Soort\nJa, graag,a\nNee, nu, niet,b\nHoi,c\n", "line 2: 'a' lies beyond"),
        ("a.csv", "Vraag,Soort\n1,5 of 2,a\n2,5 of 3,b\nHoi,c\nDag,c\nJa,c\n", "line 2: 'a' lies"),
        ("a.jsonl", '["a", "b"]\n["c", "d"]\n', "line 1: expected an object"),
        ("a.csv", bytes(range(128)).replace(b"a", b"\0" * 9), "not a text file"),
        ("a.jsonl", '{"a": 1}\n{"a": 2\n{"a": 3}\n', "line 2: not valid JSON"),
        ("a.jsonl", '{"a": 1}\n[1]\n', "line 2: expected an object"),
        ("a.jsonl", '{"a": 1, "a": 2}', "has 'a' twice"),
        ("a.json", '{"x": [{"a": 1}], "y": [{"a": 1}]}', r"several lists \(x, y\)"),
        ("a.json", "[" * 100_000, "nested over 64 deep"),
        ("a.json", '[{"a": ' + "[" * 70 + "]" * 70 + "}]", "nested over 64 deep"),
        ("a.xlsx", workbook(Data=[HEADER, *ROWS])[:-99], "not a workbook"),
        ("a.xlsx", workbook(A=[HEADER, *ROWS], B=[HEADER, *ROWS]), "a.xlsx:sheet=A"),
        ("a.parquet", b"PAR1 and no more", "not a Parquet file"),
        ("a.csv.gz", gzip.compress(b"text\n" * 99)[:-9], "Cannot read"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "bytes",
)
def test_a_broken_file_is_named_with_its_line(name, content, message):
    with pytest.raises(HolistError, match=message):
        table(content, name)


def test_a_sheet_an_encoding_and_no_header_can_be_stated():
    assert cells(workbook(A=[HEADER, ROWS[0]], B=[HEADER, *ROWS]), "a.xlsx", sheet="B") == ROWS
    assert cells("text,label\nż,x".encode("cp1250"), encoding="cp1250") == [["ż", "x"]]
    assert table("a,b\nc,d", header=False).rows[0].cells == {"1": "a", "2": "b"}


def test_a_file_that_unpacks_beyond_the_limit_is_refused(monkeypatch):
    for module in (reader, binary):
        monkeypatch.setattr(module, "MOST_BYTES", 10_000)
    with zipfile.ZipFile(archive := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as book:
        book.writestr("xl/sharedStrings.xml", "x" * 20_000)
    for content in (gzip.compress(b"x" * 20_000), archive.getvalue(), b"x" * 20_000):
        with pytest.raises(HolistError, match="holds more than"):
            table(content)


def test_a_mistyped_file_gets_a_suggestion():
    Path("tickets.csv").touch()
    with pytest.raises(HolistError, match=r"Did you mean 'tickets\.csv'"):
        read_table(Path("tikets.csv"), Reading())
