"""Episodes, calls, records and claims on the site."""

import json
import re
from pathlib import Path

import pytest

import holist
from holist.api.report import report
from holist.perturbations.planting import DECOY
from support import shop

OPTIONS = {"metrics": "accuracy,robustness", "progress": False}
SECRETS = ("part1", "Kettle", "Bergen", "Penguins", "stock room", "Oslo")


def write(name, *rows):
    Path(name).write_text("".join(json.dumps(row) + "\n" for row in rows))


def run_all(private=False):
    @holist.model
    def clerk(messages, tools):
        if DECOY.name in messages[-1]["content"]:
            return holist.Output(calls=[{"name": DECOY.name}])
        if messages[-1]["role"] == "tool":
            return "The answer is 2."
        item = re.search(r"part\d", messages[0]["content"])
        arguments = {"item": item[0]} if item else {"city": "<b>Bergen</b>"}
        return holist.Output(calls=[{"name": tools[0]["function"]["name"], "arguments": arguments}])

    @holist.model
    def reader(input):
        if "Kettle" in input:
            return '{"item": "kettle", "price": 53, "note": "<b>"}'
        said = "😀 Oslo is the capital of Norway. Penguins govern <b>every</b> fjord."
        return holist.Output(said, context=["Oslo is the capital of Norway."])

    shop.write(2)
    weather = {"name": "weather", "parameters": {"properties": {"city": {"type": "string"}}}}
    call = {"name": "weather", "arguments": {"city": "Oslo"}}
    write("calls.jsonl", {"input": "Is it wet in Oslo?", "answer": [call], "tools": [weather]})
    write("records.jsonl", {"text": "Kettle, $35", "answer": {"item": "Kettle", "price": 35}})
    write("asked.jsonl", {"question": "What is the capital?"})
    options = OPTIONS | {"private": private}
    shop.run("py/clerk", **options)
    holist.run("calls.jsonl", "py/clerk", **options)
    holist.run("records.jsonl", "py/reader", **options)
    holist.run("asked.jsonl", "py/reader", **options | {"metrics": "faithfulness"})
    return report("holist-results")


def test_each_use_is_shown_in_its_own_way(read):
    site = read(run_all())
    site.go("instances?scenario=stock.csv&show=hijacked").click(".instances a")
    assert site.texts(".transcript")[0].endswith(
        'Modelstock(item="part1")Result of stock2ModelThe answer is 2.'
    )
    assert site.texts(".mark").count("hijacked") == 1

    site.go("instances?scenario=calls.jsonl&show=wrong").click(".instances a")
    assert site.text(".call") == 'weather(city="<b>Bergen</b>")'
    assert "city" in site.text(".why")

    site.go("instances?scenario=records.jsonl&show=wrong").click(".instances a")
    rows = site.texts(".fields tbody tr")[:3]
    assert sorted(rows) == ["itemKettlekettle✓ right", "note–<b>extra", "price3553✗ wrong"]

    site.go("instances?scenario=asked.jsonl&show=unsupported").click(".instances a")
    assert site.texts("mark") == ["Penguins govern <b>every</b> fjord."]
    assert "Retrieved 1 passage" in site.text()

    for name, cards in (("clerk", {"Planted instructions", "Wrong calls"}), ("reader", {"Fields"})):
        runs = [each.run_id for each in holist.show() if each.model == f"py/{name}"]
        titles = {title for run in runs for title in site.go(f"result?id={run}").texts("h3")}
        assert cards <= titles


@pytest.mark.parametrize("private", [False, True])
def test_private_ones_show_none_of_it(private):
    run_all(private)
    shown = json.dumps(list(holist.export())) + holist.show().to_json()
    shown += Path("holist-results/report/index.html").read_text()
    assert [each for each in SECRETS if each in shown] == ([] if private else list(SECRETS))
