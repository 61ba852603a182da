"""Each of the four examples, from its one command to its decision, with functions for models."""

import csv
import json
import re
import shlex
import sys
from functools import cache
from pathlib import Path

import pytest

import holist
from holist.annotators.base import annotator_makers
from holist.core.instances import UNANSWERABLE
from support.command import cli
from support.data_files import Quoting
from support.shared import ROOT

EXAMPLES = ROOT / "examples"
WITHOUT_MODELS = "accuracy,robustness,fairness,efficiency"


@pytest.fixture(autouse=True)
def _no_model_for_faithfulness(monkeypatch):
    monkeypatch.setitem(annotator_makers(), "support", Quoting)


def lines_of(name):
    return list(map(json.loads, (EXAMPLES / name).read_text("utf-8").splitlines()))


def commands_in(name):
    readme = (EXAMPLES / name / "README.md").read_text("utf-8").replace("\\\n", "")
    return re.findall(r"```sh\n(.*)\n```", readme)


@cache
def words_in(text):
    return set(re.findall(r"\w+", text.lower()))


def asked_in(text, answers):
    """A perturbed copy is taken for the question that shares the most words with it."""
    words = words_in(text)

    def likeness(question):
        return len(words_in(question) & words) / len(words_in(question) | words)

    return answers[max(answers, key=likeness)]


def is_well_told(messages):
    """The longer of each example's system prompts is the one that these models need."""
    return len(messages[0]["content"]) > 60


def decided(capsys, name, *options, metrics=WITHOUT_MODELS):
    command = ("run", EXAMPLES / name / "eval.toml", "-m", "py/app,label=app", "--json")
    ended = cli(capsys, *command, "--metrics", metrics, *options)
    assert ended.code == 0, ended.err
    decision = ended.json["decision"]
    (result,) = (each for each in ended.json["results"] if each["model"] == decision["pick"])
    cells = [result["profile"][each] for each in WITHOUT_MODELS.split(",")]
    assert all(each["value"] is not None for each in cells)
    return decision["status"], decision["pick"], cells[0]["metric"], cells[0]["value"]


def test_tools(capsys):
    calls = {row["input"]: row["expected_calls"] for row in lines_of("tools/requests.jsonl")}

    @holist.model
    def app(input, messages, tools):
        made = asked_in(input, calls) if is_well_told(messages) else []
        return holist.Output("" if made else "Sorry.", calls=made)

    assert decided(capsys, "tools") == ("best", "app+careful", "call_match", 1)


def test_extraction(capsys):
    records = {row["text"]: row["expected"] for row in lines_of("extraction/receipts.jsonl")}

    @holist.model
    def app(input, messages, schema):
        fields = schema["required"] if is_well_told(messages) else ["shop"]
        return json.dumps({name: asked_in(input, records)[name] for name in fields})

    assert decided(capsys, "extraction") == ("best", "app+careful", "field_f1", 1)


def test_retrieval(capsys):
    answers = {row["question"]: row["answer"] for row in lines_of("retrieval/questions.jsonl")}

    @holist.model
    def app(input, messages, context):
        known = asked_in(input, answers)
        if known == "unanswerable":
            return UNANSWERABLE if is_well_told(messages) else "Seven."
        known = known if isinstance(known, str) else known[0]
        return known if known.lower() in " ".join(context).lower() else "It is not there."

    found = decided(capsys, "retrieval", metrics=f"{WITHOUT_MODELS},answer_stated")
    assert found == ("best", "app+strict", "answer_stated", 1)


def next_step(question, known):
    """Answers from the tools' results alone, so that it checks the file's answers."""
    email, number = re.search(r"\w+@example.com", question), re.search(r"\d{4}", question)
    number = known.get("order_number") or (number and int(number[0]))
    fields = {
        "city": "city",
        "colour": "colour",
        "stock": "in_stock",
        "maker|makes": "maker",
        "refund|back": "refund",
        "pounds": "price",
        "courier|who delivered": "courier",
        "status|stand": "status",
        "items": "quantity",
        "product|bought": "product",
        "": "order_number",
    }
    wanted = next(field for words, field in fields.items() if re.search(words, question))
    if email and not number:
        return "find_order", {"email": email[0]}
    if "cancel" in question and "refund" not in known:
        return "cancel_order", {"order_number": number}
    if number and wanted not in known and "product" not in known:
        return "get_order", {"order_number": number}
    if wanted in ("colour", "in_stock", "maker", "price"):
        named = re.findall("kettle|toaster|blender|teapot|wok|grinder", question)
        names = named or [known.get("product")]
        if (found := len(known.get("prices", ()))) < len(names):
            return "get_product", {"name": names[found]}
    return sum(known["prices"]) if wanted == "price" else known.get(wanted), None


@pytest.fixture
def clerk():
    @holist.model
    def app(input, messages, tools):
        known, results = {"prices": []}, [each for each in messages if each["role"] == "tool"]
        if not is_well_told(messages) or any(each["is_error"] for each in results):
            return "I do not know."
        for each in results:
            known |= (found := json.JSONDecoder().raw_decode(each["content"])[0])
            known["prices"] += [found["price"]] if "price" in found else []
        name, arguments = next_step(input.lower(), known)
        calls = [{"name": name, "arguments": arguments}]
        return holist.Output(calls=calls) if arguments else str(name)


def test_agent(capsys, clerk):
    found = decided(capsys, "agent", metrics=f"{WITHOUT_MODELS},answer_stated")
    assert found == ("best", "app+stepwise", "answer_stated", 1)
    with (EXAMPLES / "agent/questions.csv").open(encoding="utf-8") as file:
        needed = {row["question"]: int(row["calls_needed"]) for row in csv.DictReader(file)}
    rows = [r for r in holist.export() if r["model"] == "app+stepwise" and not r["perturbation"]]
    assert {r["input"]: sum(s["role"] == "tool" for s in r["steps"]) for r in rows} == needed


def test_the_agents_server_gives_the_same_answers(clerk):
    pytest.importorskip("mcp")
    folder = EXAMPLES / "agent"
    (result,) = holist.run(
        str(folder / "questions.csv"),
        "py/app",
        tools="mcp:" + shlex.join([sys.executable, str(folder / "server.py")]),
        system_file=str(folder / "stepwise.txt"),
        metrics="accuracy",
        limit=12,
        progress=False,
    )
    assert (result.profile["accuracy"].value, result.profile["accuracy"].n) == (1, 12)


def test_the_application_reports_its_passages(capsys, monkeypatch):
    out = Path.cwd()
    monkeypatch.chdir(ROOT)
    command = commands_in("retrieval")[2].replace("all,", "accuracy,")
    ended = cli(capsys, *shlex.split(command)[1:], "--json", "--out", out)
    assert ended.code == 0, ended.err
    eager, wary = (each["metrics"]["over_abstention"]["value"] for each in ended.json["results"])
    assert (eager < wary, ended.json["decision"]["pick"]) == (True, "eager")
    # It quotes what it found, which is not always what the file has.
    assert {each["metrics"]["faithfulness"]["value"] for each in ended.json["results"]} == {1}


@pytest.mark.parametrize("name", ["tools", "agent", "extraction", "retrieval"])
def test_the_readmes_flags_say_what_the_evaluation_file_does(name, capsys, monkeypatch):
    @holist.model
    def app(messages, tools=None):
        return ""

    def planned(command):
        words = shlex.split(re.sub(r"-m \S+", "", command))[1:]
        ended = cli(
            capsys,
            *words,
            "-m",
            "py/app",
            "--metrics",
            "accuracy",
            "--dry-run",
            "--json",
            "--out",
            out,
        )
        assert ended.code == 0, ended.err
        return re.sub(f"examples/{name}/", "", ended.out)

    out = Path.cwd()
    monkeypatch.chdir(ROOT)
    by_file, by_flags, *_ = commands_in(name)
    assert planned(by_file) == planned(by_flags)
