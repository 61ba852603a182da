import hashlib
import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from holist import HolistError
from holist.data.sources import Fetcher, Source, cache_folder, mirror_folders

CONTENT = b"question,answer\n"
SHA256 = hashlib.sha256(CONTENT).hexdigest()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.paths.append(self.path)
        self.send_response({"/gone": 404, "/moved": 302}.get(self.path, 200))
        self.send_header("Location", "/data.csv")
        self.send_header("Content-Type", "text/html" if self.path == "/sign-in" else "text/plain")
        self.send_header("Content-Length", len(CONTENT) + 9 * (self.path == "/cut-short"))
        self.end_headers()
        self.wfile.write(CONTENT.upper() if self.path == "/changed" else CONTENT)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.delenv("HOLIST_OFFLINE")
    monkeypatch.setattr("holist.data.download._PAUSES", ())
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as running:
        running.paths = []
        running.source = lambda path, sha256=SHA256, note="": Source(
            f"http://127.0.0.1:{running.server_port}{path}", sha256, note
        )
        threading.Thread(target=running.serve_forever, args=[0.01], daemon=True).start()
        yield running
        running.shutdown()


def mirrored(folder, source, content=CONTENT):
    path = folder / source.relative_path
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return path


def test_a_file_is_downloaded_once(server):
    for _ in range(2):
        assert Fetcher().fetch("Quiz", server.source("/moved")).read_bytes() == CONTENT
    assert server.paths == ["/moved", "/data.csv"]


@pytest.mark.parametrize(
    ("path", "sha256", "cause"),
    [
        ("/gone", SHA256, "HTTP 404"),
        ("/changed", SHA256, "wrong checksum"),
        ("/cut-short", None, "closed connection"),
        ("/sign-in", None, "web page"),
    ],
)
def test_a_bad_download_names_the_data_and_leaves_nothing_to_read(server, path, sha256, cause):
    with pytest.raises(HolistError, match=f"(?s)Quiz.*{cause}.*--mirror"):
        Fetcher().fetch("Quiz", server.source(path, sha256))
    assert not [each for each in cache_folder().rglob("[!.]*") if each.is_file()]


def test_the_next_source_is_tried_and_its_note_kept(server):
    fetcher = Fetcher()
    fetcher.fetch("Quiz", server.source("/gone"), server.source("/data.csv", note="An old copy."))
    assert fetcher.notes == ["An old copy."]


def test_a_source_in_any_mirror_is_used_before_a_download(server, tmp_path):
    first, second = server.source("/data.csv"), server.source("/a%20copy.csv")
    path = mirrored(tmp_path / "two", second)
    (tmp_path / "one").mkdir()
    assert (
        Fetcher(mirror_folders(f"one{os.pathsep}two")).fetch("Quiz", first, second).samefile(path)
    )
    assert (path.name, server.paths) == ("a copy.csv", [])


def test_a_mirror_s_wrong_file_is_refused(server, tmp_path):
    mirrored(tmp_path, server.source("/data.csv"), b"edited")
    with pytest.raises(HolistError, match="mirror's copy of Quiz has the wrong checksum"):
        Fetcher([tmp_path]).fetch("Quiz", server.source("/data.csv"))


def test_a_damaged_cached_file_is_downloaded_again(server):
    Fetcher().fetch("Quiz", server.source("/data.csv")).write_bytes(b"half")
    assert Fetcher().fetch("Quiz", server.source("/data.csv")).read_bytes() == CONTENT


def test_offline_means_no_request(server, monkeypatch):
    monkeypatch.setenv("HOLIST_OFFLINE", "1")
    with pytest.raises(HolistError, match="HOLIST_OFFLINE"):
        Fetcher().fetch("Quiz", server.source("/data.csv"))
    assert server.paths == []


def test_a_mirror_that_is_no_folder_is_refused(monkeypatch):
    monkeypatch.setenv("HOLIST_MIRROR", "mirorr")
    with pytest.raises(HolistError, match="'mirorr' is not a folder"):
        mirror_folders(None)
