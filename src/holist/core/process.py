"""Savings that change the whole process, and so are for the command line alone."""

import atexit
import ctypes
import gc
import platform
import sys
from collections.abc import Iterator
from contextlib import contextmanager

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_owned = False


def take_over() -> None:
    """Says that no Python caller shares this process."""
    global _owned
    _owned = True
    # Most objects live for good, and searching them for garbage, now and at exit, costs seconds.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)


@contextmanager
def collector_paused() -> Iterator[None]:
    """A Python caller's other threads go on making garbage, so its collector is left running."""
    if not _owned:
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


@contextmanager
def lasting_imports() -> Iterator[None]:
    """For importing torch and transformers, whose million objects the collector can leave alone.

    Nothing that is made inside, or before, is searched for cycles again. So load no weights here.
    """
    if not _owned or "transformers.modeling_utils" in sys.modules:
        yield
        return
    # Where transformers finds scipy, it imports much of it to train object detectors.
    hidden = {"scipy"} - sys.modules.keys()
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
        for name in hidden:
            del sys.modules[name]


def reuse_freed_memory() -> None:
    """glibc hands each layer's outputs back to the system, and faults their pages in again."""
    if _owned and platform.libc_ver()[0] == "glibc":
        set_option = ctypes.CDLL(None).mallopt
        set_option(_M_MMAP_THRESHOLD, 32 << 20)
        set_option(_M_TRIM_THRESHOLD, 128 << 20)
