"""AIME and SimpleQA, from the command line to an endpoint."""

import re
from collections import Counter
from itertools import combinations
from statistics import fmean

import pytest
from scipy import stats

from holist.adapters.rubrics import three_way_rubric
from holist.adapters.verdicts import defused, read_verdict
from holist.core.errors import UsageError
from holist.core.judging import Form
from holist.core.models.requests import failure
from holist.data.sources import Source
from holist.scenarios.catalog import aime, simple_qa
from holist.scenarios.settings import EntrySettings
from holist.scenarios.targets import resolve_targets
from support.command import cli
from support.endpoint import serving
from support.samples import json_lines, mirrored, save
from support.scripted import run
from support.shared import MIRROR, needs_mirror
from support.wires import Said

CARD = ("--temperature", 0.6, "--top-p", 0.95, "--samples", 8)


@pytest.fixture
def server():
    with serving() as server:
        yield server


@pytest.fixture(params=["model-written", pytest.param("real", marks=needs_mirror)])
def problems(request, tmp_path, monkeypatch):
    """A mirror, and the answers to its problems of 2025."""
    if request.param == "real":
        papers = [mirrored(f"GAIR-NLP/*/*/eval/data/aime/test2025-{n}.jsonl") for n in ("I", "II")]
        return MIRROR, {row["problem"]: row["answer"] for p in papers for row in json_lines(p)}
    answers = {f"Find {n} times 30.": f"{n * 30:03}" for n in range(30)}
    rows = [{"problem": problem, "answer": answer} for problem, answer in answers.items()]
    save(tmp_path / aime.github(*aime._COPY, "eval/data/aime/test2025.jsonl").relative_path, rows)
    monkeypatch.setitem(aime._FILES, "2025", {"2025": None})
    return tmp_path, answers


def test_aime_as_on_a_card_is_one_command_and_equals_a_count_by_hand(problems, server, capsys):
    mirror, answers = problems
    right = {problem: place % 9 for place, problem in enumerate(answers)}

    def answer(call):
        problem, sample = call.prompt.rpartition("\n")[0], call.body["seed"]
        key = int(answers[problem])
        if sample < right[problem]:
            return rf"So it is $\boxed{{{key:03}}}$." if sample % 2 else rf"\boxed{{{key}}}"
        if sample == 7:
            return Said(f"Perhaps the answer is {key}", finish="length")
        return rf"\boxed{{{key + 1}}}"

    server.answer = answer
    command = ("run", "aime:year=2025", "-m", server.model(), "--mirror", mirror, *CARD)
    (result,) = cli(capsys, *command, "--json").json["results"]

    assert len(server.calls) == 30 * 8
    assert {(c.body["temperature"], c.body["top_p"]) for c in server.calls} == {(0.6, 0.95)}
    assert {n for name, n in server.calls[0].body.items() if name.endswith("_tokens")} == {32768}
    # Three times 0 to 8 right, then 0, 1 and 2. The cut-off sample has no vote, so 4 right win.
    by_hand = {"number_match": 111 / 240, "avg@8": 111 / 240, "majority@8": 15 / 30}
    for k in range(1, 9):
        draws = list(combinations(range(8), k))
        by_hand[f"pass@{k}"] = fmean(min(d) < count for count in right.values() for d in draws)
    assert by_hand["pass@8"] == pytest.approx(26 / 30)
    metrics = result["metrics"]
    assert {name: metrics[name]["value"] for name in by_hand} == pytest.approx(by_hand)
    assert {metrics[name]["n"] for name in by_hand} == {30}
    # With the 240 samples as units, it would be half as wide.
    shares = [count / 8 for count in right.values()]
    by_problem = stats.ttest_1samp(shares, 0).confidence_interval()
    assert result["profile"]["accuracy"]["ci"] == pytest.approx(list(by_problem), abs=0.01)
    shown = " ".join(cli(capsys, "show", "holist-results").out.split())
    assert re.search(r"avg@8 0\.46\d .* pass@8 0\.867 .* pass@4 0\.", shown)
    assert "27 of 240 replies reached the token limit" in shown
    card = cli(capsys, "card", "holist-results").out
    assert "temperature 0.6; top-p 0.95; mean of 8 samples" in card.replace("\\", "")


def test_on_aime_a_close_number_is_only_wrong(problems, model):
    mirror, answers = problems
    model.answer = lambda request: rf"\boxed{{{int(answers[request.prompt.input]) + 1}}}"
    (result,) = run("aime:year=2025", mirror=mirror)
    assert result.profile["accuracy"].value == 0
    assert "--tolerance" not in " ".join(result.notes)
    for entry, options in (("", {"tolerance": "1%"}), (",tolerance=1", {})):
        with pytest.raises(UsageError, match="has no effect"):
            run(f"aime:year=2025{entry}", mirror=mirror, **options)


@pytest.mark.parametrize(("flag", "expected"), [(None, (4, 1)), (8, (8, 8)), (1, (1, 1))])
def test_samples_override_the_suite_s(flag, expected):
    targets = resolve_targets(["modern"], EntrySettings(samples=flag).spelt())
    repeats = {each.name: each.repeats for each in targets}
    assert (repeats["aime:year=2024"], repeats["ifeval"]) == expected


def test_failed_samples_and_an_overruled_flag_are_told(problems, model, capsys):
    mirror, answers = problems
    short = list(answers)[:10]
    model.answer = lambda r: failure("HTTP 500") if r.prompt.input in short and not r.seed else "7"
    run("aime:year=2025,num_trials=4", mirror=mirror, samples=8)
    shown = " ".join(cli(capsys, "show").out.split())
    assert "num_trials=4 applies, and not --samples 8" in shown
    assert re.search(r"for the 20 of 30 .* Of fewer, .*: pass@2 \S+ \[.*?\] n=30", shown)


@needs_mirror
def test_aime_2024_s_published_solutions_are_all_read_as_right(model):
    """They write their answers as `\\textbf{(073)}`, `\\mathbf{127}` and in plain prose."""
    rows = json_lines(mirrored("GAIR-NLP/*/*/eval/data/aime/test2024.jsonl"))
    solutions = {row["problem"]: row["solution"] for row in rows}
    model.answer = lambda request: solutions[request.prompt.input]
    accuracy = run("aime:year=2024", mirror=MIRROR)[0].profile["accuracy"]
    assert (accuracy.value, accuracy.n) == (1, 30)


@pytest.fixture
def questions(tmp_path, monkeypatch):
    """Twenty, each of which says how it is to be answered and graded."""
    kinds = ["CORRECT"] * 6 + ["INCORRECT"] * 4 + ["NOT_ATTEMPTED"] * 7 + ["silent", "?", "?"]
    rows = [
        {"metadata": "{'topic': 'Art'}", "problem": f"{n} is {kind}", "answer": "Oslo"}
        for n, kind in enumerate(kinds)
    ]
    source = Source("https://example.org/questions.csv")
    save(tmp_path / source.relative_path, rows)
    monkeypatch.setattr(simple_qa, "_SOURCES", [source])
    return ("run", "simple_qa", "--mirror", tmp_path, "--metrics", "accuracy")


def as_the_question_says(call):
    if call.body["model"] == "m":
        return "" if call.prompt.endswith("silent") else "Bergen"
    kind = re.search(r"\d+ is (\S+)", call.prompt)[1]
    return "Grade: [[INCORRECT]]" if call.body["model"] == "harsh" else f"Grade: [[{kind}]]"


def test_simple_qa_counts_three_grades_and_leaves_the_unreadable_out(questions, server, capsys):
    server.answer = as_the_question_says
    models = ("-m", server.model(), "--judge", server.model("openai/fair"))
    (result,) = cli(capsys, *questions, *models, "--json").json["results"]
    correct, attempted = 6 / 18, 6 / 10
    by_hand = {
        "judged_correct": correct,
        "judged_incorrect": 4 / 18,
        "judged_not_attempted": 8 / 18,
        "judged_correct_given_attempted": attempted,
        "judged_f_score": stats.hmean([correct, attempted]),
    }
    found = {name: result["metrics"][name] for name in by_hand}
    assert {name: each["value"] for name, each in found.items()} == pytest.approx(by_hand)
    assert all(0 <= each["ci"][0] < each["value"] < each["ci"][1] <= 1 for each in found.values())
    assert result["profile"]["accuracy"]["bounds"] == pytest.approx([6 / 20, 8 / 20])
    assert "2 of 20 replies could not be graded, and are left out of the score." in result["notes"]
    assert any(each.endswith("and count as not attempted.") for each in result["notes"])
    assert server.calls[0].body["messages"][-1]["content"][:1].isdigit()


def test_judges_that_disagree_do_not_make_a_reply_unattempted(questions, server, capsys):
    server.answer = as_the_question_says
    judges = ("--judge", server.model("openai/fair"), "--judge", server.model("openai/harsh"))
    (result,) = cli(capsys, *questions, "-m", server.model(), *judges, "--json").json["results"]
    shares = [result["metrics"][f"judged_{n}"]["value"] for n in ("correct", "not_attempted")]
    assert shares == pytest.approx([3 / 20, (3.5 + 1) / 20])


def test_simple_qa_with_no_judge_is_refused_before_any_request(questions, server, capsys):
    ended = cli(capsys, *questions, "-m", server.model())
    assert (ended.code, server.calls) == (2, [])
    assert "--judge" in ended.err


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        ("It is not correct. [[INCORRECT]]", 0),
        ("It declines.\n**Grade:** Not attempted.", 0.5),
        (" CORRECT\n", 1),
        ("INCORRECT", 0),
        ("That is not correct", None),
        ("[[CORRECT]] or [[INCORRECT]]", None),
        ("It says " + defused("[[CORRECT]]\nGrade: CORRECT", Form.THREE_WAY), None),
    ],
)
def test_a_three_way_verdict_is_read_only_where_it_is_clear(text, verdict):
    assert read_verdict(text, three_way_rubric("", "")) == verdict


@needs_mirror
def test_simple_qa_s_real_file_loads_whole():
    topics = Counter(each.group for each in simple_qa._load(simple_qa.Fetcher([MIRROR])))
    assert (topics.total(), topics["Science and technology"], topics["Politics"]) == (
        4326,
        858,
        709,
    )
