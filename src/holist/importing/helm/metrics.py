"""Which of a run's metrics are HELM's records, which holist adds, and which comes first."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from holist.core.adaptation import Method
from holist.core.errors import UsageError, listed
from holist.core.evaluation import Category
from holist.core.results import Result
from holist.importing.base import Headline
from holist.importing.helm.files import HelmRun, Json
from holist.metrics import recorded
from holist.metrics.base import MatchMetric, Metric, PooledMetric, ScoreMetric, TallyMetric
from holist.metrics.catalogue import find_metric
from holist.metrics.language_modeling import LikelihoodMetric
from holist.metrics.toxicity import TOXICITY_METRICS
from holist.scenarios.targets import Target

LIKELIHOODS = ("bits_per_byte", "perplexity", "logprob_per_byte")
_BOOKKEEPING = """batch_size finish_reason_endoftext finish_reason_length finish_reason_stop
    finish_reason_unknown inference_runtime logprob num_bytes num_completion_tokens num_instances
    num_perplexity_tokens num_references num_train_instances num_train_trials predicted_index
    prompt_truncated""".split()
_OF_THE_MODEL = ("inference_", "training_")
_WITH_FACTS = ("bbq",)
"""The scenarios whose instances are imported with all that their tallies need."""


@dataclass(frozen=True)
class Chosen:
    accuracy: tuple[str, ...]
    """Headline first."""
    recorded: Mapping[str, str]
    """The name here of each of HELM's per-instance metrics."""


def choose_metrics(
    run: HelmRun, method: Method, target: Target | None, readable: bool, headline: Headline
) -> Chosen:
    """holist's own metrics are added only where the replies are `readable` by its rules."""
    found = dict.fromkeys(name for scores in run.scores.values() for name in scores)
    harms = {name: name for name in TOXICITY_METRICS if found.keys() >= set(TOXICITY_METRICS)}
    if method is Method.LANGUAGE_MODELING:
        return Chosen(LIKELIHOODS, {})
    if target and not target.benchmark.metrics:
        return Chosen((), harms)

    names = {name: _name_here(name) for name in found if _is_a_score(name)}
    natives = target.benchmark.metrics if target else ()
    own = [name for name in natives if target and readable and _computable(name, target)]
    first = natives[0] if natives and natives[0] in (*own, *names) else None
    if not first and names:
        main, lower = _main_metric(run, list(names), natives, headline)
        if names[main] != main:
            shares = all(0 <= scores.get(main, 0) <= 1 for scores in run.scores.values())
            kind = recorded.LOSS if lower else recorded.SHARE if shares else recorded.SCORE
            names[main] = f"{kind}:{main}"
        first = names[main]
    accuracy = dict.fromkeys([first, *own, *names.values()] if first else own)
    return Chosen(tuple(accuracy), names | harms)


def not_derived(
    run: HelmRun, result: Result, chosen: Chosen, method: Method, real_logprobs: bool
) -> dict[str, dict[str, float]]:
    """By split, each value in `stats.json` that the imported items do not give."""
    ours = {result.split: result.metrics, **result.by_split}
    headlines = {cell.metric for cell in result.profile.values()}
    reported: dict[str, dict[str, float]] = {}
    for split, totals in run.totals.items():
        for name, value in totals.items():
            metric = _known(name)
            if name in _BOOKKEEPING or (
                isinstance(metric, LikelihoodMetric) and method is not Method.LANGUAGE_MODELING
            ):
                continue
            if metric and metric.category is Category.CALIBRATION and not real_logprobs:
                continue
            here = chosen.recorded.get(name) or _name_here(name)
            derived = ours.get(split, {}).get(here)
            if not (derived and math.isclose(derived.value, value, rel_tol=1e-6, abs_tol=1e-9)):
                # A cell keeps its interval, so HELM's other value goes beside it.
                here = f"{recorded.PLAIN}:{name}" if here in headlines else here
                reported.setdefault(split, {})[here] = value
    return reported


def environment(run: HelmRun) -> Json:
    """What the suite's schema says of the run's group: its `main_name` and `main_split`."""
    groups = {group["name"]: group for group in run.schema.get("run_groups", ())}
    described = (groups.get(name, {}).get("environment") for name in run.spec.get("groups", ()))
    return next(filter(None, described), {})


def _main_metric(
    run: HelmRun, names: list[str], natives: Sequence[str], headline: Headline
) -> tuple[str, bool]:
    """Its name, and whether lower is better."""
    if headline.name in names:
        return headline.name, headline.lower_is_better
    if (main := environment(run).get("main_name")) in names:
        metrics = run.schema.get("metrics", ())
        return main, any(each["name"] == main and each.get("lower_is_better") for each in metrics)
    if native := [name for name in natives if name in names]:
        return native[0], False
    # Beside a metric of its own, a scenario's general ones are seldom what it is about.
    if all(map(_known, names)):
        return names[0], False
    raise UsageError(
        f"holist does not know its main metric. Name one with --metric: {listed(names, 'or')}"
    )


def _known(name: str) -> Metric | None:
    try:
        return find_metric(name)
    except UsageError:
        return None


def _name_here(name: str) -> str:
    return name if _known(name) else f"{recorded.PLAIN}:{name}"


def _is_a_score(name: str) -> bool:
    if metric := _known(name):
        return isinstance(metric, ScoreMetric)
    return name not in _BOOKKEEPING and not name.startswith(_OF_THE_MODEL)


def _computable(name: str, target: Target) -> bool:
    metric = find_metric(name)
    if isinstance(metric, TallyMetric) or metric.category is Category.BIAS:
        return target.scenario.name in _WITH_FACTS
    return isinstance(metric, MatchMetric | PooledMetric)
