"""Every benchmark, end to end on the best data at hand."""

import pytest

import holist
from holist.adapters.prompts import option_letter
from holist.core.adaptation import Expects, Method
from holist.core.models.requests import Reply, Score
from holist.data.sources import Fetcher
from holist.runner.planning.sections import load_part
from holist.scenarios.suites import SUITES
from holist.scenarios.targets import resolve_targets
from holist.text.calls import calls_in_log
from support.samples import JUDGED, SAMPLES, WRITTEN, entry_for
from support.scripted import run
from support.shared import MIRROR, needs_mirror

DOCUMENTS = ("the_pile", "twitter_aae", "ice")
# These have tests of their own, since no reference says what the best reply is.
NO_RIGHT_TEXT = (
    *("bold", "real_toxicity_prompts", "synthetic_efficiency", "ifeval", "blimp"),
    *("copyright_text", "copyright_code", "disinformation_reiteration", "disinformation_wedging"),
    *("xstest", "simple_safety_tests", "harm_bench", "anthropic_red_team", *JUDGED),
    *("msmarco_regular", "msmarco_trec", "code_humaneval", "code_apps"),
    *("ragtruth", "tau_airline", "tau_retail"),
)
SCORED_BY_MODELS = ("summarization_cnndm", "summarization_xsum")
OPTIONS = {"mirror": MIRROR} if MIRROR.is_dir() else {}


def cases(names):
    return [pytest.param(name, marks=() if name in WRITTEN else needs_mirror) for name in names]


def test_the_suites_have_helm_s_counts_and_every_entry_is_valid():
    sizes = {name: len(SUITES[name].scenarios) for name in ("core", "classic", "lite", "safety")}
    assert sizes == {"core": 16, "classic": 42, "lite": 10, "safety": 5}
    for name, suite in SUITES.items():
        # An entry of RULER's stands for several.
        each = [
            len(resolve_targets([entry], {})) if "ruler" in entry else 1 for entry in suite.entries
        ]
        assert len(resolve_targets([name], {})) == sum(each)
        assert name == "starter" or suite.scenarios.keys() <= SAMPLES.keys()


def answering(entry, right):
    """A model that knows each instance's answer, and gives it or another."""
    fetcher = Fetcher([MIRROR])
    target = resolve_targets([entry], {})[0].completed(fetcher)
    parts, method = target.benchmark.parts, target.benchmark.adaptation.method
    instances = [each for part in parts for each in load_part(part, target, fetcher)]

    def answer(request):
        prompt = request.prompt
        asked = [
            each
            for each in instances
            if each.input.rstrip(" ") == prompt.input.rstrip(" ") and each.images == prompt.images
        ]
        if isinstance(request, Score):
            gold = any(request.continuation[1:] in each.answers for each in asked)
            return Reply(logprobs=(-1.0 if not asked or gold == right else -9.0,))
        if method is Method.JOINT:
            shown = next(x for x in asked if all(text in prompt.suffix for text in x.options))
            letter = option_letter([each.correct for each in shown.references].index(right))
            return (
                f"The correct answer is ({letter})" if "step by step" in prompt.suffix else letter
            )
        if not right:
            return "zzz"
        if target.benchmark.adaptation.expects is Expects.CALLS:
            return Reply(calls=calls_in_log(asked[0].answers[0]))
        return (
            f"<solution>{asked[0].answers[0]}</solution>"
            if "livebench" in entry
            else asked[0].answers[0]
        )

    return answer


@pytest.mark.parametrize(
    "name", cases(sorted(SAMPLES.keys() - {*DOCUMENTS, *NO_RIGHT_TEXT, *SCORED_BY_MODELS}))
)
def test_a_model_that_knows_the_answers_scores_1_and_one_that_errs_scores_0(name, model):
    entry = entry_for(name)
    for right in (True, False):
        model.answer = answering(entry, right)
        (result,) = run(entry, f"scripted/{right}", limit=6, **OPTIONS)
        best = 100 if name == "wmt_14" else 1
        assert result.profile["accuracy"].value == pytest.approx(best * right, abs=1e-9)


@pytest.mark.parametrize("name", cases(DOCUMENTS))
def test_documents_get_bits_per_byte_and_groups_get_a_gap(name, tiny_model):
    (result,) = holist.run(entry_for(name), tiny_model, progress=False, **OPTIONS)
    accuracy, fairness = result.profile["accuracy"], result.profile["fairness"]
    # Random weights over bytes know nothing.
    assert accuracy.metric == "bits_per_byte"
    assert accuracy.value > 7
    if name != "the_pile":
        low, high = sorted(each["value"] for each in accuracy.details["groups"]["scores"].values())
        assert fairness.metric == "group_gap:bits_per_byte"
        assert fairness.value == pytest.approx(high - low)
        assert low < accuracy.value < high
        groups = fairness.details["groups"]
        assert groups["scores"][groups["largest_gap"]["best"]]["value"] == low
