"""Replies that are in the file already, people's grades of them, and a row's other columns."""

import csv
import json
import random
import re
from pathlib import Path

import pytest
from sklearn.metrics import cohen_kappa_score, confusion_matrix

import holist
from holist.api.merge import merge
from holist.core.errors import UsageError
from support.command import cli

LOG = [
    ["question", "answer", "old", "new", "team"],
    ["Capital of Norway?", "Oslo", "Bergen", "Oslo", "north"],
    ["Capital of Peru?", "Lima", "Lima", "<think>Cusco?</think>Lima", "south"],
    ["Capital of Chad?", "N'Djamena", "Abéché", "N'Djamena", "mid"],
    ["Capital of Fiji?", "Suva", " ", "Nadi", "sea"],
]


def write(rows):
    with Path("log.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)


def run(rows=LOG, models=(), **options):
    write(rows)
    return holist.run("log.csv", models, **{"metrics": "accuracy", "progress": False} | options)


def accuracy(result):
    return result.profile["accuracy"]


def test_each_column_is_a_candidate_and_a_blank_is_left_out(capsys):
    write(LOG)
    metrics = "accuracy,robustness,calibration,efficiency"
    ended = cli(capsys, "run", "log.csv", "--replies", "old,new", "--metrics", metrics, "--json")
    old, new = ended.json["results"]
    assert (ended.code, ended.json["usage"]["requests"]) == (0, 0)
    assert ended.json["decision"]["pick"] == "new"
    assert (old["model"], old["no_reply"], old["failed"], old["unfinished"]) == ("old", 1, 0, 0)
    cell = old["profile"]["accuracy"]
    assert (cell["value"], cell["n"], cell["bounds"]) == (pytest.approx(1 / 3), 3, [0.25, 0.5])
    assert new["profile"]["accuracy"]["value"] == 0.75
    for category in metrics.split(",")[1:]:
        assert "needs new requests" in new["profile"][category]["missing"]
    assert "The first prompt" not in ended.err
    assert [row["status"] for row in holist.export()][:4] == ["ok", "ok", "ok", "no_reply"]
    Path("gate.toml").write_text('[[rule]]\nmetric = "accuracy"\nmodel = "old"\nmin = 0.3\n')
    assert "rows that have no reply" in cli(capsys, "gate", "holist-results", "gate.toml").out


def test_a_model_stands_beside_them_and_sees_neither_replies_nor_answers():
    seen = []

    @holist.model
    def app(prompt, columns):
        seen.append((prompt, columns))
        return "Oslo"

    results = run(models=app, replies="old,new", shots=1)
    assert [(each.model, each.instances) for each in results] == [
        (name, 3) for name in ("old", "new", "py/app")
    ]
    assert len({each.signature for each in results}) == 1
    assert {tuple(columns) for _, columns in seen} == {("team",)}
    assert not any(re.search("Bergen|Abéché|Nadi", prompt) for prompt, _ in seen)


def test_one_question_keeps_each_of_its_replies_and_counts_once():
    asked = ["Capital of Peru?", "Lima"]
    rows = [["question", "answer", "reply"], ["Capital of Fiji?", "Suva", "Suva"]]
    rows += [[*asked, reply] for reply in ("Lima", "Cusco", "Lima")]
    (result,) = run(rows, replies="reply")
    assert [row["completion"] for row in holist.export()] == ["Suva", "Lima", "Cusco", "Lima"]
    assert (result.instances, accuracy(result).n) == (4, 2)
    assert accuracy(result).value == pytest.approx((1 + 2 / 3) / 2)
    assert holist.show()[0] == result


def logged_often():
    """`a` is right nine times in ten, always in the same words, and `b` twice."""
    return [
        [f"Who {q}?", f"P{q}", f"P{q}" if n else "Bob", ["Bob", f"P{q}", f"P{q}."][max(n - 7, 0)]]
        for q in range(6)
        for n in range(10)
    ]


@pytest.mark.parametrize("replies", ["a", "b", "a,b"])
def test_a_reply_counts_as_often_as_it_was_given_whichever_columns_are_named(replies):
    for result in run([["question", "answer", "a", "b"], *logged_often()], replies=replies):
        assert accuracy(result).value == pytest.approx({"a": 0.9, "b": 0.2}[result.model])
        assert accuracy(result).n == 6


@pytest.mark.parametrize("limit", [None, 20])
def test_a_log_pasted_five_times_is_the_same_log(limit):
    header, rows = ["question", "answer", "a", "b"], logged_often()
    once, pasted = (run([header, *rows * n], replies="a,b", limit=limit) for n in (1, 5))
    assert [(r.run_id, r.metrics) for r in pasted] == [(r.run_id, r.metrics) for r in once]
    assert pasted.decision.summary == once.decision.summary


def test_an_entry_with_an_id_of_its_own_counts_once():
    rows = [[name, "Who?", "Al", reply] for name, reply in [(1, "Al"), (1, "Al"), (2, "Bo")]]
    (result,) = run([["id", "question", "answer", "r"], *rows], replies="r")
    assert accuracy(result).value == 0.5


def test_a_chat_log_s_earlier_turns_are_the_input():
    def chat(*texts, **others):
        roles = ["user", "assistant"] * 2
        turns = [{"role": r, "content": text} for r, text in zip(roles, texts, strict=False)]
        return json.dumps({"messages": turns} | others)

    def scored(*rows, **options):
        Path("log.jsonl").write_text("\n".join(rows))
        return holist.run("log.jsonl", replies="messages", **{"metrics": "accuracy"} | options)[0]

    chats = [("Who?", "Al"), ("Hi", "Hello", "And who?", "Bo"), ("Anyone?",)]
    result = scored(*(chat(*each, answer="Al") for each in chats))
    assert (accuracy(result).value, result.no_reply) == (0.5, 1)
    assert [row["input"] for row in holist.export()] == ["Who?", "And who?", "Anyone?"]
    # A reply is never its own answer.
    assert accuracy(scored(chat("Who?", "Al"), metrics="accuracy,bias", input="messages")).missing
    with pytest.raises(UsageError, match="line 2: its messages is not a conversation"):
        scored(chat("Who?", "Al"), '{"messages": "Al"}')


def test_gold_answer_beats_label_only_in_a_log():
    @holist.model
    def app(prompt):
        return "ax"

    rows = [["question", "gold_answer", "label", "r"], ["A?", "Al", "ax", "Al"]]
    rows += [["B?", "Bo", "bx", "Al"]]
    run(rows, replies="r", out="log")
    run(rows, app, out="asked")
    references = [next(holist.export(each))["references"] for each in ("log", "asked")]
    assert references == [["Al"], ["ax"]]


@pytest.mark.parametrize(("grades", "same"), [((5, 5), 0), ((4, 5), 0.5), (("pass", "pass"), 1)])
def test_agreement_is_on_the_steps_of_the_scale_whichever_grades_occur(grades, same):
    @holist.model
    def judge(prompt):
        return "[[4]]"

    rows = [["question", "r", "g"], *([f"Write {n}", "Done", g] for n, g in enumerate(grades))]
    (result,) = run(rows, replies="r", grades="g", judges=judge, rubric="Is it good?")
    assert accuracy(result).details["agreement"]["same"] == same


def test_every_candidate_is_checked_on_the_same_steps():
    @holist.metric(headline=True)
    def middling(reply, example):
        return 0.6

    rows = [["question", "a", "b", "ga", "gb"], ["Who?", "Al", "Bo", 1, 0.5]]
    results = run(rows, replies="a,b", grades="ga,gb", metrics=middling)
    assert [accuracy(each).details["agreement"]["same"] for each in results] == [0, 1]


def test_an_edited_reply_is_a_new_result_that_pairs_with_the_old():
    (before,) = run(replies="new")
    (after,) = run([*LOG[:4], [*LOG[4][:3], "Suva", "sea"]], replies="new")
    assert (accuracy(before).value, accuracy(after).value) == (0.75, 1)
    assert (before.signature, before.run_id != after.run_id) == (after.signature, True)
    assert [accuracy(each).value for each in holist.show(history=True)] == [0.75, 1]


def test_nothing_cuts_a_recorded_reply():
    reply = "Let me see.\n\nQuestion: how many?\n\n" + "Step. " * 2000 + "The answer is 12."
    (result,) = run([["question", "answer", "r"], ["Eggs?", "12", reply]], replies="r")
    assert (accuracy(result).value, next(holist.export())["completion"]) == (1, reply)


@pytest.mark.parametrize(
    ("row", "options"),
    [
        ({"text": "Great", "label": "good", "r": "good"}, {"labels": "good,bad"}),
        ({"question": "Which?", "choices": ["x", "y"], "answer": "y", "r": "B"}, {}),
        ({"question": "Eggs?", "answer": 12, "r": 12}, {}),
        ({"question": "None?", "answer": 0, "r": 0}, {"task": "number"}),
        ({"question": "Is it?", "answer": "false", "r": False}, {}),
        ({"question": "Who?", "answer": "Al", "r": [{"role": "assistant", "content": "Al"}]}, {}),
        ({"question": "Who?", "answer": "Al", "r": {"text": "Al"}}, {"replies": "r.text"}),
    ],
)
def test_replies_to_each_task_in_json_lines(row, options):
    Path("log.jsonl").write_text(json.dumps(row))
    options = {"replies": "r", "metrics": "accuracy"} | options
    assert accuracy(holist.run("log.jsonl", **options)[0]).value == 1


def test_an_object_does_not_pass_for_a_blank():
    rows = [{"question": "A?", "answer": "a", "r": each} for each in ("a", {"text": "a"})]
    Path("log.jsonl").write_text("\n".join(map(json.dumps, rows)))
    with pytest.raises(UsageError, match=r"line 2: its r is an object.*r\.text"):
        holist.run("log.jsonl", replies="r")


def test_replies_and_grades_are_never_guessed_as_the_input_or_the_answer():
    rows = [["question", "answer", "label", "prompt", "g"], ["Who?", "Al", "yes", "Bo", "no"]]
    with pytest.raises(UsageError, match=r"--grades has no score to check.*no right answer"):
        run(rows, replies="answer,prompt", grades="label,g")
    run(rows, replies="answer,prompt,label,g")
    assert [(r["input"], r["references"]) for r in holist.export()] == [("Who?", [])] * 4


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"shots": 2}, "--shots has no effect on replies that are recorded"),
        ({"max_tokens": 5}, "--max-tokens has no effect"),
        ({"temperature": 1}, "--temperature has no effect"),
        ({"replies": "old,old"}, "names a column twice"),
        ({"replies": "newer"}, "no column 'newer' for --replies"),
        ({"target": "new"}, "cannot be the input or the answer"),
        ({"grades": "team,old"}, "one column for each of --replies"),
        ({"grades": "team"}, "line 2: the grade 'north'.*--grade-word 'north=0.5'"),
        ({"grades": "team", "grade_words": {"north": 2}}, "share from 0 to 1"),
        ({"grade_words": {"north": 1}}, "no effect without --grades"),
    ],
)
def test_what_cannot_apply_is_refused(options, message):
    with pytest.raises(UsageError, match=message):
        run(**{"replies": "new"} | options)
    assert not Path("holist-results").exists()


def test_a_judge_grades_them_and_a_dry_run_counts_only_that():
    asked = []

    @holist.model
    def judge(prompt):
        asked.append(prompt)
        return "[[1]]" if "Nadi" in prompt else "[[5]]"

    rows = [[*row, grade] for row, grade in zip(LOG, ["g", 5, 4, "", "Fail"], strict=True)]
    options = {"replies": "new", "grades": "g", "judges": judge, "rubric": "Is it right?"}
    forecasts = run(rows, **options, dry_run=True).forecasts
    assert ([(each.requests, each.cached) for each in forecasts], asked) == ([(0, 4), (4, 0)], [])
    found = accuracy(run(rows, **options)[0]).details["agreement"]
    assert (found["metric"], found["same"], found["n"]) == ("judged_score", 2 / 3, 3)
    assert "answer_match" in [each["metric"] for each in found["others"]]
    assert [row["human_grade"] for row in holist.export()] == [1, 0.75, None, 0]


def test_one_column_of_winners_checks_a_judge_of_pairs():
    @holist.model
    def judge(prompt):
        return "[[C]]"

    rows = [[*row, g] for row, g in zip(LOG, ["g", "b", "tie", "", "b"], strict=True)]
    options = {"judges": judge, "rubric": "Is it right?", "pairwise": True}
    old, _ = run(rows, replies="old,new", grades="g", **options)
    same = accuracy(old).details["judging"]["judges"]["py/judge"]["with_labels"]["same"]
    assert (accuracy(old).n, same["value"], same["n"]) == (3, 0.5, 2)


@pytest.mark.parametrize("steps", [1, 4])
def test_agreement_is_scikit_learns(steps, capsys):
    rng = random.Random(steps)
    scores = [rng.randint(0, steps) for _ in range(60)]
    people = [each if rng.random() < 0.7 else rng.randint(0, steps) for each in scores]
    words = [["Incorrect Answer", "REFUSAL", "0"], ["Correct Answer", "pass", "1.0"]]
    cells = [rng.choice(words[each]) if steps == 1 else each + 1 for each in people]

    @holist.metric(headline=True)
    def stated(reply, example):
        return int(reply) / steps

    rows = [["question", "r", "g"], *zip(map("Q{}".format, range(60)), scores, cells, strict=True)]
    scale = {} if steps == 1 else {"scale": "1-5"}
    (result,) = run([*rows, ["Ungraded", 1, ""]], replies="r", grades="g", metrics=stated, **scale)
    found = accuracy(result).details["agreement"]
    assert found["kappa"] == pytest.approx(cohen_kappa_score(people, scores, weights="quadratic"))
    table = confusion_matrix(people, scores)
    assert (found["same"], found["n"]) == (table.trace() / 60, 60)
    counts = {(c["people"] * steps, c["grader"] * steps): c["n"] for c in found["confusion"]}
    assert counts == {(a, b): n for a, row in enumerate(table) for b, n in enumerate(row) if n}
    differing = [f"id{n}" for n in range(60) if people[n] != scores[n]]
    assert [row["instance_id"] for row in holist.export(differing=True)] == differing
    shown = cli(capsys, "show").out
    assert f"They differ on {len(differing)}," in shown
    assert f"{differing[0]} (people " in shown


def test_an_evaluation_file_names_them_and_says_what_a_word_is_worth(capsys):
    write([[*row, g] for row, g in zip(LOG, ["g", "So-so", "ok", "Top", "no"], strict=True)])
    words = ["--grade-word", "so so=0.5", "--grade-word", "top=correct"]
    assert cli(capsys, "init", "log.csv", "--replies", "new", "--grades", "g", *words).code == 0
    Path("log.toml").write_text(Path("log.toml").read_text().replace('"0.5"', "0.5"))
    holist.run("log.toml", metrics="accuracy")
    assert [row["human_grade"] for row in holist.export()] == [0.5, 1, 1, 0]


def test_a_private_evaluation_keeps_its_replies_and_columns(capsys):
    rows = [[*row, g] for row, g in zip(LOG, ["g", "no", "no", "no", "yes"], strict=True)]
    (result,) = run(rows, replies="new", grades="g", private=True)
    assert accuracy(result).details["agreement"]["differ"] == 4
    shown = [cli(capsys, *each).out for each in (["show"], ["show", "--json"], ["export"])]
    assert not re.search("Oslo|Nadi|north|Bergen", "".join(shown))


def test_other_columns_are_exported_and_cost_nothing_where_nobody_reads_them():
    @holist.model
    def app(prompt):
        return "Oslo"

    first = run([row[:2] for row in LOG], app)
    again = run(LOG, app)
    assert (again[0].run_id, again.usage.requests) == (first[0].run_id, 0)
    merge(["holist-results"], "merged")
    assert next(holist.export("merged"))["columns"] == {
        "old": "Bergen",
        "new": "Oslo",
        "team": "north",
    }


def test_a_function_that_reads_columns_is_asked_for_each_row():
    @holist.model
    def bank(prompt, columns):
        return columns["account"]

    def balances(*accounts):
        rows = [["question", "account"], *(["My balance?", each] for each in accounts)]
        results = run(rows, bank, task="open", metrics="robustness,efficiency")
        return [row["completion"] for row in holist.export()], results.usage.requests

    assert balances("a", "b") == (["a", "b"], 2)
    assert balances("a", "c") == (["a", "c"], 1)


def test_a_metric_that_reads_columns_scores_each_row_by_its_own():
    @holist.metric
    def short_enough(reply, example, columns):
        return len(reply) <= int(columns["most"])

    def scores(*limits):
        rows = [["question", "r", "most"], *(["Hello?", "Hi", each] for each in limits)]
        run(rows, replies="r", task="open", metrics=short_enough)
        return [row["scores"]["short_enough"] for row in holist.export()]

    assert scores(1, 2) == [0, 1]
    assert scores(3, 0) == [1, 0]


def test_so_does_one_that_only_the_file_s_own_key_names():
    @holist.metric
    def within_its_limit(reply, example, columns):
        return len(reply) <= int(columns["most"])

    @holist.model
    def app(prompt):
        return "Hi"

    write([["question", "most"], ["Hello?", 1], ["Hello?", 2]])
    holist.run("log.csv:own_metrics=within_its_limit", app, task="open", metrics="accuracy")
    assert [row["scores"]["within_its_limit"] for row in holist.export()] == [0, 1]


@pytest.mark.parametrize(("headline", "better"), [("answer_contained", 0), ("exact_match", 1)])
def test_another_metric_s_agreement_is_shown_only_if_it_is_better(headline, better, capsys):
    rows = [["question", "answer", "r", "g"], ["A?", "Al", "It is Al", 1], ["B?", "Bo", "Cy", 0]]
    run(rows, replies="r", grades="g", metrics=headline)
    shown = cli(capsys, "show").out
    assert (shown.count("same grade"), shown.count("agrees better")) == (1 + better, better)


def test_a_headline_of_all_the_replies_together_says_that_it_is_not_checked():
    rows = [["text", "label", "r", "g"], ["Great", "good", "good", 1], ["Poor", "bad", "good", 0]]
    (result,) = run(rows, replies="r", grades="g", metrics="macro_f1")
    assert "agreement" not in accuracy(result).details
    assert any("macro_f1 does not grade single replies" in note for note in result.notes)


def test_word_overlap_on_long_answers_names_the_judge():
    answer = "It fell by a little mostly because the cost of materials rose during the year"
    rows = "".join(f"Why did margin {n} fall?,{answer} {n},Dearer inputs\n" for n in range(4))
    Path("long.csv").write_text(f"question,answer,reply\n{rows}")
    (result,) = holist.run("long.csv", replies="reply", metrics="accuracy", progress=False)
    assert result.profile["accuracy"].metric == "token_f1"
    assert any("add --judge MODEL" in note for note in result.notes)
