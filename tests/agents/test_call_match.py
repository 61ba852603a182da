"""The rules of docs/tools.md."""

import json
import math
from dataclasses import replace
from functools import partial
from unittest.mock import Mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from holist.core.agents import Ending, ToolResult
from holist.core.evaluation import Answer
from holist.core.instances import Instance
from holist.core.models.messages import ASSISTANT, TOOL, Message
from holist.core.models.requests import Finish, Generate, Preamble, Prompt, Reply
from holist.core.models.tools import Call, Tool
from holist.metrics.base import Attempt
from holist.metrics.catalogue import find_metric
from holist.scenarios.common import accepting
from holist.scenarios.families.calls import CALL_METRICS, CALLING
from holist.text.calls import calls_as_text
from support.endpoint import rows
from support.scripted import define, run

CALL_MATCH, TOOL_MATCH = map(find_metric, CALL_METRICS)
SCHEMA = {
    "properties": {
        "unit": {"type": "string", "default": "celsius"},
        "size": {"enum": ["m", "M", "large"]},
        "seats": {"items": {"anyOf": [{"$ref": "#/$defs/Seat"}, {"type": "null"}]}},
        "loop": {"$ref": "#/properties/loop"},
        "anything": True,
    },
    "$defs": {"Seat": {"properties": {"deck": {"default": 1}}}},
}
TOOLS = (Tool("f", "", json.dumps(SCHEMA)), Tool("g"))


def f(**arguments):
    return Call("f", json.dumps(arguments))


def attempt(made, *accepted, text="", finish=Finish.STOP):
    return Attempt(
        Instance("?", accepting(*map(calls_as_text, accepted))),
        [Answer(text, (), ())],
        [Reply(text, finish, calls=tuple(made))],
        requests=[Generate(Prompt("?", preamble=Preamble(tools=TOOLS)), 10)],
    )


def reason(tried):
    found = CALL_MATCH.explain(tried)["reason"]
    assert CALL_MATCH.measure(tried) == (found is None)
    return found


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (f(x=5), f(x=5.0)),
        (f(x="New York"), f(x="  new   YORK\n")),
        (f(x="café"), f(x="cafe\u0301")),
        (f(x=None), f()),
        (f(unit="Celsius"), f()),
        (f(unit="celsius"), f(unit=None)),
        (f(size="large"), f(size="LARGE")),
        (f(x={"a": [1, "B"], "c": None}), f(x={"a": [1.0, "b"]})),
        (f(seats=[{"row": 2, "deck": 1}]), f(seats=[{"row": 2}])),
        (f(loop={"a": 1}, anything=1), f(anything=1, loop={"a": 1})),
        (f(), Call("f", "")),
    ],
)
def test_values_with_one_meaning_match(one, other):
    assert reason(attempt([one], [other])) is reason(attempt([other], [one])) is None


@pytest.mark.parametrize(
    ("one", "other"),
    [
        *((5, "5"), (5, -5), ("5", "-5"), ("1.5", "15"), ("a_b", "ab"), ("a b", "ab"), (1, True)),
        *((0, False), ("true", True), ([1, 2], [2, 1]), ([1], [1, 1]), ([1], 1), ([], {})),
        *(({"a": 1}, {"a": 1, "b": 2}), ([0], [False]), (2**53, 2**53 + 1), ([None], [])),
    ],
)
def test_other_values_do_not(one, other):
    for made, expected in ((one, other), (other, one)):
        assert reason(attempt([f(x=made)], [f(x=expected)])) == "wrong argument"


@pytest.mark.parametrize(
    ("made", "expected", "why", "detail", "right_tools"),
    [
        ([], [f()], "no call", "where f was expected", 0),
        ([f()], [], "needless call", "f was called", 0),
        ([f(), f()], [f()], "needless call", "f: 2 made and 1 expected", 0),
        ([f(), Call("g")], [f()], "needless call", "g: 1 made and 0 expected", 0),
        ([f(x=1)], [f(x=1), f(x=2)], "missing call", "f: 1 made and 2 expected", 0),
        ([Call("F")], [f()], "wrong tool", "F was called, where f was", 0),
        ([Call("f", "{x: 1}")], [f(x=1)], "invalid JSON", "of f", 1),
        ([Call("f", "[1]")], [f()], "invalid JSON", "of f", 1),
        ([f(x=None)], [f(x=1)], "missing argument", "f was called without x", 1),
        ([f()], [f(unit="kelvin")], "missing argument", "without unit", 1),
        ([f(unit="kelvin")], [f()], "wrong argument", 'unit="kelvin", where "celsius"', 1),
        ([f(y=0)], [f()], "wrong argument", "y=0, which was not expected", 1),
        ([f(size="m")], [f(size="M")], "wrong argument", 'size="m", where "M"', 1),
        ([f(x=1), f(x=1)], [f(x=1), f(x=2)], "wrong argument", "x=1, where 2", 1),
        ([f(x=3, y=9), f(x=1, y=8)], [f(x=1, y=2), f(x=3, y=4)], "wrong argument", "y=8", 1),
    ],
)
def test_a_wrong_attempt_has_one_reason(made, expected, why, detail, right_tools):
    tried = attempt(made, expected)
    found = CALL_MATCH.explain(tried)
    assert reason(tried) == why
    assert detail in found["detail"]
    assert found["made"] == [each.to_dict() for each in made]
    assert found["expected"] == [each.to_dict() for each in expected]
    assert TOOL_MATCH.measure(tried) == right_tools


@given(st.lists(st.integers(0, 2), max_size=4), st.lists(st.integers(0, 2), max_size=4))
def test_calls_pair_one_to_one_in_any_order(made, expected):
    tried = attempt([f(x=n) for n in made], [f(x=n) for n in expected])
    assert CALL_MATCH.measure(tried) == (sorted(made) == sorted(expected))


def test_any_accepted_answer_will_do_and_the_nearest_explains():
    accepted = [], [Call("g")], [f(x=1)]
    assert [reason(attempt(each, *accepted)) for each in accepted] == [None] * 3
    assert CALL_MATCH.explain(attempt([f(x=2)], *accepted))["expected"] == [f(x=1).to_dict()]


def test_what_is_unfinished_or_unclear_is_never_right():
    steps = [Message(ASSISTANT, "", (f(),)), Message(TOOL, "ok", (f(),)), Message(ASSISTANT, "Ok.")]
    agent = replace(attempt([], [f()]), conversation=steps)
    assert reason(agent) is reason(attempt([f()], [f()], finish=Finish.LENGTH)) is None
    written = '{"name": "f", "arguments": {"x": '
    for tried, why in [
        (attempt([], [], finish=Finish.LENGTH), "unfinished"),
        (replace(agent, ending=Ending.STEP_LIMIT), "unfinished"),
        (replace(agent, ending=Ending.ERROR_LIMIT), "unfinished"),
        (attempt([], [], text=written), "needless call"),
        (attempt([], [f()], text=written), "no call"),
    ]:
        assert (reason(tried), TOOL_MATCH.measure(tried)) == (why, 0)


def test_an_answer_that_is_not_calls_leaves_the_item_ungraded():
    tried = replace(attempt([]), instance=Instance("?", accepting("Paris")))
    assert CALL_MATCH.measure(tried) is TOOL_MATCH.measure(tried) is None


@pytest.fixture
def requests():
    """Of 40, the first 30 want no call."""
    answers = (calls_as_text([f(x=n, y="a")] * (n >= 30)) for n in range(40))
    instances = [Instance(str(n), accepting(a), tools=TOOLS) for n, a in enumerate(answers)]
    define(instances, CALLING, CALL_METRICS)


def knowing(request):
    number = int(request.prompt.input)
    return Reply(calls=(f(x=number, y="a"),) * (number >= 30))


def test_a_run_counts_the_reasons_and_leaves_out_failures(requests, model):
    wrong = {"0": [f()], "1": [f()], "30": [], "31": [f(x=0, y="a")]}
    replies = {text: Reply(calls=tuple(calls)) for text, calls in wrong.items()}
    replies |= {"2": Reply("Hm", Finish.LENGTH), "32": Reply(finish=Finish.FAILED, error="Down.")}
    model.answer = lambda request: replies.get(request.prompt.text()) or knowing(request)
    (result,) = run(model="scripted/m,chat=true")
    cell = result.profile["accuracy"]
    assert (cell.metric, cell.value) == ("call_match", pytest.approx(34 / 39))
    counts = {"needless call": 2, "unfinished": 1, "no call": 1, "wrong argument": 1}
    assert cell.details["wrong_calls"] == counts
    assert any("needless call 2, unfinished 1" in note for note in result.notes)
    assert (
        rows()[31]["findings"]["call_match"]["detail"] == "f was given x=0, where 31 was expected."
    )


def test_never_calling_is_the_constant_to_beat(requests, model):
    for name, answer, beaten in (("shy", lambda request: "No.", False), ("good", knowing, True)):
        model.answer = answer
        details = run(model=f"scripted/{name},chat=true")[0].profile["accuracy"].details
        assert (details["constant_answer"], details["constant"]["value"]) == ("no call", 0.75)
        assert details["constant"]["beaten"] == beaten


def test_sampled_confidence_is_the_share_of_samples_that_mean_the_same(requests, model):
    def answer(request):
        if not request.temperature:
            return Reply(calls=(f(x=5, y="a"), Call("g")))
        return Reply(calls=(Call("g"), f(x=5.0 if request.seed % 10 < 7 else 6, y="A ")))

    model.answer = answer
    (result,) = run(model="scripted/m,chat=true", metrics="calibration", confidence="sampled")
    assert result.metrics["confidence"].value == pytest.approx(0.7)


def test_calibration_does_not_rest_on_the_replies_without_calls_alone(requests, model):
    def answer(request, with_calls):
        reply = knowing(request)
        return replace(reply, logprobs=(math.log(0.8),) if with_calls or not reply.calls else None)

    cells = []
    for with_calls in (False, True):
        model.answer = partial(answer, with_calls=with_calls)
        (result,) = run(model=f"scripted/{with_calls},chat=true", metrics="calibration")
        cells.append(result.profile["calibration"])
    assert "--confidence sampled" in cells[0].missing
    assert cells[1].value == pytest.approx(0.2)


@pytest.mark.parametrize("value", ["NaN", "1e999", "[" * 500 + "]" * 500], ids=len)
def test_arguments_that_could_not_be_exported_are_invalid(value):
    assert reason(attempt([Call("f", f'{{"x": {value}}}')], [f(x=1)])) == "invalid JSON"


def test_an_agent_s_answer_is_all_of_its_calls(model):
    toolbox = Mock(identity="box", tools=TOOLS, call=lambda *given: ToolResult("Done."))
    both = calls_as_text([Call("g"), f(x=1)])
    instance = Instance("Go.", accepting(both), tools=TOOLS)
    define([instance], CALLING, CALL_METRICS, toolbox=lambda fetcher: toolbox)
    turns = {0: Reply(calls=(Call("g"),)), 2: Reply(calls=(f(x=1),)), 4: "All done."}
    model.answer = lambda request: turns[len(request.prompt.later)]
    run(model="scripted/m,chat=true")
    (row,) = rows()
    assert (row["scores"]["call_match"], row["prediction"], row["confidence"]) == (1, both, None)
