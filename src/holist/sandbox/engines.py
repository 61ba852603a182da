"""The commands that start the supervisor in isolation."""

import importlib.util
import os
import platform
import secrets
import shutil
import subprocess
import sys
import sysconfig
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Protocol

from holist.sandbox.records import Allowance, SandboxError
from holist.sandbox.syscalls import MACHINES, seccomp_filter

DEFAULT_IMAGE = "docker.io/library/python:3.11-slim"
_ENVIRONMENT = {
    "HOME": "/tmp",
    "LC_ALL": "C.UTF-8",
    "PYTHONHASHSEED": "0",
    "OPENBLAS_NUM_THREADS": "1",
    "MALLOC_ARENA_MAX": "1",
}
_LIBRARIES = ("/lib", "/lib64", "/usr/lib", "/usr/lib64")
_SPARE_USERS = 20_000
_REMOVAL_SECONDS = 30


@dataclass(frozen=True, slots=True)
class Launch:
    command: list[str]
    environment: dict[str, str] | None
    descriptors: tuple[int, ...] = ()


class Engine(Protocol):
    @property
    def name(self) -> str: ...

    @contextmanager
    def launch(self, limits: Allowance) -> Iterator[Launch]: ...


class Bubblewrap:
    """This Python, with only its libraries and numpy in view."""

    name = "bubblewrap"

    @contextmanager
    def launch(self, limits: Allowance) -> Iterator[Launch]:
        program, machine = _installed("bwrap"), platform.machine()
        if machine not in MACHINES:
            raise SandboxError(f"holist has no system call filter for {machine}")
        command = [program, "--die-with-parent", "--new-session", "--as-pid-1", "--cap-drop", "ALL"]
        command += [f"--unshare-{kind}" for kind in ("ipc", "pid", "net", "uts", "cgroup-try")]
        user = _spare_user()
        if user is None:
            command += ["--unshare-user"]
        else:
            command += ["--cap-add", "CAP_SETUID", "--cap-add", "CAP_SETGID"]
        command += ["--hostname", "sandbox", *_mounts()]
        command += ["--perms", "1777", "--size", str(limits.files), "--tmpfs", "/tmp"]
        # Mounted after /tmp, in case Python is installed there.
        command += [*_python_mounts(), "--remount-ro", "/", "--chdir", "/tmp"]
        rules, rules_end = os.pipe()
        try:
            with os.fdopen(rules_end, "wb") as pipe:
                pipe.write(seccomp_filter(machine))
            command += ["--seccomp", str(rules), str(_executable()), "-S", *_supervisor(user)]
            yield Launch(command, _ENVIRONMENT, (rules,))
        finally:
            os.close(rules)


@dataclass(frozen=True)
class Container:
    """Docker or Podman, with an image that has Python 3.11 or later. It is never pulled."""

    name: str
    image: str = DEFAULT_IMAGE

    @contextmanager
    def launch(self, limits: Allowance) -> Iterator[Launch]:
        program, container = _installed(self.name), f"holist-{secrets.token_hex(8)}"
        # The kernel counts a user's processes across containers, so each has a user of its own.
        user = 2**16 - 3 - threading.get_native_id() % _SPARE_USERS
        memory = limits.memory + limits.files + 4 * limits.output
        command = [
            *(program, "run", "--rm", "--interactive", "--pull=never", f"--name={container}"),
            *("--network=none", "--ipc=none", "--read-only", "--log-driver=none"),
            *("--cap-drop=ALL", "--security-opt=no-new-privileges", f"--user={user}:{user}"),
            *(f"--memory={memory}", f"--memory-swap={memory}"),
            *(f"--pids-limit={limits.processes + 8}", "--init=false"),
            *(f"--tmpfs=/tmp:size={limits.files},mode=1777", "--workdir=/tmp"),
            *(("--read-only-tmpfs=false", "--http-proxy=false") if self.name == "podman" else ()),
            *(f"--env={name}={value}" for name, value in _ENVIRONMENT.items()),
            *("--entrypoint=python3", "--", self.image, *_supervisor(None)),
        ]
        try:
            yield Launch(command, None)
        finally:
            # Ending the client does not end its container.
            with suppress(subprocess.TimeoutExpired):
                removal = [program, "rm", "--force", container]
                subprocess.run(removal, capture_output=True, timeout=_REMOVAL_SECONDS)


def _installed(program: str) -> str:
    if not (path := shutil.which(program)):
        raise SandboxError("it is not installed")
    return path


def _supervisor(user: int | None) -> list[str]:
    source = Path(__file__).with_name("supervisor.py").read_text(encoding="utf-8")
    return ["-s", "-B", "-P", "-c", source, *([] if user is None else [str(user)])]


def _spare_user() -> int | None:
    """The limit on processes does not bind root, so root's sandboxes each get an unused user."""
    if os.geteuid():
        return None
    ranges = [line.split() for line in Path("/proc/self/uid_map").read_text().splitlines()]
    size, first = max((int(size), int(first)) for first, _, size in ranges)
    if size < 2 * _SPARE_USERS:
        return None
    return min(first + size, 2**31) - 3 - threading.get_native_id() % _SPARE_USERS


def _executable() -> Path:
    """The interpreter itself, not a virtual environment's link to it or copy of it."""
    return Path(getattr(sys, "_base_executable", sys.executable)).resolve()


def _mounts() -> list[str]:
    mounts = ["--dir", "/dev"]
    for device in ("/dev/null", "/dev/zero", "/dev/urandom"):
        mounts += ["--dev-bind", device, device]
    for folder in map(Path, _LIBRARIES):
        if folder.is_symlink():
            mounts += ["--symlink", str(folder.readlink()), str(folder)]
        elif folder.is_dir():
            mounts += _read_only(folder)
    return mounts


@cache
def _python_mounts() -> tuple[str, ...]:
    prefix = Path(sys.base_prefix).resolve()
    mounts = _read_only(_executable())
    for folder in dict.fromkeys((prefix / "lib", prefix / sys.platlibdir)):
        if str(folder) not in _LIBRARIES:
            mounts += _read_only(folder)
    installed = Path(sysconfig.get_path("stdlib")).resolve() / "site-packages"
    if installed.is_dir():
        mounts += ["--tmpfs", str(installed), "--remount-ro", str(installed)]
    if (numpy := importlib.util.find_spec("numpy")) and numpy.origin:
        package = Path(numpy.origin).parent
        for folder in filter(Path.is_dir, (package, package.with_name("numpy.libs"))):
            mounts += _read_only(folder, Path("/packages", folder.name))
    return tuple(mounts)


def _read_only(source: Path, place: Path | None = None) -> list[str]:
    """bubblewrap would make the folders above it private to root."""
    place = place or source
    above = [word for folder in reversed(place.parents[:-1]) for word in ("--dir", str(folder))]
    return [*above, "--ro-bind", str(source), str(place)]
