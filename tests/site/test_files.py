"""Where the site is written, and what it leaves alone."""

import shutil
import webbrowser
from pathlib import Path

import pytest

from holist.api.report import report
from holist.core.evaluation import annotation_key
from holist.core.instances import Instance
from holist.metrics.base import REGISTER
from holist.metrics.functions import question_for
from holist.report.site import files, runs
from holist.store.store import open_store
from support.command import cli
from support.showcase import reply, save, save_tickets


@pytest.fixture
def out():
    with open_store(Path("out"), create=True) as store:
        for label, right in (("lab/ace", 57), ("lab/elf", 12)):
            save_tickets(store, label, right)
    return Path("out")


@pytest.fixture
def large(monkeypatch):
    """Makes any report count as too large for one file."""
    monkeypatch.setattr(files, "LARGEST_SINGLE_FILE", 0)


def contents(folder):
    paths = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def test_the_command_writes_one_file_and_can_open_it(capsys, monkeypatch, out):
    opened = []
    monkeypatch.setattr(webbrowser, "open", opened.append)
    ended = cli(capsys, "report", out, "--open")
    page = out / "report" / "index.html"
    assert (ended.code, ended.out.strip()) == (0, str(page))
    assert list(contents(out / "report")) == ["index.html"]
    assert opened == [page.resolve().as_uri()]
    assert "No browser could be started" in ended.err


@pytest.mark.usefixtures("large")
def test_a_large_site_loads_instances_only_when_asked_and_can_be_moved(read, out):
    report(out, to="site")
    shutil.move("site", "moved #1")
    site = read(Path("moved #1/index.html")).go("leaderboard")
    assert site.requests == [site.address]
    assert len(site.go("instances").texts(".instances li")) == 25
    # Both models' replies, and the questions that they share.
    assert len(site.requests) == 1 + 3

    shutil.rmtree("moved #1/holist-data")
    assert "Keep that folder beside this page" in site.go("scenario?name=tickets").text()
    site.errors.clear()


@pytest.mark.usefixtures("large")
def test_a_name_ending_in_html_gives_one_file_at_any_size(read, out):
    page = report(out, to="mail/results.html")
    assert list(contents("mail")) == ["results.html"]
    assert len(read(page).go("instances").texts(".instances li")) == 25


@pytest.mark.usefixtures("large")
def test_writing_again_removes_old_data_and_nothing_else(monkeypatch, out):
    report(out, to="site")
    theirs = {"CNAME": b"x", "holist-data/notes.js": b"y", f"holist-data/{'0' * 20}.js": b"z"}
    for name, content in theirs.items():
        Path("site", name).write_bytes(content)
    with open_store(out, create=True) as store:
        save_tickets(store, "lab/ace", 57, private=True)
        save_tickets(store, "lab/elf", 12, private=True)
    assert any(b"my order" in content for content in contents("site").values())
    report(out, to="site")
    assert not any(b"my order" in content for content in contents("site").values())

    monkeypatch.setattr(files, "LARGEST_SINGLE_FILE", 10**9)
    page = report(out, to="site")
    assert contents("site") == theirs | {"index.html": page.read_bytes()}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["out", "--to", "mine"], "is not part of a holist report"),
        (["out", "--to", "mine/index.html"], "is not part of a holist report"),
        (["out", "--to", "out/holist.db"], "Cannot write the report"),
        (["nowhere"], "There are no results"),
        (["out", "--leaderboard", "board.toml"], "Did you mean 'tickets'?"),
        (["out", "--leaderboard", "absent.toml"], "absent.toml"),
    ],
)
def test_bad_arguments_change_nothing(capsys, out, arguments, message):
    Path("mine").mkdir()
    Path("mine/index.html").write_text("<!doctype html>My own page about holist")
    Path("board.toml").write_text('scenarios = ["tikets"]')
    before = contents(".")
    ended = cli(capsys, "report", *arguments)
    assert ended.code == 2
    assert message in " ".join(ended.err.split())
    assert contents(".") == before


def test_workers_write_the_same_site_even_with_a_users_own_metric(monkeypatch, out):
    instance = Instance("Say hello.", id="id0")
    with open_store(out, create=True) as store:
        own = {"metrics": ("shouts",), "annotators": {"shouts": "its source"}}
        save(store, "greeting", "lab/ace", [(None, instance, reply("HELLO"))], **own)
        store.save_annotation(annotation_key("its source", question_for(instance, "HELLO")), 1.0)
    alone = report(out, to="alone").read_bytes()
    assert b'"metric":"shouts"' in alone

    del REGISTER["shouts"]
    monkeypatch.setattr(runs, "INSTANCES_WORTH_A_WORKER", 1)
    # A new process imports the real function again, so only work done in this one would fail.
    monkeypatch.setattr(runs, "read_outcomes", None)
    assert report(out, to="shared", workers=2).read_bytes() == alone
    del REGISTER["shouts"]
