"""Generated code, in the real sandbox."""

import socket
import subprocess
import uuid
from pathlib import Path

import pytest

import holist
from holist import HolistError
from holist.data.formats import read_records
from holist.sandbox.records import MEBIBYTE, Allowance, Case, Ending, Program
from holist.sandbox.sandbox import find_sandbox
from support.samples import entry_for, mirrored, save
from support.scripted import run
from support.shared import MIRROR, needs_mirror

LIMITS = Allowance(seconds=0.5, memory=256 * MEBIBYTE, output=MEBIBYTE)


@pytest.fixture(scope="module")
def sandbox():
    try:
        return find_sandbox("bubblewrap")
    except HolistError as error:
        pytest.skip(str(error))


def execute(sandbox, source):
    [ran] = sandbox.run(Program(source), [Case()], LIMITS)
    return ran


@needs_mirror
def test_every_canonical_solution_of_humaneval_passes(sandbox, model):
    rows = read_records(mirrored("openai/human-eval/*/data/HumanEval.jsonl.gz"))
    solutions = {row["prompt"]: row["canonical_solution"] for row in rows}
    model.answer = lambda request: solutions[request.prompt.input]
    (result,) = run("code:dataset=humaneval", mirror=MIRROR)
    assert (result.profile["accuracy"].value, result.profile["accuracy"].n) == (1, 164)


@needs_mirror
def test_apps_own_solutions_pass_and_others_fail(sandbox, model):
    import json

    entry = entry_for("code_apps")
    solutions = {
        (each / "question.txt").read_text()[:80]: json.loads((each / "solutions.json").read_text())[
            0
        ]
        for each in mirrored("salesforce/CodeRL/*/data/APPS/train").iterdir()
    }
    model.answer = lambda request: next(
        v for k, v in solutions.items() if k in request.prompt.input
    )
    assert run(entry, "scripted/m,chat=true")[0].profile["accuracy"].value == 1
    model.answer = lambda request: "print(0)"
    assert run(entry, "scripted/other")[0].profile["accuracy"].value == 0


def test_samples_give_pass_at_k_and_chat_replies_are_unfenced(sandbox, model):
    problem = {
        "prompt": 'def one():\n    """Gives 1."""\n',
        "canonical_solution": "",
        "entry_point": "one",
    }
    save(Path("set.jsonl"), [problem | {"test": "def check(f):\n    assert f() == 1"}])
    replies = [
        "    return 1",
        "Sure:\n```python\ndef one():\n    return 1\n```",
        "    return 2",
        "    import os; os._exit(0)",
        "    raise SystemExit",
    ]
    model.answer = lambda request: replies[request.seed]
    (result,) = run("code:dataset=humaneval,path=set.jsonl,num_outputs=5")
    values = {name: each.value for name, each in result.metrics.items()}
    assert [values[name] for name in ("pass_at_1", "pass_at_2", "pass")] == pytest.approx(
        [0.4, 0.7, 0.2]
    )
    assert "pass_at_10" not in values
    assert holist.show()[0].metrics == result.metrics


@pytest.mark.parametrize(
    ("source", "ending"),
    [
        ("open('here', 'w').write('x')", Ending.FINISHED),
        ("while True: pass", Ending.TIMED_OUT),
        ("x = bytearray(300 * 2**20)", Ending.FAILED),
        ("while True: print('x' * 9999)", Ending.TOO_MUCH_OUTPUT),
        ("open('/usr/mark', 'w')", Ending.FAILED),
        ("import os, time\nfor _ in range(9):\n  os.fork() or time.sleep(60)", Ending.FAILED),
    ],
)
def test_limits_hold(sandbox, source, ending):
    assert execute(sandbox, source).ending is ending


def test_children_are_not_left_behind(sandbox):
    name = uuid.uuid4().hex[:12]
    source = (
        "import ctypes, os, time\n"
        f"ctypes.CDLL(None).prctl(15, b'{name}')\n"
        "for _ in range(3):\n  os.fork() or (os.setsid(), time.sleep(60))"
    )
    assert execute(sandbox, source).ending is Ending.LEFT_PROCESSES
    listing = subprocess.run("cat /proc/[0-9]*/comm", shell=True, capture_output=True, text=True)
    assert "python" in listing.stdout or "pytest" in listing.stdout
    assert name not in listing.stdout


def test_the_host_s_files_environment_and_listeners_are_out_of_reach(
    sandbox, tmp_path, monkeypatch
):
    monkeypatch.setenv("SECRET_KEY", "secret")
    (tmp_path / "secret").write_text("secret")
    assert execute(sandbox, f"open('{tmp_path}/secret').read()").ending is Ending.FAILED
    assert execute(sandbox, f"open('{tmp_path}/new', 'w')").ending is Ending.FAILED
    assert not (tmp_path / "new").exists()
    assert "secret" not in execute(sandbox, "import os; print(os.environ)").output
    with socket.create_server(("127.0.0.1", 0)) as listener:
        source = f"import socket; socket.create_connection({listener.getsockname()}, 1)"
        assert execute(sandbox, source).ending is Ending.FAILED
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


def test_with_no_sandbox_nothing_is_asked(model, monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(HolistError, match="runs only in a sandbox"):
        run("code:dataset=humaneval")
    assert not model.asked
