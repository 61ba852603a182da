"""What several samples of each instance say beyond their mean."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from math import comb
from statistics import fmean

from holist.adapters.answers import answer_gist
from holist.analysis.cells.clusters import Clusters
from holist.analysis.cells.sample import Found, Sample
from holist.core.adaptation import Expects
from holist.episodes.outcomes import Outcome
from holist.metrics.records.scores import whole_answer

_EVERY_K_UP_TO = 8


def measure_samples(sample: Sample) -> dict[str, Found]:
    """Only where each reply is right or wrong. Each takes the instances with enough replies."""
    size, name = sample.evaluation.recipe.get("repeats", 1), whole_answer(sample.headline.name)
    if size < 2 or any(each.scores.get(name) not in (0, 1) for each in sample.scored.outcomes):
        return {}
    by_prompt: defaultdict[tuple[str, int], list[Outcome]] = defaultdict(list)
    for outcome in sample.scored.outcomes:
        by_prompt[outcome.item.instance.id, outcome.item.trial // size].append(outcome)

    def mean(needed: int, score: Callable[[Sequence[Outcome]], float]) -> Found:
        enough = [each for each in by_prompt.values() if len(each) >= needed]
        clusters = Clusters.of(sample.evaluation, [each[0] for each in enough])
        return clusters.mean(list(map(score, enough))) if enough else None

    ks = dict.fromkeys([*range(1, min(size, _EVERY_K_UP_TO) + 1), size])
    found = {f"pass^{k}": mean(k, partial(_all_of, k, name)) for k in ks}
    found[f"pass@{size}"] = mean(size, lambda own: max(each.scores[name] for each in own))
    if sample.evaluation.adaptation.expects is not Expects.TEXT:
        found[f"majority@{size}"] = mean(size, partial(_majority, name))
    return found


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
