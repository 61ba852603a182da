"""Downloads from servers that fail."""

import gzip
import socket
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import httpx2
import pytest

from holist import HolistError
from holist.data import download
from holist.data.sources import Fetcher, Source, cache_folder, hub_dataset
from support.file_server import CONTENT, SHA256, serving

CHANGED = CONTENT[::-1]
DATED = {"Last-Modified": "Mon, 01 Jun 2026 00:00:00 GMT"}


@pytest.fixture
def pauses(monkeypatch):
    taken = []
    monkeypatch.setattr(download, "time", SimpleNamespace(sleep=taken.append))
    return taken


@pytest.fixture
def server(monkeypatch, pauses):
    monkeypatch.delenv("HOLIST_OFFLINE")
    with serving() as running:
        yield running


def fetched(server, sha256=None):
    return Fetcher().fetch("Quiz", Source(f"{server.url}/quiz", sha256)).read_bytes()


def ranges(server):
    return [headers["Range"] for _, headers in server.asked]


@pytest.mark.parametrize(
    ("always", "sha256"), [({}, None), ({"names": DATED}, None), ({"names": {}}, SHA256)]
)
def test_a_download_that_keeps_breaking_off_is_resumed_while_it_advances(server, always, sha256):
    server.always = always | {"breaks_after": 200}
    assert fetched(server, sha256) == CONTENT
    assert ranges(server) == [None, "bytes=200-", "bytes=400-", "bytes=600-", "bytes=800-"]


def test_the_next_run_resumes_and_no_draft_is_left(server):
    server.script = [{"breaks_after": 300}, {"status": 503}, {"status": 503}]
    with pytest.raises(HolistError, match="HTTP 503"):
        fetched(server)
    assert fetched(server) == CONTENT
    assert ranges(server)[-1] == "bytes=300-"
    assert [each.name for each in cache_folder().rglob("*quiz*") if each.stat().st_size] == ["quiz"]


@pytest.mark.parametrize(
    "always",
    [
        {},
        {"ignores_if": True},
        {"ignores_range": True},
        {"names": {}},
        {"names": {"ETag": 'W/"weak"'}, "ignores_if": True},
    ],
)
@pytest.mark.parametrize("content", [CHANGED, CHANGED[:100]], ids=["same size", "shorter"])
def test_a_file_that_changes_between_attempts_is_never_spliced(server, always, content):
    server.always, server.script = always, [{"breaks_after": 300}, *[{"content": content}] * 2]
    assert fetched(server) == content


@pytest.mark.parametrize(
    "turn", [{"start": 100}, {"start": 500}, {"headers": {"Content-Range": "bytes 300-999/2000"}}]
)
def test_another_part_than_was_asked_for_is_not_appended(server, turn):
    server.script = [{"breaks_after": 300}, turn]
    assert fetched(server) == CONTENT
    assert ranges(server) == [None, "bytes=300-", None]


def test_a_bad_first_part_is_found_by_the_checksum_and_fetched_again(server):
    server.always, server.script = {"names": {}}, [{"content": CHANGED, "breaks_after": 300}]
    assert fetched(server, SHA256) == CONTENT
    assert ranges(server) == [None, "bytes=300-", None]


def test_a_file_that_is_compressed_on_the_way_is_started_again(server):
    server.always = {"content": gzip.compress(CONTENT), "headers": {"Content-Encoding": "gzip"}}
    server.script = [{"breaks_after": 300}]
    assert fetched(server) == CONTENT
    assert ranges(server) == [None, None]


def test_a_server_that_ignores_ranges_and_always_breaks_off_is_given_up(server):
    server.always = {"ignores_range": True, "breaks_after": 300}
    with pytest.raises(HolistError, match="closed connection"):
        fetched(server)
    assert len(server.asked) == 3


def test_a_busy_server_is_waited_for_as_it_asks_within_reason(server, pauses):
    server.script = [{"status": 429, "headers": {"Retry-After": each}} for each in ("7", "9999")]
    assert fetched(server) == CONTENT
    assert pauses == [7, 60]


@pytest.mark.parametrize("turn", [{"status": 404}, {"status": 403}, {"content": CHANGED}])
def test_what_another_attempt_would_not_mend_is_tried_once(server, turn):
    server.always = turn
    with pytest.raises(HolistError, match="no other pinned source"):
        fetched(server, SHA256)
    assert len(server.asked) == 1


def test_runs_that_share_a_cache_do_not_write_into_one_draft(server):
    server.always = {"breaks_after": 400}
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(fetched, [server] * 3)) == [CONTENT] * 3
    assert ranges(server) == [None, "bytes=400-", "bytes=800-"]


@pytest.mark.parametrize("listens", [False, True], ids=["refuses", "hangs"])
def test_a_host_that_is_down_is_waited_for_once(server, pauses, monkeypatch, listens):
    monkeypatch.setattr(download, "_TIMEOUT", httpx2.Timeout(0.05))
    fetcher = Fetcher()
    with socket.socket() as down:
        down.bind(("127.0.0.1", 0))
        if listens:
            down.listen()
        for name in ("train", "test"):
            with pytest.raises(HolistError, match=name):
                fetcher.fetch("Quiz", Source(f"http://127.0.0.1:{down.getsockname()[1]}/{name}"))
    assert len(pauses) == 2


def test_hf_endpoint_stands_for_the_hub_and_only_it_gets_the_token(server, monkeypatch):
    monkeypatch.setenv("HF_ENDPOINT", f"{server.url}/proxy/")
    monkeypatch.setenv("HF_TOKEN", "hf_secret")
    with serving() as storage:
        server.script = [{"status": 302, "headers": {"Location": f"{storage.url}/blob"}}]
        path = Fetcher().fetch("Quiz", hub_dataset("acme/quiz", "abc", "test.csv", SHA256))
    fetched(server)
    assert path == cache_folder() / "data/huggingface.co/datasets/acme/quiz/resolve/abc/test.csv"
    assert [(name, each["Authorization"]) for name, each in server.asked + storage.asked] == [
        ("/proxy/datasets/acme/quiz/resolve/abc/test.csv", "Bearer hf_secret"),
        ("/quiz", None),
        ("/blob", None),
    ]


@pytest.mark.parametrize("endpoint", ["http://me:secret@{}", "{}", "http://{}x"])
def test_a_failure_names_hf_endpoint_but_not_its_password(server, monkeypatch, endpoint):
    server.always = {"status": 401}
    monkeypatch.setenv("HF_ENDPOINT", endpoint.format(server.url.removeprefix("http://")))
    with pytest.raises(HolistError, match="through HF_ENDPOINT") as raised:
        Fetcher().fetch("Quiz", hub_dataset("acme/quiz", "abc", "test.csv"))
    assert "secret" not in str(raised.value)
