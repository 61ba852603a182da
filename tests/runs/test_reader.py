"""Replies that the rules cannot read: their bounds, and the model that reads them."""

import re
from pathlib import Path

import pytest

import holist
from holist import HolistError
from holist.core.models.requests import failure
from support.command import cli
from support.samples import save
from support.scripted import run

CHAT, READER = "scripted/m,chat=true", "scripted/reader,chat=true"


def spelt(number):
    return "".join("abcdefghij"[int(digit)] for digit in str(number))


def is_reading(request):
    return "<reply>" in request.prompt.input


def reading(request):
    code = re.search(r"in code: (\w+)", request.prompt.input)
    return "".join(str(ord(each) - ord("a")) for each in code[1]) if code else "[[NONE]]"


@pytest.fixture
def sums(model):
    """Of 40 replies 20 are plainly right. In code, 8 more are right and 8 wrong, and 4 decline."""

    def answer(request):
        if is_reading(request):
            return reading(request)
        number = int(re.findall(r"Sum (\d+)", request.prompt.input)[-1])
        if number < 20 or not request.prompt.chat:
            return f"The answer is {number + 700 + (number >= 30)}."
        return (
            f"Here it is in code: {spelt(number + 700 + (number >= 28))}"
            if number < 36
            else "Pass."
        )

    model.answer = answer
    rows = [{"question": f"Sum {n}?", "answer": n + 700} for n in range(40)]
    return str(save(Path("sums.csv"), rows))


def test_unread_replies_are_counted_with_their_bounds_everywhere(sums, capsys):
    (result,) = run(sums, CHAT)
    details = result.profile["accuracy"].details
    assert details["unread"] == {"count": 20, "bounds": [0.5, 1.0]}
    assert "bounds" not in details
    for command in ("show", "card"):
        assert "0.500 to 1.000 with the 20 unread" in cli(capsys, command).out


def test_the_decision_mentions_them_only_where_they_could_change_it(sums, model):
    decision = run(sums, [CHAT, "scripted/plain"]).decision
    assert (decision.status, decision.pick) == ("best", "scripted/plain")
    assert "unread replies of scripted/m count as wrong, and could change this" in decision.summary

    answer = model.answer
    model.answer = lambda request: answer(request) if request.prompt.chat else "The answer is 1."
    decision = run(sums, [CHAT, "scripted/poor"]).decision
    assert (decision.status, decision.pick) == ("best", "scripted/m")
    assert "unread" not in decision.summary


def test_a_reader_is_asked_only_about_the_unread_and_never_sees_the_answer(sums, model):
    metrics = "number_match,final_number_exact_match,efficiency"
    (before,) = run(sums, CHAT, metrics=metrics)
    model.asked.clear()
    own, reader = run(sums, CHAT, metrics=metrics, reader=READER, dry_run=True).forecasts
    assert (own.requests, reader.model, reader.requests) == (0, "reader scripted/reader", 20)

    (result,) = run(sums, CHAT, metrics=metrics, reader=READER)
    assert len(model.asked) == 20
    assert all(map(is_reading, model.asked))
    assert not any(re.search(r"7\d\d", each.prompt.text()) for each in model.asked)
    cell = result.profile["accuracy"]
    assert cell.value == pytest.approx(0.7)
    assert cell.details["unread"] == {"count": 4, "bounds": [0.7, 0.8], "read_by_reader": 16}
    helms = "final_number_exact_match"
    assert result.metrics[helms] == before.metrics[helms]
    assert result.signature != before.signature

    assert run(sums, CHAT, metrics=metrics, reader=READER).usage.requests == 0
    assert holist.show()[0].profile["accuracy"] == cell
    assert len(model.asked) == 20


def test_before_there_are_replies_a_dry_run_counts_a_reading_for_each(sums):
    assert [each.requests for each in run(sums, CHAT, reader=READER, dry_run=True).forecasts] == [
        40,
        40,
    ]


def test_a_failed_reading_leaves_the_reply_unread_and_is_asked_again(sums, model):
    answer = model.answer
    model.answer = lambda request: failure("down") if is_reading(request) else answer(request)
    results = run(sums, CHAT, reader=READER)
    assert not results.complete
    assert results[0].profile["accuracy"].details["unread"]["count"] == 20
    assert "The reader failed on 20 replies, which stay unread: down" in results[0].notes
    model.answer = answer
    results = run(sums, CHAT, reader=READER)
    assert (results.complete, results.usage.requests) == (True, 20)


def test_with_options_it_sees_them_and_not_the_question(model):
    model.answer = lambda request: "B" if is_reading(request) else "The feathered beast."
    rows = [{"question": "Which flies?", "A": "cat", "B": "owl", "answer": "B"}]
    (result,) = run(str(save(Path("q.csv"), rows)), CHAT, reader=READER)
    assert (result.metrics["choice_accuracy"].value, result.metrics["exact_match"].value) == (1, 0)
    assert "A. cat\nB. owl" in model.asked[-1].prompt.input
    assert "flies" not in model.asked[-1].prompt.input


def test_a_reader_with_nothing_to_read_is_refused(model):
    file = str(save(Path("open.csv"), [{"prompt": "Say hello."}]))
    with pytest.raises(HolistError, match="--reader has no effect"):
        run(file, CHAT, reader=READER)
    assert not model.asked
