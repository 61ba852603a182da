"""Shared by the benchmarks: environments for holist and its peers, and whole-process figures."""

import atexit
import os
import platform
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PEERS = Path(os.environ.get("HOLIST_PEERS", ROOT / "benchmarks" / ".peers"))


@dataclass(frozen=True)
class Measurement:
    wall_seconds: float
    cpu_seconds: float
    peak_megabytes: float
    exit_code: int
    output: str


def measure(
    command: Sequence[str | Path],
    folder: Path,
    environment: Mapping[str, str] | None = None,
    check: bool = True,
) -> Measurement:
    """Runs a command in `folder`, timing it from start to exit."""
    with (folder / "stdout.txt").open("w+b") as stdout, (folder / "stderr.txt").open("w+b") as log:
        started = time.perf_counter()
        process = subprocess.Popen(
            command, cwd=folder, env=os.environ | (environment or {}), stdout=stdout, stderr=log
        )
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - started
    process.returncode = os.waitstatus_to_exitcode(status)
    if check and process.returncode:
        errors = (folder / "stderr.txt").read_text(errors="replace")
        sys.exit(f"{command[0]} ended with {process.returncode}:\n{errors[-2000:]}")
    bytes_per_unit = 1 if sys.platform == "darwin" else 1024
    return Measurement(
        wall,
        usage.ru_utime + usage.ru_stime,
        usage.ru_maxrss * bytes_per_unit / 1e6,
        process.returncode,
        (folder / "stdout.txt").read_text(errors="replace"),
    )


def scratch() -> Path:
    """A new folder, which lasts until this process ends."""
    folder = Path(tempfile.mkdtemp(prefix="holist-benchmark-"))
    atexit.register(shutil.rmtree, folder)
    return folder


def checked_out(commit: str, folder: Path) -> Path:
    """A new folder that holds the commit's `src`."""
    archive = subprocess.check_output(["git", "-C", ROOT, "archive", commit, "src"])
    folder.mkdir()
    subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
    return folder


def environment_with(name: str, *requirements: str) -> Path:
    """The `bin` folder of a virtual environment that holds the requirements."""
    scripts = PEERS / name / "bin"
    if not scripts.exists():
        subprocess.run([sys.executable, "-m", "venv", scripts.parent], check=True)
    subprocess.run([scripts / "python", "-m", "pip", "install", "-q", *requirements], check=True)
    return scripts


def installed_holist(extras: str = "") -> Path:
    """This checkout's `holist`, installed as a user would have it."""
    package = f"{ROOT}[{extras}]" if extras else str(ROOT)
    name = f"holist-{extras or 'base'}"
    return environment_with(name, "-c", str(ROOT / "constraints.txt"), package) / "holist"


def hardware() -> str:
    processor = platform.processor() or platform.machine()
    if (cpuinfo := Path("/proc/cpuinfo")).exists():
        fields = dict(
            map(str.strip, line.split(":", 1))
            for line in cpuinfo.read_text().splitlines()
            if ":" in line
        )
        vectors = "AVX-512" if "avx512f" in fields.get("flags", "") else "no AVX-512"
        processor = f"{fields.get('model name', processor)} ({vectors})"
    return f"{processor}, {os.cpu_count()} cores, Python {platform.python_version()}"
