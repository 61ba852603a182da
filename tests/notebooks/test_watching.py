"""A function's stored replies are reused only while all that it uses is the same."""

import asyncio
import itertools
import sqlite3
import sys
import time
from contextlib import nullcontext
from pathlib import Path

import pytest

import holist
from holist.data.snapshots import take_snapshot
from support.scripted import run

ROWS = [{"question": f"Question {n}?", "answer": "yes"} for n in range(3)]
_SESSIONS = itertools.count()


class Notebook:
    """As in Jupyter, cells have no file, and their names differ from one session to the next."""

    def __init__(self, *cells):
        self.names, self._place = {"__name__": "notebook"}, f"/kernel_{next(_SESSIONS)}/cell.py"
        for cell in ("import holist", *cells):
            self.execute(cell)

    def execute(self, cell):
        exec(compile(cell, self._place, "exec"), self.names)

    def run(self, rows=ROWS, **options):
        """The accuracy, and how many requests it took."""
        self.results = run({"faq": rows}, self.names["app"], task="qa", **options)
        return self.results[0].profile["accuracy"].value, self.results.usage.requests


def app(expression):
    return f"@holist.model\ndef app(input):\n    return {expression}"


BOT = """
class Bot:
    word = "yes"
    def __init__(self): self._suffix, self.calls = "", 0
    @property
    def whole(self): return self.word + self._suffix
    def ask(self):
        self.calls += 1
        return self.whole
bot = Bot()
"""
SLOTS = "import dataclasses as d\n@d.dataclass(slots=True)\nclass C:\n  w: str\nc = C('yes')"
CLOSURE = """
def make():
    word = "yes"
    def say(): return word
    def change():
        nonlocal word
        word = "no"
    return say, change
say, change = make()
"""
CACHED = "import functools\n@functools.cache\ndef say(): return '{}'"
SCHEMA = """
from typing import Literal
from pydantic import BaseModel, Field
class Part(BaseModel):
    word: Literal["{}"] = Field(description="{}")
class Form(BaseModel):
    parts: list[Part]
def word(key): return Form.model_json_schema()["$defs"]["Part"]["properties"]["word"][key]
"""
ENUM = "import enum\nclass Word(enum.Enum):\n  A = '{}'"
DATE = (
    f"import datetime\nDAY = datetime.datetime(*{time.gmtime(time.time() - 2 * 86400)[:3]}, {{}})"
)
OWN_DICT = "class D(dict):\n  def say(self): return '{}'\nd = D()"
CHANGES = {
    "schema's type": (SCHEMA.format("yes", ""), "word('const')", SCHEMA.format("no", "")),
    "schema's text": (SCHEMA.format("", "yes"), "word('description')", SCHEMA.format("", "no")),
    "enum": (ENUM.format("yes"), "[*Word][0].value", ENUM.format("no")),
    "named like a key": ("STOP_TOKEN = '!'", "'yes!no'.split(STOP_TOKEN)[0]", "STOP_TOKEN = 'e'"),
    "model's key": (
        "KEY = 'claude-haiku-4-5'",
        "'yes' if '4' in KEY else 'no'",
        "KEY = 'gpt-6-luna'",
    ),
    "label like a secret": (
        "L = {'lost_password': 'yes or no'}",
        "L['lost_password'].split()[0]",
        "L['lost_password'] = 'no or yes'",
    ),
    "fixed time": (DATE.format(1), "'yes' if DAY.hour == 1 else 'no'", DATE.format(2)),
    "own dict": (OWN_DICT.format("yes"), "d.say()", OWN_DICT.format("no")),
    "new field": (
        "import types\nc = types.SimpleNamespace()",
        "getattr(c, 'w', 'yes')",
        "c.w = 'no'",
    ),
    "new attribute": ("class C: pass\nc = C()", "getattr(c, 'w', 'yes')", "c.w = 'no'"),
    "long number": ("N = 10**5000", "'no' if N % 2 else 'yes'", "N += 1"),
    "after a large index": (
        "I = {str(a): {str(b): dict.fromkeys('abcdef') for b in range(99)} for a in range(99)}\n"
        "def say(): return 'yes'",
        "I and say()",
        "def say(): return 'no'",
    ),
    "global": ("WORD = 'yes'", "WORD", "WORD = 'no'"),
    "in a comprehension": ("W = 'yes'", "[W for _ in 'a'][0]", "W = 'no'"),
    "list": ("L = ['yes']", "L[0]", "L[0] = 'no'"),
    "set": ("S = {'yes'}", "min(S)", "S.add('no')"),
    "beside a counter": (
        "C = {'w': 'yes', 'n': 0}",
        "C.update(n=C['n'] + 1) or C['w']",
        "C['w'] = 'no'",
    ),
    "helper": ("def say(): return 'yes'", "say()", "def say(): return 'no'"),
    "helper's global": ("W = 'yes'\ndef a(): return W\ndef b(): return a()", "b()", "W = 'no'"),
    "default": ("def say(w='yes'): return w", "say()", "def say(w='no'): return w"),
    "closure": (CLOSURE, "say()", "change()"),
    "wrapped helper": (CACHED.format("yes"), "say()", CACHED.format("no")),
    "partial": (
        "from functools import partial\nsay = partial(str, 'yes')",
        "say()",
        "say = partial(str, 'no')",
    ),
    "attribute": (BOT, "bot.ask()", "bot._suffix = 'terday'"),
    "class attribute": (BOT, "bot.ask()", "Bot.word = 'no'"),
    "method": (BOT, "Bot().ask()", "Bot.ask = lambda self: 'no'"),
    "record": (SLOTS, "d.astuple(c)[0]", "c.w = 'no'"),
    "template": ("from string import Template as T\nt = T('yes')", "t.substitute()", "t = T('no')"),
    "bound text": ("fill = 'yes'.format", "fill()", "fill = 'no'.format"),
    "after a long list": ("C = {'a': [0] * 51_000, 'w': 'yes'}", "C['w']", "C['w'] = 'no'"),
    "cycle": ("L = ['yes']\nL.append(L)", "L[0]", "L[0] = 'no'"),
}


@pytest.mark.parametrize("kind", CHANGES)
def test_a_change_is_noticed_and_a_new_session_resumes(kind):
    setup, expression, change = CHANGES[kind]
    notebook = Notebook(setup, app(expression))
    assert [notebook.run(), notebook.run()] == [(1, 3), (1, 0)]
    notebook.execute(change)
    assert notebook.run() == (0, 3)
    assert Notebook(setup, app(expression)).run() == (1, 0)


def test_a_change_in_an_imported_file_is_noticed_and_named(monkeypatch, capsys):
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    Path("app.py").write_text("import holist, my_prompts\n" + app("my_prompts.WORD"))
    scores = []
    for word in ("yes", "no"):
        Path("my_prompts.py").write_text(f"WORD = '{word}'")
        (result,) = holist.run(ROWS, "py/app.py:app", task="qa", metrics="accuracy")
        scores.append(result.profile["accuracy"].value)
        for name in [n for n in sys.modules if n.startswith(("my_prompts", "holist_plugin_"))]:
            del sys.modules[name]
    assert scores == [1, 0]
    assert "py/app.py:app is called afresh, as my_prompts.WORD changed." in capsys.readouterr().err


BUSY = """
import itertools, os, sqlite3, threading, time, uuid
class Client:
    def __init__(self):
        self.session, self.lock, self.api_key = uuid.uuid4().hex, threading.Lock(), os.urandom(8)
    def ask(self):
        with self.lock:
            return self.api_key and "yes"
client, calls, log, cache, numbers = Client(), 0, [], {}, itertools.count()
database, STARTED = sqlite3.connect(":memory:"), time.time_ns()
@holist.model(ignore="STARTED")
def app(input):
    global calls
    calls += 1
    log.append((time.time_ns() - STARTED, next(numbers), database.total_changes))
    return cache.setdefault(input, client.ask())
"""


def test_counters_and_clients_cost_nothing_and_are_named_when_replies_are_reused(capsys):
    notebook = Notebook(BUSY)
    assert (notebook.run(), notebook.results.reused) == ((1, 3), ())
    notebook.execute("app('by hand'); client = Client()")
    assert notebook.run() == (1, 0)
    notebook = Notebook(BUSY)
    assert notebook.run([*ROWS, {"question": "More?", "answer": "yes"}]) == (1, 1)
    results = holist.run(ROWS, notebook.names["app"], task="qa", metrics="accuracy")
    (caution,) = results.reused
    assert "nor in STARTED, cache, calls, client.lock, database and 2 more" in caution
    assert caution in capsys.readouterr().err
    assert (notebook.run(fresh=True), notebook.results.reused) == ((1, 3), ())


LAZY = "client = None\ndef get():\n  global client\n  client = client or {}\n  return client"
INCIDENTAL = {
    "cache": ("cache = {}", "cache.setdefault(input, 'yes')"),
    "client made on first use": (LAZY.format("object()"), "get() and 'yes'"),
    "text read on first use": (LAZY.format("'yes'"), "get()"),
    "library's lazy attribute": (
        "import ipaddress\nnet = ipaddress.ip_network('10.0.0.0/8')",
        "net.hostmask and 'yes'",
    ),
    "own lazy attribute": (
        "import functools\nclass B:\n  @functools.cached_property\n  def w(self): return 'yes'\n"
        "b = B()",
        "b.w",
    ),
    "attribute made on first use": (
        "class B:\n  def __init__(self): self.api = None\n  def ask(self):\n"
        "    self.api = self.api or object()\n    return 'yes'\nb = B()",
        "b.ask()",
    ),
    "seconds": ("import time\nT = time.time()", "T and 'yes'"),
    "nanoseconds": ("import time\nT = {'at': [time.time_ns()]}", "T and 'yes'"),
    "time": ("import datetime\nT = datetime.datetime.now()", "T and 'yes'"),
    "uuid": ("import uuid\nRUN = uuid.uuid4()", "int('1') and RUN and 'yes'"),
    "key": ("import os\nOPENAI_KEY = os.urandom(16).hex()", "OPENAI_KEY and 'yes'"),
    "token": ("import os\nHF_TOKEN = os.urandom(16).hex()", "HF_TOKEN and 'yes'"),
    "login": ("import os\nDB = f'postgres://me:{os.urandom(4).hex()}@db/x'", "DB and 'yes'"),
    "proxy": ("class P:\n  __dict__ = property(lambda self: 1 / 0)\np = P()", "p and 'yes'"),
}


@pytest.mark.parametrize("kind", INCIDENTAL)
def test_a_new_session_pays_nothing_though_the_first_had_tried_the_function(kind):
    setup, expression = INCIDENTAL[kind]
    assert Notebook(setup, app(expression), "app('by hand')").run() == (1, 3)
    assert Notebook(setup, app(expression)).run() == (1, 0)


def test_a_moved_project_resumes_but_another_file_in_it_is_a_change(monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    setup = "import holist, os, pathlib\nD = pathlib.Path(__file__).parents[1] / os.environ['D']\n"
    sent = []
    for project, data in (("here", "a"), ("there", "a"), ("elsewhere", "b")):
        monkeypatch.setenv("D", data)
        Path(project, "src").mkdir(parents=True)
        Path(project, "pyproject.toml").touch()
        Path(project, "src/app.py").write_text(setup + app("D and __file__ and 'yes'"))
        sent.append(run(ROWS, f"py/{project}/src/app.py:app", task="qa").usage.requests)
    assert sent == [3, 0, 3]


def test_a_snapshot_of_a_billion_values_ends_and_says_what_it_left_out():
    index = [["long" * 250_000] * 1000] * 1000
    tree = dict.fromkeys("abcdefghij", dict.fromkeys(map(str, range(100)), [0.5] * 10**6))
    snapshot = take_snapshot(lambda: (index, tree))
    assert {path.partition("[")[0] for path in snapshot.unseen} == {"index", "tree"}


def test_ignoring_a_variable_brings_back_the_replies(capsys):
    notebook = Notebook("RUN = 'a'", app("RUN and 'yes'"))
    notebook.run()
    notebook.execute("RUN = 'b'")
    holist.run(ROWS, notebook.names["app"], task="qa", dry_run=True)
    assert "@holist.model(ignore=" in capsys.readouterr().err
    notebook.execute("app = holist.model(ignore='RUN')(app)")
    assert notebook.run() == (1, 0)


def test_an_interrupted_run_resumes_though_its_counter_moved():
    stop = "def stop():\n  if len(log) == 3: raise KeyboardInterrupt"
    notebook = Notebook("log = []", stop, app("log.append(input) or stop() or 'yes'"))
    with pytest.raises(KeyboardInterrupt):
        notebook.run()
    assert notebook.run() == (1, 1)


def test_a_store_without_snapshots_resumes_and_is_watched_from_then_on(monkeypatch):
    notebook = Notebook("WORD = 'yes'", app("WORD"))
    with monkeypatch.context() as release:
        release.setattr("holist.api.run.watching", lambda *given: nullcontext([]))
        assert notebook.run() == (1, 3)
    assert (notebook.run(), len(notebook.results.reused)) == ((1, 0), 1)
    notebook.execute("WORD = 'no'")
    assert notebook.run() == (0, 3)
    assert Notebook("WORD = 'yes'", app("WORD")).run() == (1, 0)


def test_a_dry_run_counts_what_a_change_will_cost_and_makes_no_store():
    notebook = Notebook("WORD = 'yes'", app("WORD"))

    def to_ask():
        return run(ROWS, notebook.names["app"], task="qa", dry_run=True).forecasts[0].requests

    assert (to_ask(), Path("holist-results").exists()) == (3, False)
    notebook.run()
    assert to_ask() == 0
    notebook.execute("WORD = 'no'")
    assert to_ask() == 3


def test_a_metric_scores_again_when_its_global_changes():
    metric = "@holist.metric(headline=True)\ndef short(reply, example): return len(reply) < MOST"
    notebook = Notebook("MOST = 9", metric, app("'yes'"))
    found = []
    for most in (9, 2, 9):
        notebook.execute(f"MOST = {most}")
        found.append(notebook.run(metrics=["accuracy", notebook.names["short"]]))
    assert found == [(1, 3), (0, 0), (1, 0)]


@pytest.mark.parametrize("concurrency", [1, 3])
@pytest.mark.parametrize("in_a_loop", [False, True])
def test_an_async_model_keeps_one_loop_as_its_client_needs(concurrency, in_a_loop):
    loops = set()

    @holist.model
    async def patient(input):
        loops.add(asyncio.get_running_loop())
        return await asyncio.sleep(0, "yes")

    def twice():
        options = {"task": "qa", "concurrency": concurrency, "fresh": True}
        return [run(ROWS, patient, **options)[0].profile["accuracy"].value for _ in range(2)]

    async def cell():
        return twice()

    assert (asyncio.run(cell()) if in_a_loop else twice()) == [1, 1]
    assert len(loops) == 1


def test_an_async_model_in_a_script_stays_on_the_caller_s_thread():
    database = sqlite3.connect(":memory:")

    @holist.model
    async def lookup(input):
        return database.execute("SELECT 'yes'").fetchone()[0]

    assert run(ROWS, lookup, task="qa")[0].profile["accuracy"].value == 1
    database.close()
