"""Runs a command that must not outlive holist, even if holist is killed.

It is a process of its own, since a command in a busy loop would notice nothing. holist holds the
other end of its standard input, which the system closes however holist ends.
"""

import os
import select
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import suppress

_GRACE_SECONDS = 1.5
"""For the command to end by itself, once its input has."""


def tethered(command: Sequence[str]) -> list[str]:
    if sys.platform == "win32":
        return list(command)
    return [sys.executable, "-I", "-S", __file__, *command]


def _run(command: Sequence[str]) -> int:
    try:
        child = subprocess.Popen(command, start_new_session=True)
    except OSError as error:
        sys.exit(str(error))
    os.close(sys.stdout.fileno())

    def kill(*_: object) -> None:
        with suppress(OSError):
            os.killpg(child.pid, signal.SIGKILL)

    def watch() -> None:
        hang_up = select.poll()
        hang_up.register(sys.stdin, select.POLLHUP)
        hang_up.poll()
        time.sleep(_GRACE_SECONDS)
        kill()

    signal.signal(signal.SIGTERM, kill)
    threading.Thread(target=watch, daemon=True).start()
    code = child.wait()
    kill()  # Whatever it started.
    return code if code >= 0 else 128 - code


if __name__ == "__main__":
    os._exit(_run(sys.argv[1:]))
