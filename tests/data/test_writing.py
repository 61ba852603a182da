"""A file is replaced whole or not at all."""

import errno
import io
import stat
from pathlib import Path

import pytest

import holist
from holist.report import export
from holist.report.files import write_document
from support.command import cli


def test_an_export_that_fails_midway_leaves_the_earlier_one(capsys, monkeypatch):
    def fill_the_disk(rows, file):
        file.write("half a row")
        raise OSError(errno.ENOSPC, "No space left on device")

    holist.run("dyck_language", holist.model(lambda prompt: ")"), limit=1, metrics="accuracy")
    monkeypatch.setitem(export.WRITERS, "jsonl", fill_the_disk)
    Path("out").mkdir()
    Path("out/rows.jsonl").write_text("earlier")
    ended = cli(capsys, "export", "--to", "out/rows.jsonl")
    assert (ended.code, "No space left" in ended.err) == (2, True)
    assert [file.read_text() for file in Path("out").iterdir()] == ["earlier"]


def test_a_private_file_stays_private():
    (path := Path("card.md")).touch(0o600)
    write_document("new", path)
    assert (path.read_text(), stat.S_IMODE(path.stat().st_mode)) == ("new", 0o600)


@pytest.mark.parametrize(("terminal", "cell"), [(True, "a\\x1b[2J"), (False, "a\x1b[2J")])
def test_csv_spells_out_control_characters_only_on_a_terminal(terminal, cell):
    file = io.StringIO()
    file.isatty = lambda: terminal
    export.write_csv([{"reply": "a\x1b[2J", "score": 0.5, "error": None}], file)
    assert file.getvalue() == f"reply,score,error\r\n{cell},0.5,\r\n"
