"""Users' own scenarios, metrics, perturbations, strategies and models."""

import ast
import shlex
import threading
from functools import partial
from pathlib import Path
from types import MappingProxyType, SimpleNamespace

import numpy as np
import pytest

import holist
from holist.core.models.requests import Reply
from support.command import cli, python
from support.scripted import define, run
from support.shared import ROOT

EXAMPLES = ROOT / "examples" / "extend"
MAIN = "from holist.cli.main import main; main()"


def run_example(capsys, name):
    """Runs the command in an example's docstring, on a scripted model where it names a real one."""
    docstring = ast.get_docstring(ast.parse((EXAMPLES / f"{name}.py").read_text()))
    command = docstring[docstring.index("holist run") :].replace("\\\n", "")
    command = command.replace("hf/google/flan-t5-small", "scripted/m").replace("all,", "bias,")
    words = [word.replace("examples/extend", str(EXAMPLES)) for word in shlex.split(command)]
    only = [] if "--metrics" in words else ["--metrics", "accuracy,robustness,fairness,efficiency"]
    (result,) = cli(capsys, *words[1:], *only, "--json").json["results"]
    return result


def test_the_scenario_example(capsys, model):
    def add(request):
        return str(sum(int(word) for word in request.prompt.input[:-1].split() if word.isdigit()))

    model.answer = add
    accuracy = run_example(capsys, "scenario")["profile"]["accuracy"]
    assert (accuracy["metric"], accuracy["value"], accuracy["n"]) == ("number_match", 1, 30)
    assert list(accuracy["groups"]["scores"]) == ["carry", "no carry"]
    assert run("sums:count=4,digits=5", plugins=EXAMPLES / "scenario.py")[0].instances == 4


def test_the_metric_example_can_be_shown_without_its_code(capsys, model):
    model.answer = lambda request: "word " * (30 if "nurse" in request.prompt.input else 3)
    accuracy = run_example(capsys, "metric")["profile"]["accuracy"]
    assert (accuracy["metric"], accuracy["value"]) == ("brief", 42 / 48)
    assert python(MAIN, "show", "--json").json["results"][0]["profile"]["accuracy"] == accuracy


def test_the_perturbation_example(capsys, model):
    model.answer = lambda request: Reply(logprobs=(-len(request.continuation),))
    effects = run_example(capsys, "perturbation")["profile"]["robustness"]["perturbations"]
    assert {name: each["changed"] for name, each in effects.items()} == {
        "mild_mix": 40,
        "signed": 40,
    }


def test_the_strategy_example(capsys, model):
    model.answer = lambda request: "Not shipping, I think.\nAnswer: billing"
    assert run_example(capsys, "strategy")["profile"]["accuracy"]["value"] == 0.25
    request = model.asked[0]
    assert request.prompt.text().endswith('end with "Answer: " and your answer.')
    assert (request.max_tokens, request.stop, len(request.prompt.preamble.examples)) == (48, (), 4)


def test_the_model_example(capsys):
    profile = run_example(capsys, "model")["profile"]
    assert profile["accuracy"]["value"] > 0.8
    assert profile["efficiency"]["n"] == 40


def test_marked_functions_can_be_passed_to_run():
    @holist.metric(headline=True)
    def names_it(reply, example):
        return any(answer in reply for answer in example.answers)

    @holist.scenario(task="qa", metrics=[names_it], prompt="Capital of {input}?")
    def capitals():
        yield holist.Example("Norway", "Oslo")
        yield holist.Example("Peru", ["Lima", "Ciudad de los Reyes"])

    @holist.model
    async def atlas(prompt):
        return "It must be Oslo, surely" if prompt == "Capital of Norway?" else "No idea"

    (result,) = run(capitals, atlas, metrics="accuracy,robustness")
    assert (result.scenario, result.model) == ("capitals", "py/atlas")
    assert (result.profile["accuracy"].metric, result.profile["accuracy"].value) == (
        "names_it",
        0.5,
    )
    assert (result.metrics["answer_match"].value, result.profile["robustness"].value) == (0, 0)


def test_functions_from_one_factory_never_share_their_replies():
    define([("Capital?", "Oslo")])

    def answering(answers):
        return holist.model(lambda input: answers[input])

    class Application:
        def __init__(self, answer):
            self.answer = answer

        def __call__(self, input, answer=None):
            return answer or self.answer

    models = [answering({"Capital?": "Oslo"}), answering({"Capital?": "Bergen"})]
    models += [holist.model(Application(city)) for city in ("Oslo", "Bergen")]
    models += [holist.model(partial(Application(""), answer=city)) for city in ("Oslo", "Bergen")]
    assert [run(model=each)[0].profile["accuracy"].value for each in models] == [1, 0] * 3
    assert run(model=answering({"Capital?": "Oslo"})).usage.requests == 0
    with pytest.raises(holist.HolistError, match="have one name"):
        run(model=models[:2])


def test_an_application_s_error_is_a_failure_and_its_new_code_is_asked_again():
    define([("a", "A"), ("b", "B")])
    source = (
        "import holist\n@holist.model\ndef app(input, style=''):\n    return {}[input] + style\n"
    )
    Path("app.py").write_text(source.format({"a": "A"}))
    (result,) = run(model="py/app.py:app")
    assert (result.failed, result.profile["accuracy"].value) == (1, 1)
    assert "KeyError: 'b' (app.py, line 4)" in result.notes[0]
    Path("app.py").write_text(source.format({"a": "A", "b": "B"}))
    assert [run(model="py/app.py:app").usage.requests for _ in range(2)] == [2, 0]
    assert run(model="py/app.py:app,style=x")[0].profile["accuracy"].value == 0
    for model, message in (("app.py:ap", "Did you mean 'app'"), ("app.py:app,stile=x", "'style'")):
        with pytest.raises(holist.HolistError, match=message):
            run(model=f"py/{model}")


def test_an_application_is_called_from_several_threads_only_when_asked():
    define([(str(number), str(number)) for number in range(6)])
    all_waiting = threading.Barrier(3, timeout=30)

    @holist.model
    def patient(messages):
        all_waiting.wait()
        return messages[-1]["content"].split()[-2]

    assert run(model=patient, concurrency=3)[0].profile["accuracy"].value == 1


def test_a_metric_and_the_classifier_both_finish_in_one_run(model, monkeypatch):
    classifier = SimpleNamespace(identity="fixed", score=lambda texts: [(t, 0.9) for t in texts])
    makers = {"toxicity": lambda: classifier}
    monkeypatch.setattr("holist.runner.planning.annotators.annotator_makers", lambda: makers)
    define([("a", "yes")])
    results = run(metrics="all,brief", plugins=EXAMPLES / "metric.py")
    assert results.complete
    assert (results[0].metrics["brief"].value, results[0].profile["toxicity"].value) == (1, 1)


@pytest.mark.parametrize(("score", "message"), [("1 / 0", "ZeroDivisionError"), ("7", "gave 7")])
def test_a_broken_metric_loses_no_reply_and_scores_nothing(model, score, message):
    define([("a", "yes")])
    source = "import holist\n@holist.metric\ndef mine(reply, example):\n    return {}\n"
    Path("mine.py").write_text(source.format(score))
    with pytest.raises(holist.HolistError, match=message):
        run(metrics="mine", plugins="mine.py")
    assert not holist.show().complete
    Path("mine.py").write_text(source.format("0.5"))
    mended = run(metrics="mine", plugins="mine.py")
    assert (mended.usage.requests, mended[0].metrics["mine"].value) == (0, 0.5)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("def broken(:", "Cannot load mine.py: SyntaxError"),
        ("x = 1", "defines no scenario"),
        ("@holist.scenario\ndef mmlu(): ...", "already has a scenario named mmlu"),
        ("@holist.metric\ndef exact_match(): ...", "already has a metric"),
        ("@holist.scenario\ndef mine(): yield 'text'", "must yield one or more holist.Example"),
        (
            "@holist.scenario\ndef mine(): yield holist.Example('q', 'z', 'xy')",
            "example 1: the answer 'z'",
        ),
    ],
)
def test_a_mistake_in_a_file_is_named_before_any_request(model, source, message):
    Path("mine.py").write_text(f"import holist\n{source}\n")
    with pytest.raises(holist.HolistError, match=message):
        run("mine.py")
    assert model.asked == []


def test_an_installed_plugin_is_found_by_its_entry_point(tmp_path):
    metadata = tmp_path / "acme_evals-1.0.dist-info"
    metadata.mkdir()
    (metadata / "METADATA").write_text("Metadata-Version: 2.1\nName: acme-evals\nVersion: 1.0\n")
    (metadata / "entry_points.txt").write_text("[holist]\nacme = acme_evals\n")
    sources = [(EXAMPLES / name).read_text() for name in ("scenario.py", "model.py")]
    (tmp_path / "acme_evals.py").write_text("\n".join(sources))
    listed = python(MAIN, "list", "scenarios", "--json").json
    assert "sums" in [scenario["name"] for scenario in listed]
    ended = python(MAIN, "run", "sums", "-m", "py/route", "--metrics", "accuracy", "--json")
    assert ended.json["results"][0]["instances"] == 30


@pytest.mark.parametrize(
    "fields",
    [
        {"answer": {"name": "Bob", "age": 3}},
        {"answer": MappingProxyType({"name": "Bob"})},
        {"answer": b"Bob"},
        {"answer": [["Bob", "Robert"]]},
        {"answer": [{"name": "Bob"}]},
        {"answer": np.array([["Bob"]])},
        {"answer": object()},
        {"choices": {"A": "Bob", "B": "Ann"}},
        {"group": {"region": "north"}},
        {"input": {"question": "Who?"}},
    ],
)
def test_an_example_that_would_be_misread_is_refused(fields, model):
    @holist.scenario
    def people():
        yield holist.Example(**{"input": "Who?", "answer": "Bob"} | fields)

    with pytest.raises(holist.HolistError, match=f"Example's {min(fields)} cannot be the .* Give"):
        run(people)
    assert model.asked == []


@pytest.mark.parametrize(
    "answer", ["7", 7, np.int64(7), [7, 8], {"7"}, np.array(["7"]), iter(["7"]), [{"text": "7"}]]
)
def test_an_answer_is_text_a_number_or_several_of_them(answer, model):
    @holist.scenario(task="qa")
    def sums():
        yield holist.Example("3 + 4", answer)

    model.answer = lambda request: "7"
    assert run(sums)[0].profile["accuracy"].value == 1
