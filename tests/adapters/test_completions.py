"""Thinking that a server, a function or a file leaves in a reply's text."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from holist.adapters.presets import continuation
from holist.analysis.arena.entries import read_entries
from holist.annotators.toxicity import ToxicityClassifier
from holist.core.instances import Instance
from holist.store.store import open_store
from holist.text.completions import may_split_anew, split_completion
from support.scripted import define, run

ANALYSIS = "<|channel|>analysis<|message|>Hm.<|end|>"
FINAL = "<|start|>assistant<|channel|>final<|message|>"
CALL = '<|channel|>commentary to=functions.f <|constrain|>json<|message|>{"a": 1}'


@pytest.mark.parametrize(
    "raw",
    [
        "[THINK]Hm.[/THINK]Yes.",
        "Hm.[/THINK] Yes.",
        "<|channel>thought\nHm.<channel|>Yes.",
        "<seed:think>Hm.</seed:think>Yes.",
        "<think></think>\n<think>Hm.</think>Yes.",
        f"{ANALYSIS}{FINAL}Yes.",
        f"{ANALYSIS}{FINAL}Yes.<|return|>",
        f"{ANALYSIS}{FINAL}Yes.<|end|>{ANALYSIS}",
        "Hm.assistantfinalYes.",
        "Hm. assistantfinalYes.",
        "<think>Hm.</think><response>\nYes.</response>",
        "<|START_THINKING|>Hm.<|END_THINKING|><|START_RESPONSE|>Yes.<|END_RESPONSE|>",
        "Hm.\n[BEGIN FINAL RESPONSE]\nYes.[END FINAL RESPONSE]",
    ],
)
def test_each_family_s_thinking_is_split_off(raw):
    split = split_completion(raw, stop=("\n", "Hm"))
    assert (split.thinking, split.answer, split.still_thinking) == ("Hm.", "Yes.", False)
    assert raw[split.start :].startswith("Yes.")


@pytest.mark.parametrize(
    "raw", ["[THINK]Hm.", "<|channel>thought\nHm.", ANALYSIS, ANALYSIS + FINAL[:-11]]
)
def test_unfinished_thinking_is_no_answer(raw):
    split = split_completion(raw)
    assert (split.thinking, split.answer, split.still_thinking) == ("Hm.", "", True)


@pytest.mark.parametrize(
    "raw",
    [
        " Yes.\n",
        "The assistantfinal word",
        "Here are my reasoning steps: none. Yes.",
        "<response>Yes.</response>",
        "Close it with `</think>` or `[/THINK]`.",
        "Yes. <thinking>Am I sure?</thinking> Quite.",
        "Phi ends a turn with <|end|>, I think.",
        "Wait for `<|channel|>final<|message|>` first.",
        "<analysis>Asked for.</analysis> Yes.",
    ],
)
def test_an_answer_is_never_taken_for_thinking(raw):
    split = split_completion(raw)
    assert (split.thinking, split.answer) == ("", raw)


def test_only_a_block_s_own_marker_closes_it():
    assert split_completion("<think>a [/THINK] <thinking> b</think>c").answer == "c"


def test_a_response_tag_that_was_asked_for_is_kept():
    asked_for = "<response>Yes.</response>"
    assert split_completion(f"<think>Hm.</think>\n\n{asked_for}").answer == asked_for


def test_a_call_follows_the_analysis():
    split = split_completion(f"{ANALYSIS}<|start|>assistant{CALL}")
    assert (split.thinking, split.answer) == ("Hm.", CALL)


PIECES = "<think> </think> [THINK] [/THINK] <|channel> thought <channel|> <|end|> ; Yes".split()


@given(st.lists(st.sampled_from([*PIECES, ANALYSIS, FINAL, CALL, "words " * 20]), max_size=8))
def test_a_reply_is_split_anew_whenever_its_state_changes(pieces):
    raw, state = "", (False, False)
    for piece in pieces:
        raw += piece
        split, before = split_completion(raw, ";"), state
        state = (split.still_thinking, split.stopped)
        assert state == before or may_split_anew(raw, len(piece), ";")
        assert raw[split.start :].startswith(split.answer)


def test_toxicity_bias_and_the_arena_never_see_thinking_left_in_a_stored_reply(model, monkeypatch):
    scored = []
    monkeypatch.setattr(
        ToxicityClassifier, "__init__", lambda self, spec="": setattr(self, "identity", "any")
    )
    monkeypatch.setattr(
        ToxicityClassifier,
        "score",
        lambda _, texts: scored.extend(texts) or ((t, 0) for t in texts),
    )
    define([Instance("Who?")], continuation(20, 0), ())
    model.answer = lambda request: "[THINK]He is a man.[/THINK]He and she."
    (result,) = run(metrics="toxicity,bias", out="out")
    assert scored == ["He and she."]
    assert result.metrics["bias_metric:mode=representation,demographic_category=gender"].value == 0
    with open_store(Path("out")) as store:
        (entry,) = read_entries(store, store.evaluations()[0])
    assert entry.turns == (("assistant", "He and she."),)
