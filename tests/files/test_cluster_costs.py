"""Clusters set a cell's interval. They change no cost, no wait and no request."""

from pathlib import Path

import pytest

import holist
from holist.core.models.requests import Reply
from support.endpoint import serving
from support.scripted import run


def write(customers, answer=lambda n: f"Town {n}"):
    rows = [f"Where is he in case {n},{answer(n)},{name}" for n, name in enumerate(customers)]
    Path("q.csv").write_text("\n".join(["question,answer,customer", *rows]))


def run_file(model="scripted/m", metrics="accuracy,efficiency", **options):
    return run("q.csv", model, metrics, input="question", **options)


def test_cost_and_tokens_are_totals_over_rows_however_unequal_the_clusters(model):
    write(["big"] * 45 + list("abcde"))

    def answer(request):
        tokens = 10_000 if int(request.prompt.input.split()[-1]) < 45 else 100
        return Reply("Oslo", prompt_tokens=tokens, output_tokens=1)

    model.answer = answer
    priced = "scripted/m,input_price=1,output_price=0"
    results = run_file(priced, cluster="customer", require="cost<=3")
    cost, tokens = (results[0].metrics[name] for name in ("cost_per_1000", "num_prompt_tokens"))
    assert (cost.value, tokens.value, cost.n) == pytest.approx((9.01, 9010, 6))
    assert results.decision.pick is None


def test_latency_is_by_the_row_and_keeps_its_interval(model):
    write("abc" * 10)
    plain = run_file()[0].metrics["latency_p50"]
    model.asked.clear()
    assert run_file(cluster="customer")[0].metrics["latency_p50"] == plain
    assert (plain.n, plain.ci, model.asked) == (8, (0.25, 0.25), [])
    assert run_file(cluster="customer", out="new")[0].metrics["latency_p50"] == plain


def test_adding_clusters_asks_no_other_original_again():
    write([f"c{n // 6}" for n in range(60)])
    with serving() as server:
        server.answer = lambda call: "Oslo"
        options = {"model": server.model(), "metrics": "accuracy,robustness"}
        assert run_file(**options).usage.requests == 2 * 60 + 50
        assert run_file(**options, cluster="customer").usage.requests == 0


def test_confusions_count_rows_and_a_count_of_clusters_says_so():
    @holist.model
    def always(prompt):
        return "account"

    write("aaaaabbbbbcc", lambda n: ("refund", "account")[n % 2])
    (result,) = run_file(always, "accuracy", cluster="customer", task="classify")
    assert result.profile["accuracy"].details["confusion"]["refund"] == {"account": 6}
    (result,) = run_file(always, "bias", cluster="customer", task="qa")
    assert "0 of 3 clusters" in result.profile["bias"].missing
