"""The voting page's server, which listens on loopback and answers only its own page."""

import json
import os
import re
import socketserver
import sys
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from importlib.resources import files
from typing import Any

from holist.analysis.arena.booth import Booth, StaleTicketError
from holist.core.errors import HolistError, UsageError
from holist.report.replies.layout import layout

_LOOPBACK = "127.0.0.1"
# Any port will do, since an SSH tunnel may use another. Any other name means DNS rebinding.
_OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d{1,5})?", re.IGNORECASE)
_LARGEST_REQUEST = 4096
_SITE, _REPLIES = "holist.report.site", "holist.report.replies"
_SCRIPTS = [(_SITE, "lib/dom.js"), (_REPLIES, "reply.js"), (__package__, "page.js")]
_STYLES = [
    (_SITE, "styles/1-base.css"),
    (_SITE, "styles/2-parts.css"),
    (_REPLIES, "reply.css"),
    (__package__, "page.css"),
]
_FILES = {
    "/": ("text/html", [(__package__, "page.html")]),
    "/page.js": ("text/javascript", _SCRIPTS),
    "/page.css": ("text/css", _STYLES),
}
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "X-Content-Type-Options": "nosniff",
}


class VotingServer(socketserver.ThreadingTCPServer):
    daemon_threads = True
    # On Windows, this would let two servers share a port.
    allow_reuse_address = os.name != "nt"

    def __init__(self, booth: Booth, port: int) -> None:
        self.booth = booth
        try:
            super().__init__((_LOOPBACK, port), _Handler)
        except (OSError, OverflowError) as error:
            cause = getattr(error, "strerror", None) or error
            raise UsageError(
                f"Cannot listen on port {port}: {cause}. Choose another --port, or 0 for any."
            ) from error

    @property
    def url(self) -> str:
        return f"http://{_LOOPBACK}:{self.server_address[1]}/"

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    server: VotingServer
    timeout = 30

    def do_GET(self) -> None:
        path = self.path.partition("?")[0]
        if not _OWN_HOST.fullmatch(self.headers.get("Host", "")):
            self._refuse(HTTPStatus.FORBIDDEN, f"Open {self.server.url} instead.")
        elif path not in _FILES:
            self._refuse(HTTPStatus.NOT_FOUND, "There is no such page.")
        else:
            kind, parts = _FILES[path]
            texts = (
                files(package).joinpath("assets", name).read_bytes() for package, name in parts
            )
            self._send(HTTPStatus.OK, kind, b"\n".join(texts))

    def do_POST(self) -> None:
        host, booth, body = self.headers.get("Host", ""), self.server.booth, self._body()
        try:
            if not _OWN_HOST.fullmatch(host) or self.headers.get("Origin") != f"http://{host}":
                self._refuse(HTTPStatus.FORBIDDEN, "Only the voting page may ask this.")
            elif self.path == "/ballot":
                self._send_json(HTTPStatus.OK, _with_layouts(booth.deal(*_fields(body, "voter"))))
            elif self.path == "/vote":
                booth.vote(*_fields(body, "ticket", "winner"))
                self._send_json(HTTPStatus.OK, {})
            else:
                self._refuse(HTTPStatus.NOT_FOUND, "There is no such page.")
        except StaleTicketError as error:
            self._refuse(HTTPStatus.GONE, str(error))
        except UsageError as error:
            self._refuse(HTTPStatus.BAD_REQUEST, str(error))
        except HolistError as error:
            self._refuse(HTTPStatus.SERVICE_UNAVAILABLE, str(error))

    def _body(self) -> bytes:
        length = self.headers.get("Content-Length", "")
        fits = re.fullmatch("[0-9]{1,9}", length) and int(length) <= _LARGEST_REQUEST
        return self.rfile.read(int(length)) if fits else b""

    def _refuse(self, status: HTTPStatus, message: str) -> None:
        self._send_json(status, {"error": message})

    def _send_json(self, status: HTTPStatus, document: object) -> None:
        self._send(status, "application/json", json.dumps(document).encode())

    def _send(self, status: HTTPStatus, kind: str, content: bytes) -> None:
        self.send_response(status)
        own = {"Content-Type": f"{kind}; charset=utf-8", "Content-Length": str(len(content))}
        for name, value in (own | _HEADERS).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, format: str, *arguments: Any) -> None:
        """The page shows its own errors, and a line for each request would bury the address."""


def _with_layouts(dealt: dict[str, Any]) -> dict[str, Any]:
    if ballot := dealt["ballot"]:
        turns = [*ballot["prompt"], *(t for reply in ballot["replies"] for t in reply["turns"])]
        texts = [*(text for _, text in turns), *ballot["references"]]
        ballot["layouts"] = [(text, layout(text)) for text in texts]
    return dealt


def _fields(body: bytes, *names: str) -> list[str]:
    try:
        document = json.loads(body)
    except (ValueError, RecursionError):
        document = None
    if not isinstance(document, dict) or any(not isinstance(document.get(n), str) for n in names):
        raise UsageError(f"Send a short JSON object with text for {' and '.join(names)}.")
    return [document[name] for name in names]
