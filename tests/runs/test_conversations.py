"""Conversations, and the one loop that asks for all that follows a first reply."""

import asyncio
import threading
from pathlib import Path

import pytest

import holist
from holist.core.models.requests import failure
from holist.report.breakdowns import other_scores
from holist.runner import session
from holist.runner.planning.material import Material
from holist.store.store import Store
from support import endpoint, scripted
from support.samples import save
from support.scripted import run

CHAT, JUDGE = "scripted/m,chat=true", "scripted/judge,chat=true"


def talks(count, turns, **columns):
    rows = [{"turns": [f"{n}.{turn}" for turn in range(turns)]} | columns for n in range(count)]
    return str(save(Path(f"talks-{count}-{turns}.jsonl"), rows))


def echo(request):
    return "[[4]]" if "[[" in request.prompt.input else f"re {request.prompt.input}"


def test_each_turn_follows_the_model_s_own_replies_and_is_exported_in_order(model):
    model.answer = echo
    assert run(talks(1, 3), CHAT, "efficiency").complete
    (row,) = holist.export()
    said = ["0.0", "re 0.0", "0.1", "re 0.1", "0.2", "re 0.2"]
    assert [(step["role"], step["content"]) for step in row["steps"]] == list(
        zip(["user", "assistant"] * 3, said, strict=True)
    )
    assert [each.text for each in model.asked[-1].prompt.messages()] == said[:-1]
    assert row["completion"] == "re 0.2"


def test_a_conversation_resumes_at_the_turn_that_failed(model):
    model.answer = lambda each: failure("down") if each.prompt.input == "1.1" else echo(each)
    options = {"rubric": "Be kind.", "judges": [JUDGE]}
    first = run(talks(2, 3), CHAT, **options)
    assert (first.complete, first[0].failed, first[0].profile["accuracy"].n) == (False, 1, 1)
    assert [each.prompt.input for each in model.asked].count("1.1") == 1

    model.answer, model.asked = echo, []
    forecasts = run(talks(2, 3), CHAT, dry_run=True, **options).forecasts
    second = run(talks(2, 3), CHAT, **options)
    assert [(each.requests, each.cached) for each in forecasts] == [(2, 4), (3, 3)]
    assert (second.usage.requests, second.usage.cached) == (5, 7)
    assert [each.prompt.input for each in model.asked[:2]] == ["1.1", "1.2"]
    assert second[0].metrics["judged_rating"].value == 4


def test_store_reads_grow_in_step_with_the_turns(model, monkeypatch):
    read, replies = [], Store.replies

    def counted(store, keys):
        read.extend(keys := list(keys))
        return replies(store, keys)

    monkeypatch.setattr(Store, "replies", counted)
    model.answer = echo
    for turns in (3, 30):
        read.clear()
        assert (
            run(talks(10, turns), CHAT, "efficiency", out=f"{turns}").usage.requests == 10 * turns
        )
        # To see that it is lacking, when it arrives, and to score it.
        assert len(read) <= 3 * 10 * turns


def test_no_conversation_waits_for_another_s_slow_reply_on_an_endpoint():
    """The nth is held at its nth turn until all are held, which rounds could never reach."""
    held = set()

    class Waiting(endpoint.Server):
        async def _respond(self, request, call, wire):
            talk, _, turn = call.prompt.partition(".")
            if int(turn) == int(talk) + 1:
                held.add(talk)
                while len(held) < 8:
                    await asyncio.sleep(0.01)
            return await super()._respond(request, call, wire)

    with endpoint.serving(Waiting()) as server:
        server.answer = lambda call: "Yes."
        results = run(talks(8, 9), server.model(options="timeout=20"), "bias")
    assert (results.complete, results.usage.requests, results.usage.retries) == (True, 72, 0)


def test_no_conversation_waits_for_another_s_slow_reply_in_an_application():
    all_held = threading.Barrier(8, timeout=30)

    @holist.model
    def application(input):
        talk, _, turn = input.partition(".")
        if talk == turn:
            all_held.wait()
        return "Yes."

    results = run(talks(8, 8), application, "bias", concurrency=8)
    assert (results.complete, results.usage.requests) == (True, 64)


def test_an_endpoint_keeps_its_pace_while_other_models_work(model, monkeypatch):
    """A judge is asked after each local model. It would start again with one request at a time."""
    monkeypatch.setattr("holist.runner.remote.pacing._SECONDS_ALONE", 60)
    model.answer = lambda request: f"{len(model.asked)}"
    in_flight = []
    with endpoint.serving() as server:
        server.delay = lambda call: in_flight.append(server.in_flight) or 0.2
        server.held = lambda call: 8 < len(server.calls) < 16
        server.answer = lambda call: "[[3]]"
        models = ["scripted/a", "scripted/b"]
        assert run(talks(8, 1), models, rubric="Be kind.", judges=[server.model()]).complete
    assert in_flight[:2] == [1, 1]
    assert in_flight[8:] == list(range(1, 9))


def test_episodes_beyond_those_that_may_wait_are_begun_later(model, monkeypatch):
    monkeypatch.setattr(session, "MOST_WAITING", 100)
    model.answer = echo
    (result,) = run(talks(250, 2), CHAT, rubric="Be kind.", judges=[JUDGE])
    assert (result.unfinished, result.profile["accuracy"].n, len(model.asked)) == (0, 250, 1000)
    assert "[[" in model.asked[350].prompt.input


def test_a_stopped_endpoint_leaves_the_other_models_to_finish(model):
    model.answer = echo
    with endpoint.serving() as server:
        broke = endpoint.Refusal(429, {"error": {"code": "insufficient_quota", "message": "No."}})
        server.answer = lambda call: broke if call.prompt.endswith(".1") else "Yes."
        options = {"rubric": "Be kind.", "judges": [JUDGE]}
        results = run(talks(3, 3), [server.model(), CHAT], **options)
    assert [(each.failed, each.profile["accuracy"].n) for each in results] == [(3, 0), (0, 3)]
    assert "no credit" in results.stopped[0]


def test_a_conversation_that_ends_in_a_label_is_written_out(model):
    rows = [
        {"turns": ["Hello", f"Is {n} even?"], "label": "no" if n % 2 else "yes"} for n in range(8)
    ]
    (result,) = run(str(save(Path("even.jsonl"), rows)), CHAT, task="classify")
    assert result.profile["accuracy"].value == 0.5
    assert any("later turns follow" in note for note in result.notes)


def test_such_a_conversation_that_was_stored_with_scored_labels_still_opens(model, monkeypatch):
    """The first release planned it so, and ended with an error."""
    rows = [{"turns": ["Hello", f"Is {n} even?"], "label": "yn"[n % 2]} for n in range(8)]
    monkeypatch.setattr(Material, "has_conversations", False)
    run(str(save(Path("even.jsonl"), rows)), CHAT, task="classify")
    (result,) = holist.show()
    assert (result.failed, result.profile["accuracy"].value) == (8, None)
    assert any("Run its command again" in note for note in result.notes)


def test_a_conversation_costs_all_its_turns_and_none_of_its_witnesses():
    with endpoint.serving() as server:
        server.answer = lambda call: endpoint.Said("Yes.", prompt_tokens=10)
        priced = server.model(options="input_price=1000,output_price=0")
        options = {"task": "qa", "confidence": "sampled"}
        (result,) = run(talks(2, 3, answer="Yes"), priced, "calibration,efficiency", **options)
    assert result.metrics["cost_per_1000"].value == pytest.approx(3 * 10)


def test_an_async_application_runs_inside_a_notebook_s_event_loop():
    scripted.define([("a", "yes")])

    @holist.model
    async def application(prompt):
        await asyncio.sleep(0)
        return "yes"

    async def cell():
        return run(model=application)

    assert asyncio.run(cell())[0].profile["accuracy"].value == 1


def test_the_turns_are_shown_beside_the_rating_that_they_are_of(model):
    @holist.metric
    def brief(reply, example):
        return len(reply) < 12

    model.answer = echo
    (result,) = run(talks(2, 2), CHAT, [brief], rubric="Be kind.", judges=[JUDGE])
    (line,) = other_scores(result)
    names = [score.split()[0] for score in line.split("; ")]
    assert names == ["judged_rating", "turn_1", "turn_2", "brief"]
