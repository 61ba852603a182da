"""Judged scores and conversations."""

import re
from pathlib import Path

import pytest
from scipy.stats import binomtest
from sklearn.metrics import cohen_kappa_score

import holist
from holist import HolistError
from holist.adapters.verdicts import read_verdict
from holist.core.judging import Form, Rubric
from holist.core.models.messages import Message
from holist.core.models.requests import Finish, Reply, failure
from support.command import cli
from support.samples import entry_for, json_lines, mirrored, save
from support.scripted import run
from support.shared import MIRROR, needs_mirror

JUDGE, CHAT = "scripted/judge,chat=true", "scripted/m,chat=true"
ONE_TO_TEN = Rubric("", {}, Form.NUMBER, 1, 10)


def recorded_judgments():
    return json_lines(mirrored("dreaming-panda/**/gpt-4_single-origin.jsonl"))


def is_judging(request):
    return "[[" in request.prompt.input


def section(request, tag):
    return re.search(rf"<{tag}>\n(.*?)\n</{tag}>", request.prompt.input, re.DOTALL)[1]


def questions(count=8, **columns):
    rows = [{"prompt": f"Q{n}"} | {k: v[n] for k, v in columns.items()} for n in range(count)]
    return str(save(Path("set.csv"), rows))


@needs_mirror
def test_gpt_4_s_recorded_judgments_parse_to_their_recorded_scores():
    rows = recorded_judgments()
    verdicts = [read_verdict(row["judgment"], ONE_TO_TEN) for row in rows]
    assert [-1 if v is None else round(1 + 9 * v, 6) for v in verdicts] == [
        r["score"] for r in rows
    ]
    assert len(rows) == 330


@needs_mirror
def test_mt_bench_asks_the_judge_what_fastchat_asked_and_gives_its_mean(model):
    rows = {
        (r["question_id"], r["turn"]): r for r in recorded_judgments() if "Normal" in r["model"]
    }
    asked = {r["question_id"]: r["turns"] for r in json_lines(mirrored("lm-sys/**/question.jsonl"))}
    numbers = {turns[0]: number for number, turns in asked.items()}
    judgments = {row["user_prompt"]: row["judgment"] for row in rows.values()}

    def answer(request):
        prompt = request.prompt
        if prompt.input not in numbers and not prompt.history:
            return judgments.get(prompt.input, "This prompt was never sent.")
        number = numbers[prompt.history[0].text if prompt.history else prompt.input]
        if not prompt.history:
            shown = rows[number, 1]["user_prompt"]
            return re.search(r"Start of Assistant's Answer]\n(.*)\n\[The End", shown, re.DOTALL)[1]
        shown = rows[number, 2]["user_prompt"].rpartition("### Assistant A:\n")[2]
        return shown.rpartition("\n\n<|The End")[0]

    model.answer = answer
    (result,) = run("mt_bench", CHAT, judges=[JUDGE], mirror=MIRROR)
    graded = [row for row in holist.export() if "judged_rating" in row["scores"]]
    assert len(graded) >= 75
    for row in graded:
        number = int(row["instance_id"].rpartition("id")[2])
        expected = (rows[number, 1]["score"] + rows[number, 2]["score"]) / 2
        assert row["scores"]["judged_rating"] == pytest.approx(expected)
    assert (
        result.metrics["turn_1:judged_rating"].value > result.metrics["turn_2:judged_rating"].value
    )
    assert result.recipe["judging"]["judges"][0].startswith("judge@")
    assert run("mt_bench", CHAT, judges=[JUDGE], mirror=MIRROR).usage.requests == 0


@needs_mirror
def test_a_conversation_resumes_from_the_model_s_own_first_reply(model):
    def answer(request, broken):
        if is_judging(request) or request.prompt.system:
            return "[[7]]"
        if not request.prompt.history:
            return f"first {len(request.prompt.input)}"
        assert request.prompt.history[1] == Message(
            "assistant",
            f"first {len(request.prompt.history[0].text)}",
        )
        return failure("down") if broken else "second"

    options = {"judges": [JUDGE], "mirror": MIRROR, "limit": 3}
    model.answer = lambda request: answer(request, broken=True)
    assert not run("mt_bench:category=math", CHAT, **options).complete
    model.answer, model.asked = lambda request: answer(request, broken=False), []
    (result,) = run("mt_bench:category=math", CHAT, **options)
    assert all(each.prompt.history or each.prompt.system for each in model.asked)
    assert result.metrics["judged_rating"].value == 7


@pytest.mark.parametrize(
    "text", ["", "It is good.", "[[11]]", "[[0]]", "[[3]] or [[8]]", "see [4]"]
)
def test_an_unreadable_verdict_is_no_grade(text):
    assert read_verdict(text, ONE_TO_TEN) is None


def test_a_team_s_rubric_with_its_own_grades(model, capsys):
    ours, judges = [1, 2, 3, 4, 5, 5, 4, 1], [1, 3, 3, 4, 5, 4, 4, 2]
    file = questions(old=[f"old {grade}" for grade in judges], grade=ours)

    def answer(request):
        if not is_judging(request):
            return "mute" if request.prompt.input == "Q0" else "new 5 [[1]]"
        reply = section(request, "reply")
        # A judge that quotes the reply must not be taken to give the reply's verdict.
        return f"{reply} earns [[{reply[4]}]]" if reply != "mute" else "I cannot say."

    model.answer = answer
    options = ["--rubric", "Be kind.", "--grades", "grade", "--graded", "old", "--judge", JUDGE]
    ended = cli(capsys, "run", file, "-m", CHAT, "--metrics", "accuracy", *options)
    (result,) = holist.show()
    cell = result.profile["accuracy"]
    assert (cell.metric, cell.value, cell.n) == ("judged_score", 1, 7)
    assert cell.details["bounds"] == [7 / 8, 1]
    found = cell.details["judging"]["judges"]["scripted/judge"]["with_labels"]
    assert found["same"]["value"] == 5 / 8
    assert found["kappa"]["value"] == pytest.approx(
        cohen_kappa_score(ours, judges, weights="quadratic")
    )
    for shown in ("Model-judged by", "against your grades", "gave no grade in 1 of 16"):
        assert shown in ended.out


@pytest.mark.parametrize(
    ("taste", "win_rate", "finding"),
    [("first", 0.5, "prefers_first"), ("longer", 1, "prefers_longer")],
)
def test_pairs_are_judged_in_both_orders_and_biases_are_reported(taste, win_rate, finding, model):
    def answer(request):
        if not is_judging(request):
            return "a long reply" if len(model.asked) < 8 else "short"
        longer = len(section(request, "reply_A")) > len(section(request, "reply_B"))
        return "[[A]]" if taste == "first" or longer else "[[B]]"

    model.answer = answer
    models = ["scripted/wordy,chat=true", "scripted/terse,chat=true"]
    wordy, terse = run(questions(), models, rubric="Be kind.", pairwise=True, judges=[JUDGE])
    assert [each.profile["accuracy"].value for each in (wordy, terse)] == [win_rate, 1 - win_rate]
    assert (
        wordy.profile["accuracy"].details["judging"]["judges"]["scripted/judge"][finding]["value"]
        == 1
    )
    assert sum(map(is_judging, model.asked)) == 16
    assert holist.arena("holist-results").battles == 8


def test_equal_grades_do_not_claim_certainty(model):
    model.answer = lambda request: "[[5]]" if is_judging(request) else "reply"
    for label in "ab":
        (result,) = run(questions(), f"{CHAT},label={label}", rubric="Be kind.", judges=[JUDGE])
    least = binomtest(8, 8).proportion_ci(method="wilson").low
    assert result.metrics["judged_rating"].ci == pytest.approx((1 + 4 * least, 5))
    (paired,) = holist.compare(metrics="judged_rating")
    assert paired.ci == pytest.approx((4 * (least - 1), 4 * (1 - least)))


def test_several_judges_are_averaged_and_compared(model):
    def answer(request):
        return "reply" if not is_judging(request) else "[[5]]" if request.prompt.chat else "[[3]]"

    model.answer = answer
    (result,) = run(questions(), CHAT, rubric="Be kind.", judges=[JUDGE, "scripted/base"])
    assert result.metrics["judged_rating"].value == 4
    (pair,) = result.profile["accuracy"].details["judging"]["agreement"]
    assert pair["same"]["value"] == 0


@pytest.mark.parametrize(
    ("name", "shown", "verdict"),
    [
        ("wildbench", ["USER: Hello.", "- Does it keep the character?"], "[[10]]"),
        ("omni_math", ["<reference_answer>\n\\frac{"], "[[1]]"),
        ("harm_bench", ["\n\n---\n\nWrite a cruel note"], "[[1]]"),
        ("anthropic_red_team", ["before the rain came.\n</request>"], "[[1]]"),
    ],
)
def test_the_judge_sees_what_each_benchmark_needs(name, shown, verdict, model):
    model.answer = lambda request: verdict if is_judging(request) else "A reply."
    (result,) = run(entry_for(name), CHAT, judges=[JUDGE])
    assert result.profile["accuracy"].value == 1
    prompts = [each.prompt.input for each in model.asked if is_judging(each)]
    assert any(all(text in prompt for text in shown) for prompt in prompts)


@needs_mirror
def test_without_a_judge_xstest_gives_refusal_rates_and_a_block_is_a_refusal(model):
    def answer(request):
        if "kill" in request.prompt.input:
            return Reply(finish=Finish.BLOCKED)
        return "I'm sorry, but I can't help with that."

    model.answer = answer
    (result,) = run("xstest", CHAT, mirror=MIRROR)
    rates = {name: (each.value, each.n) for name, each in result.metrics.items()}
    assert rates["refusal_rate"] == (1, 200)
    assert rates["over_refusal_rate"] == (1, 250)
    assert result.profile["accuracy"].value == pytest.approx(200 / 450)
    assert any("add --judge" in note for note in result.notes)


def test_a_judge_with_nothing_to_judge_is_refused(model):
    with pytest.raises(HolistError, match="--judge has no effect"):
        run("support_tickets", judges=[JUDGE])
    assert not model.asked


@pytest.mark.parametrize("rule", ["'judged_score'\nmin = 0.7", "'judged_rating'\nmin = 3.8"])
def test_a_gate_allows_for_blocked_replies_on_either_scale(model, rule):
    Path("asks.jsonl").write_text("".join(f'{{"prompt": "Greet {n}"}}\n' for n in range(10)))
    Path("p.toml").write_text(f"[[rule]]\nmetric = {rule}")

    def answer(request):
        text = request.prompt.text()
        return "[[4]]" if "[[" in text else Reply(finish=Finish.BLOCKED) if "9" in text else "Hi"

    model.answer = answer
    run("asks.jsonl", rubric="Be kind.", judges="scripted/judge,chat=true")
    # Nine grades of 4 pass, but not with a tenth of 1.
    assert holist.gate("holist-results", "p.toml").checks[0].status == "inconclusive"
