"""What must hold for any prompt, any reply and any run of refusals."""

from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from holist.adapters.shortening import shorter
from holist.analysis.cells.profile import build_result
from holist.backends.registry import connect_all
from holist.backends.remote.faults import classify
from holist.core.models.endpoint import Ask, EndpointError
from holist.core.models.requests import Generate, Preamble, Prompt
from holist.runner.remote.pacing import Concurrency
from holist.store.codec import decode_reply, encode_reply
from holist.store.store import open_store
from support import wires
from support.endpoint import Refusal, mostly_right, quiz
from support.scripted import NO_TOXICITY, run

JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(["error", "message", "code", "text"]), inner, max_size=2)
    ),
    max_leaves=4,
)


@given(st.integers(0, 30), st.integers(0, 200))
def test_shortening_ends_with_the_question_alone(examples, sentences):
    preamble = Preamble("Do this.", tuple(f"Example {i}" for i in range(examples)))
    prompt = Prompt("Some words. " * sentences + "Why?", "Q: ", "\nA:", preamble)
    fit, steps = None, 0
    while following := shorter(prompt, fit):
        assert len(prompt.text(following)) < len(prompt.text(fit))
        assert not (following.examples and following.characters_cut)
        fit, steps = following, steps + 1
    assert prompt.text(fit) == "Do this.\nQ: Why?\nA:"
    assert steps < 50


@given(st.integers(1, 200), st.lists(st.booleans(), max_size=300))
def test_the_window_stays_in_bounds_and_recovers(ceiling, refusals):
    window = Concurrency(ceiling)
    for refused in refusals:
        window.shrink() if refused else window.grow()
        assert 1 <= window.size <= ceiling
    for _ in range(25):
        for _ in range(window.size):
            window.grow()
    assert window.size == ceiling


def places(value):
    inside = value.items() if isinstance(value, dict) else enumerate(value)
    for key, each in inside:
        yield value, key
        if isinstance(each, dict | list):
            yield from places(each)


@pytest.mark.parametrize(
    ("name", "wire"),
    [
        ("vllm/m", wires.chat),
        ("vllm/m,chat=false", wires.completion),
        ("anthropic/m", wires.anthropic),
        ("google/m", wires.google),
        ("ollama/m", wires.ollama),
    ],
)
@given(JSON)
def test_any_value_anywhere_in_a_reply_gives_a_fault_or_a_reply_that_can_be_stored(name, wire, odd):
    (model,) = connect_all([f"{name},base_url=http://127.0.0.1,input_price=1,output_price=1"])
    body = wire(wires.Said("é", thinking="hm"))
    for container, key in list(places(body)):
        usual, container[key] = container[key], odd
        with suppress(EndpointError):
            reply = model.reply(Ask(Generate(Prompt("Hi"), 5)), body, frozenset())
            assert decode_reply(encode_reply(reply)) == reply
            assert isinstance(reply.text, str)
        container[key] = usual


@given(st.sampled_from([200, 301, 400, 429, 500]), JSON)
def test_any_error_body_gives_a_short_message(status, body):
    assert 0 < len(str(classify(status, body))) < 420


def test_compacting_outcomes_changes_no_result(server):
    quiz(40)
    server.answer = lambda call: Refusal(400) if call.number == 7 else mostly_right(call)
    (result,) = run(model=server.model("openai/gpt-4o"), metrics=NO_TOXICITY)
    with open_store(Path("holist-results")) as store:
        assert build_result(store, *store.evaluations()).to_dict() == result.to_dict()
