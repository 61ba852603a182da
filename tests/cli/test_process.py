"""The command line may tune its own process, and a Python caller's is left alone."""

import subprocess
import sys

import pytest

PROGRAM = """
import gc, importlib.util
from holist.core.process import lasting_imports, take_over

def state():
    return gc.isenabled(), gc.get_freeze_count() > before, bool(importlib.util.find_spec("scipy"))

before = gc.get_freeze_count()
{opening}
with lasting_imports():
    print(*state())
print(*state())
"""


@pytest.mark.parametrize(
    ("opening", "inside", "after"),
    [
        ("", "True False True", "True False True"),
        ("take_over()", "False False False", "True True True"),
    ],
)
def test_imports_are_spared_only_in_holists_own_process(opening, inside, after):
    command = [sys.executable, "-c", PROGRAM.format(opening=opening)]
    assert subprocess.check_output(command, text=True).splitlines() == [inside, after]
