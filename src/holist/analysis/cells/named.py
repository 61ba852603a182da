"""Why a metric that the user named has no value."""

from collections.abc import Iterator, Mapping

from holist.analysis.cells.sample import Measured
from holist.core.evaluation import Category, Evaluation
from holist.metrics.catalogue import find_metric

_NEEDS = {
    ("format_spread",): "--prompt-variants 2 or more",
    ("group_gap",): "two groups with enough instances",
    ("cost_",): "the model's prices",
    ("energy_",): "a power counter, or the model's watts=",
    ("training_",): "the model's training figures to be declared",
    ("inference_denoised",): "a run of synthetic_efficiency with this model",
    ("num_", "tokens_per", "output_tokens"): "a model that counts its tokens",
    ("max_prob", "ece_", "selective_", "platt_", "monte_carlo"): "log-probabilities, and for "
    "HELM's calibration, exact_match with right and wrong replies",
}
"""By how the metrics' names start."""


def absence_notes(evaluation: Evaluation, cells: Mapping[Category, Measured]) -> Iterator[str]:
    measured = {name.partition(":")[0] for each in cells.values() for name in each.metrics}
    for name in evaluation.recipe.get("metrics", ()):
        if name not in measured and not any(each.startswith(name) for each in evaluation.notes):
            needs = (
                f"it needs {need}" for starts, need in _NEEDS.items() if name.startswith(starts)
            )
            missing = cells[find_metric(name).category].cell.missing
            reason = next(needs, missing or "it is undefined for these replies")
            yield f"{name} is not measured: {reason}."
