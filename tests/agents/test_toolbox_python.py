"""A file's tools, in the process that runs them."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from holist.core.errors import UsageError
from holist.toolboxes import python_file
from holist.toolboxes.limits import MOST_RESULT
from holist.toolboxes.opening import open_toolbox

SHOP = """
import asyncio, dataclasses, datetime, os, re, subprocess, sys
import holist
from prices import PRICES

print("loading")

@dataclasses.dataclass
class Quote:
    total: float
    due: datetime.date

@holist.tool
def quote(item: str, count: int, day: datetime.date):
    print("quoting", sys.stdin.read())
    os.write(1, b"from a library\\n")
    return Quote(PRICES[item] * count, day + datetime.timedelta(days=1))

@holist.tool()
async def loop():
    await asyncio.sleep(0)
    return id(asyncio.get_running_loop())

@holist.tool
def add(item: str, state: dict):
    if item:
        state.setdefault("basket", []).append(item)
    return PRICES.get(item, 0) if item != "cake" else PRICES[item]

@holist.tool
def spoil(how: str, state):
    state["x"] = {"set": {1}, "key": {1: 2}, "large": "x" * 10**6}[how]

@holist.tool
def flood(raises: bool):
    if raises:
        raise ValueError("x" * 10**7)
    return "\\ud800" + "x" * 10**7

@holist.tool
def leave(abruptly: bool):
    os.kill(os.getpid(), 9) if abruptly else sys.exit(3)

@holist.tool
def spin(file: str):
    helper = subprocess.Popen(["sleep", "600"])
    with open(file, "w") as pids:
        pids.write(f"{os.getpid()} {helper.pid}")
    re.match("(a+)+b", "a" * 99)  # No other thread runs meanwhile.
"""


def write_shop(folder):
    (folder / "prices.py").write_text("PRICES = {'tea': 2.5}")
    (folder / "shop.py").write_text(SHOP)
    return str(folder / "shop.py")


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    toolbox = open_toolbox(write_shop(tmp_path_factory.mktemp("shop")))

    def call(name, state="{}", timeout=60, **arguments):
        toolbox.start()
        return toolbox.call(name, arguments, state, timeout)

    call.toolbox = toolbox
    yield call
    toolbox.close()


def eventually(condition):
    deadline = time.monotonic() + 60
    while not (value := condition()) and time.monotonic() < deadline:
        time.sleep(0.02)
    return value


def have_ended(pids):
    listed = subprocess.run(["ps", "-o", "stat=", "-p", ",".join(pids)], capture_output=True)
    return all(each.startswith(b"Z") for each in listed.stdout.split())


def test_arguments_are_converted_results_become_json_and_prints_stay_apart(shop, capfd):
    shop.toolbox.close()
    result = shop("quote", item="tea", count="2", day="2024-02-28")
    assert json.loads(result.text) == {"total": 5.0, "due": "2024-02-29"}
    assert (result.is_error, result.state) == (False, None)
    assert result.seconds > 0
    assert capfd.readouterr() == ("", "loading\nquoting \nfrom a library\n")


def test_async_tools_share_a_loop(shop):
    assert int(shop("loop").text) == int(shop("loop").text)


def test_bad_arguments_and_exceptions_go_back_to_the_model(shop):
    result = shop("quote", item="tea", count="many", colour="red")
    assert result.is_error
    for part in ("count: Input should be a valid integer", "day: Field required", "colour: Extra"):
        assert part in result.text
    result = shop("quote", item="cake", count=1, day="2024-01-01")
    assert (result.text, result.is_error) == ("KeyError: 'cake'", True)


def test_state_comes_only_from_the_caller_and_only_success_changes_it(shop):
    once = shop("add", item="tea").state
    assert json.loads(once) == {"basket": ["tea"]}
    assert json.loads(shop("add", once, item="jam").state) == {"basket": ["tea", "jam"]}
    assert shop("add", item="tea").state == once
    assert shop("add", once, item="").state is None
    failed = shop("add", once, item="cake")
    assert (failed.is_error, failed.state) == (True, None)
    assert shop.toolbox.call("add", {"item": "tea", "state": {}}, "{}", 60).is_error


@pytest.mark.parametrize(
    ("how", "said"), [("set", "not JSON"), ("key", "not a string"), ("large", "limit is 1,000,000")]
)
def test_a_state_that_cannot_be_stored_is_the_users_fault(shop, how, said):
    with pytest.raises(UsageError, match=f"The tool spoil left .*{said}"):
        shop("spoil", how=how)


def test_gigantic_results_and_errors_are_not_carried_whole(shop):
    result = shop("flood", raises=False)
    assert result.text == "?" + "x" * (MOST_RESULT - 1)
    assert result.dropped == 10**7 + 1 - MOST_RESULT
    assert len(shop("flood", raises=True).text) < 1100


@pytest.mark.parametrize(("abruptly", "code"), [(False, 3), (True, 137)])
def test_a_crash_is_a_result_and_the_next_call_works(shop, abruptly, code):
    result = shop("leave", abruptly=abruptly)
    assert (result.text, result.is_error) == (f"The tool crashed, with exit code {code}.", True)
    assert shop("add", item="tea").text == "2.5"


def test_a_timeout_ends_the_tool_and_what_it_started(shop, tmp_path):
    result = shop("spin", timeout=1, file=str(tmp_path / "pids"))
    assert (result.text, result.is_error) == ("The tool was stopped: it took over 1 s.", True)
    assert eventually(lambda: have_ended((tmp_path / "pids").read_text().split()))
    assert shop("add", item="tea").text == "2.5"


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT])
def test_a_busy_tool_does_not_outlive_holist(tmp_path, ending):
    program = f"""
from holist.toolboxes.opening import open_toolbox
toolbox = open_toolbox({write_shop(tmp_path)!r})
toolbox.start()
try:
    toolbox.call("spin", {{"file": "pids"}}, "{{}}", 600)
except KeyboardInterrupt:
    toolbox.close()
"""
    command = [sys.executable, "-c", program]
    with subprocess.Popen(command, stderr=subprocess.PIPE, start_new_session=True) as holist:
        pids = eventually(lambda: Path("pids").exists() and Path("pids").read_text().split())
        assert not have_ended(pids)
        os.killpg(holist.pid, ending)
        assert holist.communicate(timeout=60)[1] == b"loading\nloading\n"
    assert eventually(lambda: have_ended(pids))


def test_the_identity_follows_the_file_and_its_neighbours_wherever_they_are(shop, tmp_path):
    moved = open_toolbox(write_shop(tmp_path))
    assert moved.identity == shop.toolbox.identity
    Path("prices.py").write_text("PRICES = {'tea': 300}")
    with pytest.raises(UsageError, match="changed during the run"):
        moved.start()
    write_shop(tmp_path)
    Path("shop.py").write_text(SHOP.replace("days=1", "days=2"))
    assert open_toolbox("shop.py").identity != moved.identity


@pytest.mark.parametrize(
    ("source", "said"),
    [
        (None, "There is no Python file 'tools.py'"),
        ("import absent", r"Cannot load tools.py: ModuleNotFoundError.*line 1"),
        ("def f(): ...", "tools.py has no tools. Mark each"),
        ("import holist\n" + "@holist.tool\ndef f(): ...\n" * 2, "two tools named f"),
        ("raise SystemExit(2)", "ended Python, with exit code 2"),
    ],
)
def test_a_file_that_cannot_serve_is_refused(source, said):
    if source:
        Path("tools.py").write_text(source)
    with pytest.raises(UsageError, match=said):
        open_toolbox("tools.py")


def test_an_import_that_never_ends_is_refused(monkeypatch):
    monkeypatch.setattr(python_file, "START_SECONDS", 0.1)
    Path("tools.py").write_text("import time; time.sleep(600)")
    with pytest.raises(UsageError, match=r"importing it took over 0\.1 s"):
        open_toolbox("tools.py")
