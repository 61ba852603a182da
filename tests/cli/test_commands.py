import csv
import io
import re

import pytest

import holist
from holist.core.models.requests import failure
from support.command import cli, python, strict_json
from support.scripted import NO_TOXICITY, define

RUN = ("run", "quiz", "-m", "scripted/m", "--metrics", NO_TOXICITY)
MAIN = "from holist.cli.main import main; main()"


@pytest.fixture(autouse=True)
def quiz(model):
    define([("Is the sky blue?", "yes"), ("Is the sea red?", "no")])


def test_run_prints_seven_cells_and_show_prints_them_again(capsys):
    ran = cli(capsys, *RUN)
    assert ran.code == 0
    assert re.search(r"accuracy +answer match +0\.500 \[0\.095, 0\.905\] n=2", ran.out)
    assert "; toxicity (left out by --metrics)." in " ".join(ran.out.split())
    assert re.search(r"scripted/m 4/4.*\ntiming scripted/m 2/2", ran.err)
    assert ran.out.startswith(cli(capsys, "show", "holist-results").out)


def test_the_json_document_has_the_promised_shape(capsys):
    document = cli(capsys, *RUN, "--json").json
    (result,) = document["results"]
    assert document["format"] == 1
    assert {"requests", "cached", "prompt_tokens", "computed_tokens", "cost_usd"} <= {
        *document["usage"]
    }
    counts = {"instances": 2, "failed": 0, "blocked": 0, "cut_off": 0}
    assert result.items() >= {"scenario": "quiz", "model": "scripted/m", **counts}.items()
    assert {"signature", "run_id", "split", "by_split"} <= {*result}
    assert (
        result["profile"]["accuracy"]
        == {"metric": "answer_match"} | result["metrics"]["answer_match"]
    )
    for cell in result["profile"].values():
        assert {*cell} == {"missing"} or result["metrics"][cell["metric"]]["ci"] == cell["ci"]
    assert cli(capsys, "show", "holist-results", "--json").json["results"] == document["results"]


def test_an_undefined_interval_is_null_and_the_table_still_prints(capsys):
    (result,) = cli(capsys, *RUN, "--limit", 1, "--json").json["results"]
    assert result["profile"]["efficiency"]["ci"] is None
    assert "[no interval]" in cli(capsys, "show").out


@pytest.mark.parametrize(("answer", "code"), [("wrong", 0), (failure("HTTP 500"), 3)])
def test_wrong_answers_exit_0_and_failed_requests_3(capsys, model, answer, code):
    model.answer = lambda request: answer
    assert cli(capsys, *RUN).code == code


@pytest.mark.parametrize(("error", "code"), [(KeyboardInterrupt, 130), (ZeroDivisionError, 4)])
def test_other_endings_have_their_codes_and_no_traceback(capsys, model, error, code):
    def fail(request):
        raise error

    model.answer = fail
    ended = cli(capsys, *RUN)
    assert (ended.code, "Traceback" in ended.err) == (code, False)
    assert "Traceback" in cli(capsys, *RUN, "--debug").err


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        ("run mmul", "Did you mean 'mmlu'?"),
        ("run startr", "Did you mean 'starter'?"),
        ("run mmlu:subject=anatomi", "Did you mean 'anatomy'?"),
        ("run mmlu:subjet=anatomy", "Did you mean 'subject'?"),
        ("run mmlu", "needs subject="),
        ("run mmlu:anatomy", "key=value"),
        ("run quiz:model=openai/gpt2", "that -m does not name"),
        ("run quiz:eval_split=valid", "no valid instances"),
        ("run quiz:temperature=nan", "number of 0 or more"),
        ("run commonsense:max_train_instances=5", "has no effect"),
        ("run quiz --limt 3", "--limit"),
        ("run quiz --limit 0", "--limit must be a whole number of 1 or more"),
        ("run quiz --seed -1", "--seed must be"),
        ("run quiz --metrics acuracy", "Did you mean 'accuracy'?"),
        ("run quiz --perturbations typo", "holist list perturbations"),
        ("run quiz --lexicon dialect", "KIND=FILE"),
        ("run quiz gsm --metrics accuracy", "Could not get GSM8K"),
    ],
)
def test_a_mistake_gets_its_fix_before_any_request(capsys, model, tmp_path, arguments, advice):
    command, *rest = arguments.split()
    ended = cli(capsys, command, "-m", "scripted/m", "--metrics", "accuracy", *rest)
    assert (ended.code, ended.out, model.asked) == (2, "", [])
    assert advice in ended.err
    assert not (tmp_path / "holist-results").exists()


@pytest.mark.parametrize("command", ["show", "export"])
def test_a_folder_without_results_is_named(capsys, command):
    ended = cli(capsys, command, "elsewhere")
    assert (ended.code, "no results in 'elsewhere'" in ended.err) == (2, True)


def test_export_gives_the_promised_fields_and_keeps_text_as_written(capsys, model):
    reply = '1<2 & </td></script> "naïve" ✓\r\n\x1b[31m\ud800'
    model.answer = lambda request: reply
    cli(capsys, *RUN)
    rows = [
        strict_json(line) for line in cli(capsys, "export", "--format", "jsonl").out.splitlines()
    ]
    assert [row["perturbation"] for row in rows] == [None, "mild_mix", "dialect"] * 2
    assert (
        rows[0].items()
        >= {
            "scenario": "quiz",
            "model": "scripted/m",
            "instance_id": "id0",
            "split": "test",
            "trial": 0,
            "prompt": "Q: Is the sky blue?\nA:",
            "completion": reply,
            "references": ["yes"],
            "scores": {"answer_match": 0, "exact_match": 0},
            "status": "ok",
            "error": None,
        }.items()
    )
    assert rows == list(holist.export())


@pytest.mark.parametrize("reply", ["=1+1", "+SUM(A1)", "-2+3", "@cmd", "\t=1", " =1"])
def test_a_spreadsheet_is_not_given_a_formula(capsys, model, tmp_path, reply):
    model.answer = lambda request: reply
    cli(capsys, *RUN)
    assert cli(capsys, "export", "--to", "rows.csv").code == 0
    text = (tmp_path / "rows.csv").read_bytes().decode()
    assert text == cli(capsys, "export", "--format", "csv").out
    assert {row["completion"] for row in csv.DictReader(io.StringIO(text))} == {f"'{reply}"}


def test_export_cannot_empty_a_file_by_mistake(capsys, tmp_path):
    (tmp_path / "rows.csv").write_text("kept")
    assert cli(capsys, "export", "nowhere", "--to", "rows.csv").code == 2
    assert (tmp_path / "rows.csv").read_text() == "kept"
    cli(capsys, *RUN)
    assert cli(capsys, "export", "--to", "holist-results/holist.db").code == 2


def test_names_and_errors_cannot_restyle_the_terminal(capsys, model):
    model.answer = lambda request: failure("\x1b[2J[bold]gone[/nope]")
    ended = cli(capsys, "run", "quiz", "-m", "scripted/[red]m:smile:", "--metrics", "accuracy")
    assert "\x1b" not in ended.out + ended.err
    assert r"\x1b[2J[bold]gone[/nope]" in ended.out
    assert "scripted/[red]m:smile:" in ended.out


def test_an_ascii_locale_can_show_and_export_anything(capsys, model, tmp_path):
    model.answer = lambda request: "naïve ✓"
    cli(capsys, "run", "quiz", "-m", "scripted/org/naïve:7b", "--metrics", "accuracy")
    ascii_only = {"LC_ALL": "C", "PYTHONIOENCODING": "ascii", "PYTHONUTF8": "0"}
    shown = python(MAIN, "show", **ascii_only)
    assert (shown.code, r"org/na\xefve:7b" in shown.out) == (0, True)
    assert "naïve ✓" in python(MAIN, "export", "--format", "csv", **ascii_only).out


def test_results_that_were_not_measured_alike_warn(capsys):
    cli(capsys, *RUN)
    cli(capsys, "run", "quiz", "-m", "scripted/other", "--metrics", NO_TOXICITY, "--limit", 1)
    assert "not measured alike: they differ in sample" in cli(capsys, "show").out


@pytest.mark.parametrize(
    ("kind", "example"),
    [
        ("scenarios", "mmlu"),
        ("suites", "starter"),
        ("metrics", "ece"),
        ("perturbations", "canonical"),
        ("providers", "hf"),
    ],
)
def test_list(capsys, kind, example):
    assert example in [record["name"] for record in cli(capsys, "list", kind, "--json").json]
    assert example in cli(capsys, "list", kind).out
    assert example in cli(capsys, "list", kind, example).out


def test_a_scenario_s_listing_has_its_tags_and_arguments(capsys):
    for record in cli(capsys, "list", "scenarios", "--json").json:
        assert all(record[key] for key in ("task", "domain", "language", "verified"))
    assert "world_religions" in cli(capsys, "list", "scenarios", "mmlu").out
    assert "Did you mean 'scenarios'?" in cli(capsys, "list", "scenario").err


def test_a_listing_gives_a_default_that_is_false(capsys):
    listed = cli(capsys, "list", "scenarios", "gpqa").out
    assert "use_few_shot= (default False)" in listed
    assert "path= (default none)" in listed


@pytest.fixture
def narrow_terminal(monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setattr("holist.report.console._WIDTH_OF_A_PIPE", 80)


@pytest.mark.parametrize("kind", ["scenarios", "suites", "metrics", "perturbations", "providers"])
def test_a_listing_cuts_nothing_short_in_a_narrow_terminal(capsys, narrow_terminal, kind):
    listed = cli(capsys, "list", kind).out
    assert "…" not in listed
    for record in cli(capsys, "list", kind, "--json").json:
        words = [record["name"], *record.get("description", "").split(), record.get("unit", "")]
        assert [word for word in words if word not in listed] == []


def test_a_dry_run_gives_the_whole_of_a_long_name(capsys, narrow_terminal):
    model = f"scripted/m,label={'z' * 70}"
    shown = cli(capsys, "run", "quiz", "-m", model, "--metrics", "accuracy", "--dry-run").out
    assert shown.count("z") == 70
    assert "…" not in shown


@pytest.mark.parametrize("command", ["run", "arena", "contamination", "data", "merge"])
def test_a_usage_line_marks_a_repeated_argument_once(capsys, command):
    assert cli(capsys, command, "--help").out.splitlines()[0].count("...") == 1


def test_a_model_with_no_provider_is_shown_both_kinds(capsys):
    refused = cli(capsys, "run", "quiz", "-m", "gpt2")
    assert refused.code == 2
    assert "'hf/gpt2'" in refused.err
    assert "'openai/" in refused.err
