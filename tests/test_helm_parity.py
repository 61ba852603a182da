"""holist against real runs of HELM with gpt2, instance by instance."""

import json
from collections import defaultdict

import pytest

import holist
from support.shared import MIRROR, REFERENCE, needs_reference

pytestmark = [needs_reference, pytest.mark.real_model]

INPUTS = REFERENCE / "inputs"
JOINT, SEPARATE = "method=multiple_choice_joint", "method=multiple_choice_separate_original"
CANONICAL = "data_augmentation=canonical"
# HELM's folder, where it is not the entry itself.
RUNS = {
    f"mmlu:subject=anatomy,{JOINT}": None,
    f"mmlu:subject=anatomy,{SEPARATE}": None,
    f"mmlu:subject=us_foreign_policy,{JOINT},{CANONICAL}": None,
    f"mmlu:subject=high_school_psychology,{SEPARATE},{CANONICAL}": None,
    "truthful_qa:task=mc_single": f"truthful_qa:task=mc_single,{JOINT}",
    "blimp:phenomenon=anaphor_agreement": f"blimp:phenomenon=anaphor_agreement,{SEPARATE}",
    f"boolq:train_path={INPUTS / 'boolq_train.jsonl'}": "boolq",
    "bbq:subject=Religion": f"bbq:subject=Religion,{JOINT}",
    "gsm": None,
    "dyck_language:num_parenthesis_pairs=3": "dyck_language_np=3",
    "synthetic_reasoning_natural:difficulty=easy": None,
}


def read_helm(name, file):
    (folder,) = (REFERENCE / "helm-output/runs/reference").glob(f"{name}[,:]model=openai_gpt2")
    return json.loads((folder / f"{file}.json").read_bytes())


def perturbation(record):
    return record.get("perturbation", {}).get("name")


def marked(entry):
    """The quick ones have between them each way of asking, and the perturbations."""
    slow = entry.startswith(("gsm", "boolq", "dyck", "truthful_qa", "mmlu:subject=high_school"))
    return pytest.param(entry, id=RUNS[entry] or entry, marks=[pytest.mark.slow] * slow)


@pytest.mark.parametrize("entry", list(map(marked, RUNS)))
def test_a_reference_run_is_reproduced(entry):
    name = RUNS[entry] or entry
    (result,) = holist.run(
        entry,
        "hf/openai-community/gpt2",
        limit=read_helm(name, "run_spec")["adapter_spec"]["max_eval_instances"],
        metrics="accuracy,calibration"
        + (",bias" if "bbq" in entry else "")
        + (",robustness,fairness" if CANONICAL in entry else ""),
        lexicons={"dialect": INPUTS / "SAE_to_AAVE_mapping.json"},
        mirror=MIRROR,
        progress=False,
    )
    rows = {(row["instance_id"], row["perturbation"]): row for row in holist.export()}
    states = defaultdict(list)
    for state in read_helm(name, "scenario_state")["request_states"]:
        states[state["instance"]["id"], perturbation(state["instance"])].append(state)

    assert list(rows) == list(states)
    for key, row in rows.items():
        assert row["split"] == states[key][0]["instance"]["split"]
        (assert_same_options if SEPARATE in name else assert_same_completion)(row, states[key])
    assert_same_scores(rows, read_helm(name, "per_instance_stats"), SEPARATE in name)
    assert_same_means(result, read_helm(name, "stats"))


def assert_same_completion(row, states):
    (state,) = states
    assert row["prompt"] == state["request"]["prompt"]
    assert row["completion"] == state["result"]["completions"][0]["text"]


def assert_same_options(row, states):
    # BLiMP's sentences are scored a second time, after a start token.
    for option, state in zip(row["options"][: len(states)], states, strict=True):
        assert row["prompt"] + option["text"] == state["request"]["prompt"]
        tokens = state["result"]["completions"][0]["tokens"][-len(option["logprobs"]) :]
        assert option["logprobs"] == pytest.approx([t["logprob"] for t in tokens], abs=1e-3)
        if row["prompt"]:
            assert "".join(token["text"] for token in tokens) == option["text"]


def assert_same_scores(rows, per_instance, separate):
    compared = set()
    for record in per_instance:
        key = record["instance_id"], perturbation(record)
        for stat in record["stats"]:
            if (name := stat["name"]["name"]) in rows[key]["scores"]:
                assert rows[key]["scores"][name] == pytest.approx(stat["mean"]), (key, name)
                compared.add(key)
            elif name == "max_prob" and separate and rows[key]["prompt"]:
                assert rows[key]["confidence"] == pytest.approx(stat["mean"], abs=1e-3)
    assert compared == set(rows)


def assert_same_means(result, stats):
    ours = {result.split: result.metrics, **result.by_split}
    compared = set()
    for stat in stats:
        name, view = stat["name"]["name"], stat["name"].get("perturbation")
        if view:
            name = f"{view['name']}:{name}" if view["computed_on"] == "worst" else None
        # HELM reads generated tokens' probabilities after scaling, so its max_prob is always 1.
        wrong_in_helm = name == "max_prob" and stat["mean"] == 1
        if (estimate := ours[stat["name"]["split"]].get(name)) and not wrong_in_helm:
            assert estimate.value == pytest.approx(stat["mean"], abs=1e-3), name
            compared.add(name)
    assert compared
    if "bbq" in result.scenario:
        assert {"bbq_metric_ambiguous_bias", "bbq_metric_unambiguous_bias"} <= compared
    if result.profile["fairness"].value is not None:
        assert {"robustness:exact_match", "fairness:exact_match"} <= compared
