"""Which instances are timed, in what order, and with what else under way."""

import threading
from dataclasses import replace

import pytest

import holist
from holist.adapters.presets import multiple_choice
from holist.core.adaptation import Method
from holist.core.instances import Instance, Reference, options_with_answer
from holist.core.models.backend import Capabilities
from holist.core.models.requests import Reply
from support import endpoint, scripted
from support.decisions import OUT
from support.scripted import ScriptedBackend, define


def run(models="scripted/m", **options):
    return scripted.run(model=models, **{"metrics": "accuracy,efficiency"} | options)


def timed(results):
    return [result.profile["efficiency"].n for result in results]


def timed_ids(model):
    return {r["instance_id"] for r in holist.export() if r["model"] == model and r["latency"]}


@pytest.fixture(autouse=True)
def quiz(model):
    endpoint.quiz(130)


@pytest.fixture
def server():
    with endpoint.serving() as running:
        yield running


@pytest.fixture
def events(monkeypatch):
    """What local models do, which have as many parameters as their `size=`."""
    log, loaded = [], set()

    class Logged(ScriptedBackend):
        def run(self, requests):
            self.load()
            return super().run(requests)

        def run_alone(self, request):
            self.load()
            log.append(f"time {self.info.name}")
            return super().run_alone(request)

        def load(self):
            log.extend([f"load {self.info.name}"] * (self not in loaded))
            loaded.add(self)

        def close(self):
            log.extend([f"free {self.info.name}"] * (self in loaded))
            loaded.discard(self)

    def connect(spec, concurrency):
        backend = Logged(spec, scripted.current)
        backend.info = replace(backend.info, parameters=int(float(spec.options["size"])))
        return backend

    monkeypatch.setattr(scripted, "connect", connect)
    return log


def test_local_models_that_fit_take_turns_and_another_goes_first_each_time(events):
    run([f"scripted/{name},size=1e8" for name in "abc"], timed=4)
    assert events[:3] == ["load a", "load b", "load c"]
    assert events[3:-3] == [f"time {name}" for name in "abcbcacababc"]


def test_large_models_are_timed_in_turn_and_load_once(events):
    run([f"scripted/{name},size=7e9" for name in "ab"], timed=2)
    steps = ("load", "time", "time", "free")
    assert events == [f"{step} {name}" for name in "ab" for step in steps]


def test_servers_are_timed_last_one_request_at_a_time_on_the_same_instances(server):
    beside = []
    server.delay = lambda call: beside.append(server.in_flight - 1) or 0.002
    server.held = lambda call: len(server.calls) < 2
    assert timed(run([server.model("openai/a"), server.model("openai/b")], limit=20)) == [8, 8]
    last = server.calls[-16:]
    assert "".join(call.body["model"] for call in last) == "abba" * 4
    assert [call.number for call in last[::2]] == [call.number for call in last[1::2]]
    assert (len(server.calls), any(beside[:-16]), any(beside[-16:])) == (40, True, False)


def test_functions_take_turns_on_every_instance():
    calls = []

    @holist.model
    def app(input, name):
        calls.append((name, input))
        return "1"

    assert timed(run(["py/app,name=a", "py/app,name=b"], limit=20)) == [20, 20]
    assert "".join(name for name, _ in calls) == "abba" * 10
    assert [text for _, text in calls[::2]] == [text for _, text in calls[1::2]]


def test_a_function_in_threads_is_timed_only_when_it_runs_alone():
    alone = set()

    @holist.model
    def app(input):
        if threading.current_thread() is threading.main_thread():
            assert not any("ThreadPool" in each.name for each in threading.enumerate())
            alone.add(input)
        return "1"

    assert run("py/app", concurrency=4, limit=20).complete
    assert {row["input"] for row in holist.export() if row["latency"]} == alone
    assert len(alone) == 8


@pytest.mark.parametrize(
    ("options", "count"),
    [
        ({}, 8),
        ({"require": "efficiency<=1"}, 30),
        ({"require": "latency<=1"}, 30),
        ({"require": "latency_p95<=1"}, 120),
        ({"require": "latency_p95<=1", "timed": 10}, 120),
        ({"timed": 500}, 130),
        ({"trials": 3}, 8),
    ],
)
def test_as_many_are_timed_as_the_limits_need(options, count):
    results = run(["scripted/a", "scripted/b"], **options)
    assert timed(results) == [count, count]
    assert results.usage.requests == 260
    assert bool(results[0].metrics["latency_p95"].ci) == (count >= 60)


def test_more_timings_are_added_to_a_finished_run_once(server):
    model = server.model(options="input_price=1,output_price=1")
    (before,) = run(model, limit=40)
    server.answer = lambda call: "changed"
    assert run(model, limit=40, timed=20, dry_run=True).forecasts[0].requests == 12
    capped = run(model, limit=40, timed=20, max_cost=1e-9)
    assert (capped.usage.requests, "--max-cost" in capped.stopped[0]) == (0, True)

    after = run(model, limit=40, timed=20)
    assert (after.usage.requests, len(server.calls), timed(after)) == (12, 52, [20])
    assert after.usage.cost_usd > 0
    assert (after[0].run_id, after[0].profile["accuracy"]) == (
        before.run_id,
        before.profile["accuracy"],
    )
    assert [run(model, limit=40, timed=count).usage.requests for count in (20, None)] == [0, 0]


def test_an_endpoint_is_not_paid_again_unless_timings_are_asked_for(server):
    run(server.model(), limit=10, metrics="accuracy")
    assert run(server.model(), limit=10).usage.requests == 0
    assert timed(run(server.model(), limit=10, timed=6)) == [6]


def test_a_new_rival_is_timed_on_the_instances_that_the_others_were():
    run("scripted/a", limit=12)
    run(["scripted/a", "scripted/b"])
    assert timed_ids("scripted/a") == timed_ids("scripted/b")


def test_an_instance_s_options_are_timed_as_one(model):
    options = options_with_answer(["red", "green", "blue"], "red")
    define([Instance(f"q{i}", options) for i in range(20)], multiple_choice(Method.SEPARATE))
    model.answer = lambda request: Reply(logprobs=(-1.0,), prompt_tokens=4, output_tokens=0)
    results = run()
    assert (timed(results), len(model.alone), len(model.asked)) == ([8], 8, 60)


def test_each_turn_of_a_conversation_is_timed_and_asked_once(model):
    define([Instance(f"q{i}", (Reference("yes"),), follow_ups=("Sure?",)) for i in range(20)])
    results = run()
    assert (timed(results), len(model.alone), len(model.asked)) == ([8], 16, 40)
    assert (results.usage.requests, results.usage.cached) == (40, 0)
    assert run(timed=10, dry_run=True).forecasts[0].requests == run(timed=10).usage.requests == 4


def test_timed_is_refused_without_efficiency():
    with pytest.raises(holist.HolistError, match="--timed has no effect"):
        run(metrics="accuracy", timed=60)


def test_a_real_model_and_a_server_score_timed_options_as_they_do_others(tiny_model, server):
    options = options_with_answer(["red", "green", "blue"], "red")
    define([Instance(f"q{i}", options) for i in range(10)], multiple_choice(Method.SEPARATE))
    models = [tiny_model, server.model("vllm/m", "chat=false")]
    results = run(models)
    assert (timed(results), results.usage.requests) == ([8, 8], 60)
    run(models, metrics="accuracy", out="untimed")
    confidences = [[row["confidence"] for row in holist.export(o)] for o in (OUT, "untimed")]
    assert confidences[0] == pytest.approx(confidences[1], abs=1e-4)


@pytest.mark.parametrize("count", [None, 6])
def test_a_batch_leaves_out_only_the_timings_that_were_asked_for(server, count):
    model = server.model(options="input_price=1,output_price=1")
    results = run(model, limit=10, batch=True, timed=count)
    assert (timed(results), results.usage.requests) == ([count or 0], 10)


@pytest.mark.parametrize("batch", [False, True])
def test_a_hosted_service_is_timed_as_it_answers(server, monkeypatch, batch):
    monkeypatch.setattr("holist.backends.remote.model.Capabilities", hosted)
    models = [server.model(f"openai/{name}", "input_price=1,output_price=1") for name in "ab"]
    results = run(models, limit=20, batch=batch, timed=6)
    assert (timed(results), results.usage.requests) == ([6 if batch else 20] * 2, 40)
    assert run(models, limit=20, batch=batch, timed=6).usage.requests == 0
    assert not any("interleaved" in each for each in holist.compare().warnings)


def hosted(**fields):
    return Capabilities(**fields | {"batches": False})
