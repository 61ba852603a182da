"""One declaration of an option serves the command line, Python and evaluation files."""

import shlex
import tomllib
from pathlib import Path

import numpy as np
import pytest
import tomli_w

import holist
from holist.options.base import declared
from holist.options.run import DataOptions, RunOptions
from holist.store.store import open_store
from support.command import cli
from support.scripted import run

APP = """import holist

@holist.model
def answer(prompt, system):
    return "Oslo" if system == "See https://example.org/" else ""
"""


@pytest.fixture(autouse=True)
def questions(model):
    rows = [f"Question {n},Oslo,{'ab'[n % 2]}" for n in range(8)]
    Path("q.csv").write_text("\n".join(["question,answer,region", *rows]))


def stored_command():
    with open_store(Path("holist-results")) as store:
        (stored,) = store.evaluations()
    return stored.evaluation.command


def test_flags_keywords_a_file_and_the_stored_command_give_one_run(capsys):
    top = {"limit": 4, "shots": 1, "seed": 3, "max_tokens": 7, "metrics": ["accuracy", "bias"]}
    data = {"input": ["question", "region"], "system": "Sure? Be brief.", "task": "qa"}
    (result,) = run("q.csv", max_cost=None, concurrency=2, **top, **data)
    assert stored_command() == (
        "holist run q.csv -m scripted/m --metrics accuracy,bias --limit 4 --shots 1 --seed 3 "
        "--max-tokens 7 --input question,region --system 'Sure? Be brief.' --task qa"
    )
    file = {"models": ["scripted/m"], **top, "data": [{"file": "q.csv", **data}]}
    Path("e.toml").write_text(tomli_w.dumps(file))
    for words in (shlex.split(stored_command())[1:], ["run", "e.toml"]):
        assert cli(capsys, *words, "--json").json["results"][0]["run_id"] == result.run_id


def test_a_number_may_be_text_or_numpys_and_none_leaves_it_out():
    counts = [run("q.csv", limit=limit)[0].instances for limit in ("3", np.int64(3), None)]
    assert counts == [3, 3, 8]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"limt": 3}, "Unknown option 'limt'. Did you mean 'limit'"),
        ({"limit": 2.5}, "--limit must be a whole number of 1 or more"),
        ({"precision": 2}, "--precision is a share"),
        ({"executor": "rey"}, "Did you mean 'ray'"),
        ({"strategy": ""}, "--strategy is empty"),
        ({"metrics": []}, "--metrics is empty"),
        ({"labels": [0, 1]}, "labels= takes A,B.*wrong type.*not int"),
        ({"lexicons": ["dialect"]}, "--lexicon takes KIND=FILE, as in dialect=words.json"),
    ],
)
def test_a_bad_value_is_refused_under_its_name(options, message, model):
    with pytest.raises(holist.HolistError, match=message):
        run("q.csv", **options)
    assert model.asked == []


def test_run_has_a_flag_for_each_option_and_init_for_each_of_a_data_file(capsys):
    for command, record in (("run", RunOptions), ("init", DataOptions)):
        flags = {option.flag for option in declared(record).values() if option.help}
        assert flags <= set(cli(capsys, command, "--help").out.split())


def test_init_writes_paths_that_start_from_its_file(capsys):
    Path("rubric.txt").write_text("Be polite.")
    Path("evals").mkdir()
    options = ("--rubric", "rubric.txt", "--scale", "1-3", "--language", "de")
    assert cli(capsys, "init", "q.csv:header=true", "--to", "evals/e.toml", *options).code == 0
    assert tomllib.loads(Path("evals/e.toml").read_text())["data"] == [
        {
            "file": "../q.csv",
            "input": ["question"],
            "target": ["answer"],
            "task": "qa",
            "language": "de",
            "rubric": "../rubric.txt",
            "scale": "1-3",
            "header": True,
        }
    ]


@pytest.mark.parametrize("keep", ["priority = 1", 'groups = ["short"]'])
def test_an_evaluation_file_chooses_among_the_entries_of_a_conf_file(keep):
    Path("x.conf").write_text(
        'entries: [{description: "dyck_language:num_parenthesis_pairs=2", priority: 1, '
        'groups: ["short"]}, {description: "dyck_language:num_parenthesis_pairs=3", priority: 2}]'
    )
    Path("e.toml").write_text(f'targets = ["x.conf"]\nlimit = 1\n{keep}')
    assert [each.scenario for each in run("e.toml")] == ["dyck_language:num_parenthesis_pairs=2"]


@pytest.mark.parametrize("folder", ["", "./", "~/evals/", "{here}/evals/"])
def test_an_evaluation_file_in_another_folder_finds_its_model(folder, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    Path("evals").mkdir()
    Path("evals/app.py").write_text(APP)
    name = f"py/{folder.format(here=tmp_path)}app.py:answer,system=See https://example.org/"
    Path("evals/e.toml").write_text(tomli_w.dumps({"models": [name], "targets": ["../q.csv"]}))
    (result,) = run("evals/e.toml", model=())
    assert result.profile["accuracy"].value == 1


@pytest.mark.parametrize(
    "option",
    [
        "system=Unsure? Say no.",
        'system=Ask "yes/no?" first',
        "system=Really?Yes",
        "system=See https://example.org or write to help@example.org",
    ],
)
def test_the_stored_command_keeps_a_models_text(option):
    run("q.csv", f"scripted/m,{option}")
    assert shlex.split(stored_command())[4] == f"scripted/m,{option}"


@pytest.mark.parametrize(
    ("options", "kept"),
    [
        ("api_key=SECRET,a=1", "a=1"),
        ("url=https://me:SECRET@host/v1?key=SECRET,a=1", "url=https://host/v1,a=1"),
        ("url = postgres://me:my SECRET@host/db?a=1 &b=SECRET", "url = postgres://host/db"),
        ("url=host/hook?SECRET", "url=host/hook"),
        ("url=example.org?SECRET", "url=example.org"),
        ("url=https://host/a?$top=1&sig=SECRET", "url=https://host/a"),
        ("url=host?key=SECRET", "url=host"),
        (
            "system=Unsure? Read https://host/a?sig=SECRET now",
            "system=Unsure? Read https://host/a now",
        ),
    ],
)
def test_the_stored_command_has_no_credentials(options, kept):
    model = f"scripted/m,{options}"
    run("q.csv", model)
    assert shlex.split(stored_command())[4] == f"scripted/m,{kept}"
