"""Calls as people and logs write them."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from holist.core.models.tools import Call
from holist.text.calls import calls_as_text, calls_in_log, gist_of_calls
from support import wires

OSLO = {"city": "Oslo"}
PLAIN = {"name": "weather", "arguments": OSLO}
OPENAI = {"id": "1", "type": "function", "function": PLAIN | {"arguments": json.dumps(OSLO)}}
ANTHROPIC = {"type": "tool_use", "id": "1", "name": "weather", "input": OSLO}
GOOGLE = {"functionCall": {"name": "weather", "args": OSLO}, "thoughtSignature": "s"}
PROVIDERS = (wires.chat, wires.anthropic, wires.google, wires.ollama)
SCALARS = st.none() | st.booleans() | st.integers() | st.floats(-1e9, 1e9) | st.text(max_size=4)
KEYS = st.sampled_from(["name", "arguments", "role", "type", "content", "tool_calls", "choices"])
VALUES = st.recursive(SCALARS, lambda v: st.lists(v) | st.dictionaries(KEYS, v), max_leaves=8)


def read(text):
    calls = calls_in_log(text)
    return None if calls is None else [each.to_dict() for each in calls]


@pytest.mark.parametrize(
    "logged",
    [
        *([PLAIN], PLAIN, [OPENAI], OPENAI, {"tool_calls": [OPENAI]}, [ANTHROPIC]),
        *({"name": "weather", key: OSLO} for key in ("args", "parameters", "input", "kwargs")),
        {"tool": "weather", "tool_input": OSLO},
        {"role": "assistant", "content": None, "tool_calls": [OPENAI], "function_call": None},
        {"role": "assistant", "tool_calls": json.dumps([OPENAI])},
        {"role": "assistant", "function_call": OPENAI["function"], "tool_calls": None},
        {"role": "assistant", "content": [{"type": "text", "text": "One moment."}, ANTHROPIC]},
        {"output": [{"type": "reasoning"}, {"type": "function_call", **OPENAI["function"]}]},
        [
            {"role": "user", "content": "Weather?"},
            {"role": "assistant", "tool_calls": [OPENAI]},
            {"role": "tool", "name": "weather", "content": "Rain"},
            {"role": "assistant", "content": "It rains."},
        ],
        [{"weather": json.dumps(OSLO)}],
        wires.chat(wires.Said("Let me look.", calls=[("weather", OSLO)])),
        {"message": {"role": "assistant", "content": "", "tool_calls": [{"function": PLAIN}]}},
        {"candidates": [{"content": {"role": "model", "parts": [{"text": "Hm."}, GOOGLE]}}]},
        {"role": "assistant", "content": f"<tool_call>{json.dumps(PLAIN)}</tool_call>"},
    ],
)
def test_each_form_gives_the_same_call(logged):
    assert read(json.dumps(logged)) == read(repr(logged)) == [PLAIN]


def test_fences_and_tags_are_taken_off():
    text = json.dumps(PLAIN)
    assert read(f"```json\n{text}\n```") == [PLAIN]
    assert read(f"Sure.\n<tool_call>\n{text}\n</tool_call><tool_call>{text}") == [PLAIN] * 2


@pytest.mark.parametrize(
    "logged",
    [
        *([], {"tool_calls": []}, {"tool_calls": None}, {"role": "assistant", "content": "Hi."}),
        *(wire(wires.Said("Hi.")) for wire in PROVIDERS),
    ],
)
def test_a_message_may_have_no_call(logged):
    assert read(json.dumps(logged)) == []


@pytest.mark.parametrize(
    "text",
    [
        *("", "weather", "5", "null", "{}", "[1]", '["weather"]', '{"name": "Ann", "age": 3}'),
        *('[{"name": "weather", "arguments": {"city": ', '[{"name": "a"}, {"b": 1}]', "{[]: 1}"),
        '{"name": "weather", "description": "A tool.", "parameters": {}}',
        pytest.param("[" * 100_000, id="deep"),
    ],
)
def test_anything_else_is_not_calls(text):
    assert read(text) is None


def test_broken_arguments_are_kept_as_written_and_absent_ones_are_empty():
    text = json.dumps([{"name": "a", "arguments": '{"x": '}, {"name": "b"}])
    assert calls_in_log(text) == (Call("a", '{"x": '), Call("b", "{}"))


@given(st.lists(st.tuples(st.text(min_size=1), st.dictionaries(KEYS, VALUES)), max_size=3))
def test_what_is_written_reads_back(made):
    text = calls_as_text(Call(name, json.dumps(arguments)) for name, arguments in made)
    assert read(text) == [{"name": name, "arguments": arguments} for name, arguments in made]


@given(VALUES)
def test_any_json_is_calls_or_not_and_never_a_fault(value):
    assert all(each["name"] for each in read(json.dumps(value)) or ())


def test_the_gist_ignores_form_and_keeps_values():
    def gist(*made):
        return gist_of_calls(calls_as_text(Call("f", json.dumps(each)) for each in made))

    assert gist({"a": 5}, {"b": "X  y", "c": None}) == gist({"b": "x y"}, {"a": 5.0})
    others = [gist(), gist({"a": 1}, {"a": 1}), *(gist({"a": v}) for v in (1, -1, "1", True, [1]))]
    assert len(set(others)) == len(others)
