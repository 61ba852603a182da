"""Writing rows as each kind of file, and loading them."""

import csv
import json
from pathlib import Path
from typing import Any, NamedTuple

import pytest

from holist import HolistError
from holist.scenarios.files.load import DataFile, load_file
from holist.scenarios.files.spec import Layout

FORMS = ("jsonl", "json", "csv", "pandas.csv", "parquet", "xlsx")


class Loaded(NamedTuple):
    layout: Layout
    benchmark: Any
    instances: list

    @property
    def answers(self):
        return [each.answers[0] for each in self.instances]

    @property
    def values(self):
        return list(map(json.loads, self.answers))


def save(rows, form="jsonl", stem="data"):
    path, columns = Path(f"{stem}.{form}"), list(dict.fromkeys(k for row in rows for k in row))
    spell = repr if form == "pandas.csv" else json.dumps
    cells = [
        [spell(v) if isinstance(v, dict | list) else v for v in map(row.get, columns)]
        for row in rows
    ]
    if form == "jsonl":
        path.write_text("\n".join(map(json.dumps, rows)))
    elif form == "json":
        path.write_text(json.dumps(rows, indent=1))
    elif form == "parquet":
        import pyarrow.parquet

        pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), path)
    elif form == "xlsx":
        import openpyxl

        book = openpyxl.Workbook()
        for line in [columns, *cells]:
            book.active.append(line)
        book.save(path)
    else:
        with path.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([columns, *cells])
    return str(path)


def load(rows, form="jsonl", **layout):
    found, benchmark = load_file(DataFile(save(rows, form), {}, Layout(**layout)))
    return Loaded(found, benchmark, list(benchmark.parts[0].load(None)))


def refusal(rows, form="jsonl", **layout):
    with pytest.raises(HolistError) as raised:
        load(rows, form, **layout)
    return str(raised.value)


def json_file(value, name):
    Path(name).write_text(json.dumps(value))
    return name


class Quoting:
    """Stands in for the model that checks claims: one is supported if a passage has it."""

    identity = "quoting"

    def score(self, questions):
        for question in questions:
            passages, _, claims = json.loads(question)
            yield question, [float(each.rstrip(".") in " ".join(passages)) for each in claims]
