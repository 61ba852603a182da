"""Downloading one file so that it appears whole and verified, or not at all."""

import os
from pathlib import Path

import httpx2

from holist.core.errors import first_line
from holist.core.hashing import file_sha256
from holist.core.progress import Progress
from holist.data.atomic import replacing

_TIMEOUT = httpx2.Timeout(60, connect=15)


class DownloadError(Exception):
    pass


def download(url: str, target: Path, sha256: str | None, progress: Progress) -> None:
    if os.environ.get("HOLIST_OFFLINE", "0") not in ("", "0"):
        raise DownloadError("HOLIST_OFFLINE is set")
    try:
        with replacing(target) as draft:
            _save(url, draft, f"Downloading {target.name}", progress)
            if sha256 and file_sha256(draft) != sha256:
                raise DownloadError("wrong checksum: the file has changed at its source")
    except (httpx2.HTTPError, OSError) as error:
        raise DownloadError(first_line(error)) from error


def _save(url: str, path: Path, description: str, progress: Progress) -> None:
    with httpx2.stream(
        "GET", url, headers=_credentials(url), follow_redirects=True, timeout=_TIMEOUT
    ) as response:
        if response.status_code != 200:
            raise DownloadError(f"HTTP {response.status_code}")
        # A file with no pinned checksum has only this guard against a sign-in page.
        if response.headers.get("content-type", "").startswith("text/html"):
            raise DownloadError("a web page came in place of the file")
        size = int(response.headers.get("content-length", 0)) or None
        with path.open("wb") as file, progress.task(description, size) as advance:
            for chunk in response.iter_bytes():
                advance(file.write(chunk))


def _credentials(url: str) -> dict[str, str]:
    """For gated data sets. The client drops the header if it is sent on to another host."""
    if not url.startswith("https://huggingface.co/"):
        return {}
    from huggingface_hub import get_token

    return {"Authorization": f"Bearer {token}"} if (token := get_token()) else {}
