import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

import holist
from holist.core.errors import UsageError
from support import shop
from support.endpoint import STALL, Refusal, serving
from support.wires import Said

PRICES = ",input_price=1000,output_price=0"


@pytest.fixture
def server():
    shop.write()
    with serving() as server:
        server.answer = shop.clerk
        yield server


def rows():
    return list(holist.export())


def test_an_agent_calls_a_tool_and_answers_and_nothing_is_run_or_asked_twice(server):
    (result,) = shop.run(server.model() + PRICES)
    assert result.profile["accuracy"].value == 1
    assert (result.metrics["steps"].value, result.metrics["tool_calls"].value) == (2, 1)
    assert result.metrics["cost_per_1000"].value == pytest.approx(2 * 20)
    row = rows()[0]
    assert row["steps"][1:] == [
        {
            "role": "assistant",
            "content": "",
            "calls": [{"name": "stock", "arguments": {"item": "part1"}}],
        },
        {"role": "tool", "content": "2", "name": "stock", "is_error": False},
        {"role": "assistant", "content": "The answer is 2."},
    ]
    assert row["episode"]["cost_usd"] == pytest.approx(0.04)

    asked = len(server.calls)
    assert shop.run(server.model() + PRICES)[0].metrics == result.metrics
    Path("tools.py").unlink()
    assert holist.show()[0].metrics == result.metrics
    assert (len(server.calls), len(shop.calls_run())) == (asked, 6)


def test_an_answer_waits_for_all_of_its_steps(server):
    (result,) = shop.run(server.model(), metrics="accuracy,efficiency")
    seconds = sorted(row["episode"]["seconds"] for row in rows())
    assert result.profile["efficiency"].n == 6
    assert seconds[2] <= result.metrics["latency_p50"].value <= seconds[3]
    assert result.metrics["episode_seconds"].value == pytest.approx(sum(seconds) / 6)


def test_each_episode_has_a_state_of_its_own(server):
    def answer(call):
        takes = [("take", {"count": 1}), ("take", {"count": 10})]
        return Said(calls=takes) if call.step < 2 else " ".join(call.results)

    server.answer = answer
    shop.run(server.model())
    assert {row["completion"] for row in rows()} == {"1 11 12 22"}


def test_faults_go_back_to_the_model_and_are_counted(server):
    calls = [("stock", {"item": "ghost"}), ("stock", '{"item": '), ("order", {}), ("stock", {})]
    server.answer = lambda call: "The answer is 2." if call.results else Said(calls=calls)
    (result,) = shop.run(server.model(), limit=1)
    said = [step for step in rows()[0]["steps"] if step["role"] == "tool"]
    assert all(step["is_error"] for step in said)
    for step, words in zip(said, ("no such item", "JSON", "no tool named", "item"), strict=True):
        assert words in step["content"]
    assert result.failed == 0
    assert any(note.startswith("4 of 4 calls failed.") for note in result.notes)


def test_a_runaway_ends_at_the_step_limit_as_a_wrong_answer_with_its_results_cut(server):
    server.answer = lambda call: Said("The answer is 2.", calls=[("manual", {"pages": 5000})])
    (result,) = shop.run(server.model(), max_steps=3, max_result=100)
    assert (result.profile["accuracy"].value, result.failed, result.cut_off) == (0, 0, 6)
    assert len(server.calls) == 18
    assert server.calls[-1].results[0].endswith("x\n[Cut to the first 100 of 5,000 characters.]")
    assert any("6 of 6 episodes reached the limit of 3 steps" in note for note in result.notes)
    assert not any("token limit" in note for note in result.notes)


def test_a_failed_step_is_no_wrong_answer_and_the_episode_goes_on_from_it(server):
    server.answer = lambda call: Refusal(400) if call.results == ["4"] else shop.clerk(call)
    results = shop.run(server.model())
    assert (results[0].profile["accuracy"].value, results[0].failed) == (1, 1)
    assert not results.complete
    server.answer, asked = shop.clerk, len(server.calls)
    results = shop.run(server.model())
    assert (len(server.calls) - asked, results[0].profile["accuracy"].n) == (1, 6)
    assert len(shop.calls_run()) == 6


def test_being_killed_in_mid_episode_loses_no_reply_and_no_result(server):
    reached = threading.Event()

    def answer(call):
        if call.step < 3:
            item = f"part{call.step}" if call.step else call.question.split("of ")[1].split()[0]
            return Said(calls=[("stock", {"item": item})])
        if not reached.is_set():
            reached.set()
            return STALL
        return STALL if process.poll() is None else f"The answer is {call.results[0]}."

    server.answer = answer
    words = ["run", "stock.csv", "--tools", "tools.py", "--metrics", "accuracy"]
    process = subprocess.Popen([sys.executable, "-m", "holist", *words, "-m", server.model()])
    assert reached.wait(120)
    os.kill(process.pid, signal.SIGKILL)
    process.wait()
    (unfinished,) = holist.show()
    assert (unfinished.pending, unfinished.failed) == (6, 0)
    assert shop.run(server.model())[0].profile["accuracy"].value == 1
    assert sum(call.step < 3 for call in server.calls) == len(shop.calls_run()) == 18


def test_a_function_can_be_the_agent_and_later_turns_keep_their_tools():
    shop.write()
    Path("stock.jsonl").write_text('{"turns": ["part1?", "part4?"], "answer": 8}\n')

    @holist.model
    def clerk(messages, tools):
        last = messages[-1]
        if last["role"] == "tool":
            return holist.Output(f"The answer is {last['content']}.", cost_usd=0.25)
        call = {"name": tools[0]["function"]["name"], "arguments": {"item": last["content"][-6:-1]}}
        return holist.Output(calls=[call], cost_usd=0.5)

    options = {"tools": "tools.py", "metrics": "accuracy,efficiency", "progress": False}
    (result,) = holist.run("stock.jsonl", "py/clerk", **options)
    assert (result.profile["accuracy"].value, result.metrics["cost_usd"].value) == (1, 1.5)
    assert shop.calls_run() == ["part1", "part4"]


def test_a_cap_is_spent_on_whole_episodes(server):
    shop.write(100)
    (result,) = shop.run(server.model(options="tools=true") + PRICES, max_cost=3, max_tokens=10)
    assert len(server.calls) - 2 * result.profile["accuracy"].n <= 16 < len(server.calls) / 2


def test_episodes_are_timed_again_from_where_an_edited_tool_changed_them(server):
    server.answer = lambda call: "2" if "part1" in call.question else shop.clerk(call)
    shop.run(server.model(), metrics="efficiency")
    Path("tools.py").write_text(shop.TOOLS.replace("* 2", "* 3"))
    results = shop.run(server.model(options="tools=true"), metrics="efficiency")
    assert (results[0].metrics["episode_seconds"].n, results.usage.requests) == (6, 5)


def test_a_call_that_the_server_cannot_read_is_an_error_for_the_model_and_has_a_cost(server):
    refusal = Refusal(400, {"error": {"message": "Failed to call a function."}})
    server.answer = lambda call: "2" if call.results else refusal
    (result,) = shop.run(server.model() + PRICES, limit=1)
    assert server.calls[-1].results == ["The arguments are not a JSON object."]
    assert result.metrics["cost_usd"].value > 0.02


def test_a_runaway_loses_to_any_answer_without_a_judge_being_asked(server):
    @holist.model
    def looping(messages, tools):
        return holist.Output(calls=[{"name": "manual", "arguments": {"pages": 1}}])

    @holist.model
    def judge(prompt):
        raise AssertionError

    options = {"rubric": "Which helps more?", "pairwise": True, "max_steps": 2, "task": None}
    results = shop.run(["py/looping", server.model()], judges="py/judge", **options)
    assert [each.profile["accuracy"].value for each in results] == [0, 1]


@pytest.mark.parametrize(
    ("model", "message"), [("py/deaf", "parameter messages"), ("py/deaf,tools=x", "own option")]
)
def test_a_function_that_would_miss_the_tools_or_their_results_is_refused(model, message):
    shop.write()

    @holist.model
    def deaf(prompt, tools):
        raise AssertionError

    with pytest.raises(UsageError, match=message):
        shop.run(model)


def test_a_judge_sees_calls_that_nothing_runs(server):
    Path("tools.json").write_text('[{"name": "stock", "parameters": {"type": "object"}}]')
    Path("calls.jsonl").write_text('{"input": "Any part1?", "answer": [{"name": "stock"}]}\n')

    @holist.model
    def judge(prompt):
        return "[[5]]" if '"item": "part1"' in prompt else "[[1]]"

    options = {"rubric": "Is it right?", "metrics": "accuracy", "progress": False}
    (result,) = holist.run(
        "calls.jsonl", server.model(), tools="tools.json", judges="py/judge", **options
    )
    assert result.metrics["judged_score"].value == 1


def test_a_dry_run_counts_every_step_and_runs_nothing(server):
    (forecast,) = shop.run(server.model(), max_steps=4, dry_run=True).forecasts
    assert (forecast.requests, server.calls, shop.calls_run()) == (24, [], [])


def test_a_private_episode_leaves_only_numbers(server):
    server.answer = lambda call: "2" if call.results else Said(calls=[("stock", {"item": "ghost"})])
    results = shop.run(server.model(), private=True, metrics="accuracy,robustness")
    shown = results.to_json() + str(rows())
    assert not [word for word in ("ghost", "no such item", "part1", "manual") if word in shown]
    assert rows()[0]["episode"]["failed_calls"] == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"confidence": "sampled", "metrics": "all"}, "Use --confidence stated"),
        ({"user": "py/plain"}, "--user has no effect"),
        ({}, "no parameter named tools"),
        ({"tools": None, "max_steps": 3}, "--max-steps has no effect"),
    ],
)
def test_what_cannot_apply_is_refused(options, message):
    shop.write()

    @holist.model
    def plain(prompt):
        raise AssertionError

    with pytest.raises(UsageError, match=message):
        holist.run(
            "stock.csv", "py/plain", **{"tools": "tools.py", "metrics": "accuracy"} | options
        )
