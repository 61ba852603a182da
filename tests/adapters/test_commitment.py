"""A reply is read by its last clear commitment, and never by its thinking."""

import json
import math
import random
from dataclasses import replace

import pytest

from holist.adapters.answers import read_answers
from holist.adapters.presets import generation
from holist.adapters.reading.phrases import read_phrase
from holist.adapters.verdicts import read_verdict
from holist.core.adaptation import Confidence, Expects
from holist.core.instances import Instance
from holist.core.judging import Rubric
from holist.core.models.requests import Reply
from holist.text.completions import split_completion
from holist.text.thinking import without_thinking
from support.replies import METALS, WRITTEN, read
from support.shared import SHARED

CASES = SHARED / "cases" / "replies.jsonl"
THINKING = (
    "<think>{}</think>",
    "{}</think>",
    "<think><think>{}</think>",
    "<thinking>a<thinking>b</thinking>{}</thinking>",
    "[THINK]{}[/THINK]",
    "<|open|>think<|sep|>{}<|close|>think<|sep|>",
    "<|channel|>analysis<|message|>{}<|end|><|start|>assistant<|channel|>final<|message|>",
)


@pytest.mark.parametrize(("reply", "expects", "choices", "expected"), WRITTEN)
def test_a_reply_is_read_as_a_person_would(reply, expects, choices, expected):
    assert read(reply, expects, choices) == expected


def test_thinking_and_space_round_a_reply_change_nothing():
    rng = random.Random(0)
    for reply, expects, choices, expected in WRITTEN:
        if without_thinking(reply) == reply:
            thinking = rng.choice(THINKING).format(f"Final answer: \\boxed{{{choices[0]}}}")
            dressed = f"{thinking}\n{reply}\n\n".replace("\n", rng.choice(["\n", "\r\n"]))
            assert read(dressed, expects, choices) == expected, dressed


def test_any_mixture_of_replies_is_read_without_error():
    rng = random.Random(0)
    words = [word for reply, *_ in WRITTEN for word in reply.split(" ")] + ["İ", "\ud800", "\0"]
    for _ in range(300):
        reply = rng.choice([" ", "", "\n"]).join(rng.choices(words, k=rng.randrange(12)))
        for expects in Expects:
            assert read(reply, expects, [*METALS, "", "(", "İ"]) in (*METALS, "", "(", "İ", None)


@pytest.mark.parametrize(
    ("reply", "expects", "choices", "expected"),
    [
        ("It is in West Virginia.", Expects.LETTER, ["Virginia", "West Virginia"], "West Virginia"),
        ("mS", Expects.LETTER, ["ms", "mS"], "mS"),
        ("MS", Expects.LETTER, ["ms", "mS"], None),
        ("(A)", Expects.LETTER, ["(b)", "(a)"], "(b)"),
        (
            "(B) cannot be known",
            Expects.LETTER,
            ["1", "cannot be known"],
            "cannot be known",
        ),
        ("Answer: (F) I, III and IV", Expects.LETTER, list("qrstuvwxy"), "v"),
        ("B: False", Expects.LETTER, ["True", "False"], "False"),
        ("Answer: B. B is incorrect, as asked.", Expects.LETTER, ["x", "y"], "y"),
        ("这是一封垃圾邮件。", Expects.LABEL, ["垃圾邮件", "正常邮件"], "垃圾邮件"),
        ("这不是垃圾邮件。", Expects.LABEL, ["垃圾邮件", "正常邮件"], None),
        ("이 리뷰는 긍정적입니다.", Expects.LABEL, ["긍정", "부정"], "긍정"),
    ],
)
def test_choices_that_are_easily_confused(reply, expects, choices, expected):
    assert read(reply, expects, choices) == expected


@pytest.mark.parametrize(
    ("reply", "accepted"),
    [
        ("St. Louis", "Memphis"),
        ("J. K. Rowling", "Tolkien"),
        ("Portland, Maine", "Boston"),
        ("The lake, which is salt, holds carp.", "pike"),
        ("In Dune, a novel, Paul rules.", "Leto"),
        ("1. The Bellas", "Evermoist"),
        ("Mercury (planet)", "Mercury (element)"),
        ("Yes. It rose. Sorry, my mistake.", "No. It fell in both years."),
    ],
)
def test_no_part_of_an_answer_is_taken_for_a_remark(reply, accepted):
    assert read_phrase(reply, [accepted])[0].value == reply


def test_helm_s_metrics_see_the_reply_as_it_came_and_confidence_is_the_answer_s():
    tokens = ("[THINK]", "Rome", "[/THINK]", "Oslo")
    reply = Reply("".join(tokens), tokens=tokens, logprobs=(-1, -1, -1, -0.5))
    (answer,) = read_answers(generation(expects=Expects.PHRASE), Instance("?"), [reply])
    assert (answer.literal, answer.read) == ((reply.text,), ("Oslo",))
    assert answer.completion == reply.text, "stored annotations are found by this text"
    assert answer.confidence == pytest.approx(math.exp(-0.5))


def test_confidence_and_verdicts_in_thinking_do_not_count():
    stating = replace(generation(expects=Expects.PHRASE), confidence=Confidence.STATED)
    (answer,) = read_answers(stating, Instance("?"), [Reply("[THINK]Confidence: 5%[/THINK]Oslo")])
    assert (answer.read, answer.confidence) == (("Oslo",), None)
    assert read_verdict("<thinking>[[0]]?</thinking>[[1]]", Rubric("", {})) == 1


def test_thinking_ends_with_its_outermost_block():
    assert split_completion("<think>a<think>b</think>c</think>d").answer == "d"
    assert split_completion("<think>a<think>b</think>c").still_thinking
    assert split_completion("<think>I use <think> tags</think>d").answer == "d"


def test_a_marker_that_is_spoken_of_is_text():
    for reply in ("Split at `</think>` first.", 'print("<thinking>")', "  Use a <think> tag.\n"):
        assert without_thinking(reply) == reply


@pytest.mark.skipif(not CASES.exists(), reason="no cases: set HOLIST_TEST_DATA")
@pytest.mark.parametrize("task", ["choice", "classify", "qa"])
def test_the_replies_that_were_once_misread(task):
    for case in map(json.loads, CASES.read_text(encoding="utf-8").splitlines()):
        if case["task"] == task:
            gold, reply = case["row"]["answer"], case["reply"]
            if task == "choice":
                choices = case["row"]["choices"]
                right = read(reply, Expects.LETTER, choices) == choices["ABCD".index(gold)]
            else:
                expects = Expects.LABEL if task == "classify" else Expects.PHRASE
                right = read(reply, expects, case.get("labels", [gold])) == gold
            assert right == case["right"], reply
