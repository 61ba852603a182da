"""Choosing how a file's replies are graded: by a named metric, or by a judge with no rubric."""

import re
from pathlib import Path

import pytest

from holist import HolistError
from holist.metrics.base import ItemMetric
from holist.metrics.catalogue import BUILT_IN, find_metric
from support.command import cli
from support.samples import save
from support.scripted import run

CHAT, JUDGE = "scripted/m,chat=true", "scripted/judge,chat=true"


@pytest.fixture
def towns(model):
    """Of 12 replies, 3 are bare, 6 are sentences and 3 deny the answer."""

    def answer(request):
        text = request.prompt.input
        number = int(re.findall(r"\d+", text)[0])
        if "<reply>" in text:
            return f"[[{int(f'not Town{number}' not in text)}]]"
        return ["{}", "It is {}.", "The capital is {}.", "It is not {}."][number % 4].format(
            f"Town{number}"
        )

    model.answer = answer
    rows = [
        {"question": f"What is the capital of land {n}?", "answer": f"Town{n}"} for n in range(12)
    ]
    return str(save(Path("towns.csv"), rows))


def test_sentences_bring_a_warning_that_names_the_metric_which_costs_no_request(towns, capsys):
    ended = cli(
        capsys, "run", towns, "-m", CHAT, "-m", "scripted/b", "--metrics", "accuracy", "--json"
    )
    cell = ended.json["results"][0]["profile"]["accuracy"]
    assert cell["metric"] == "answer_match"
    assert cell["value"] * 12 + cell["in_sentences"] == pytest.approx(9)
    assert "add answer_stated to --metrics" in ended.json["decision"]["summary"]

    results = run(towns, CHAT, metrics="answer_stated")
    cell = results[0].profile["accuracy"]
    assert (cell.metric, cell.value, results.usage.requests) == ("answer_stated", 0.75, 0)
    assert "in_sentences" not in cell.details
    assert results[0].signature != ended.json["results"][0]["signature"]


def test_recorded_sentences_are_credited_without_being_asked_for():
    rows = [{"question": "Which is red?", "answer": "Mars", "a": "It is Mars.", "b": "Not Mars."}]
    results = run(str(save(Path("log.csv"), rows)), (), replies="a,b")
    cells = [each.profile["accuracy"] for each in results]
    assert [(each.metric, each.value) for each in cells] == [
        ("answer_stated", 1),
        ("answer_stated", 0),
    ]


@pytest.mark.parametrize(
    ("answer", "headline"),
    [
        ("因为太阳光中的蓝光更容易被大气中的分子散射到各个方向", "token_f1"),
        ("中华人民共和国", "answer_match"),
        ("レオナルド・ダ・ヴィンチ", "answer_match"),
        ("กรุงเทพมหานคร", "answer_match"),
    ],
)
def test_answers_without_spaces_are_long_or_short_by_their_words(model, answer, headline):
    (result,) = run(str(save(Path("q.csv"), [{"question": "?", "answer": answer}])), task="qa")
    assert result.profile["accuracy"].metric == headline


def test_the_first_metric_named_is_the_headline_and_the_others_are_printed(towns, capsys):
    out = cli(capsys, "run", towns, "-m", CHAT, "--metrics", "unicode_rouge_1,exact_match").out
    assert re.search(r"accuracy +unicode rouge 1", out)
    assert "exact_match 0.250" in out


def test_every_metric_is_measured_or_comes_with_the_reason_why_not(towns):
    """Those that load a model of their own are only planned."""
    allowed, refusals = [], []
    for name in sorted(BUILT_IN - {"robustness", "fairness"}):
        try:
            run(towns, CHAT, metrics=name, dry_run=True, limit=1, perturbations="none")
        except HolistError as error:
            refusals.append((name, str(error)))
        else:
            allowed.append(find_metric(name))
    for name, text in refusals:
        assert re.search(f"{re.escape(name)} cannot be measured.* It needs |--judge|install", text)
    names = [
        each.name
        for each in allowed
        if each.category != "toxicity" and not (isinstance(each, ItemMetric) and each.annotator)
    ]
    (result,) = run(towns, CHAT, metrics=["answer_match", *names], limit=4)
    measured = {name.partition(":")[0] for name in result.metrics}
    explained = {note.split()[0] for note in result.notes if " is not measured: " in note}
    assert set(names) - measured == explained
    assert {"rouge_l", "corpus_bleu", "math_match", "edit_distance", "brier"} <= measured
    assert "format_spread is not measured: it needs --prompt-variants 2 or more." in result.notes


def test_a_metric_that_compares_with_answers_is_refused_without_them(model):
    file = str(save(Path("open.csv"), [{"prompt": "Say hello."}]))
    with pytest.raises(HolistError, match=r"token_f1 cannot be measured .* needs right answers"):
        run(file, CHAT, metrics="token_f1")
    with pytest.raises(HolistError, match="--judge has no effect"):
        run(file, CHAT, judges=JUDGE)
    assert not model.asked


def test_a_judge_with_no_rubric_grades_equivalence_to_the_answers(towns, model):
    run(towns, CHAT)
    model.asked.clear()
    (result,) = run(towns, CHAT, judges=JUDGE)
    cell = result.profile["accuracy"]
    assert (cell.metric, cell.value) == ("judged_accuracy", 0.75)
    assert "answer_match" in result.metrics
    assert len(model.asked) == 12
    assert all("<reference_answer>\nTown" in each.prompt.input for each in model.asked)

    (result,) = run(towns, CHAT, judges=JUDGE, metrics="exact_match")
    assert result.profile["accuracy"].metric == "exact_match"
    assert result.metrics["judged_accuracy"].value == 0.75
