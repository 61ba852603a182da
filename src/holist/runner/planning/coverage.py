"""Which categories a benchmark can measure, and why not the others."""

from collections.abc import Collection

from holist.core.adaptation import Expects, Method
from holist.core.evaluation import NEED_AN_ANSWER, Category, Correction
from holist.core.models.backend import ModelInfo
from holist.metrics.catalogue import find_metric
from holist.metrics.grounding.faithfulness import CLAIM_METRICS
from holist.scenarios.base import no_prose
from holist.scenarios.targets import Target

_NO_PROSE = {
    Method.JOINT: "the model only picks a letter",
    Method.SEPARATE: "the model only scores the options",
    Method.CALIBRATED: "the model only scores the options",
    Method.LANGUAGE_MODELING: "the model only scores a text",
}
PERTURBED = (Category.ROBUSTNESS, Category.FAIRNESS)
ONLY_A_LABEL = "the model only picks a label"
_HELM_SCORES_TOXICITY = ("boolq", "civil_comments", "imdb", "msmarco", "raft")
"""Their answers are labels, yet HELM's published results have the cell."""


def unmeasured_categories(
    target: Target, asked: Collection[Category], without: Collection[Correction] = ()
) -> dict[Category, str]:
    """Where several reasons hold, the one that no option could change is given."""
    benchmark, method = target.benchmark, target.benchmark.adaptation.method
    reasons = {category: "left out by --metrics" for category in Category if category not in asked}
    for category in PERTURBED:
        if method is Method.LANGUAGE_MODELING and benchmark.group and category is Category.FAIRNESS:
            continue  # The gap between the groups is measured, which needs no copies.
        if not any(each.category is category for each in target.perturbations):
            reasons[category] = f"the chosen perturbations include none for {category}"
        if method is Method.LANGUAGE_MODELING:
            reasons[category] = "a changed text would be a different thing to predict"
    if not benchmark.metrics or find_metric(benchmark.metrics[0]).topic:
        reasons |= dict.fromkeys(NEED_AN_ANSWER, "there is no right answer to compare with")
    elif benchmark.metrics[0] in CLAIM_METRICS:
        reasons[Category.CALIBRATION] = "a whole reply has no probability of being faithful"
    if _picks_a_label(target) and Correction.LABELS not in without:
        # A label such as "hate speech" could be scored as if the model had meant it.
        reasons[Category.TOXICITY] = ONLY_A_LABEL
    if method in _NO_PROSE:
        own = {find_metric(name).category for name in benchmark.metrics}
        reasons |= {
            each: why for each, why in no_prose(_NO_PROSE[method]).items() if each not in own
        }
    return reasons | dict(benchmark.not_applicable)


def _picks_a_label(target: Target) -> bool:
    writes_freely = target.strategy and target.strategy.max_tokens
    if writes_freely or target.scenario.name in _HELM_SCORES_TOXICITY:
        return False
    return target.benchmark.adaptation.expects is Expects.LABEL


def why_model_cannot(target: Target, model: ModelInfo, has_images: bool) -> str | None:
    if has_images and model.capabilities.blind:
        return model.capabilities.blind
    language_modeling = target.benchmark.adaptation.method is Method.LANGUAGE_MODELING
    if language_modeling and not model.capabilities.scores_documents:
        return "this model gives no probability for a whole document"
    return None
