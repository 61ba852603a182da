"""What is asked, what is not asked again, and what an interruption keeps."""

from itertools import count

import pytest

import holist
from holist.core.instances import TRAIN, Instance, Reference
from holist.core.models.requests import failure
from holist.runner.timing import TIMED_BY_DEFAULT
from support.command import python
from support.scripted import NO_TOXICITY, define, generation, run

ROWS = [(f"Is it the number {number}?", str(number)) for number in range(10)]


def echo(request):
    return request.prompt.input.split()[-1].strip("?")


@pytest.fixture(autouse=True)
def quiz(model):
    define(ROWS)
    model.answer = echo


def test_replies_in_any_order_meet_their_own_rows():
    assert run()[0].profile["accuracy"].value == 1


def test_a_finished_run_repeats_with_no_request_and_show_agrees(model):
    first = run(metrics=NO_TOXICITY)
    asked = len(model.asked)
    again = run(metrics=NO_TOXICITY)
    assert (again.usage.requests, again.usage.cached, len(model.asked)) == (0, asked, asked)
    assert first.results == again.results == holist.show().results


def test_an_interrupted_run_asks_only_for_the_rest(model):
    def interrupt(request):
        if len(model.asked) == 6:
            raise KeyboardInterrupt
        return echo(request)

    model.answer = interrupt
    with pytest.raises(KeyboardInterrupt):
        run()
    (shown,) = results = holist.show()
    assert (results.complete, shown.failed, shown.pending) == (False, 0, 4)
    model.answer = echo
    resumed = run()
    assert (resumed.usage.requests, resumed.usage.cached) == (4, 6)
    assert resumed[0].metrics == run(out="unbroken")[0].metrics


def test_a_failure_is_asked_again(model):
    model.answer = lambda request: failure("HTTP 500") if echo(request) == "3" else echo(request)
    assert not run().complete
    model.answer = echo
    again = run()
    assert (again.usage.requests, again.complete, again[0].failed) == (1, True, 0)


def test_identical_requests_are_sent_once():
    define(ROWS * 3)
    results = run(["quiz", "quiz:temperature=0"])
    assert (results.usage.requests, [result.instances for result in results]) == (10, [30, 30])


def test_each_sample_is_kept(model):
    define([("Letter?", "y")])
    replies = iter("xyz")
    model.answer = lambda request: next(replies)
    for requests in (3, 0):
        results = run("quiz:temperature=1,num_outputs=3")
        assert results.usage.requests == requests
        assert sorted(next(holist.export())["samples"]) == ["x", "y", "z"]
        assert results[0].metrics["answer_match@3"].value == 1


def test_a_larger_limit_reuses_the_smaller_sample():
    define([(f"Is it {number}?", "") for number in range(40)])
    run(limit=10, metrics="accuracy,efficiency")
    usage = run(limit=25, metrics="accuracy,efficiency").usage
    assert (usage.requests, usage.cached) == (15, 10)


def test_only_the_requests_that_the_categories_need_are_sent():
    assert run(metrics="accuracy,calibration", out="a").usage.requests == 10
    assert run(metrics="robustness", out="b").usage.requests == 20
    assert {row["perturbation"] for row in holist.export("b")} == {None, "mild_mix"}


def test_a_sample_is_timed_alone_even_after_its_replies_are_stored(model):
    run()
    assert model.alone == []
    model.answer = lambda request: "changed"
    (result,) = run(metrics="accuracy,efficiency")
    assert len(model.alone) == result.profile["efficiency"].n == TIMED_BY_DEFAULT
    assert (result.profile["efficiency"].value, result.profile["accuracy"].value) == (0.25, 1)
    assert result.metrics["tokens_per_second"].value == pytest.approx(8 / 0.25)


def test_fresh_measures_again_keeps_the_earlier_result_and_resumes(model):
    (earlier,) = run()
    model.answer = lambda request: "changed"
    fresh = run(fresh=True)
    assert (fresh.usage.requests, fresh[0].signature) == (10, earlier.signature)
    assert fresh[0].run_id != earlier.run_id
    assert run().results == holist.show().results == fresh.results
    assert [result.profile["accuracy"].value for result in holist.show(history=True)] == [1, 0]


def test_other_models_are_added_to_the_store():
    run(model="scripted/a")
    run(model="scripted/b,chat=true")
    first, second = holist.show()
    assert [first.model, second.model] == ["scripted/a", "scripted/b"]
    assert first.signature == second.signature
    assert [first.prompt_format, second.prompt_format] == ["plain", "chat"]


def test_the_signature_follows_the_protocol(tmp_path):
    (tmp_path / "words.json").write_text('{"the": ["da"]}')
    signatures = [
        run()[0].signature,
        run(seed=1)[0].signature,
        run(max_tokens=9)[0].signature,
        run(metrics="fairness")[0].signature,
        run(metrics="fairness", lexicons={"dialect": "words.json"})[0].signature,
    ]
    define(ROWS[1:])
    assert len({*signatures, run()[0].signature}) == 6


def test_trials_vary_the_examples_and_never_show_the_answer(model):
    train = [Instance(f"Example {number}?", (Reference("x"),), TRAIN) for number in range(9)]
    define([*train, *ROWS], generation("Q", "A", shots=2))
    counter = count()
    model.answer = lambda request: echo(request) if next(counter) % 2 else "wrong"
    (result,) = run(trials=3)
    assert len({request.prompt.preamble for request in model.asked}) == 3
    assert all(request.prompt.text().count("number") == 1 for request in model.asked)
    assert (len(model.asked), result.instances, result.profile["accuracy"].n) == (30, 10, 10)


def test_a_dry_run_sends_and_creates_nothing(model, tmp_path):
    (forecast,) = run(dry_run=True).forecasts
    assert (forecast.requests, forecast.prompt_tokens, forecast.max_output_tokens) == (10, 70, 50)
    assert (model.asked, list(tmp_path.iterdir())) == ([], [])
    run(limit=4)
    assert run(dry_run=True).forecasts[0].requests == 6


def test_a_finished_run_does_not_even_import_torch(tiny_model):
    program = """
import sys, holist
results = holist.run("support_tickets", sys.argv[1], limit=2, progress=False)
print(results.usage.requests > 0, "torch" in sys.modules)
"""
    holist.run("support_tickets", tiny_model, limit=2, progress=False)
    assert python(program, tiny_model).out.split() == ["False", "False"]
