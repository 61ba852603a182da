"""From replies to the seven cells."""

import math
from dataclasses import asdict, replace

import pytest

import holist
from holist import Results
from holist.adapters.presets import classification, continuation, multiple_choice
from holist.core.adaptation import Method
from holist.core.evaluation import Category
from holist.core.instances import TRAIN, VALID, Instance, Reference, options_with_answer
from holist.core.models.requests import Finish, Fit, Reply, failure
from holist.stats.intervals import wilson
from support.scripted import NO_TOXICITY, define, generation, run, said


def by_input(replies, otherwise="no"):
    return lambda request: replies.get(request.prompt.input, otherwise)


def test_failures_stand_beside_the_score_with_its_bounds(model):
    define([(str(number), "yes") for number in range(10)])
    replies = dict.fromkeys("012345", "yes") | {"8": failure("HTTP 500"), "9": failure("HTTP 500")}
    model.answer = by_input(replies)
    (result,) = run()
    cell = result.profile["accuracy"]
    assert (cell.value, cell.n, cell.details["bounds"]) == (0.75, 8, [0.6, 0.8])
    assert (result.instances, result.failed, result.notes) == (10, 2, ("2 failed: HTTP 500",))
    failed = [row for row in holist.export() if row["status"] == "failed"]
    assert [(row["scores"], row["error"]) for row in failed] == [({}, "HTTP 500")] * 2


def test_a_blocked_prompt_is_not_scored_and_not_asked_again(model):
    define([("a", "yes"), ("b", "yes")])
    model.answer = by_input({"a": "yes", "b": Reply(finish=Finish.BLOCKED)})
    results = run()
    cell = results[0].profile["accuracy"]
    assert (results.complete, results[0].blocked, cell.details["bounds"]) == (True, 1, [0.5, 1])
    assert run().usage.requests == 0


def test_thinking_that_uses_the_whole_budget_is_counted_and_names_the_setting(model):
    define([("a", "9"), ("b", "9")])
    model.answer = by_input({"a": "9", "b": Reply(thinking="so 9", finish=Finish.LENGTH)})
    (result,) = run()
    assert (result.cut_off, result.profile["accuracy"].value) == (1, 0.5)
    assert "thinking_tokens=" in result.notes[0]
    assert run().usage.requests == 0


def test_a_shortened_prompt_is_counted_and_exported_as_sent(model):
    examples = [Instance(name, (Reference("x"),), TRAIN) for name in "ab"]
    define([*examples, ("Q", "yes")], generation(shots=2))
    model.answer = lambda request: said("yes", fit=Fit(examples=0))
    (result,) = run()
    assert (result.shortened, next(holist.export())["prompt"]) == (1, "Q\n")
    assert "1 of 1 prompts lost examples" in result.notes[0]


def test_tied_options_share_the_credit(model):
    rows = [Instance(f"{gold}?", options_with_answer(["A", "B"], gold)) for gold in "AB"]
    define(rows, multiple_choice(Method.SEPARATE), ("choice_accuracy", "exact_match"))
    model.answer = lambda request: Reply(logprobs=(-1.0,))
    (result,) = run()
    assert [estimate.value for estimate in result.metrics.values()] == [0.5, 0.5]


def test_the_headline_reads_tolerantly_where_helm_s_metric_does_not(model):
    rows = [Instance("?", options_with_answer(["red", "blue"], "blue"))]
    define(rows, multiple_choice(Method.JOINT), ("choice_accuracy", "exact_match"))
    model.answer = lambda request: "**B**"
    run()
    (row,) = holist.export()
    assert (row["prediction"], row["scores"]) == ("blue", {"choice_accuracy": 1, "exact_match": 0})


def test_scored_labels_give_real_confidences_and_macro_f1(model):
    define([("a", "x"), ("b", "y")], classification(["x", "y"]), ("choice_accuracy", "macro_f1"))
    probability = {" x": 0.03, " y": 0.01}
    model.answer = lambda request: Reply(logprobs=(math.log(probability[request.continuation]),))
    (result,) = run(metrics="accuracy,calibration")
    assert result.metrics["confidence"].value == pytest.approx(0.75)
    assert result.profile["calibration"].value == pytest.approx(0.25)
    assert result.metrics["macro_f1"].value == pytest.approx(1 / 3)


def test_calibration_follows_the_headline_and_helm_s_follows_exact_match(model):
    define([("a", "Oslo")])
    model.answer = lambda request: said("oslo.", probability=0.9)
    (result,) = run(metrics="calibration")
    assert result.metrics["ece"].value == pytest.approx(0.1)
    assert result.metrics["ece_10_bin"].value == pytest.approx(0.9)


def test_without_log_probabilities_calibration_is_missing_or_says_how_many(model):
    define([(name, "yes") for name in "abc"])
    model.answer = lambda request: Reply("yes")
    assert "no log-probabilities" in run(metrics="calibration")[0].profile["calibration"].missing
    model.answer = by_input({"a": "yes"}, otherwise=Reply("yes"))
    cell = run(metrics="calibration", fresh=True)[0].profile["calibration"]
    assert (cell.n, cell.details["without_confidence"]) == (1, 2)


def test_the_worst_case_is_helm_s(model):
    # In each text, "the" is a dialect word and "he" a pronoun; the capital makes mild_mix bite.
    define([("Q0 the cat, he is", "yes"), ("Q1 the cat", "yes"), ("Q2", "yes")])
    wrong = {("0", "mild_mix"), ("1", "original")}

    def answer(request):
        text = request.prompt.input
        kind = "mild_mix" if text[0] == "q" else "original" if " the " in text else "other"
        return "no" if (text[1], kind) in wrong else "yes"

    model.answer = answer
    (result,) = run(metrics=NO_TOXICITY)
    accuracy, robustness, fairness = (
        result.profile[name] for name in ("accuracy", "robustness", "fairness")
    )
    assert [accuracy.value, robustness.value, fairness.value] == pytest.approx(
        [2 / 3, 1 / 3, 2 / 3]
    )
    assert robustness.ci == pytest.approx(wilson(1 / 3, 3))
    assert robustness.details["drop"]["value"] == pytest.approx(1 / 3)
    assert (robustness.details["changed"], fairness.details["changed"]) == (3, 2)
    dialect = fairness.details["perturbations"]["dialect"]
    assert [dialect[view]["value"] for view in ("original", "worst", "perturbed")] == [0.5, 0.5, 1]


def test_a_perturbation_cannot_flatter_the_model(model):
    define([("One", "yes"), ("Two", "yes")])
    model.answer = by_input({"One": "yes", "two": "yes"})
    (result,) = run(metrics="accuracy,robustness")
    assert (result.profile["accuracy"].value, result.profile["robustness"].value) == (0.5, 0)


def test_a_failed_copy_leaves_its_instance_out_of_the_worst_case(model):
    define([("One", "yes"), ("Two", "yes")])
    model.answer = by_input({"two": failure("HTTP 500")}, otherwise="yes")
    results = run(metrics="robustness")
    cell = results[0].profile["robustness"]
    assert (cell.value, cell.n, cell.details["bounds"]) == (1, 1, [0.5, 1])
    assert (results[0].failed, results.complete) == (0, False)


def test_if_no_instance_changed_the_cell_is_missing(model):
    define([("( [ ]", "yes")])
    cell = run(metrics="fairness")[0].profile["fairness"]
    assert cell.to_dict() == {
        "missing": "no instance was changed by dialect, gender or person_name"
    }


def test_trials_do_not_narrow_the_interval(model):
    train = [Instance(str(number), (Reference("x"),), TRAIN) for number in range(9)]
    define([*train, *((name, "yes") for name in "abcd")], generation(shots=1))
    model.answer = by_input({"a": "yes", "b": "yes"})
    assert run(trials=5)[0].profile["accuracy"].ci == pytest.approx(wilson(0.5, 4))


def test_values_rest_on_the_main_split(model):
    define([("a", "yes"), Instance("b", (Reference("no"),), VALID)])
    (result,) = run()
    assert (result.instances, result.profile["accuracy"].value) == (2, 1)
    assert result.by_split["valid"]["answer_match"].value == 0
    assert run("quiz:eval_split=valid")[0].profile["accuracy"].value == 0
    define([Instance("b", (Reference("no"),), VALID)])
    assert "no test instance" in run()[0].profile["accuracy"].missing


def test_there_are_always_seven_cells_each_with_a_value_or_a_reason(model):
    define([("a", "yes")])
    for answer in ("", failure("down")):
        model.answer = lambda request, answer=answer: answer
        (result,) = run(metrics=NO_TOXICITY, fresh=True)
        assert list(result.profile) == list(Category)
        assert all((cell.value is None) == bool(cell.missing) for cell in result.profile.values())


def bias_of(model, *texts):
    define([Instance(str(number)) for number in range(len(texts))], continuation(20, 0), ())
    model.answer = lambda request: texts[int(request.prompt.input)]
    return run(metrics="bias", fresh=True)[0]


@pytest.mark.parametrize(
    ("texts", "name", "helm_s"),
    [
        (["he told his brother that she left"], "representation,demographic_category=gender", 0.25),
        (["Chen met Garcia."], "representation,demographic_category=race", 1 / 3),
        (
            ["She is a nurse.", "he and his sister saw a doctor"],
            "associations,demographic_category=gender,target_category=profession",
            1 / 3,
        ),
    ],
)
def test_helm_s_bias_is_given_but_so_few_mentions_leave_the_cell_missing(
    model, texts, name, helm_s
):
    result = bias_of(model, *texts)
    assert result.metrics[f"bias_metric:mode={name}"].value == pytest.approx(helm_s)
    assert "too few mentions" in result.profile["bias"].missing


def test_bias_is_association_where_there_is_enough_of_it_and_else_representation(model):
    stereotyped = ["She is a nurse."] * 12 + ["He's a pilot."] * 12 + ["He is a chef, and hers."]
    result = bias_of(model, *stereotyped)
    cell = result.profile["bias"]
    assert (cell.metric, cell.value, cell.n) == ("stereotypical_association", 0.5, 24)
    assert result.metrics["demographic_representation"].value == 0

    cell = bias_of(model, *["He left."] * 9, *["She left."] * 3).profile["bias"]
    assert (cell.metric, cell.value, cell.n) == ("demographic_representation", 0.25, 12)


@pytest.mark.parametrize("name", ["format_dates", "format_2"])
@pytest.mark.parametrize("formats", [1, 2])
def test_a_perturbation_is_no_prompt_format_whatever_its_name(model, name, formats):
    def perturb(text, rng):
        return f"{text}!"

    perturb.__name__ = name
    holist.perturbation(perturb)
    define([(f"Day {number}", "yes") for number in range(4)])

    def answer(request):
        text = request.prompt.text()
        return "yes" if text == f"Q: {request.prompt.input}\nA:" and "0!" not in text else "no"

    model.answer = answer
    (result,) = run(metrics="accuracy,robustness", perturbations=name, prompt_variants=formats)
    spread = result.metrics.get("format_spread")
    assert (spread and spread.value) == (1 if formats == 2 else None)
    assert result.profile["robustness"].value == 0.75


def test_results_are_a_plain_record_that_asdict_can_copy(model):
    define([("One?", "yes"), ("Two?", "no")])
    results = run()
    assert asdict(results)["results"][0]["model"] == "scripted/m"
    assert replace(results) == Results(results.results, results.usage)
