"""Choosing a sandbox that works here, and running programs in it."""

import json
import subprocess
import tempfile
import threading
from collections.abc import Generator, Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass

from holist.core.entries import one_of
from holist.core.errors import UsageError, first_line
from holist.sandbox.engines import DEFAULT_IMAGE, Bubblewrap, Container, Engine
from holist.sandbox.records import Allowance, Case, Ending, Execution, Program, SandboxError

ENGINES = ("bubblewrap", "podman", "docker")
_GRACE_SECONDS = 60
_PROBE = """
import importlib.util, sys, threading
release, started = threading.Event(), 0
try:
    while started < {processes}:
        threading.Thread(target=release.wait).start()
        started += 1
except RuntimeError:
    pass
release.set()
numpy = "+numpy" if importlib.util.find_spec("numpy") else ""
print(started + 1, "python%d.%d" % sys.version_info[:2] + numpy)
"""


@dataclass(frozen=True)
class Sandbox:
    engine: Engine
    runtime: str = ""
    """What programs find there, as in `python3.11+numpy`."""

    def run(
        self, program: Program, cases: Iterable[Case], limits: Allowance
    ) -> Generator[Execution]:
        """Runs the program afresh on each case, as each result is asked for.

        Whatever the program does is an `Execution`. Anything else raises `SandboxError`.
        """
        job = asdict(program) | {"limits": asdict(limits) | {"wall_seconds": limits.wall_seconds}}
        with self.engine.launch(limits) as launch, tempfile.TemporaryFile() as errors:
            try:
                process = subprocess.Popen(
                    launch.command,
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=errors,
                    env=launch.environment,
                    pass_fds=launch.descriptors,
                )
            except OSError as error:
                raise SandboxError(first_line(error)) from error
            opening = [job]
            try:
                for case in cases:
                    messages = [*opening, {"stdin": case.stdin, "arguments": case.arguments}]
                    if not (run := _exchange(process, messages, limits)):
                        errors.seek(0)
                        said = errors.read(2**16).decode(errors="replace").strip().splitlines()
                        raise SandboxError(said[-1] if said else "it ended without a report")
                    opening = []
                    yield run
            except BaseException:
                process.kill()
                raise
            finally:
                _close(process)


def _exchange(
    process: subprocess.Popen[bytes], messages: list[object], limits: Allowance
) -> Execution | None:
    assert process.stdin and process.stdout  # noqa: PT018
    watchdog = threading.Timer(limits.wall_seconds + _GRACE_SECONDS, process.kill)
    watchdog.start()
    try:
        with suppress(BrokenPipeError):
            process.stdin.writelines(json.dumps(each).encode() + b"\n" for each in messages)
            process.stdin.flush()
        report = process.stdout.readline()
    finally:
        watchdog.cancel()
    try:
        fields = json.loads(report)
        return Execution(**fields | {"ending": Ending(fields["ending"])})
    except (ValueError, TypeError, KeyError):
        return None


def _close(process: subprocess.Popen[bytes]) -> None:
    """The supervisor ends with its input, and the kernel then ends all that is in the sandbox."""
    for pipe in (process.stdin, process.stdout):
        with suppress(BrokenPipeError):
            assert pipe
            pipe.close()
    try:
        process.wait(_GRACE_SECONDS)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()


def find_sandbox(choice: str = "") -> Sandbox:
    """The first engine that passes a trial run, or the one that `NAME[,image=IMAGE]` names."""
    name, _, image = choice.partition(",image=")
    if image and name == "bubblewrap":
        raise UsageError("bubblewrap takes no image. Remove image=, or use podman or docker.")
    problems = []
    for each in [one_of("sandbox", name, ENGINES)] if choice else ENGINES:
        engine = Bubblewrap() if each == "bubblewrap" else Container(each, image or DEFAULT_IMAGE)
        try:
            return Sandbox(engine, _probe(engine))
        except SandboxError as error:
            problems.append(f"{each}: {error}")
    raise UsageError(
        f"Generated code runs only in a sandbox, and none works here ({'; '.join(problems)}).\n"
        "On Linux, install bubblewrap (apt install bubblewrap). Elsewhere, install Docker or "
        f"Podman and pull {image or DEFAULT_IMAGE}."
    )


def _probe(engine: Engine) -> str:
    """Checks that a program runs, and that the limit on processes holds."""
    limits = Allowance()
    [run] = Sandbox(engine).run(Program(_PROBE.format(**asdict(limits))), [Case()], limits)
    if run.ending is not Ending.FINISHED:
        raise SandboxError(f"a trial program did not finish ({run.ending})")
    processes, runtime = run.output.split()
    if int(processes) != limits.processes:
        raise SandboxError(f"its limit of {limits.processes} processes allowed {processes}")
    return runtime
