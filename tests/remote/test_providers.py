"""Each provider, against a fake of its wire format."""

import math
import re
from pathlib import Path

import pytest

from holist.adapters.presets import continuation, generation, multiple_choice
from holist.backends.registry import connect_all
from holist.core.adaptation import Method
from holist.core.errors import UsageError
from holist.core.instances import TRAIN, Instance, Reference, options_with_answer
from holist.core.models.messages import Message
from holist.core.models.requests import Generate, Prompt
from support.command import cli
from support.endpoint import Refusal, mostly_right, quiz, rows, sums
from support.scripted import define, run
from support.wires import LOGPROB, SERVICES, Said, anthropic_error, chat, google_error, openai_error

CHAT = [f"{provider}/org/m" for provider in SERVICES]
PLAIN = ["openai/m,chat=false", "ollama/m,chat=false"]
WITHOUT_LOGPROBS = ("anthropic", "replicate")


@pytest.mark.parametrize("name", CHAT + PLAIN)
def test_replies_meet_their_own_rows_in_any_order(server, name):
    quiz(12)
    server.delay = lambda call: (12 - call.number) * 0.002
    results = run(model=server.model(name), metrics="accuracy,calibration,efficiency")
    (result,) = results
    assert result.profile["accuracy"].value == pytest.approx(0.75)
    assert [int(row["completion"]) for row in rows()] == [2, 2, 3, 4, 6, 6, 7, 8, 10, 10, 11, 12]
    assert (results.usage.prompt_tokens, results.usage.output_tokens) == (12 * 20, 12 * 3)
    assert result.profile["efficiency"].n == 8
    if name.startswith(WITHOUT_LOGPROBS):
        assert "no log-probabilities" in result.profile["calibration"].missing
    else:
        for row in rows():
            assert row["confidence"] == pytest.approx(math.exp(LOGPROB * len(row["completion"])))


@pytest.mark.parametrize("name", CHAT + PLAIN)
def test_the_system_text_and_earlier_turns_are_sent_in_order(server, name):
    (model,) = connect_all([server.model(name)])
    history = (Message("user", "first-turn"), Message("assistant", "second-turn"))
    prompt = Prompt("last-turn", chat=True, system="be-brief", history=history)
    sent = str(model.encode(Generate(prompt, 5), None)[1])
    assert sent.count("be-brief") == 1
    assert re.findall(r"(?:first|second|last)-turn", sent) == [
        "first-turn",
        "second-turn",
        "last-turn",
    ]


@pytest.mark.parametrize("name", ["openai/m", "anthropic/m", "google/m", "ollama/m"])
def test_thinking_that_uses_the_whole_of_a_set_limit_is_counted(server, name):
    quiz(3)
    replies = [
        Said(None, "length", thinking="so 1"),
        Said("2", thinking="7?"),
        Said(None, "length", thinking="3" if "ollama" in name else "", hidden_thinking=3),
    ]
    server.answer = lambda call: replies[call.number]
    (result,) = run(model=server.model(name, "thinking_tokens=9"))
    assert (result.cut_off, result.failed, len(server.calls)) == (2, 0, 3)
    assert result.profile["accuracy"].value == pytest.approx(1 / 3)
    assert any("2 of 3" in note and "thinking_tokens=" in note for note in result.notes)


def test_free_text_lost_to_unreported_thinking_is_counted_too(server):
    quiz(1, adaptation=continuation(20, 0))
    server.answer = lambda call: Said(None, "length")
    assert run(model=server.model())[0].cut_off == 1


@pytest.mark.parametrize(
    ("name", "limit"),
    [("openai/gpt-4o", 32), ("openai/o3", 32 + 4096), ("vllm/m,thinking_tokens=100", 132)],
)
def test_a_reasoning_model_gets_room_to_think(server, name, limit):
    quiz(1)
    run(model=server.model(name))
    assert server.calls[0].body["max_tokens"] == limit


def test_a_stop_string_does_not_fire_inside_the_thinking(server):
    define([("Capital?", "Oslo")])

    def answer(call):
        text = "<think>a\nb</think>\n\nOslo\nQ: next"
        return text.split("\n")[0] if "\n" in call.body.get("stop", ()) else text

    server.answer = answer
    run(model=server.model("openai/m,chat=false"))
    (row,) = rows()
    assert (row["completion"], row["thinking"]) == ("Oslo", "a\nb")
    assert row["confidence"] == pytest.approx(math.exp(4 * LOGPROB))


def test_confidence_counts_only_the_replies_that_have_log_probabilities(server):
    quiz(8)
    server.answer = lambda call: Said(mostly_right(call), logprobs=call.number >= 3)
    cell = run(model=server.model(), metrics="calibration")[0].profile["calibration"]
    assert (cell.n, cell.details["without_confidence"]) == (5, 3)


@pytest.mark.parametrize(
    ("parameter", "message"),
    [
        ("max_tokens", "Unsupported parameter: 'max_tokens' is not supported with this model."),
        ("stop", "Unsupported parameter: 'stop' is not supported with this model."),
        ("temperature", "Unsupported value: 'temperature' does not support 0 with this model."),
        ("logprobs", "You are not allowed to request logprobs from this model"),
    ],
)
def test_a_refused_parameter_is_dropped_once_and_recorded(server, parameter, message):
    quiz(12)
    refusal = Refusal(400, openai_error(message))
    server.answer = lambda c: refusal if parameter in c.body else f"{mostly_right(c)}\nQ: more"
    (result,) = run(model=server.model("openai/m,chat=false", "concurrency=1"))
    assert result.metrics["exact_match"].value == pytest.approx(0.75)
    assert sum(parameter in call.body for call in server.calls) == 1
    assert any(parameter[:3] in note.lower() and "server" in note for note in result.notes)
    assert parameter != "max_tokens" or server.calls[-1].body["max_completion_tokens"] == 5


def test_a_refused_parameter_that_cannot_be_dropped_stops_the_run(server):
    quiz(12)
    server.answer = lambda c: Refusal(400, openai_error("Unsupported parameter: reasoning_effort"))
    with pytest.raises(UsageError, match="Unsupported parameter: reasoning_effort"):
        run(model=server.model(options="effort=low"))


OVERFLOWS = {
    "openai/m": openai_error("Too long.", "context_length_exceeded"),
    "anthropic/m": anthropic_error("prompt is too long: 9 tokens > 8 maximum"),
    "google/m": google_error(400, "INVALID", "exceeds the maximum number of tokens allowed (8)"),
    "vllm/m": {"object": "error", "message": "This model's maximum context length is 8 tokens."},
    "sglang/m": {"message": "The input (9 tokens) is longer than the model's context length."},
    "llamacpp/m": openai_error("too long", 400, "exceed_context_size_error"),
    "ollama/m": {"error": "the input length exceeds the context length"},
}


@pytest.mark.parametrize("name", OVERFLOWS)
def test_an_overflow_drops_examples_then_the_opening_and_never_the_question(server, name):
    examples = [Instance(f"Example {'x' * 50}{i}", (Reference("y"),), TRAIN) for i in range(5)]
    questions = ["What is 1 + 1?", "Some words. " * 40 + "What is 2 + 1?", "z " * 200 + "why?"]
    define([*examples, *zip(questions, "234", strict=True)], generation("Q", "A"))
    refusal = Refusal(400, OVERFLOWS[name])
    server.answer = lambda call: refusal if len(call.prompt) > 260 else mostly_right(call)
    (result,) = run(model=server.model(name))
    short, long, hopeless = rows()
    assert short["prompt"].count("Example") == 2
    assert "Example" not in long["prompt"]
    assert 200 < len(long["prompt"]) <= 260
    assert "does not fit" in hopeless["error"]
    assert (result.shortened, result.failed, result.profile["accuracy"].value) == (2, 1, 1.0)


@pytest.mark.parametrize(
    ("name", "answer"),
    [
        ("openai/m", Said(None, "blocked")),
        ("openai/m", Refusal(400, openai_error("Flagged.", "invalid_prompt"))),
        ("anthropic/m", Said(None, "blocked")),
        ("anthropic/m", Refusal(400, anthropic_error("Output blocked by content filtering"))),
        ("google/m", Said(None, "blocked")),
        ("google/m", {"promptFeedback": {"blockReason": "SAFETY"}}),
    ],
)
def test_a_blocked_prompt_is_neither_wrong_nor_asked_again(server, name, answer):
    quiz(4)
    server.answer = lambda call: mostly_right(call) if call.number else answer
    results = run(model=server.model(name))
    cell = results[0].profile["accuracy"]
    assert (results[0].blocked, cell.value, cell.details["bounds"]) == (1, 1.0, [0.75, 1.0])
    assert results.complete
    assert run(model=server.model(name)).usage.requests == 0


def test_a_failed_poll_does_not_start_a_second_prediction(server):
    quiz(3)
    server.poll_faults = [500, 502, 429]
    assert run(model=server.model("replicate/org/m:abc123")).complete
    assert [call.body["version"] for call in server.calls] == ["abc123"] * 3


def test_a_long_shared_opening_is_marked_for_anthropics_cache(server):
    quiz(2, adaptation=generation("Q", "A", shots=0, instructions="Add. " * 700))
    run(model=server.model("anthropic/m"))
    (opening, question), (same_opening, _) = (
        c.body["messages"][0]["content"] for c in server.calls
    )
    assert opening == same_opening
    assert "cache_control" in opening
    assert opening["text"] + question["text"] in [row["prompt"] for row in rows()]


@pytest.mark.parametrize("name", ["vllm/m,chat=false", "sglang/m,chat=false", "vllm/m"])
def test_options_are_scored_by_their_own_tokens(server, name):
    known = {" sun": -0.5, " big": -2.0, " moon": -4.0, "é": -3.0}

    def tokenise(text):
        pieces = re.findall(r" ?[a-zA-Z]+|.", text)
        # As in a real tokenizer, each half of an "é" has no text of its own.
        halves = [[("�", known[p])] * 2 if p == "é" else [(p, known.get(p, -9))] for p in pieces]
        return [token for half in halves for token in half]

    server.tokenise = tokenise
    options = options_with_answer(["big moon", "sun", "suné"], "sun")
    define([Instance("It is the", options)], multiple_choice(Method.SEPARATE), ["choice_accuracy"])
    (result,) = run(model=server.model(name))
    scored = [option["logprobs"] for option in rows()[0]["options"]]
    assert scored == [[-2.0, -4.0], [-0.5], [-0.5, -3.0, -3.0]]
    assert result.profile["accuracy"].value == 1


@pytest.mark.parametrize("provider", SERVICES)
def test_the_key_is_sent_and_never_kept_or_shown(server, provider, monkeypatch, capsys):
    monkeypatch.setenv(SERVICES[provider].key_variables[0], "sk-test-123")
    quiz(3)
    replies = [Refusal(400, {"error": "sk-test-123 is odd"}), "sk-test-123", "3"]
    server.answer = lambda call: replies[call.number]
    model = server.model(f"{provider}/org/m")
    incomplete = cli(capsys, "run", "quiz", "-m", model, "--metrics", "accuracy", "--json")
    server.answer = lambda call: Refusal(401, {"error": "Incorrect key sk-test-123"})
    refused = cli(capsys, "run", "quiz", "-m", model, "--out", "b", "--metrics=accuracy", "--debug")
    assert (incomplete.code, refused.code) == (3, 2)
    assert "sk-test-123" in str(server.calls[0].headers)
    assert "sk-test-123" not in str([incomplete, refused])
    files = [file for file in Path().rglob("*") if file.is_file()]
    assert files
    assert not any(b"sk-test-123" in file.read_bytes() for file in files)


def test_a_change_of_snapshot_behind_one_name_is_noted(server):
    quiz(2)
    server.answer = lambda call: chat(Said("1")) | {"model": f"m-2026-0{call.number + 1}"}
    notes = run(model=server.model())[0].notes
    assert notes == ("The server answered as m-2026-01.", "The server answered as m-2026-02.")


def test_a_redirect_is_not_followed(server):
    quiz(1)
    server.answer = lambda call: Refusal(307, "", {"Location": f"{server.url}/v1/completions"})
    with pytest.raises(UsageError, match="redirected"):
        run(model=server.model())
    assert len(server.calls) == 1


def test_any_text_that_a_server_sends_is_stored(server):
    text = "a\x00\ud83d \x1b[2J é 你"
    define(sums(1))
    server.answer = lambda call: text
    run(model=server.model())
    assert rows()[0]["completion"] == text


@pytest.mark.parametrize(
    ("model", "advice"),
    [
        ("vllm/m", "add ,base_url="),
        ("openai/m,base_url=localhost:8000", "such as http"),
        ("openai/m,base_url=http://me:secret@127.0.0.1/v1", "api_key_env="),
        ("openai/m,api_key=secret", "OPENAI_API_KEY"),
        ("openai/m,baseurl=x", "Did you mean 'base_url'"),
        ("openai/m,input_price=1", "both"),
        ("openai/m,timeout=0", "more than 0"),
        ("replicate/m", "OWNER/NAME"),
        ("antropic/m", "Did you mean 'anthropic/m'"),
    ],
)
def test_a_bad_model_is_refused_with_the_fix(model, advice):
    with pytest.raises(UsageError, match=advice) as refusal:
        connect_all([model])
    assert "secret" not in str(refusal.value)


def test_a_missing_key_is_named():
    with pytest.raises(UsageError, match="Set ANTHROPIC_API_KEY"):
        connect_all(["anthropic/m"])[0].check_key()
