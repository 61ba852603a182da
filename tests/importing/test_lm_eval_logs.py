"""Logs that the real lm-eval wrote, against the scores in its own results files."""

import json
import math
import shutil
from pathlib import Path

import pytest

import holist
from holist import HolistError
from support.command import cli
from support.other_tools import KEPT, KEY, QUESTIONS, write_lm_eval_logs

LOGS = KEPT / "lm_eval"
GPT2 = LOGS / "rivals/openai-community__gpt2"


def imported(path, **options):
    results = holist.import_results(path, progress=False, **options)
    return {each.scenario.removeprefix("lm-eval/"): each for each in results}


def edited(folder, pattern, change):
    """A copy, with `change` applied to the JSON on each line of one file."""
    copy = shutil.copytree(folder, Path("copy"), dirs_exist_ok=True)
    (file,) = copy.glob(pattern)
    lines = [json.loads(line) for line in file.read_text().splitlines()]
    change(lines)
    file.write_text("".join(json.dumps(line) + "\n" for line in lines))
    return copy


def check_against_lm_eval(file):
    theirs = json.loads(file.read_bytes())["results"]
    for task, result in imported(file).items():
        figures = {
            key.removesuffix(",none").replace(",", "/"): value
            for key, value in theirs[task].items()
            if "," in key and "stderr" not in key
        }
        ours = {name.partition(":")[2]: each.value for name, each in result.metrics.items()}
        assert {name: ours[name] for name in figures} == pytest.approx(figures)
        cell = result.profile["accuracy"]
        if not result.unanswered:
            assert cell.value == pytest.approx(next(iter(figures.values())))
            assert {n for n in result.metrics if "reported" in n} <= {"reported:brier_score"}
        assert cell.ci
        assert all(each.missing or each.n for each in result.profile.values())


@pytest.mark.parametrize("folder", ["rivals/o*", "rivals/E*", "one_shot/*", "chat/*"])
def test_every_score_is_lm_eval_s_own(folder):
    (file,) = LOGS.glob(f"{folder}/results_*.json")
    check_against_lm_eval(file)


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("lm_eval"), reason="lm_eval is not on PATH")
def test_so_it_is_in_logs_written_now(tmp_path):
    write_lm_eval_logs(tmp_path / "logs")
    files = list(tmp_path.rglob("results_*.json"))
    assert len(files) == 4
    for file in files:
        check_against_lm_eval(file)


def test_two_models_pair_and_get_the_decision_that_show_gives(capsys):
    ended = cli(capsys, "import", LOGS / "rivals", "--json")
    assert ended.json["decision"]["pick"] == "openai-community/gpt2 (imported)"
    assert ended.json["decision"] == cli(capsys, "show", "--json").json["decision"]
    compared = holist.compare()
    assert not compared.warnings
    pairs = {e.scenario: (e.n, e.method) for e in compared if e.category == "accuracy"}
    assert pairs["lm-eval/by_size"] == pairs["lm-eval/written"] == (8, "mcnemar")
    assert pairs["lm-eval/documents"] == (8, "permutation")
    assert len(pairs) == 5
    assert cli(capsys, "report").code == 0


def test_other_prompts_pair_but_are_not_passed_off_as_alike():
    imported(GPT2)
    replacing = imported(LOGS / "one_shot")["choice"]
    assert "differs in prompts and adaptation" in replacing.notes[-1]
    results = holist.import_results(GPT2, label="no examples", progress=False)
    assert "not measured alike on lm-eval/choice" in results.decision.summary
    compared = holist.compare()
    assert any("differ in prompts, adaptation" in each for each in compared.warnings)
    assert {each.n for each in compared if each.scenario == "lm-eval/choice"} == {8}


def test_another_document_under_one_number_does_not_pair():
    imported(GPT2)
    changed = edited(GPT2, "samples_choice*", lambda lines: lines[0].update(doc_hash="other"))
    imported(changed, label="edited")
    compared = holist.compare()
    assert next(each.n for each in compared if each.scenario == "lm-eval/choice") == 7
    assert compared.warnings == (
        "lm-eval/choice: these were not measured alike: signatures differ in data_checksum.",
    )


def test_rows_hold_what_lm_eval_sent_and_chose():
    (file,) = GPT2.glob("samples_choice*")
    lines = list(map(json.loads, file.read_text().splitlines()))
    for metric in ("acc", "acc_norm,none"):
        result = imported(GPT2, metric=metric)["choice"]
        rows = [row for row in holist.export() if row["scenario"] == result.scenario]
        for row, line, question in zip(rows, lines, QUESTIONS, strict=True):
            assert row["prompt"] == line["arguments"]["gen_args_0"]["arg_0"]
            assert (row["input"], row["references"]) == (question["question"], [question["answer"]])
            assert (row["prediction"] == question["answer"]) == line[metric.partition(",")[0]]
            if metric == "acc":
                shares = map(float, line["brier_score"][1].strip("[]").split())
                assert row["confidence"] == pytest.approx(max(shares), abs=1e-6)
        assert bool(result.profile["calibration"].missing) == (metric != "acc")


def test_a_filter_can_be_the_headline_and_an_unknown_one_is_refused():
    results = imported(GPT2, metric="exact_match,last-word")
    cell = results["written"].profile["accuracy"]
    assert (cell.metric, cell.value) == ("logged:exact_match/last-word", 0.25)
    assert "This task has no exact_match,last-word" in results["choice"].notes[1]
    with pytest.raises(HolistError, match=r"no score named 'f1'\. Choose from acc, acc_norm"):
        imported(GPT2, metric="f1")


def test_no_content_from_a_chat_api_is_not_a_wrong_answer_and_its_key_is_not_kept():
    result = imported(LOGS / "chat")["written"]
    cell = result.profile["accuracy"]
    assert (cell.value, cell.details["bounds"]) == (pytest.approx(6 / 7), [6 / 8, 7 / 8])
    assert any("own exact_match/whole is 0.75. It counts samples" in n for n in result.notes)
    assert not any(KEY.encode() in file.read_bytes() for file in Path("holist-results").iterdir())


def test_a_likelihood_that_is_no_number_is_a_failure():
    def spoil(lines):
        lines[0]["filtered_resps"], lines[0]["word_perplexity"][0] = ["nan"], math.nan

    result = imported(edited(GPT2, "samples_documents*", spoil))["documents"]
    assert (result.failed, result.profile["accuracy"].n) == (1, 7)


def test_numpy_s_values_are_logged_as_text():
    def as_text(lines):
        for line in lines:
            line.update(acc=str(bool(line["acc"])), acc_norm=str(line["acc_norm"]))

    metrics = imported(edited(GPT2, "samples_choice*", as_text))["choice"].metrics
    assert (metrics["logged:acc"].value, metrics["logged:acc_norm"].value) == (0.875, 0.625)


def test_a_score_that_is_no_mean_is_explained():
    def change(lines):
        lines[0]["results"]["choice"]["acc,none"] = 87.5
        lines[0]["results"]["by_size"]["acc,none"] = 0.5

    results = imported(edited(GPT2, "results_*", change))
    assert results["choice"].metrics["reported:acc"].value == 87.5
    assert "own acc is 87.5. It is not the mean" in results["choice"].notes[-1]
    assert "by_size" not in results
    assert results["nature"].family == "lm-eval/by_size"
    assert "gives the group by_size acc 0.5" in results["nature"].notes[-1]


def test_a_task_with_only_corpus_metrics_has_no_accuracy():
    def change(lines):
        lines[0]["results"]["choice"] = {"brier_score,none": 0.25}

    result = imported(edited(GPT2, "results_*", change))["choice"]
    assert result.profile["accuracy"].missing == "the log gives no sample a score of its own"
    assert result.metrics["reported:brier_score"].value == 0.25


def test_options_in_the_context_are_told_apart():
    def as_in_winogrande(lines):
        for line in lines:
            for each in line["arguments"].values():
                each.update(arg_0=each["arg_0"] + each["arg_1"], arg_1=" is right")
            line["doc"]["sentence"] = f"{line['doc']['question']} _ is right"

    imported(GPT2, out="plain")
    imported(edited(GPT2, "samples_choice*", as_in_winogrande))
    plain, moved = (
        [row["prediction"] for row in holist.export(out) if row["scenario"] == "lm-eval/choice"]
        for out in ("plain", "holist-results")
    )
    assert moved == plain
    inputs = [row["input"] for row in holist.export() if row["scenario"] == "lm-eval/choice"]
    assert inputs == [f"{each['question']} _ is right" for each in QUESTIONS]


def test_samples_that_are_absent_or_cut_short_are_refused_and_other_runs_go_on(capsys):
    copy = edited(GPT2, "samples_choice*", list.pop)
    ended = cli(capsys, "import", copy, LOGS / "chat")
    assert ended.code == 3
    assert "does not hold each of its 8 samples" in ended.err
    assert len(holist.show()) == 1
    next(copy.glob("samples_choice*")).unlink()
    ended = cli(capsys, "import", copy)
    assert (ended.code, "--log_samples" in ended.err) == (2, True)


def test_a_label_is_for_one_model():
    results = holist.import_results(LOGS / "rivals", label="mine", progress=False)
    assert {each.model for each in results} == {"mine"}
    assert "--label names one model" in results.stopped[0]


def test_importing_again_adds_nothing_and_private_text_stays_in():
    imported(LOGS / "chat")
    result = imported(LOGS / "chat", private=True)["written"]
    assert len(holist.show(history=True)) == 1
    assert "capital" not in json.dumps([*holist.export(), result.to_dict()])


def test_a_decision_names_the_perplexities_that_it_leaves_out():
    summary = holist.import_results(LOGS / "rivals", progress=False).decision.summary
    assert "cannot be averaged with the rest: lm-eval/continued and lm-eval/documents." in summary


@pytest.mark.parametrize(("higher", "kind"), [(True, "logged"), (False, "logged_loss")])
def test_a_group_of_groups_takes_its_direction_from_its_tasks(higher, kind):
    def as_in_mmlu(lines):
        stated = {"acc": higher}
        lines[0]["higher_is_better"] |= {"by_size": {}, "geography": stated, "nature": stated}

    result = imported(edited(GPT2, "results_*", as_in_mmlu))["by_size"]
    assert result.profile["accuracy"].metric == f"{kind}:acc"
    assert "does not say" not in " ".join(result.notes)


def test_sorted_keys_change_nothing():
    def sort(lines):
        lines[:] = json.loads(json.dumps(lines, sort_keys=True))

    def headlines(folder):
        return {name: each.profile["accuracy"].metric for name, each in imported(folder).items()}

    assert headlines(edited(GPT2, "results_*", sort)) == headlines(GPT2)


def test_a_stand_in_for_a_target_is_no_reference():
    def as_in_ifeval_and_truthfulqa(lines):
        for name in ("written", "choice"):
            lines[0]["configs"][name].update(doc_to_target=0, process_results="def score(): ...")

    imported(edited(GPT2, "results_*", as_in_ifeval_and_truthfulqa))
    with_references = {row["scenario"] for row in holist.export() if row["references"]}
    assert with_references == {"lm-eval/by_size", "lm-eval/continued"}
