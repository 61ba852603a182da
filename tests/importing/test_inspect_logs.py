"""Logs that the real Inspect wrote, against the scores in their own headers."""

import json
import shutil
from pathlib import Path

import pytest

import holist
from holist.importing.logs.inspect import zipfile
from support.command import cli
from support.other_tools import KEPT, write_inspect_logs

LOGS = KEPT / "inspect"
(PLAIN,) = LOGS.glob("plain/*.json")


def imported(path, **options):
    (result,) = holist.import_results(path, progress=False, **options)
    return result


def edited(change, name="edited.json"):
    log = json.loads(PLAIN.read_bytes())
    change(log)
    Path(name).write_text(json.dumps(log))
    return name


def scored(*values):
    def change(log):
        for sample, value in zip(log["samples"], values, strict=True):
            sample["scores"]["match"]["value"] = value

    return change


def check_against_inspect(folder):
    files = [
        file
        for name in ("rivals", "plain", "best_epoch", "agent")
        for file in (folder / name).iterdir()
    ]
    assert len(files) == 5
    for file in files:
        text = (
            file.read_bytes()
            if file.suffix == ".json"
            else zipfile.ZipFile(file).read("header.json")
        )
        theirs = [
            next(iter(e["metrics"].values()))["value"]
            for e in json.loads(text)["results"]["scores"]
        ]
        result = imported(file)
        ours = [each.value for name, each in result.metrics.items() if name.startswith("logged")]
        assert ours == pytest.approx(theirs)
        assert result.profile["accuracy"].value == pytest.approx(theirs[0])


def test_every_score_is_inspect_s_own():
    check_against_inspect(LOGS)


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("inspect"), reason="inspect is not on PATH")
def test_so_it_is_in_logs_written_now(tmp_path):
    write_inspect_logs(tmp_path / "logs")
    check_against_inspect(tmp_path / "logs")


def test_epochs_count_once_and_two_models_get_a_decision(capsys):
    strong, weak = results = holist.import_results(LOGS / "rivals", progress=False)
    assert (results.decision.status, results.decision.pick) == ("best", strong.model)
    assert strong.signature == weak.signature
    assert (weak.metrics["pass@2"].value, weak.metrics["pass^2"].value) == (2 / 8, 1 / 8)
    assert (holist.compare()[0].n, holist.compare()[0].difference) == (8, 0.75)
    assert holist.show(primary="logged:graded").decision.lead.value == pytest.approx(19 / 32)
    assert cli(capsys, "report").code == 0


def test_the_best_of_several_epochs_is_not_taken_for_samples():
    result = imported(LOGS / "best_epoch")
    assert result.profile["accuracy"].metric == "logged:match/max"
    assert "pass@2" not in result.metrics


def test_an_error_a_block_and_a_failed_grader_are_not_wrong_answers():
    result = imported(LOGS / "errors")
    cell = result.profile["accuracy"]
    assert (cell.value, cell.n, result.failed, result.blocked) == (1, 5, 1, 1)
    assert result.metrics["reported:judged"].value == pytest.approx(5 / 7)
    notes = " ".join(result.notes)
    assert "own judged is 0.7143. It counts samples that got no reply or no grade" in notes
    assert "1 of 8 replies could not be graded" in notes
    # The grader is the same model, and its tokens are not the answer's.
    assert result.metrics["num_prompt_tokens"].value == 20


@pytest.mark.parametrize("killed", [False, True])
def test_samples_that_never_ran_are_counted(killed):
    (file,) = LOGS.glob("stopped/*")
    with zipfile.ZipFile(file) as whole, zipfile.ZipFile("log.eval", "w") as copy:
        for name in whole.namelist():
            if not killed or name.startswith(("samples/", "_journal/")):
                copy.writestr(name, whole.read(name))
    result = imported("log.eval")
    assert (result.instances, result.failed) == (8, 6)
    assert result.profile["accuracy"].details["bounds"] == [0.25, 1]
    assert "inspect eval-retry" in result.notes[1]


def test_an_agent_keeps_its_steps():
    result = imported(LOGS / "agent")
    assert "message limit ended 1 of the samples" in result.notes[1]
    assert result.metrics["num_prompt_tokens"].value == 40
    steps = list(holist.export())[1]["steps"]
    assert [each["role"] for each in steps] == ["user", "assistant", "tool", "assistant"]
    assert steps[1]["calls"][0]["arguments"] == {"place": 1}
    assert (steps[2]["content"], steps[3]["content"]) == ("Tokyo", "It is Tokyo")


def test_another_system_prompt_is_another_recipe():
    imported(PLAIN)
    imported(LOGS / "terse", label="terse")
    compared = holist.compare()
    assert compared[0].n == 4
    assert "differ in prompts, solvers" in compared.warnings[0]


@pytest.mark.parametrize(
    ("values", "mean", "n"),
    [
        (("C", "P", "I", "N"), 0.375, 4),
        (("yes", "False", True, "0.5"), 0.625, 4),
        ((1, float("nan"), "unsure", [1]), 1, 1),
        ((3, 4, 5, 8), 5, 4),
    ],
)
def test_values_of_every_kind(values, mean, n):
    cell = imported(edited(scored(*values))).profile["accuracy"]
    assert (cell.value, cell.n) == (mean, n)


def test_a_rating_that_one_model_keeps_under_1_is_on_the_scale_of_the_other_s():
    imported(edited(scored(0, 1, 1, 0)), label="low")
    imported(edited(scored(7, 9, 8, 8)), label="high")
    compared = holist.compare()[0]
    assert (compared.metric, compared.difference, compared.n) == ("logged_score:match", -7.5, 4)


def test_a_loss_and_a_name_that_holist_also_has():
    def renamed(log):
        scored(3, 4, 5, 8)(log)
        log.update(json.loads(json.dumps(log).replace('"match"', '"exact_match"')))

    imported(edited(renamed), metric="exact_match", lower_is_better=True)
    decision = holist.show(require="accuracy<=6").decision
    assert (decision.higher_is_better, decision.unit) == (False, "value")


def test_arguments_name_the_scenario_and_keys_are_not_kept():
    key = "sk-0123456789abcdef0123456789"

    def change(log):
        log["eval"]["task_args_passed"] = {"topic": "rivers", "api_key": "hunter2"}
        log["eval"]["model_args"] = {"api_key": key}
        log["plan"]["config"] = {"extra_headers": {"Authorization": key}}
        log["samples"][0]["error"] = {"message": f"The key {key} is wrong."}

    assert imported(edited(change)).scenario == "inspect/plain:topic=rivers"
    stored = b"".join(file.read_bytes() for file in Path("holist-results").iterdir())
    assert key.encode() not in stored
    assert b"hunter2" not in stored


def test_choices_and_thinking_are_read():
    def change(log):
        first = log["samples"][0]
        first.update(choices=["Rome", "Paris"], target="B", attachments={"a1": "Not Rome."})
        first["scores"]["match"]["answer"] = "B"
        first["output"]["choices"][0]["message"]["content"] = [
            {"type": "reasoning", "reasoning": "attachment://a1"},
            {"type": "text", "text": "It is Paris"},
        ]

    imported(edited(change))
    row = next(holist.export())
    assert (row["references"], row["prediction"], row["thinking"]) == (
        ["Paris"],
        "Paris",
        "Not Rome.",
    )


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.eval", b"not an archive", "damaged, or is no .eval file"),
        ("a.json", PLAIN.read_bytes()[:5000], "not Inspect's format"),
        ("a.json", b'{"results": []}', "holds no results to import"),
        (
            "a.json",
            json.dumps(json.loads(PLAIN.read_bytes()) | {"samples": []}).encode(),
            "no samples",
        ),
    ],
    ids=["no archive", "cut short", "another file", "no samples"],
)
def test_what_is_no_whole_log_is_refused(name, content, message, capsys):
    Path(name).write_bytes(content)
    ended = cli(capsys, "import", name)
    assert (ended.code, message in ended.err) == (2, True)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_log_with_sorted_keys_is_found_among_other_files(encoding):
    Path("logs").mkdir()
    text = json.dumps(json.loads(PLAIN.read_bytes()), sort_keys=True)
    Path("logs/sorted.json").write_text(text, encoding)
    Path("logs/rows.json").write_text("[{}]")
    Path("logs/settings.json").write_text('{"eval": 1}')
    Path("logs/lines.json").write_text("{}\n{}")
    assert imported("logs").metrics == imported(PLAIN).metrics


@pytest.mark.parametrize("of_the_task", [True, False])
def test_clusters_set_the_interval_and_leave_the_score(of_the_task):
    def change(log):
        scored("C", "C", "C", "I")(log)
        log["results"]["scores"][0]["metrics"]["accuracy"]["value"] = 0.75
        owner = log["eval"] if of_the_task else log["eval"]["scorers"][0]
        owner["metrics"] = [{"name": "inspect_ai/stderr", "options": {"cluster": "article"}}]
        for sample, article in zip(log["samples"], (0, 0, 0, 1), strict=True):
            sample["metadata"] = {"article": article}
        log["samples"] += [each | {"epoch": 2} for each in log["samples"]]

    result = imported(edited(change), label="a")
    cell = result.profile["accuracy"]
    assert (cell.value, cell.n, result.metrics["pass@2"].value) == (0.75, 2, 0.75)
    assert "reported:match" not in result.metrics
    imported(edited(change), label="b")
    assert holist.compare()[0].n == 2


def test_an_unfinished_run_is_to_be_finished_in_inspect():
    fix = "the missing replies in the tool that made the run, and import it again"
    results = holist.import_results([LOGS / "stopped", PLAIN], progress=False)
    assert results.decision.summary.endswith(f"get {fix}.")
    assert f"Incomplete import. Get {fix}." in repr(results)
    assert "Run it again" not in repr(results)
    Path("policy.toml").write_text('[[rule]]\nmetric = "accuracy"\nmin = 0.1\n')
    assert fix in repr(holist.gate("holist-results", "policy.toml"))
    with pytest.raises(holist.HolistError, match=fix):
        holist.release("holist-results", "v1")


def test_an_unfinished_import_and_an_unfinished_run_each_get_their_own_advice():
    @holist.model
    def flaky(prompt):
        if "q3" in prompt:
            raise RuntimeError("down")
        return "a"

    rows = [{"input": f"q{number}", "target": "a"} for number in range(6)]
    holist.run(rows, models=[flaky], progress=False)
    holist.import_results(LOGS / "stopped", progress=False)
    shown = repr(holist.show("holist-results"))
    assert "Incomplete. Run it again for what is missing." in shown
    assert "Incomplete import. Get the missing replies in the tool" in shown


def test_an_unpaired_lead_stays_on_the_scale():
    # Their headlines differ, so the metric that they share is compared without pairing.
    lead = holist.import_results([LOGS / "best_epoch", PLAIN], progress=False).decision.lead
    assert lead.ci[0] < lead.value < lead.ci[1] == 1
