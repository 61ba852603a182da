"""HELM's results, run entries and `.conf` files."""

import json
from pathlib import Path

import pytest

import holist
from holist import HolistError
from holist.scenarios.conf import ConfEntry, read_conf
from holist.scenarios.helm_models import named_model
from holist.scenarios.targets import resolve_targets
from support.command import cli
from support.scripted import run
from support.shared import REFERENCE, needs_reference

RUNS = sorted((REFERENCE / "helm-output/runs/reference").glob("*model=*"))
DYCK = "dyck_language:num_parenthesis_pairs=2"


@needs_reference
@pytest.mark.parametrize("folder", RUNS, ids=lambda folder: folder.name)
def test_an_imported_run_has_helm_s_values(folder):
    (result,) = holist.import_helm(folder, progress=False)
    assert "(imported)" in result.model
    ours, compared = {result.split: result.metrics, **result.by_split}, set()
    for stat in json.loads((folder / "stats.json").read_bytes()):
        name, view = stat["name"]["name"], stat["name"].get("perturbation")
        if view:
            name = f"{view['name']}:{name}" if view["computed_on"] == "worst" else None
        if "mean" in stat and (estimate := ours[stat["name"]["split"]].get(name)):
            assert estimate.value == pytest.approx(stat["mean"], abs=1e-6), name
            compared.add(name)
    wanted = {"exact_match", "exact_match_indicator", "f1_set_match", "bbq_metric_ambiguous_bias"}
    assert compared & wanted
    assert result.profile["accuracy"].ci

    states = json.loads((folder / "scenario_state.json").read_bytes())["request_states"]
    rows = list(holist.export())
    assert {row["instance_id"] for row in rows} == {each["instance"]["id"] for each in states}
    if "separate" not in folder.name:
        pairs = {(s["request"]["prompt"], s["result"]["completions"][0]["text"]) for s in states}
        assert {(row["prompt"], row["completion"]) for row in rows} == pairs


@needs_reference
def test_imported_runs_are_compared_and_reported_beside_new_ones(model, capsys):
    assert cli(capsys, "import", REFERENCE / "helm-output").code == 0
    assert len(holist.show()) == len(RUNS) == 11
    assert cli(capsys, "import", REFERENCE / "helm-output").code == 0
    assert len(holist.show(history=True)) == 11
    (bbq,) = (each for each in holist.show() if each.scenario.startswith("bbq"))
    assert bbq.profile["bias"].metric == "bbq_ambiguous_bias"

    run("dyck_language:num_parenthesis_pairs=3", limit=10)
    compared = cli(capsys, "compare", "holist-results", "--json").json
    pairs = [each for each in compared["comparisons"] if each["category"] == "accuracy"]
    assert [(each["n"], each["method"]) for each in pairs] == [(10, "mcnemar")]
    assert cli(capsys, "report", "holist-results").code == 0


def test_a_folder_with_no_run_is_refused(capsys):
    ended = cli(capsys, "import", ".")
    assert ended.code == 2
    assert "run_spec.json" in ended.err


def test_a_conf_file_is_filtered_by_priority_and_group(model):
    Path("runs.conf").write_text(
        f"""# A comment.
        entries: [
          {{description: "{DYCK},model=text", priority: 1, groups: ["brackets"]}}
          {{description: "dyck_language:num_parenthesis_pairs=3,model=text", priority: 3}},
          {{description: "synthetic_reasoning:mode=induction,model=text_code", priority: 1}}
        ]"""
    )

    def names(**options):
        return [each.recipe["scenario"] for each in run("runs.conf", limit=1, **options)]

    assert names(priority=2) == ["dyck_language", "synthetic_reasoning"]
    assert names(groups="brackets") == ["dyck_language"]
    Path("runs.conf").write_text('entries: [\n{description: "gsm", priorty: 1}]')
    with pytest.raises(HolistError, match=r"entry 1.*Did you mean .priority"):
        names()


@pytest.mark.parametrize(
    ("written", "entries"),
    [
        ('{description: "a"} {description: "b"}', [("a", None, ()), ("b", None, ())]),
        ('{description: "a" priority: 1}', [("a", 1, ())]),
        ('{description: a, groups: ["core" "extra"]}', [("a", None, ("core", "extra"))]),
        ("{description: a, groups: [2024, true, 5d]}", [("a", None, ("2024", "true", "5d"))]),
        (r'{"description": "a\/donn\u00e9es.csv"}', [("a/données.csv", None, ())]),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_conf_file_s_entries_are_read_as_written(written, entries, encoding):
    Path("runs.conf").write_text(f"entries: [{written}]", encoding)
    assert read_conf(Path("runs.conf")) == [ConfEntry(*each) for each in entries]


@pytest.mark.parametrize("line", ['include "{}"', 'INCLUDE file("{}")', 'ınclude url("file://{}")'])
def test_a_conf_file_cannot_include_another(line):
    Path("other.conf").write_text('entries: [{description: "gsm"}]')
    Path("runs.conf").write_text("a: 1\n" + line.format(Path("other.conf").absolute()), "utf-8")
    with pytest.raises(HolistError, match="include is not supported"):
        read_conf(Path("runs.conf"))


def test_a_conf_file_keeps_the_word_include_and_reads_no_variable(monkeypatch):
    Path("runs.conf").write_text('# include "x"\nentries = [{description = "a:b=include"}]')
    assert [each.description for each in read_conf(Path("runs.conf"))] == ["a:b=include"]
    monkeypatch.setenv("SOME_KEY", "gsm")
    Path("runs.conf").write_text("entries: [{description: ${SOME_KEY}}]")
    with pytest.raises(HolistError, match="line 1: expected a word"):
        read_conf(Path("runs.conf"))


@pytest.mark.parametrize(
    ("helm_s", "ours"),
    [
        ("openai/gpt2", "hf/openai-community/gpt2"),
        ("openai/gpt-4o-2024-05-13", "openai/gpt-4o-2024-05-13"),
        ("eleutherai/pythia-1b", "hf/EleutherAI/pythia-1b"),
    ],
)
def test_helm_s_models_are_mapped(helm_s, ours):
    assert named_model({"model": helm_s}) == ours


def test_expanders_reword_the_prompt_and_sweep_the_examples(model):
    run(
        "synthetic_reasoning:mode=induction,prompt=qa,instructions=none,stop=hash", limit=1, shots=1
    )
    (request,) = model.asked
    assert request.prompt.text().startswith("Q: Two results")
    assert request.prompt.text().count("###\n\n") == 1
    assert request.stop == ("###",)
    swept = resolve_targets([f"{DYCK},max_train_instances=all"], {})
    assert [each.benchmark.adaptation.shots for each in swept] == [0, 1, 2, 4, 8, 16]


@pytest.mark.parametrize("key", ["chatml=x", "newline=br", "model=ai21/j1-jumbo"])
def test_what_is_not_supported_is_refused_by_name(key, model):
    with pytest.raises(HolistError, match=f"HELM's {key.partition('=')[0]}="):
        run(f"{DYCK},{key}")
