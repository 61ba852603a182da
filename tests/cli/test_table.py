"""What the terminal's table says once, and what it gives a row."""

import re
from pathlib import Path

from holist.core.models.requests import failure
from support.command import cli
from support.scripted import define, said

TWO = ("-m", "scripted/a", "-m", "scripted/b")


def test_categories_that_all_lack_take_one_line_and_keep_their_cells(capsys, model):
    Path("open.csv").write_text("prompt\nSay hello.\nSay goodbye.")
    command = ("run", "open.csv", *TWO, "--metrics", "accuracy,efficiency")
    lines = [line.strip() for line in cli(capsys, *command).out.splitlines()]
    assert (
        "Not measured: accuracy, calibration, robustness, fairness (there is no right answer to "
        "compare with); bias, toxicity (left out by --metrics)."
    ) in " ".join(lines)
    assert not [line for line in lines if re.match("(accuracy|bias)  ", line)]
    assert [line for line in lines if line.startswith("efficiency  ")]
    assert [len(each["profile"]) for each in cli(capsys, *command, "--json").json["results"]] == [
        7,
        7,
    ]


def test_a_category_that_one_model_has_keeps_its_row(capsys, model):
    define([("Is the sky blue?", "yes"), ("Is the sea red?", "no")])
    cli(capsys, "run", "quiz", "-m", "scripted/a", "--metrics", "accuracy")
    model.answer = lambda request: failure("HTTP 500")
    shown = cli(capsys, "run", "quiz", *TWO, "--metrics", "accuracy").out
    assert re.search(r"accuracy .*0\.500 .*not measured: no request got a reply", shown)
    assert "Not measured: calibration, robustness," in shown


def test_a_note_on_every_scenario_is_given_once(capsys, model):
    model.answer = lambda request: said("yes", notes=("It was a slow day.",))
    for name in ("one", "two"):
        Path(f"{name}.csv").write_text(f"question,answer\nIs it {name}?,yes\nIs it not?,never")
    shown = cli(capsys, "run", "one.csv", "two.csv", *TWO, "--metrics", "accuracy").out
    assert shown.count("It was a slow day.") == 1
    assert "In each scenario: It was a slow day." in shown


def test_models_that_do_not_fit_one_table_are_shared_evenly(capsys, model):
    define([("Is the sky blue?", "yes")])
    four = (*TWO, "-m", "scripted/c", "-m", "scripted/d")
    shown = cli(capsys, "run", "quiz", *four, "--metrics", "accuracy").out
    headings = re.findall(r"^ +scripted/(\w) +scripted/(\w) *$", shown, re.MULTILINE)
    assert headings == [("a", "b"), ("c", "d")]
