"""Stating a price for any model, and where the cost is shown."""

import pytest

import holist
from holist.core.models.requests import failure
from support.command import cli
from support.scripted import define, run


@pytest.fixture(autouse=True)
def quiz(model):
    define([(f"q{i}", "yes") for i in range(12)])

    @holist.model
    def app(prompt):
        return "yes"


def cell(name):
    return run(model=name, metrics="efficiency")[0].profile["efficiency"].to_dict()


@pytest.mark.parametrize(
    ("name", "dollars"),
    [
        # Seven tokens in and one out.
        ("scripted/m,input_price=100,output_price=300", 1.0),
        ("scripted/m,cost_per_1000=0.1", 0.1),
        ("py/app,cost_per_1000=2.5", 2.5),
        ("py/app,cost_per_1000=0", 0),
        ("py/app,input_price=0,output_price=0", 0),
    ],
)
def test_any_model_can_be_priced(name, dollars):
    cost = cell(name)["cost_per_1000"]
    assert [cost["value"], *cost["ci"], cost["n"]] == pytest.approx([dollars] * 3 + [12])


def test_a_price_can_be_added_later_with_no_request(model):
    assert "cost_per_1000" not in cell("scripted/m")
    model.asked.clear()
    assert cell("scripted/m,cost_per_1000=3")["cost_per_1000"]["value"] == 3
    assert model.asked == []


def test_a_model_that_never_answers_has_no_cost(model):
    model.answer = lambda request: failure("down")
    assert (
        "cost_per_1000"
        not in run(model="scripted/m,cost_per_1000=3", metrics="efficiency")[0].metrics
    )


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("py/app,input_price=1,output_price=2", "reports no tokens.*cost_per_1000="),
        ("scripted/m,input_price=1,output_price=2,cost_per_1000=1", "either cost_per_1000="),
        ("scripted/m,input_price=1", "both input_price= and output_price="),
        ("py/app,cost_per_1000=-1", "cost_per_1000"),
    ],
)
def test_a_price_that_cannot_apply_is_refused(name, message):
    with pytest.raises(holist.HolistError, match=message):
        run(model=name)


def test_the_table_and_the_card_show_cost_only_where_some_is_known(capsys):
    run(model="py/app", metrics="efficiency")
    assert "cost" not in cli(capsys, "show", "holist-results").out
    run(model="scripted/m,cost_per_1000=2.5", metrics="efficiency")
    lines = cli(capsys, "show", "holist-results").out.splitlines()
    row = " ".join(next(line for line in lines if "cost per 1000" in line).split())
    assert "unknown 2.50 USD [2.50, 2.50]" in row
    assert "| 2.50 USD | 2.50 to 2.50 | 12 |" in holist.card(model="scripted/m")
