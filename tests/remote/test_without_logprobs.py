"""Choices and calibration on models that only write text."""

import re

import pytest

from holist.adapters.confidence import split_statement
from holist.adapters.presets import classification, multiple_choice
from holist.core.adaptation import Method
from holist.core.instances import Instance, options_with_answer
from support.endpoint import mostly_right, quiz, rows
from support.scripted import define, run

CITIES = ["Oslo", "Rome", "Bern", "Riga"]


@pytest.mark.parametrize("method", [Method.JOINT, Method.SEPARATE, Method.CALIBRATED])
def test_options_are_picked_by_letter_and_the_method_is_recorded(server, model, method):
    question = Instance("Italy's capital?", options_with_answer(CITIES, "Rome"))
    define([question], multiple_choice(method), ["choice_accuracy"])
    server.answer = lambda call: f"It is **{re.search(r'([A-D]). Rome', call.prompt)[1]}**."
    remote, scoring = run(model=[server.model("anthropic/m"), "scripted/m"])
    assert (remote.profile["accuracy"].value, len(server.calls)) == (1, 1)
    assert remote.recipe["adaptation"]["method"] == Method.JOINT
    assert scoring.recipe["adaptation"]["method"] == method
    fell_back = method is not Method.JOINT
    assert any("cannot score the options" in note for note in remote.notes) == fell_back
    assert (remote.signature != scoring.signature) == fell_back


def test_always_picking_the_first_option_earns_only_chance(server):
    pairs = [Instance("", options_with_answer([f"Yes {i}", "No"], f"Yes {i}")) for i in range(100)]
    define(pairs, multiple_choice(Method.SEPARATE), ["choice_accuracy"])
    server.answer = lambda call: "A"
    assert 0.35 < run(model=server.model())[0].profile["accuracy"].value < 0.65


@pytest.mark.parametrize("name", ["anthropic/m", "vllm/m"])
def test_a_label_is_read_from_a_chatty_reply(server, name):
    shape = classification(["card", "card_lost"])
    define([("Gone!", "card_lost"), ("New one?", "card")], shape, ["choice_accuracy"])
    server.answer = lambda call: "Sure! The label is: Card lost."
    (result,) = run(model=server.model(name))
    assert [row["prediction"] for row in rows()] == ["card_lost"] * 2
    assert "card, card_lost" in server.calls[0].prompt
    assert any("cannot score the labels" in note for note in result.notes)
    assert result.recipe["adaptation"]["method"] == Method.GENERATION


def test_stated_confidence(server):
    quiz(8)
    server.answer = lambda call: mostly_right(call) + ("\nConfidence: 90%" if call.number else "")
    model = server.model("anthropic/m")
    (result,) = run(model=model, metrics="accuracy,calibration", confidence="stated")
    assert "Confidence: N%" in server.calls[0].prompt
    assert result.metrics["exact_match"].value == 0.75
    assert result.metrics["brier"].value == pytest.approx((6 * 0.1**2 + 0.9**2) / 7)
    assert result.profile["calibration"].details["without_confidence"] == 1


def test_sampled_confidence(server):
    def answer(call):
        dissents = call.body["temperature"] and call.body["seed"] % 10 < 3
        return "99" if dissents else mostly_right(call) + (".0" if call.body["temperature"] else "")

    quiz(4)
    server.answer = answer
    (result,) = run(model=server.model(), metrics="accuracy,calibration", confidence="sampled")
    assert (len(server.calls), result.profile["accuracy"].value) == (44, 0.75)
    assert [row["confidence"] for row in rows()] == [0.7] * 4
    assert run(model=server.model(), confidence="sampled", out="b").usage.requests == 4


@pytest.mark.parametrize(
    ("reply", "answer", "confidence"),
    [
        ("B\nConfidence: 85%", "B", 0.85),
        ("42\n\n**Confidence:** 99.5 %", "42", 0.995),
        ("Oslo (confidence: 0.8)", "Oslo", 0.8),
        ("Confidence: 70\nOslo", "Oslo", 0.7),
        ("Oslo\nConfidence: 1%", "Oslo", 0.01),
        ("Oslo\nConfidence: 8/10", "Oslo", 0.8),
        ("Oslo\nConfidence: 150%", "Oslo", None),
        ("Confidence is key: 12", "Confidence is key: 12", None),
    ],
)
def test_a_statement_of_confidence_is_read_and_kept_out_of_the_answer(reply, answer, confidence):
    assert split_statement(reply) == (answer, confidence)
