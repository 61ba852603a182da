"""Downloading one file so that it appears whole and verified, or not at all.

huggingface_hub's `http_get` is not used: it resumes without asking whether the file has changed,
and never gives up on a server that ignores `Range` and breaks off.
"""

import os
import re
import time
from dataclasses import dataclass
from pathlib import Path

import httpx2
from filelock import FileLock

from holist.core.errors import first_line
from holist.core.hashing import file_sha256
from holist.core.progress import Progress
from holist.data.certificates import trusted_context

_HUB = "https://huggingface.co/"
_TIMEOUT = httpx2.Timeout(30, connect=10)
_PAUSES = (1.0, 3.0)
"""Seconds before each further attempt. One that gets further than the others starts them anew."""
_LONGEST_PAUSE = 60
_PASSING = (408, 429, 500, 502, 503, 504)
_SILENCE = (httpx2.ConnectError, httpx2.TimeoutException)


class DownloadError(Exception):
    pass


class _PassingError(DownloadError):
    def __init__(self, message: str, pause: int = 0) -> None:
        super().__init__(message)
        self.pause = min(pause, _LONGEST_PAUSE)


@dataclass(frozen=True)
class _Draft:
    """What has arrived so far. It outlives the run, so that the next one can resume."""

    content: Path
    validator: Path
    """Holds the ETag or the date of the version that the content is the start of."""

    @property
    def size(self) -> int:
        return self.content.stat().st_size if self.content.is_file() else 0

    def discard(self) -> None:
        self.content.unlink(missing_ok=True)
        self.validator.unlink(missing_ok=True)


def download(
    url: str, target: Path, sha256: str | None, progress: Progress, failures: dict[str, str]
) -> None:
    """`failures` remembers the addresses and hosts that failed, so that each is waited for once."""
    if os.environ.get("HOLIST_OFFLINE", "0") not in ("", "0"):
        raise DownloadError("HOLIST_OFFLINE is set")
    host = httpx2.URL(url).netloc.decode()
    if known := failures.get(url) or failures.get(host):
        raise DownloadError(known)
    address, headers = _routed(url)
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with (
            FileLock(target.with_name(f".{target.name}.lock")),
            httpx2.Client(
                headers=headers, follow_redirects=True, timeout=_TIMEOUT, verify=trusted_context()
            ) as client,
        ):
            # Another run may have got it while this one waited.
            if not (target.is_file() and sha256 in (None, file_sha256(target))):
                _persist(client, address, target, sha256, progress)
    except (DownloadError, httpx2.HTTPError, httpx2.InvalidURL, OSError) as error:
        # The endpoint is not quoted, since it may hold a password.
        cause = first_line(error) + ("" if address == url else ", through HF_ENDPOINT")
        failures[host if isinstance(error, _SILENCE) else url] = cause
        raise DownloadError(cause) from error


def _routed(url: str) -> tuple[str, dict[str, str]]:
    """The hub's token is for gated data. The client drops it if it is sent on to another host."""
    if not url.startswith(_HUB):
        return url, {}
    from huggingface_hub import get_token

    endpoint, token = os.environ.get("HF_ENDPOINT") or _HUB, get_token()
    address = f"{endpoint.rstrip('/')}/{url.removeprefix(_HUB)}"
    return address, {"Authorization": f"Bearer {token}"} if token else {}


def _persist(
    client: httpx2.Client, url: str, target: Path, sha256: str | None, progress: Progress
) -> None:
    draft = _Draft(*(target.with_name(f".{target.name}.{kind}") for kind in ("part", "version")))
    furthest, pauses = draft.size, list(_PAUSES)
    while True:
        try:
            _attempt(client, url, draft, sha256, f"Downloading {target.name}", progress)
            break
        except (_PassingError, httpx2.TransportError) as error:
            if draft.size > furthest:
                furthest, pauses = draft.size, list(_PAUSES)
            if not pauses:
                raise
            time.sleep(max(pauses.pop(0), error.pause if isinstance(error, _PassingError) else 0))
    draft.content.replace(target)
    draft.discard()


def _attempt(
    client: httpx2.Client,
    url: str,
    draft: _Draft,
    sha256: str | None,
    description: str,
    progress: Progress,
) -> None:
    validator = draft.validator.read_text("utf-8") if draft.validator.is_file() else ""
    # With neither, nothing would show that the two parts are of one file.
    start = draft.size if validator or sha256 else 0
    # A range counts the bytes as they are sent, so they must not be compressed on the way.
    headers = {"Accept-Encoding": "identity"}
    if start:
        headers |= {"Range": f"bytes={start}-"} | ({"If-Range": validator} if validator else {})
    with client.stream("GET", url, headers=headers) as response:
        if start and response.status_code in (206, 416):
            if not _continues(response, start, validator):
                draft.discard()
                raise _PassingError("the server sent another part than was asked for")
        else:
            _check(response)
            start = 0
            draft.discard()
            draft.validator.write_text(_validator(response), "utf-8")
        size = int(response.headers.get("content-length", 0)) or None
        with draft.content.open("ab") as file, progress.task(description, size) as advance:
            for chunk in response.iter_bytes():
                advance(file.write(chunk))
    if sha256 and file_sha256(draft.content) != sha256:
        draft.discard()
        # After a resumption, the earlier part may be to blame.
        kind = _PassingError if start else DownloadError
        raise kind("wrong checksum: the file has changed at its source")


def _check(response: httpx2.Response) -> None:
    if response.status_code in _PASSING:
        pause = response.headers.get("retry-after", "")
        raise _PassingError(f"HTTP {response.status_code}", int(pause) if pause.isdecimal() else 0)
    if response.status_code != 200:
        raise DownloadError(f"HTTP {response.status_code}")
    # A file with no pinned checksum has only this guard against a sign-in page.
    if response.headers.get("content-type", "").startswith("text/html"):
        raise DownloadError("a web page came in place of the file")


def _continues(response: httpx2.Response, start: int, validator: str) -> bool:
    """Whether this is all the rest of the same version. Some servers ignore `If-Range`."""
    span = re.fullmatch(rf"bytes {start}-(\d+)/(\d+)", response.headers.get("content-range", ""))
    to_the_end = span is not None and int(span[1]) + 1 == int(span[2])
    return to_the_end and validator in ("", _validator(response))


def _validator(response: httpx2.Response) -> str:
    """Empty if nothing names these very bytes, as a weak ETag does not."""
    tag: str = response.headers.get("etag") or response.headers.get("last-modified", "")
    encoded = response.headers.get("content-encoding", "identity") != "identity"
    return "" if encoded or tag.startswith("W/") or not tag.isascii() else tag
