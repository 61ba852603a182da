"""A file's tools. They run in a process of their own, since only a process can be stopped."""

import json
import subprocess
import sys
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

from holist.core.agents import ToolResult
from holist.core.errors import UsageError
from holist.core.models.tools import Tool
from holist.toolboxes.limits import START_SECONDS, fault, timed_out
from holist.toolboxes.tether import tethered

_SERVE = (
    "import sys; name, *sys.path[:] = sys.argv[1:]; "
    "from holist.toolboxes.host import serve; serve(name)"
)


class PythonToolbox:
    def __init__(self, name: str) -> None:
        self._name, self._folder = name, Path.cwd()
        self._host: _Host | None = None
        try:
            listing = self._launch()
        finally:
            self.close()
        self.identity: str = listing["identity"]
        self.tools = tuple(Tool(*each) for each in listing["tools"])

    def start(self) -> None:
        if self._host and self._host.is_running:
            return
        self.close()
        if self._launch()["identity"] != self.identity:
            self.close()
            raise UsageError(
                f"{self._name} or its tools changed during the run. Run the command again."
            )

    def call(
        self, name: str, arguments: Mapping[str, Any], state: str, timeout: float
    ) -> ToolResult:
        assert self._host
        started = time.perf_counter()
        try:
            self._host.send([name, arguments, state])
            result = ToolResult(**self._host.receive(timeout))
        except TimeoutError:
            result = timed_out(timeout)
        except EOFError as ending:
            result = fault(f"The tool crashed, with {ending}.")
        return replace(result, seconds=time.perf_counter() - started)

    def close(self) -> None:
        if host := self._host:
            self._host = None
            host.close()

    def _launch(self) -> dict[str, Any]:
        self._host = _Host(self._name, self._folder)
        try:
            return self._host.receive(START_SECONDS)
        except TimeoutError:
            why = f"importing it took over {START_SECONDS:g} s"
        except EOFError as ending:
            why = f"importing it ended Python, with {ending}"
        raise UsageError(
            f"Cannot load {self._name}: {why}. Put what only a script should do under "
            '`if __name__ == "__main__":`.'
        )


class _Host:
    """This side of `host.serve`."""

    def __init__(self, name: str, folder: Path) -> None:
        command = tethered([sys.executable, "-u", "-c", _SERVE, name, *map(str, sys.path)])
        # In its own session Ctrl-C does not reach it, so it adds no traceback to ours.
        self._process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=folder,
            start_new_session=True,
        )
        self._lines: SimpleQueue[bytes] = SimpleQueue()
        threading.Thread(target=self._read, daemon=True).start()

    @property
    def is_running(self) -> bool:
        return self._process.poll() is None

    def send(self, message: object) -> None:
        assert self._process.stdin
        with suppress(BrokenPipeError):  # `receive` finds that it has ended.
            self._process.stdin.write(json.dumps(message).encode() + b"\n")
            self._process.stdin.flush()

    def receive(self, timeout: float) -> dict[str, Any]:
        """If it raises, the process has ended."""
        try:
            line = self._lines.get(timeout=min(timeout, threading.TIMEOUT_MAX))
        except BaseException as error:
            self._process.terminate()
            self.close()
            if isinstance(error, Empty):
                raise TimeoutError from None
            raise
        if not line.endswith(b"\n"):
            raise EOFError(f"exit code {self.close()}")
        answer: dict[str, Any] = json.loads(line)
        if "refusal" in answer:
            self.close()
            raise UsageError(answer["refusal"])
        return answer

    def close(self) -> int:
        assert self._process.stdin
        with suppress(BrokenPipeError):
            self._process.stdin.close()
        return self._process.wait()

    def _read(self) -> None:
        assert self._process.stdout
        with self._process.stdout as lines:
            for line in lines:
                self._lines.put(line)
        self._lines.put(b"")
