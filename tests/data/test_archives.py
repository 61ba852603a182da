"""Benchmark files inside archives and folders, and a user's own copy of one."""

import gzip
import shutil
import zipfile

import pyarrow
import pyarrow.parquet
import pytest

from holist.core.errors import DataError, UnavailableError, UsageError
from holist.data.archives import members
from holist.data.formats import read_csv_rows, read_records, read_text, stream_csv_records
from holist.data.sources import Fetcher, Source

LINES = b'{"a": 1}\n\n{"a": 2}\n'
ROWS = [{"a": 1}, {"a": 2}]


@pytest.fixture(params=["folder", "zip", "tar", "gztar"])
def release(request, tmp_path):
    data = tmp_path / "release" / "v1" / "data"
    data.mkdir(parents=True)
    (data / "train.jsonl").write_bytes(LINES)
    (data / "._train.jsonl").write_bytes(b"\0")
    (data / "pretrain.jsonl").write_bytes(b"{}\nnonsense\n")
    (data / "dev.jsonl.gz").write_bytes(gzip.compress(LINES))
    (data / "test.jsonl.zst").write_bytes(pyarrow.compress(LINES, "zstd", asbytes=True))
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(ROWS), data / "rows.parquet")
    (data / "table.tsv").write_bytes(b'\xef\xbb\xbfa\tb\r\n"x\r\ny"\t2\r\n')
    if request.param == "folder":
        return tmp_path / "release"
    return tmp_path / shutil.make_archive(tmp_path / "all", request.param, tmp_path / "release")


def test_members_are_found_by_the_end_of_their_path_and_decompressed(release):
    for member in ("data/train.jsonl", "dev.jsonl", "test.jsonl.zst", ("x.csv", "*.parquet")):
        assert read_records(release, member) == ROWS
    assert read_text(release, "dev.jsonl") == LINES.decode()
    assert list(stream_csv_records(release, "table.tsv", "\t")) == [{"a": "x\ny", "b": "2"}]
    assert read_csv_rows(release, "table.tsv", "\t", quoted=False)[1] == ['"x']
    names = sorted(name.name for name, _ in members(release, "data/*train.jsonl"))
    assert names == ["pretrain.jsonl", "train.jsonl"]


@pytest.mark.parametrize(
    ("member", "cause"),
    [
        ("valid.jsonl", "found no valid.jsonl"),
        ("t*.jsonl", "found more than one"),
        ("pretrain.jsonl", "line 2: not valid JSON"),
        ("train.jsonl", "missing or unknown: 'question'"),
    ],
)
def test_a_fault_in_an_own_copy_names_the_copy_and_the_cause(release, member, cause):
    fetcher = Fetcher()
    with pytest.raises(DataError, match=cause) as caught, fetcher.reading("quiz"):
        read_records(fetcher.fetch("Quiz", path=str(release)), member)[0]["question"]
    assert str(release) in str(caught.value)


def test_one_file_cannot_stand_for_another_split(tmp_path):
    (file := tmp_path / "dev.jsonl").write_bytes(LINES)
    assert read_records(file, "dev.jsonl") == ROWS
    with pytest.raises(FileNotFoundError):
        read_records(file, "train.jsonl")


@pytest.mark.parametrize("name", ["a.zip", "a.tar.gz", "a.jsonl.gz", "a.jsonl.zst"])
def test_a_damaged_archive_is_a_clear_error(tmp_path, name):
    (tmp_path / name).write_bytes(gzip.compress(LINES * 99)[:30])
    fetcher = Fetcher()
    with pytest.raises(DataError, match="Cannot read Quiz"), fetcher.reading("quiz"):
        read_records(fetcher.fetch("Quiz", path=str(tmp_path / name)))


def test_an_own_copy_replaces_the_sources_and_is_noted_once(tmp_path):
    fetcher, source = Fetcher(), Source("https://data.invalid/quiz.zip")
    for name in ("Quiz (train)", "Quiz (test)"):
        assert fetcher.fetch(name, source, path=str(tmp_path)) == tmp_path
    [note] = fetcher.notes
    assert "not the pinned data" in note
    assert str(tmp_path.parent) not in note
    with pytest.raises(UsageError, match="no file or folder"):
        fetcher.fetch("Quiz", source, path=str(tmp_path / "absent"))
    with pytest.raises(UnavailableError, match=r"with path=\. Ask its makers"):
        fetcher.fetch("Quiz", obtain="Ask its makers.")


def test_files_that_differ_only_in_their_query_are_kept_apart_and_a_zip_needs_no_suffix(tmp_path):
    first, second = (Source(f"https://data.invalid/uc?id={name}") for name in ("a", "../b"))
    assert first.relative_path.parent == second.relative_path.parent
    (tmp_path / first.relative_path).parent.mkdir(parents=True)
    with zipfile.ZipFile(tmp_path / first.relative_path, "w") as archive:
        archive.writestr("train.jsonl", LINES)
    assert read_records(Fetcher([tmp_path]).fetch("Quiz", first), "train.jsonl") == ROWS
    with pytest.raises(DataError):
        Fetcher([tmp_path]).fetch("Quiz", second)
