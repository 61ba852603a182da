"""Prices, the spending cap and batches."""

from pathlib import Path

import genai_prices
import pytest
from hypothesis import given
from hypothesis import strategies as st

from holist.backends.remote.openai import OpenAIBatches
from holist.backends.remote.prices import list_prices
from holist.core.errors import UsageError
from holist.core.models.prices import cost_usd
from holist.core.models.requests import Reply
from support import wires
from support.command import cli
from support.endpoint import DROP, Refusal, mostly_right, quiz, rows
from support.samples import save
from support.scripted import run

PRICED = "input_price=1000,output_price=2000"
EACH = (20 * 1000 + 3 * 2000) / 1e6
BATCHING = ["openai/m", "anthropic/m"]


@pytest.mark.parametrize(
    ("provider", "name"),
    [("openai", "gpt-4o-mini"), ("anthropic", "claude-sonnet-4-5"), ("google", "gemini-2.5-pro")],
)
@given(st.integers(0, 300_000), st.integers(0, 9999), st.integers(0, 9999))
def test_costs_agree_with_genai_prices(provider, name, uncached, cached, output):
    usage = genai_prices.Usage(
        input_tokens=uncached + cached, cache_read_tokens=cached, output_tokens=output
    )
    expected = genai_prices.calc_price(usage, name, provider_id=provider).total_price
    reply = Reply(prompt_tokens=uncached + cached, cache_read_tokens=cached, output_tokens=output)
    assert cost_usd(list_prices(provider, name), reply) == pytest.approx(float(expected))


def test_a_dry_run_gives_each_price_or_says_that_it_is_unknown(server, capsys):
    quiz(10)
    names = ["openai/gpt-4o-mini", "openai/mine", f"google/mine,{PRICED}", "vllm/mine"]
    models = [server.model(name) for name in names]
    listed, unknown, supplied, own = run(model=models, dry_run=True).forecasts
    assert (listed.requests, listed.max_output_tokens) == (10, 320)
    assert listed.cost_usd == pytest.approx((listed.prompt_tokens * 0.15 + 320 * 0.6) / 1e6)
    assert supplied.cost_usd == pytest.approx((supplied.prompt_tokens + 2 * 320) / 1000)
    assert (unknown.cost_usd, unknown.billed, own.cost_usd, own.billed) == (None, True, None, False)
    shown = cli(capsys, "run", "quiz", "-m", models[1], "--metrics=accuracy", "--dry-run").out
    assert "unknown" in shown
    assert "input_price=" in shown
    assert not server.calls


def test_usage_is_this_invocations_and_the_metric_counts_stored_replies(server):
    quiz(10)
    unpriced = run(model=server.model(), metrics="efficiency", limit=4)
    assert unpriced.usage.cost_usd is None
    assert "cost_usd" not in unpriced[0].metrics
    results = run(model=server.model(options=PRICED), metrics="efficiency")
    assert results.usage.cost_usd == pytest.approx(6 * EACH)
    assert results[0].metrics["cost_usd"].value == pytest.approx(10 * EACH)
    assert results[0].metrics["cost_per_1000"].value == pytest.approx(1000 * EACH)


@pytest.mark.parametrize("cap", [0, 0.3, 1, 1.7])
def test_the_cap_is_never_passed_by_all_the_models_together(server, cap):
    quiz(50)
    models = [server.model(name, PRICED) for name in BATCHING]
    server.delay = lambda call: 0.005
    results = run(model=models, max_cost=cap)
    assert cap - 0.25 < len(server.calls) * EACH <= cap
    assert not results.complete
    assert "--max-cost" in results.stopped[0]
    assert run(model=models).complete
    assert len(server.calls) == 100


@pytest.mark.parametrize("turns", [1, 2])
def test_judges_leave_room_under_the_cap_for_the_model_s_longest_reply(server, turns):
    talks = [{"turns": [f"{n}.{turn}" for turn in range(turns)]} for n in range(40 // turns)]
    server.answer = lambda call: "[[5]]" if "[[" in call.prompt else "Yes."
    # Each of the model's requests holds $2 of the $2.20, and costs $0.003.
    results = run(
        str(save(Path("talks.jsonl"), talks)),
        server.model(options="input_price=0,output_price=1000"),
        judges=[server.model("openai/judge", "input_price=500,output_price=0")],
        rubric="Be kind.",
        max_tokens=2000,
        max_cost=2.2,
        concurrency=1,
    )
    assert results.complete
    assert results.usage.cost_usd == pytest.approx(40 * (0.003 + 0.01))


def test_replies_without_counts_are_charged_at_their_most(server):
    quiz(50)
    server.answer = lambda call: wires.chat(wires.Said("1")) | {"usage": None}
    results = run(model=server.model(options=PRICED), max_cost=1)
    assert 0 < len(server.calls) < 1 / (32 * 2000 / 1e6)
    assert (results.usage.cost_usd, results.usage.unpriced) == (None, len(server.calls))


@pytest.mark.parametrize(
    ("name", "options", "advice"),
    [
        ("openai/mine", {"max_cost": 1}, "input_price="),
        ("openai/gpt-4o", {"max_cost": -1}, "0 or more"),
        ("google/m", {"batch": True}, "no batch interface"),
        ("vllm/m", {"batch": True}, "is for openai"),
    ],
)
def test_what_cannot_be_done_is_refused_before_spending(server, name, options, advice):
    quiz(1)
    with pytest.raises(UsageError, match=advice):
        run(model=server.model(name), **options)
    assert not server.calls


@pytest.mark.parametrize("name", BATCHING)
def test_a_batch_gives_the_same_results_at_half_the_price(server, name, monkeypatch):
    monkeypatch.setattr(OpenAIBatches, "most_requests", 7)
    quiz(20)
    results = run(model=server.model(name, PRICED), batch=True, out="batch")
    assert (len(server.jobs), server.calls) == (3 if "openai" in name else 1, [])
    assert results.usage.cost_usd == pytest.approx(20 * EACH / 2)
    run(model=server.model(name), out="live")
    assert rows("batch") == rows("live")


@pytest.mark.parametrize("name", BATCHING)
def test_a_batch_adapts_and_leaves_its_failures_to_the_next_run(server, name):
    error = wires.openai_error if "openai" in name else wires.anthropic_error

    def answer(call):
        if "temperature" in call.body:
            return Refusal(400, error("`temperature` is deprecated for this model."))
        return {1: DROP, 2: Refusal(400, error("Not that one"))}.get(call.number, "4")

    quiz(5)
    server.answer = answer
    (result,) = run(model=server.model(name), batch=True)
    assert [row["status"] for row in rows()] == ["ok", "failed", "failed", "ok", "ok"]
    assert any("temperature" in note for note in result.notes)
    server.answer = mostly_right
    assert run(model=server.model(name), batch=True).complete
    assert [len(job["answers"]) for job in server.jobs.values()] == [5, 5, 2]


def test_a_job_that_cannot_be_read_is_kept_and_one_that_is_gone_is_not(server):
    quiz(4)
    server.poll_faults = [500] * 12
    assert "job-0 could not be read" in run(model=server.model(), batch=True).stopped[0]
    server.poll_faults = [404]
    assert run(model=server.model(), batch=True)[0].failed == 4
    assert len(server.jobs) == 1
    assert run(model=server.model(), batch=True).complete


@pytest.mark.parametrize("most_in_a_job", [4, 1000])
def test_a_batch_over_the_queue_s_limit_goes_in_parts_in_turn(server, monkeypatch, most_in_a_job):
    monkeypatch.setattr(OpenAIBatches, "most_requests", most_in_a_job)
    quiz(40)
    server.queue_limit = 11
    results = run(model=server.model(options=PRICED), batch=True, max_cost=10)
    assert results.complete
    assert sum(len(job["answers"]) for job in server.jobs.values()) == 40
    assert results.usage.cost_usd == pytest.approx(40 * EACH / 2)


def test_a_queue_that_others_have_filled_stops_the_run(server):
    quiz(8)
    server.queue_limit = 0
    assert "queue has no room" in run(model=server.model(), batch=True).stopped[0]
    assert len(server.jobs) == 4


def test_a_batch_keeps_under_the_cap(server):
    quiz(50)
    results = run(model=server.model(options=PRICED), batch=True, max_cost=0.5)
    assert 0 < results.usage.cost_usd <= 0.5
    assert "--max-cost" in results.stopped[0]


def test_a_batch_takes_one_job_for_each_turn_and_one_for_the_judge(server):
    talks = [{"turns": [f"{n}.{turn}" for turn in range(n + 1)]} for n in range(3)]
    server.answer = lambda call: "[[5]]" if "[[" in call.prompt else "Yes."
    options = {"rubric": "Be kind.", "judges": [server.model("openai/judge")], "batch": True}
    assert run(str(save(Path("talks.jsonl"), talks)), server.model(), **options).complete
    assert ([len(job["answers"]) for job in server.jobs.values()], server.calls) == (
        [3, 2, 1, 6],
        [],
    )


def test_a_later_turn_s_job_is_read_by_a_run_without_batches(server):
    talks = str(save(Path("talks.jsonl"), [{"turns": ["Hello", "Why?", "Sure?"]}]))

    def answer(call):
        server.poll_faults = [500] * 12 * (call.prompt == "Why?")
        return "Yes."

    server.answer = answer
    assert "job-1 could not be read" in run(talks, server.model(), "bias", batch=True).stopped[0]
    assert run(talks, server.model(), "bias").complete
    assert (len(server.jobs), [call.prompt for call in server.calls]) == (2, ["Sure?"])
