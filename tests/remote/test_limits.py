"""Output limits that rise for thinking and fall to fit, against servers that keep to them."""

import random
import sqlite3
from contextlib import closing

import pytest

from holist.adapters.presets import generation
from holist.backends.remote.faults import classify
from holist.core.models.endpoint import Fault, Room
from support import wires
from support.endpoint import Refusal, limit_of, quiz, rows
from support.scripted import define, run
from support.wires import Said

RAN_OUT = Refusal(
    400,
    wires.openai_error(
        "Could not finish the message because max_tokens or model output limit was reached. "
        "Please try again with higher max_tokens."
    ),
)
SGLANG = (
    "Requested token count exceeds the model's maximum context length of {window} tokens. You "
    "requested a total of {total} tokens: {prompt} tokens from the input messages and {limit} "
    "tokens for the completion. Please reduce the number of tokens in the input messages or the "
    "completion to fit within the limit."
)
OLD_VLLM = (
    "This model's maximum context length is {window} tokens. However, you requested {total} tokens "
    "({prompt} in the messages, {limit} in the completion). Please reduce the length of the "
    "messages or completion."
)
TOO_LARGE = (
    "Request too large for model `m` in organization `o` service tier `on_demand` on tokens per "
    "minute (TPM): Limit 6000, Requested 15041, please reduce your message size."
)
GROQ = "Please reduce the length of the messages or completion."


def thinker(needs, cut_off=None):
    def answer(call):
        if limit_of(call) <= needs(call.number):
            return cut_off or Said(None, "length", thinking="Hm", output_tokens=limit_of(call))
        return Said(str(call.number + 1), thinking="Hm", output_tokens=needs(call.number) + 1)

    return answer


def limits(server):
    return [limit_of(call) for call in server.calls]


@pytest.mark.parametrize(
    "name", ["ollama/gemma4", "vllm/m", "openai/m,api=responses", "anthropic/m", "google/m"]
)
def test_an_unfamiliar_thinker_is_found_out_by_its_first_reply(server, name):
    quiz(30)
    server.answer = thinker(lambda number: 300)
    results = run(model=server.model(name))
    assert results[0].profile["accuracy"].value == 1
    assert limits(server) == [32] + [32 + 4096] * 30
    assert results.usage.output_tokens == 32 + 30 * 301
    assert any("4,096 tokens" in note for note in results[0].notes)


def test_what_was_learnt_is_in_the_next_forecast_and_is_not_paid_for_again(server):
    quiz(6)
    server.answer = thinker(lambda number: 300)
    run(model=server.model(), limit=2)
    assert run(model=server.model(), dry_run=True).forecasts[0].max_output_tokens == 4 * 4128
    run(model=server.model())
    assert limits(server) == [32] + [4128] * 6


def test_an_answer_that_thinking_cut_short_is_asked_for_again(server):
    define([("What is 1233 + 1?", "1234")])
    short, whole = Said("12", "length", thinking="Hm"), Said("1234", thinking="Hm")
    server.answer = lambda call: short if limit_of(call) == 32 else whole
    assert run(model=server.model())[0].profile["accuracy"].value == 1


@pytest.mark.parametrize("cut_off", [None, RAN_OUT], ids=["by 200", "by 400"])
@pytest.mark.parametrize("batch", [False, True])
def test_the_allowance_rises_twice_and_then_a_reply_is_cut_off(server, cut_off, batch):
    quiz(8)
    server.answer = thinker(lambda number: [300, 9000, 300, 10**6][number % 4], cut_off)
    results = run(model=server.model(), batch=batch)
    (result,) = results
    assert (results.complete, result.cut_off, result.failed) == (True, 2, 0)
    assert (result.profile["accuracy"].value, result.profile["accuracy"].n) == (0.75, 8)
    assert any("2 of 8" in note and "thinking_tokens=" in note for note in result.notes)


@pytest.mark.parametrize(
    ("options", "max_tokens", "sent"),
    [("thinking_tokens=0", 32, 32), ("thinking_tokens=50", 32, 82), ("effort=low", 16000, 20096)],
)
def test_a_limit_that_was_chosen_stands(server, options, max_tokens, sent):
    quiz(2)
    server.answer = thinker(lambda number: 10**6)
    assert run(model=server.model(options=options), max_tokens=max_tokens)[0].cut_off == 2
    assert limits(server) == [sent, sent]


def test_a_cap_with_no_room_for_thinking_stops_the_run_and_scores_nothing(server):
    quiz(20)
    server.answer = thinker(lambda number: 300)
    results = run(model=server.model(options="input_price=0,output_price=100"), max_cost=0.1)
    assert (len(server.calls), results.complete, results[0].cut_off) == (1, False, 0)
    assert results[0].profile["accuracy"].value is None
    assert "4,128 tokens of thinking and answer, could cost $0.413" in results.stopped[0]


@pytest.mark.parametrize("batch", [False, True])
@pytest.mark.parametrize("long", [100, 10_000])
def test_asking_again_gives_no_sample_a_second_chance(server, batch, long):
    quiz(200)
    draws = random.Random(0)

    def answer(call):
        if draws.random() < 0.5:
            return Said(str(call.number + 1), thinking="Hm")
        return Said("0", thinking="Hm") if limit_of(call) > long else Said(None, "length")

    server.answer = answer
    (result,) = run(model=server.model(), temperature=1, batch=batch)
    assert result.profile["accuracy"].value == pytest.approx(0.5, abs=0.1)


def test_a_set_allowance_and_the_usual_one_share_no_replies(server):
    quiz(3)
    server.answer = thinker(lambda number: 300)
    results = run(model=[server.model(), server.model(options="thinking_tokens=0")])
    assert [each.profile["accuracy"].value for each in results] == [1, 0]


def test_a_store_of_the_release_resumes_with_a_set_allowance(server):
    quiz(3)
    run(model=server.model())
    # The release gave both one identity, and recorded no corrections.
    with closing(sqlite3.connect("holist-results/holist.db")) as store, store:
        store.execute("UPDATE evaluations SET body = json_remove(body, '$.corrections')")
    assert run(model=server.model(options="thinking_tokens=0")).usage.requests == 0


def test_a_second_rise_that_the_cap_could_never_pay_for_is_a_cut_off(server):
    quiz(2)
    server.answer = thinker(lambda number: 6000)
    results = run(model=server.model("openai/o3", "input_price=0,output_price=10"), max_cost=0.15)
    assert (results.complete, results[0].cut_off, limits(server)) == (True, 2, [4128] * 2)


def test_a_rise_that_the_account_s_rate_refuses_leaves_a_cut_off(server):
    quiz(4)
    think, refusal = thinker(lambda n: 9000 * (n % 2)), Refusal(413, wires.openai_error(TOO_LARGE))
    server.answer = lambda call: refusal if limit_of(call) > 6000 else think(call)
    results = run(model=server.model())
    assert (results.complete, results[0].profile["accuracy"].value) == (True, 0.5)


@pytest.mark.parametrize("thinks", [True, False])
def test_thinking_that_the_template_opened_is_not_graded(server, thinks):
    def answer(call):
        if "OK" in call.prompt:
            return "Easy.</think>OK" if thinks else "OK"
        if limit_of(call) == 32:
            return Said("Let me see. 0", "length")
        return f"Let me see. 0</think>{call.number + 1}"

    quiz(5)
    server.answer = answer
    assert run(model=server.model("vllm/olmo"))[0].profile["accuracy"].value == thinks
    assert len(server.calls) == 5 + 1 + thinks


def test_the_parts_of_a_halved_batch_get_what_the_first_has_taught(server):
    quiz(20)
    server.answer, server.queue_limit = thinker(lambda number: 300), 5
    assert run(model=server.model(), batch=True).usage.requests == 25


def windowed(window, message):
    """A word is a token. Only a reply that saw the prompt's opening is right."""

    def answer(call):
        prompt, limit = len(call.prompt.split()), limit_of(call)
        if prompt + limit > window:
            said = message.format(window=window, prompt=prompt, limit=limit, total=prompt + limit)
            return Refusal(400, {"object": "error", "message": said})
        return "Oslo" if "Oslo" in call.prompt else "Unknown"

    return answer


def long_question(words):
    return [(f"The city is Oslo. {'Filler words. ' * (words // 2)}Which city?", "Oslo")]


@pytest.mark.parametrize("message", [SGLANG, OLD_VLLM, GROQ])
@pytest.mark.parametrize("max_tokens", [1024, 32768])
@pytest.mark.parametrize("batch", [False, True])
def test_the_limit_is_lowered_before_the_input_is_cut(server, message, max_tokens, batch):
    define(long_question(4400))
    server.answer = windowed(8192, message)
    (result,) = run(model=server.model("openai/qwen3"), max_tokens=max_tokens, batch=batch)
    assert result.profile["accuracy"].value == 1
    assert [note for note in result.notes if "window" in note] == [
        "1 of 1 replies had a lower token limit, to fit the model's window or its longest reply."
    ]


def test_an_input_that_leaves_a_reply_no_room_is_cut_by_little(server):
    define(long_question(8100))
    server.answer = windowed(8192, SGLANG)
    (result,) = run(model=server.model("sglang/qwen3"))
    assert any("lost the start" in note for note in result.notes)
    assert len(server.calls[-1].prompt.split()) > 6000
    assert limit_of(server.calls[-1]) >= 8192 // 8


def test_examples_go_before_the_answer_loses_its_room(server):
    examples = [(f"{'Filler words. ' * 150}Which city? {n}", "Oslo") for n in range(12)]
    define(examples, generation("Q", "A", shots=5), holds_out_examples=True)
    server.answer = windowed(2048, SGLANG)
    (result,) = run(model=server.model("sglang/m"), max_tokens=1000, limit=1)
    assert limits(server)[-1] == 1000
    assert any("lost examples" in note for note in result.notes)


def test_a_limit_above_vllm_s_window_is_lowered_to_it(server):
    quiz(5)
    said = "max_tokens={} cannot be greater than max_model_len=max_total_tokens=4096. Please"
    server.answer = lambda call: (
        Refusal(400, wires.openai_error(said.format(limit_of(call))))
        if limit_of(call) > 4096
        else str(call.number + 1)
    )
    assert run(model=server.model("vllm/qwen3"))[0].profile["accuracy"].value == 1
    assert set(limits(server)) == {4128, 4096}


@pytest.mark.parametrize(
    ("message", "room"),
    [
        (
            "max_tokens is too large: 6000. This model supports at most 4096 completion tokens, "
            "whereas you provided 6000.",
            Room(4096),
        ),
        (
            "max_tokens: 100000 > 64000, which is the maximum allowed number of output tokens",
            Room(64000),
        ),
        (
            "InternalError.Algo.InvalidParameter: Range of max_tokens should be [1, 8192]",
            Room(8192),
        ),
        (
            "'max_tokens' or 'max_completion_tokens' is too large: 4096. This model's maximum "
            "context length is 32768 tokens and your request has 30850 input tokens (4096 > 32768 "
            "- 30850).",
            Room(32768 - 30850 - 8, 32768),
        ),
        (
            "input length and `max_tokens` exceed context limit: 198000 + 8192 > 200000",
            Room(2000 - 8, 200000),
        ),
        (
            "This model's maximum context length is 8192 tokens. However, you requested 4096 "
            "output tokens and your prompt contains at least 4097 input tokens",
            Room(),
        ),
        ("This model's maximum prompt length is 131072 but the request contains 537812.", None),
        ("Input is too long for requested model.", None),
        ("prompt is too long: 213462 tokens > 200000 maximum", None),
    ],
)
def test_each_wording_gives_the_room_that_it_states(message, room):
    error = classify(400, wires.openai_error(message))
    assert (error.fault, error.room) == (Fault.OVERFLOW, room)


@pytest.mark.parametrize(
    ("status", "said"), [(413, TOO_LARGE), (429, TOO_LARGE), (413, "Request Entity Too Large")]
)
def test_a_request_too_large_for_the_account_or_a_gateway_fails_whole(server, status, said):
    define(long_question(200))
    server.answer = lambda call: Refusal(status, wires.openai_error(said))
    run(model=server.model())
    assert (len(server.calls), rows()[0]["status"]) == (1, "failed")
