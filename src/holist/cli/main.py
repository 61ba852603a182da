"""The entry point, which turns every way of ending into the right message and exit code."""

import errno
import importlib
import os
import pkgutil
import signal
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Annotated, NoReturn

import typer

from holist.cli import commands
from holist.cli.common import EXIT_INTERNAL, EXIT_INTERRUPTED
from holist.cli.options import Command
from holist.core.errors import HolistError, UsageError, first_line
from holist.core.process import take_over
from holist.core.version import __version__

_DEBUG = "--debug"
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for _name in sorted(
    (module.name for module in pkgutil.iter_modules(commands.__path__)),
    key=lambda name: (name != "run", name),
):
    _command = importlib.import_module(f"{commands.__name__}.{_name}").command
    # A module named for a keyword ends in an underscore.
    app.command(_name.rstrip("_"), cls=Command)(_command)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"holist {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
    debug: Annotated[bool, typer.Option(_DEBUG, help="Show the traceback of an error.")] = False,
) -> None:
    """Holistic evaluation of language models: which model should we ship, and how sure are we?"""


def main(arguments: list[str] | None = None) -> None:
    given = sys.argv[1:] if arguments is None else arguments
    debug = _DEBUG in given
    if arguments is None:
        take_over()
    try:
        with _stopping_like_ctrl_c():
            # Taking the flag out here lets it stand anywhere on the line.
            _run([argument for argument in given if argument != _DEBUG])
    except HolistError as error:
        _exit(f"Error: {error}", error.exit_code, debug)
    except BrokenPipeError:
        # The reader has seen enough, as `head` does.
        _discard_output()
    except SystemExit as ending:
        if ending.code == EXIT_INTERRUPTED:
            _exit("Interrupted. Run the same command to carry on.", EXIT_INTERRUPTED, debug)
        raise
    except Exception as error:
        if isinstance(error, OSError) and error.errno in _NO_ROOM:
            _discard_output()
            message = f"Error: Cannot write {error.filename or 'the output'}: {error.strerror}."
            _exit(f"{message} Free some space, and run it again.", UsageError.exit_code, debug)
        _exit(
            f"Internal error: {type(error).__name__}: {first_line(error)}\n"
            f"Stored replies are kept. Run again with {_DEBUG}, and report the traceback.",
            EXIT_INTERNAL,
            debug,
        )


def _run(arguments: list[str]) -> None:
    try:
        app(arguments, prog_name="holist")
    finally:
        # A failure to write the last of the output would otherwise come too late to be reported.
        try:
            print(end="", flush=True)
        except BrokenPipeError:
            _discard_output()


def _discard_output() -> None:
    """Python would try to write it again while exiting, and complain."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


@contextmanager
def _stopping_like_ctrl_c() -> Iterator[None]:
    """A scheduler's SIGTERM, or a closed terminal, then saves the replies in hand too."""

    def interrupt(number: int, frame: FrameType | None) -> None:
        # An event loop installs its own handler for Ctrl-C, which winds its tasks down.
        handler = signal.getsignal(signal.SIGINT)
        (handler if callable(handler) else signal.default_int_handler)(signal.SIGINT, frame)

    numbers = [
        number
        for number in signal.Signals
        if number.name in ("SIGTERM", "SIGHUP")
        # `nohup` has chosen otherwise, and only the main thread may choose.
        and signal.getsignal(number) is signal.SIG_DFL
        and threading.current_thread() is threading.main_thread()
    ]
    for number in numbers:
        signal.signal(number, interrupt)
    try:
        yield
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)


def _exit(message: str, code: int, debug: bool) -> NoReturn:
    from holist.report.console import printable

    if debug:
        traceback.print_exc()
    print(printable(message), file=sys.stderr)
    sys.exit(code)
