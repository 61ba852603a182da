"""protocol=lm_eval. The prompts and readings are what lm-eval 0.4.13 gave for these rows."""

import re
from pathlib import Path

import pytest

from holist.core.errors import UsageError
from holist.metrics.benchmarks.lm_eval import first_stated, last_named
from holist.scenarios.catalog.mmlu_pro import _SUBJECTS
from support.samples import entry_for, save
from support.scripted import run

ABOUT = (
    "The following are multiple choice questions (with answers) about computer science. Think "
    'step by step and then finish your answer with "the answer is (X)" where X is the correct '
    "letter choice.\n"
)
ASKED = (
    "Question:\ncomputer science {}?\nOptions:\nA. yes\nB. no\nAnswer: Let's think step by step."
)
WORKED = "It is so. The answer is (A)."


@pytest.fixture
def mmlu_pro():
    """Law has nine questions, and each other subject has one."""

    def rows(numbers, working):
        return [
            {"question_id": f"{subject}{n}", "question": f"{subject} {n}?", "category": subject}
            | {"options": [" yes", "no "], "answer": "A", "cot_content": working}
            for subject in (each.replace("_", " ") for each in _SUBJECTS)
            for n in numbers(subject)
        ]

    working = f"A: Let's think step by step. {WORKED}"
    save(Path("rows/validation.jsonl"), rows(lambda _: range(5), working))
    save(Path("rows/test.jsonl"), rows(lambda each: range(5, 14 if each == "law" else 6), ""))
    return "mmlu_pro:protocol=lm_eval,path=rows"


def test_mmlu_pro_has_five_worked_examples_as_text_or_as_turns(mmlu_pro, model):
    for name in ("scripted/base", "scripted/tuned,chat=true"):
        run(f"{mmlu_pro},subject=computer_science", name)
    plain, chat = model.asked
    examples = "".join(f"{ASKED.format(n)} {WORKED}\n\n" for n in range(5))
    assert plain.prompt.text() == ABOUT + examples + ASKED.format(5)
    turns = [turn for n in range(6) for turn in (("user", ASKED.format(n)), ("assistant", WORKED))]
    assert [(m.role, m.text) for m in chat.prompt.messages()] == [("system", ABOUT), *turns[:-1]]
    assert {(r.temperature, r.max_tokens, r.stop) for r in model.asked} == {
        (0, 2048, ("Question:",))
    }


def test_each_question_weighs_the_same_and_lm_eval_s_reading_is_the_headline(mmlu_pro, model):
    model.answer = lambda r: "The answer is (A)." if "law" in r.prompt.input else "Answer: **A**"
    (result,) = run(mmlu_pro)
    assert result.profile["accuracy"].value == pytest.approx(9 / 22)
    assert result.metrics["choice_accuracy"].value == 1


def test_gpqa_is_greedy_and_withholds_no_question(model):
    def answer(request):
        square = int(re.search(r"\d+", request.prompt.input)[0]) ** 2
        return "Not (E), but " + re.search(rf"(\(.\)) {square}\n", request.prompt.suffix)[1]

    model.answer = answer
    accuracy = run(entry_for("gpqa") + ",protocol=lm_eval")[0].profile["accuracy"]
    assert (accuracy.value, accuracy.n) == (1, 45)
    assert (model.asked[-1].temperature, model.asked[-1].max_tokens) == (0, 256)
    assert re.fullmatch(
        r"What is the correct answer to this question:What is \d+ squared\?\nChoices:\n"
        r"\(A\) \d+\n\(B\) \d+\n\(C\) \d+\n\(D\) \d+\nLet's think step by step: ",
        model.asked[-1].prompt.text(),
    )


@pytest.mark.parametrize(
    ("reply", "custom", "flexible"),
    [
        ("The answer is (B). No, the answer is (C).", "B", "C"),
        ("The answer is **(B)**", "", "B"),
        ("(A) is wrong, as is iron(I) oxide", "", "I"),
        ("Red? No: GUILTY OF ROMANCE!", "", "C"),
        ("Answer: Definitely not", "", "D"),
        ("No idea", "", ""),
    ],
)
def test_replies_are_read_with_lm_eval_s_faults(reply, custom, flexible):
    options = ["red", "Guilty", "Guilty, of romance", "blue"]
    assert (first_stated(reply, options), last_named(reply, options)) == (custom, flexible)


def test_what_cannot_apply_is_refused(mmlu_pro, model):
    with pytest.raises(UsageError, match="Remove use_few_shot="):
        run(f"{mmlu_pro},use_chain_of_thought=false")


def test_helm_s_protocol_keeps_its_recipe(model):
    (result,) = run(entry_for("gpqa"), limit=1)
    assert list(result.recipe["arguments"]) == ["subset", "use_chain_of_thought", "use_few_shot"]
