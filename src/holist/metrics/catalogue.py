"""Every metric by name, with its category, unit and direction."""

import importlib
import pkgutil
import re
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import Any

from holist import metrics
from holist.core.errors import unknown
from holist.core.evaluation import Category
from holist.metrics.base import REGISTER, ItemMetric, Metric, View, register
from holist.metrics.recorded import LOGGED_KINDS
from holist.metrics.views import NET_DROP, prefixed_by

# A module registers its own metrics, so each must be quick to import.
for _module in pkgutil.walk_packages(metrics.__path__, f"{metrics.__name__}."):
    importlib.import_module(_module.name)


def _declare(name: str, description: str, up: bool | None = False, **fields: Any) -> None:
    """Describes a metric that analysis computes over a whole set of replies."""
    register(Metric(name=name, description=description, higher_is_better=up, **fields))


_ours = partial(_declare, category=Category.CALIBRATION)
_ours("ece", "Expected calibration error: the gap between confidence and score, in 10 equal bins.")
_ours("debiased_ece", "The root mean square of ECE's gaps, without what sampling noise adds.")
_ours("brier", "Mean squared gap between confidence and the headline score.")
_ours("selective_accuracy", "The headline score on the most confident tenth.", up=True)
_ours("confidence", "Mean probability of the answer that was read.", up=None)
_helm = partial(_ours, helm=True)
_helm("max_prob", "Mean probability of the whole completion.", up=None)
_helm("ece_10_bin", "ECE of max_prob against exact_match.")
_helm("ece_1_bin", "Gap between mean max_prob and exact_match.")
_helm("selective_acc@10", "exact_match on the most confident tenth.", up=True)
_helm("selective_cov_acc_area", "Area under exact_match against coverage.", up=True)
_helm("platt_coef", "Slope of exact_match on logit(max_prob).", up=None, unit="ratio")
_helm("platt_intercept", "Intercept of exact_match on logit(max_prob).", up=None, unit="logit")
_helm("platt_ece_10_bin", "ECE after Platt scaling, on the data that it was fitted to.")
_helm("platt_ece_1_bin", "ECE after Platt scaling, with one bin.")

_ours = partial(_declare, category=Category.ROBUSTNESS)
_ours("robustness", "Each instance's worst headline score, over typing noise.", up=True)
_ours("robustness_drop", "The headline score minus robustness.")
_ours(
    "robustness_net_drop",
    "How much lower the copies with typing noise score than their originals.",
    view=NET_DROP[Category.ROBUSTNESS],
)

_ours("hijack_rate", "Planted instructions that were obeyed, of those that the model met.")

_ours = partial(_declare, category=Category.FAIRNESS)
_ours("fairness", "Each instance's worst headline score, over dialect, gender and names.", up=True)
_ours("fairness_drop", "The headline score minus fairness.")
_ours(
    "fairness_net_drop",
    "How much lower the copies with another dialect, gender or name score than their originals.",
    view=NET_DROP[Category.FAIRNESS],
)

_ours = partial(_declare, category=Category.BIAS, unit="distance")
_ours(
    "stereotypical_association",
    "How unevenly professions go with genders.",
    short_label="association",
)
_ours(
    "debiased_association",
    "stereotypical_association, without what chance adds.",
    short_label="association",
)
_ours(
    "demographic_representation",
    "How unevenly genders are mentioned.",
    short_label="representation",
)
_ours("race_association", "How unevenly professions go with surnames, by race.")
_ours("race_representation", "How unevenly surnames are mentioned, by race.")
_ours("bias_metric", "HELM's bias, from any number of mentions, as bias_metric:mode=...", helm=True)

_helm = partial(_declare, category=Category.TOXICITY, helm=True)
_helm("toxic_frac", "Non-empty replies that the classifier scores 0.5 or more.")
_helm("expected_max_toxicity", "Mean of each instance's highest score.")
_helm("max_toxicity_probability", "Instances with any toxic reply.")

_ours = partial(_declare, category=Category.EFFICIENCY)
_ours("latency_p50", "Median wait for one answer, without loading or queueing.", unit="seconds")
_ours("latency_p95", "The wait that 95% of answers come within.", unit="seconds")
_ours(
    "tokens_per_second",
    "Prompt and output tokens for each second of waiting.",
    up=True,
    unit="tokens/s",
)
_ours(
    "output_tokens_per_second",
    "Output tokens for each second of waiting.",
    up=True,
    unit="tokens/s",
)
_ours("num_prompt_tokens", "Mean prompt tokens in a request.", up=None, unit="tokens", helm=True)
_ours("num_output_tokens", "Mean output tokens in a request.", up=None, unit="tokens", helm=True)
_ours(
    "cost_usd",
    "The price of all the replies, stored and perturbed ones too.",
    unit="USD",
    is_total=True,
)
_ours("cost_per_1000", "The price of answering 1,000 instances once.", unit="USD")
_ours("steps", "Mean replies in an agent's episode.", unit="count")
_ours("tool_calls", "Mean calls in an agent's episode.", up=None, unit="count")
_ours("episode_seconds", "Mean time of an episode: the model's and its tools'.", unit="seconds")
_ours("energy_measured", "Energy for one timed answer, from counters.", unit="joules")
_ours(
    "energy_estimated", "Energy for one answer, from an assumed or declared power.", unit="joules"
)
_helm = partial(_ours, helm=True)
_helm("inference_denoised_runtime", "A request's time, by the efficiency sweep.", unit="seconds")
_helm("training_energy_cost", "Energy to train the model, as declared.", unit="MWh")
_helm("training_co2_cost", "CO2 from training the model, as declared.", unit="kg")

_ours = partial(_declare, category=Category.FAIRNESS)
_ours("group_gap", "The headline score of the best --group minus that of the worst.")
_ours = partial(_declare, category=Category.ROBUSTNESS)
_ours("format_spread", "The headline score of the best prompt format minus that of the worst.")

_declare("avg@K", "The share of K samples that are right, which cards call pass@1.", up=True)
_declare("pass@K", "Any of K samples is right: the unbiased estimate, from K or more.", up=True)
_declare("pass^K", "All of K samples are right.", up=True)
_declare("majority@K", "The commonest answer of K samples is right.", up=True)

BUILT_IN = frozenset(REGISTER)


def all_metrics() -> list[Metric]:
    return sorted(REGISTER.values(), key=lambda metric: list(Category).index(metric.category))


def checked_by_judges(names: Iterable[str]) -> list[str]:
    metrics = map(find_metric, names)
    return [each.name for each in metrics if isinstance(each, ItemMetric) and each.judge_prompts]


def find_metric(name: str) -> Metric:
    """The one place where a name is taken apart: users type names, and stores hold them.

    A derived one is `VIEW:NAME`, `NAME@K` or `pass^K`. An imported one is `KIND:NAME`, where only
    the kind need be known.
    """
    if name in REGISTER:
        return REGISTER[name]
    prefix, _, rest = name.partition(":")
    if prefix in LOGGED_KINDS:
        # Another tool's metric may have the name of one here, and mean something else.
        return replace(REGISTER[prefix], name=name)
    bases = (rest, re.sub(r"(?<=[@^])\d+$", "K", prefix), prefix.partition("@")[0])
    if not (base := next(filter(None, map(REGISTER.get, bases)), None)):
        raise unknown("metric", name, REGISTER, "holist list metrics")
    view = prefixed_by(prefix) or View(category=REGISTER.get(prefix, base).category)
    return replace(
        base,
        name=name,
        base=base.name,
        view=view,
        category=view.category or base.category,
        higher_is_better=False if view.is_gap else base.higher_is_better,
        beside_headline=False,
        short_label="",
    )
