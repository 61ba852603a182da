"""What several samples of each instance say: their mean, the best, the worst and the commonest."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from math import comb
from statistics import fmean

from holist.adapters.answers import answer_gist
from holist.analysis.cells.clusters import Clusters
from holist.analysis.cells.sample import Found, Sample
from holist.core.adaptation import Expects
from holist.episodes.outcomes import Outcome, Step
from holist.episodes.scorers import match
from holist.metrics.base import MatchMetric
from holist.metrics.records.scores import whole_answer

_EVERY_K_UP_TO = 8


def measure_samples(sample: Sample) -> dict[str, Found]:
    """Only where each reply is right or wrong. Each takes the instances with enough replies."""
    repeats = sample.evaluation.recipe.get("repeats", 1)
    name, (outputs, outcomes) = whole_answer(sample.headline.name), _by_output(sample)
    size = repeats * outputs
    if size < 2 or any(each.scores.get(name) not in (0, 1) for each in outcomes):
        return {}
    by_prompt: defaultdict[tuple[str, int], list[Outcome]] = defaultdict(list)
    for outcome in outcomes:
        by_prompt[outcome.item.instance.id, outcome.item.trial // repeats].append(outcome)

    def mean(needed: int, score: Callable[[Sequence[Outcome]], float]) -> Found:
        enough = [each for each in by_prompt.values() if len(each) >= needed]
        clusters = Clusters.of(sample.evaluation, [each[0] for each in enough])
        return clusters.mean(list(map(score, enough))) if enough else None

    ks = [k for k in range(1, size + 1) if k <= _EVERY_K_UP_TO or k.bit_count() == 1 or k == size]
    found = {f"avg@{size}": mean(size, partial(_all_of, 1, name))}
    found |= {f"pass@{k}": mean(k, partial(_any_of, k, name)) for k in ks}
    found |= {f"pass^{k}": mean(k, partial(_all_of, k, name)) for k in ks}
    if sample.evaluation.adaptation.expects is not Expects.TEXT:
        found[f"majority@{size}"] = mean(size, partial(_majority, name))
    return found


def _by_output(sample: Sample) -> tuple[int, Sequence[Outcome]]:
    """How many outputs `num_outputs=` got for an item, and each as an outcome of its own."""
    outcomes, headline = sample.scored.outcomes, sample.headline
    single = replace(sample.evaluation.adaptation, samples=1)
    several = sample.evaluation.adaptation.samples > 1 and not sample.evaluation.recorded
    if not (several and isinstance(headline, MatchMetric)):
        return 1, outcomes
    apart = [
        replace(outcome, transcript=[Step((), (), [answer])], scores={})
        for outcome in outcomes
        for answer in outcome.answers
    ]
    for outcome in apart:
        match([headline], single, outcome)
    return max(len(each.answers) for each in outcomes), apart


def _any_of(k: int, metric: str, samples: Sequence[Outcome]) -> float:
    """The chance that k of them, drawn at random, hold a right one (Chen et al. 2021)."""
    return 1 - comb(sum(not each.scores[metric] for each in samples), k) / comb(len(samples), k)


def _all_of(k: int, metric: str, samples: Sequence[Outcome]) -> float:
    """The chance that k of them, drawn at random, are all right."""
    return comb(round(sum(each.scores[metric] for each in samples)), k) / comb(len(samples), k)


def _majority(metric: str, samples: Sequence[Outcome]) -> float:
    """Answers that tie share the credit. A reply with no answer has no vote."""
    voters = [each for each in samples if each.answers and each.answers[0].read]
    votes = [
        tuple(answer_gist(each.adaptation, text) for text in each.answers[0].read)
        for each in voters
    ]
    counts = Counter(votes)
    most = max(counts.values(), default=0)
    winners = [each for each, vote in zip(voters, votes, strict=True) if counts[vote] == most]
    return fmean(each.scores[metric] for each in winners) if winners else 0.0
