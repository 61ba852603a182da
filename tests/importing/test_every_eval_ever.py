"""The export to Every Eval Ever. `make setup` puts its own package in the environment."""

import hashlib
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import holist
from support.command import cli
from support.other_tools import KEPT
from support.scripted import run

PACKAGE = Path(sys.prefix, "every-eval-ever")


def records(folder="eee"):
    found = (json.loads(file.read_bytes()) for file in Path(folder).rglob("*.json"))
    return {
        (e["evaluation_results"][0]["evaluation_name"], e["model_info"]["name"]): e for e in found
    }


def samples_of(record):
    file = Path("eee", record["detailed_evaluation_results"]["file_path"])
    assert (
        hashlib.sha256(file.read_bytes()).hexdigest()
        == record["detailed_evaluation_results"]["checksum"]
    )
    return list(map(json.loads, file.read_text().splitlines()))


@pytest.fixture
def own_run(model):
    Path("data.csv").write_text("question,answer\n" + "".join(f"Say {n}.,{n}\n" for n in range(6)))
    model.answer = lambda request: " 3"
    return run("data.csv", shots=0)[0]


@pytest.mark.skipif(not PACKAGE.exists(), reason="`make setup` has not installed every-eval-ever")
def test_its_own_validator_passes_every_file(own_run):
    logs = ["lm_eval/rivals/openai-community__gpt2", "inspect/agent", "inspect/errors"]
    holist.import_results([KEPT / each for each in logs], progress=False)
    holist.import_results(KEPT / "inspect/terse", private=True, progress=False)
    assert len(holist.export_eee(to="eee", organization="Acme", relationship="first_party")) == 9
    command = [
        sys.executable,
        "-m",
        "every_eval_ever",
        "validate",
        "--format",
        "json",
        "data/*/*/*/*.json*",
    ]
    environment = os.environ | {"PYTHONPATH": str(PACKAGE)}
    done = subprocess.run(command, cwd="eee", env=environment, capture_output=True)
    reports = json.loads(done.stdout)
    assert [(each["errors"], each["warnings"]) for each in reports] == [([], [])] * 15


def test_scores_and_samples_are_those_of_the_run(own_run, capsys):
    options = "--format", "eee", "--to", "eee", "--organization", "Acme"
    for _ in range(2):
        (file,) = cli(capsys, "export", *options).out.splitlines()
    assert Path(file).parts[:2] == ("eee", "data")
    (record,) = records().values()
    assert record["source_metadata"]["source_organization_name"] == "Acme"
    scores = {each["evaluation_result_id"]: each for each in record["evaluation_results"]}
    cell = own_run.profile["accuracy"]
    details = scores[cell.metric]["score_details"]
    interval = details["uncertainty"]["confidence_interval"]
    assert (details["score"], (interval["lower"], interval["upper"])) == (1 / 6, cell.ci)
    assert not scores[cell.metric]["metric_config"]["lower_is_better"]
    samples = samples_of(record)
    assert len(samples) == 6
    assert [e["input"]["raw"] for e in samples if e["evaluation"]["is_correct"]] == ["Say 3."]


def test_a_failure_is_counted_and_is_no_sample_and_an_agent_has_its_messages():
    holist.import_results([KEPT / "inspect/errors", KEPT / "inspect/agent"], progress=False)
    holist.export_eee(to="eee")
    errors = records()["inspect/judged", "mockllm/flaky (imported)"]
    assert [each["evaluation"]["score"] for each in samples_of(errors)] == [1] * 5
    assert errors["evaluation_results"][0]["score_details"]["details"]["failed"] == "1"
    lower = {
        e["evaluation_result_id"]: e["metric_config"]["lower_is_better"]
        for e in errors["evaluation_results"]
    }
    assert lower["latency_p50"]
    sample = samples_of(records()["inspect/agent", "mockllm/agent (imported)"])[1]
    assert sample["interaction_type"] == "agentic"
    assert sample["messages"][1]["tool_calls"][0]["arguments"] == {"place": "1"}


@pytest.mark.parametrize("private", [True, False])
def test_no_text_leaves_a_private_run_even_from_an_earlier_export(private):
    def exported(**options):
        holist.export_eee(to="eee", **options)
        return "".join(file.read_text() for file in Path("eee").rglob("*.json*"))

    holist.import_results(KEPT / "inspect/terse", progress=False)
    assert "Paris" in exported()
    holist.import_results(KEPT / "inspect/terse", private=private, progress=False)
    text = exported(scores_only=not private)
    assert "logged:match" in text
    assert not any(each in text for each in ("Paris", "capital", "Be terse", "_samples.jsonl"))


@pytest.mark.parametrize(
    ("name", "folders"),
    [
        ("together/meta-llama/Llama-4", ("meta-llama", "Llama-4")),
        ("ollama/qwen3:8b", ("ollama", "qwen3_8b")),
        ("/home/someone/checkpoint-9", ("unknown", "checkpoint-9")),
        ("data/..", ("data_", "__")),
    ],
)
def test_a_model_s_name_becomes_two_safe_folders(name, folders):
    log = json.loads(next(KEPT.glob("inspect/plain/*")).read_bytes())
    log["eval"]["model"] = name
    Path("log.json").write_text(json.dumps(log))
    holist.import_results("log.json", progress=False)
    (file,) = holist.export_eee(to="eee")
    assert file.parts[3:-1] == folders
    assert "someone" not in file.read_text()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--format eee", "Name a folder with --to"),
        ("--format eee --to data.csv", "is a file"),
        ("--format eee --to eee --differing", "--differing picks rows"),
        ("--format eee --to eee --relationship friend", "Choose from: first_party"),
        ("--scores-only", "--scores-only needs --format eee"),
    ],
)
def test_options_that_cannot_apply_are_refused(options, message, capsys):
    Path("data.csv").touch()
    ended = cli(capsys, "export", *options.split())
    assert (ended.code, message in ended.err) == (2, True)
