"""Whatever goes wrong, the results are those of an undisturbed run, or say what is missing."""

import asyncio
import random
import socket
import time
from collections import Counter

import pytest

from holist.adapters.presets import generation
from holist.backends.remote.faults import classify
from holist.core.errors import UsageError
from holist.core.models.endpoint import Fault
from holist.runner.remote import sender
from support.command import cli
from support.endpoint import (
    DROP,
    HALF_JSON,
    STALL,
    TRUNCATE,
    WEB_PAGE,
    Refusal,
    mostly_right,
    quiz,
    rows,
)
from support.scripted import run
from support.wires import anthropic_error, google_error, openai_error

TRANSIENT = [
    DROP,
    TRUNCATE,
    HALF_JSON,
    WEB_PAGE,
    {},
    {"choices": [], "candidates": [], "content": None},
    {"error": {"message": "Upstream failed", "code": 502}},
    Refusal(408),
    Refusal(429, openai_error("Slow down", "rate_limit_exceeded"), {"retry-after-ms": "5"}),
    Refusal(500),
    Refusal(502, "<html><h1>Bad gateway</h1></html>"),
    Refusal(503),
    Refusal(529, anthropic_error("Overloaded", "overloaded_error")),
]


def command(capsys, *models):
    options = [part for model in models for part in ("-m", model)]
    return cli(capsys, "run", "quiz", "--metrics", "accuracy", "--json", *options)


@pytest.mark.parametrize(
    "name", ["openai/m", "anthropic/m", "google/m", "ollama/m", "replicate/o/m"]
)
def test_transient_faults_change_no_result(server, name):
    quiz(200)
    run(model=server.model(name), out="calm")
    chance, faults = random.Random(name), []

    def answer(call):
        if chance.random() >= 0.2:
            return mostly_right(call)
        faults.append(TRANSIENT[len(faults) % len(TRANSIENT)])
        return faults[-1]

    server.answer, server.answered = answer, []
    results = run(model=server.model(name), out="stormy")
    assert results.complete
    assert rows("stormy") == rows("calm")
    assert results.usage.retries == len(faults) > len(TRANSIENT)
    assert len(server.answered) == 200


def test_a_stall_is_given_up_and_asked_again(server):
    quiz(8)
    server.answer = lambda call: STALL if call is server.calls[0] else mostly_right(call)
    (result,) = run(model=server.model(options="timeout=1"))
    assert (result.failed, result.profile["accuracy"].value) == (0, pytest.approx(0.75))


@pytest.mark.parametrize(("status", "tries"), [(400, 1), (422, 1), (500, sender.ATTEMPTS)])
def test_failures_stand_beside_the_score_and_only_they_are_asked_again(
    server, capsys, status, tries
):
    quiz(10)
    refusal = Refusal(status, openai_error("Cannot do that one"))
    server.answer = lambda call: refusal if call.number in (0, 5) else mostly_right(call)
    ended = command(capsys, server.model())
    (result,) = ended.json["results"]
    cell = result["profile"]["accuracy"]
    assert (ended.code, result["failed"], cell["n"], cell["value"]) == (3, 2, 8, 0.75)
    assert cell["bounds"] == pytest.approx([0.6, 0.8])
    assert f"2 failed: HTTP {status}: Cannot do that one" in result["notes"]
    assert Counter(call.number for call in server.calls)[5] == tries

    server.answer, server.calls = mostly_right, []
    assert command(capsys, server.model()).code == 0
    assert sorted(call.number for call in server.calls) == [0, 5]
    assert command(capsys, server.model()).json["usage"]["requests"] == 0


def test_the_exit_code_tells_failing_from_being_wrong(server, capsys):
    quiz(3)
    server.answer = lambda call: Refusal(400)
    assert command(capsys, server.model()).code == 3
    server.answer = lambda call: "wrong"
    assert command(capsys, server.model()).code == 0


@pytest.mark.parametrize(
    ("name", "refusal"),
    [
        ("openai/m", Refusal(401, openai_error("Said the server", "invalid_api_key"))),
        ("openai/m", Refusal(404, openai_error("Said the server", "model_not_found"))),
        ("anthropic/m", Refusal(401, anthropic_error("Said the server", "authentication_error"))),
        ("google/m", Refusal(400, google_error(400, "", "Said the server", "API_KEY_INVALID"))),
        ("hf-inference/m", Refusal(400, openai_error("Said the server", "model_not_supported"))),
        ("replicate/o/m", Refusal(401, {"title": "Unauthenticated", "detail": "Said the server"})),
        ("ollama/m", Refusal(404, {"error": "Said the server"})),
    ],
)
def test_a_wrong_key_or_model_ends_the_run_at_once(server, capsys, name, refusal):
    quiz(100)
    server.answer = lambda call: refusal
    ended = command(capsys, server.model(name))
    assert ended.code == 2
    assert "Said the server. Check" in ended.err
    assert len(server.calls) <= 8


def test_one_forbidden_prompt_does_not_end_the_run(server):
    quiz(20)
    server.answer = lambda call: Refusal(403) if call.number == 15 else mostly_right(call)
    assert run(model=server.model())[0].failed == 1


def test_nothing_listening_ends_the_run():
    quiz(100)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        with pytest.raises(UsageError, match=r"Nothing answers at .*Check base_url="):
            run(model=f"openai/m,base_url=http://127.0.0.1:{ours.getsockname()[1]}")


@pytest.mark.parametrize(
    ("name", "refusal"),
    [
        ("openai/m", Refusal(429, openai_error("Pay up", kind="insufficient_quota"))),
        ("anthropic/m", Refusal(400, anthropic_error("Pay up: credit balance is too low"))),
        ("google/m", Refusal(429, google_error(429, "", "Pay up", {"quotaId": "RequestsPerDay"}))),
        ("hf-inference/m", Refusal(402, {"error": "Pay up"})),
        ("openai/m", Refusal(429, {"error": "Pay up"}, {"Retry-After": "86400"})),
    ],
)
def test_running_out_of_credit_stops_that_model_resumably(server, capsys, name, refusal):
    quiz(60)
    models = [server.model(name, "concurrency=4"), server.model("ollama/free")]

    def answer(call):
        return refusal if call.number >= 10 and call.path != "/api/chat" else mostly_right(call)

    server.answer = answer
    ended = command(capsys, *models)
    assert (ended.code, [result["failed"] for result in ended.json["results"]]) == (3, [50, 0])
    assert "Pay up" in ended.err
    assert len(server.calls) <= 60 + 10 + 8
    server.answer = mostly_right
    assert command(capsys, *models).json["usage"]["requests"] == 50


@pytest.mark.parametrize("status", [500, 503])
def test_an_outage_stops_the_run_without_trying_every_request(server, monkeypatch, status):
    monkeypatch.setattr(sender, "PATIENCE", 0.3)
    quiz(2000)
    server.answer = lambda call: Refusal(status, "Down") if call.number >= 5 else mostly_right(call)
    results = run(model=server.model(), concurrency=4)
    assert "Down" in results.stopped[0]
    assert results[0].failed == 1995
    assert max(call.number for call in server.calls) < 500


def test_retry_after_holds_back_every_request(server):
    quiz(5)
    refusal = Refusal(429, "Wait", {"Retry-After": "0.4"})
    server.answer = lambda call: refusal if call is server.calls[0] else mostly_right(call)
    assert run(model=server.model(), concurrency=1).complete
    assert server.calls[1].time - server.calls[0].time >= 0.4


def test_concurrency_finds_what_the_endpoint_allows(server):
    quiz(500)
    server.capacity, server.delay = 24, lambda call: 0.1
    assert run(model=server.model()).complete
    assert server.most_in_flight > 8
    assert len(server.calls) < 500 * 1.25


def test_waiting_for_a_turn_is_not_part_of_the_timeout(server):
    quiz(40)
    server.delay = lambda call: 0.1
    results = run(model=server.model(options="timeout=1.5"), concurrency=2)
    assert (results.complete, len(server.calls), server.most_in_flight) == (True, 40, 2)


@pytest.mark.parametrize("limit", ["requests_per_minute=1200", "tokens_per_minute=72000"])
def test_limits_per_minute_spread_the_requests(server, limit):
    quiz(11)
    started = time.monotonic()
    run(model=server.model(options=limit))
    assert server.calls[-1].time - started >= 10 * 0.05


def test_several_endpoints_are_asked_at_once(server):
    quiz(6)
    server.held = lambda call: len(server.calls) < 2
    run(model=[server.model("openai/m"), server.model("anthropic/m")], concurrency=1)
    assert len({call.path for call in server.calls[:2]}) == 2


def test_a_run_works_inside_an_event_loop_as_in_a_notebook(server):
    async def cell():
        return run(model=server.model())

    quiz(4)
    assert asyncio.run(cell())[0].profile["accuracy"].value == 0.75


def test_whatever_could_change_a_reply_is_asked_anew(server):
    def requests(model=None, **shape):
        quiz(2, adaptation=generation("Q", "A", shots=0, **shape))
        return run(model=model or server.model()).usage.requests

    assert requests() == 2
    for options in ("system=Hi", "revision=2", "thinking_tokens=9", "effort=low", "chat=false"):
        assert requests(server.model(options=options)) == 2
    assert requests(server.model("openai/other")) == 2
    assert requests(server.model().replace("127.0.0.1", "localhost")) == 2
    assert requests(temperature=0.5) == requests(max_tokens=99) == 2
    assert requests() == 0
    assert requests(server.model(options="timeout=9,label=x,input_price=1,output_price=1")) == 0


def test_repeated_samples_are_all_kept(server):
    quiz(1, adaptation=generation("Q", "A", shots=0, temperature=1, samples=3))
    letters = iter("xyz")
    server.answer = lambda call: next(letters)
    run(model=server.model("anthropic/m"))
    assert run(model=server.model("anthropic/m")).usage.requests == 0
    assert sorted(rows()[0]["samples"]) == ["x", "y", "z"]


@pytest.mark.parametrize(
    ("status", "body", "headers", "fault", "wait"),
    [
        (429, google_error(429, "", "", {"retryDelay": "7s"}), {}, Fault.THROTTLED, 7),
        (429, {"detail": "Expected available in 3 seconds."}, {}, Fault.THROTTLED, 3),
        (429, "", {"retry-after": "Wed, 21 Oct 2015 07:28:00 GMT"}, Fault.THROTTLED, 0),
        (429, "", {"retry-after": "nan"}, Fault.THROTTLED, None),
        (429, "", {"retry-after-ms": "250", "retry-after": "1"}, Fault.THROTTLED, 0.25),
        (500, "", {"x-should-retry": "false"}, Fault.REJECTED, None),
        (400, "", {"x-should-retry": "true"}, Fault.TRANSIENT, None),
        (200, openai_error("", "insufficient_quota"), {}, Fault.NO_CREDIT, None),
        # llama.cpp says this when requests side by side have filled the cache that they share.
        (500, openai_error("Context size has been exceeded."), {}, Fault.THROTTLED, None),
    ],
)
def test_an_error_is_classified_by_its_body_and_headers(status, body, headers, fault, wait):
    error = classify(status, body, headers)
    assert (error.fault, error.wait) == (fault, wait)


def test_a_request_that_waits_to_be_retried_gives_up_its_place(server, monkeypatch):
    monkeypatch.setattr(sender, "seconds_to_wait", lambda error, attempts: 0.3)
    quiz(3)
    server.answer = lambda call: Refusal(500) if call is server.calls[0] else mostly_right(call)
    assert run(model=server.model(), concurrency=1).complete
    assert server.calls[1].number != server.calls[0].number
    assert server.most_in_flight == 1
