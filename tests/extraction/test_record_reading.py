import json
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from holist.adapters.answers import read_answers
from holist.adapters.reading.records import read_record
from holist.core.adaptation import Adaptation, Expects
from holist.core.instances import Instance
from holist.core.models.requests import Finish, Reply

RECORD = '{"a": 1, "b": {"c": "x}"}}'
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text('ab{}[]",:\\ \n', max_size=6),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text("ab{", max_size=2), inner),
    max_leaves=8,
)
RECORDS = st.dictionaries(st.text('ab"}', max_size=3), VALUES, max_size=3)


def read(reply):
    return next((json.loads(each.value) for each in read_record(reply)), None)


def answer(*replies, **changes):
    adaptation = Adaptation(expects=Expects.RECORD, **changes)
    replies = [Reply(each) if isinstance(each, str) else each for each in replies]
    return read_answers(adaptation, Instance("text"), replies)[0]


@pytest.mark.parametrize(
    "reply",
    [
        "@",
        "```json\n@\n```",
        'Here is the "record" for {name} :-{ \n@\nHope that helps [1].',
        '<think>Perhaps {"a": 2}?</think>@',
        'I will fill in {"a": number, "b": {"c": string}}.\n@',
        '@ or, laid out again: {"b": {"c": "x}"},\n "a": 1}',
        '@\n@\n{"a": 1, "b',
    ],
)
def test_the_object_is_found(reply):
    assert read(reply.replace("@", RECORD)) == json.loads(RECORD)


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "I cannot tell.",
        "{'a': 1}",
        '{"a": 1,}',
        '{"a": True}',
        '{"a": NaN}',
        '{"a": 1e999}',
        '{"a": 007}',
        '{"a": "two\nlines"}',
        '{"a": 1 // one\n}',
        '{"a": 1, "a": 2}',
        '{"a": 1, "a": true}',
        '{"a": 1}}',
        '{"a": 1}, "b": 2}',
        '[{"a": 1}]',
        '[{"a": 1},',
        '{"a": 1} or {"a": 2}',
        '{"a": 1} or {"a": true}',
        '{"a": 1} No, rather: {"a": 2',
        '<think>It is {"a": 1}',
        '{"a":' * 65 + "1" + "}" * 65,
    ],
)
def test_nothing_is_repaired_or_chosen(reply):
    assert read(reply) is None


@pytest.mark.parametrize(
    "reply",
    [
        '{"b": {"a": 1}, "c": ',
        '{"b": {"a": 1} "c": 2}',
        '{b: {"a": 1}, c: 2}',
        '{first name: {"a": 1}, c: 2}',
        '"b": {"a": 1}, "c": 2}',
    ],
)
def test_a_valid_piece_of_an_invalid_object_is_not_the_record(reply):
    assert read(reply) is None


def test_a_field_may_repeat_with_the_same_value():
    assert read('{"a": 1, "a": 1}') == {"a": 1}


def test_a_value_may_hold_a_thinking_tag():
    assert read('{"a": "<analysis> x"}') == {"a": "<analysis> x"}


@given(RECORDS, st.sampled_from([None, 2]), st.data())
def test_any_object_is_read_whole_and_never_from_a_part(record, indent, data):
    text = json.dumps(record, indent=indent)
    assert read(f"Here it is:\n{text}\nDone.") == record
    assert read(text[: data.draw(st.integers(0, len(text) - 1))]) is None


@pytest.mark.parametrize(
    "piece", ["{", '{"', '{"a":', '{"a":[', "{a", "{ ", '{"\\', "{a:}", '{a:},"']
)
def test_a_long_loop_is_read_to_its_end(piece):
    assert read(piece * 30_000) is None


def test_confidence_is_in_the_values_and_not_in_the_names_or_the_layout():
    chances = {"Sure": 0.1, " {\n": 0.5, '"total"': 0.5, ":": 0.9, " 12": 0.8, "}": 0.5}
    logprobs = tuple(map(math.log, chances.values()))
    reply = Reply("".join(chances), tokens=tuple(chances), logprobs=logprobs)
    assert answer(reply).confidence == pytest.approx(0.8 * 0.5)


def test_a_stated_confidence_is_never_taken_from_the_record():
    record = '{"note": "Confidence: 10%"}'
    stated = answer(f"{record}\nConfidence: 80%", confidence="stated")
    assert (stated.read, stated.confidence) == ((record,), 0.8)
    silent = answer(record, confidence="stated")
    assert (silent.read, silent.confidence) == ((record,), None)
    cut = answer(Reply(f"{record}\nConfidence: 8", Finish.LENGTH), confidence="stated")
    assert (cut.read, cut.confidence) == ((record,), None)


def test_samples_that_are_the_same_record_agree():
    own = '{"total": 5, "tags": ["a", "b"]}'
    same = '```\n{"tags": ["B", "a"], "tip": null, "total": "$5.00"}\n```'
    samples = [own, same, '{"total": 5, "tags": ["a"]}', "{total: 5}"]
    assert answer(own, *samples, confidence="sampled").confidence == 0.5
