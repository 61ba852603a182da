"""The command line may tune its own process, and a Python caller's is left alone."""

import gc
import subprocess
import sys
from pathlib import Path

import pytest

from holist.analysis.cells.scores import read_scores
from holist.core import process
from holist.store.store import open_store
from support import kinds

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


@pytest.mark.parametrize("owned", [False, True])
def test_scoring_pauses_the_collector_only_in_holists_own_process(owned, model, monkeypatch):
    def hold(outcomes):
        assert gc.isenabled() != owned
        return list(outcomes)

    kinds.run(kinds.questions(), models=kinds.PAIR[:1], metrics="accuracy")
    monkeypatch.setattr(process, "_owned", owned)
    with open_store(Path("holist-results")) as store:
        read_scores(store, store.evaluations()[0], hold=hold)
    assert gc.isenabled()
