"""A loopback server of one file, with ranges as in RFC 9110, that can be told to misbehave."""

import hashlib
import random
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

CONTENT = random.Random(0).randbytes(1000)
SHA256 = hashlib.sha256(CONTENT).hexdigest()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append((self.path, self.headers))
        script = self.server.script
        turn = self.server.always | (script.pop(0) if script else {})
        content, status = turn.get("content", CONTENT), turn.get("status", 200)
        names = turn.get("names", {"ETag": f'"{hashlib.sha256(content).hexdigest()}"'})
        headers, start = names | turn.get("headers", {}), 0
        unchanged = turn.get("ignores_if") or self.headers["If-Range"] in (None, *names.values())
        if status == 200 and self.headers["Range"] and unchanged and not turn.get("ignores_range"):
            start = turn.get("start", int(self.headers["Range"][len("bytes=") : -1]))
            status = 206 if start < len(content) else 416
            span = f"{start}-{len(content) - 1}" if status == 206 else "*"
            headers = {"Content-Range": f"bytes {span}/{len(content)}"} | headers
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(content[start:])}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content[start:][: turn.get("breaks_after")])

    def log_message(self, *arguments):
        pass


@contextmanager
def serving():
    """`script` has how to answer each request in turn, and `always` how to answer them all."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.script, server.always = [], [], {}
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
