"""Simulated candidates, for the quick tests and for benchmarks/simulations/decisions.py."""

from statistics import NormalDist
from types import SimpleNamespace

import numpy as np

from holist.analysis.cells.scores import Scores
from holist.analysis.cells.sequential import Draws
from holist.analysis.cells.series import Instances, Mean
from holist.analysis.comparing.differences import difference
from holist.analysis.deciding.decide import decide
from holist.analysis.deciding.looks import critical_at, look_sizes, no_longer_needed
from holist.analysis.gating.limits import judge_worsening
from holist.core.decision import Criteria
from holist.core.evaluation import Stopping
from holist.core.results import Estimate
from support.results import result_of

METRIC = "answer_match"
ALIKE = 0.69
"""The correlation at which two candidates that score 0.70 disagree on 22% of instances."""


def answers(random, accuracies, count):
    """Right or wrong, in a row for each candidate."""
    difficulty = random.normal(size=count) * ALIKE**0.5
    own = random.normal(size=(len(accuracies), count)) * (1 - ALIKE) ** 0.5
    skills = np.array([NormalDist().inv_cdf(each) for each in accuracies])
    return (difficulty + own < skills[:, None]).astype(float)


def scores(model, values, critical=0.0):
    """`critical` is that of the look at which it stopped."""
    count = len(values)
    instances = Instances.equal(np.arange(count, dtype=np.uint64))
    estimate = Estimate(float(values.mean()), (0, 1), count)
    result = result_of(METRIC, estimate, str(model))
    if not critical:
        return Scores(result, {METRIC: Mean(instances, values)})
    evaluation = SimpleNamespace(stopping=Stopping(0, critical=critical), judging={}, available=0)
    draws = Draws(instances, values, weights=np.ones(count), heaviest=1)
    return Scores(result, {METRIC: draws}, evaluation)


def decided(rows):
    return decide([scores(*each) for each in enumerate(rows)], Criteria())


def decisions(runs, accuracies, count):
    """The candidates are named 0, 1 and so on."""
    random = np.random.default_rng(0)
    return [decided(answers(random, accuracies, count)) for _ in range(runs)]


def share(things, test):
    return sum(map(test, things)) / len(things)


def names_best(*models):
    return lambda decision: decision.status == "best" and decision.pick in map(str, models)


def is_settled(decision):
    return decision.status != "undecided"


def accepts(model):
    return lambda d: any(c.model == str(model) and c.regret <= d.margin for c in d.candidates)


def planned_runs(runs, accuracies):
    """The size that each undecided pilot of 200 asks for, and the decision at that size."""
    random = np.random.default_rng(1)
    sizes = [each.plan.instances for each in decisions(runs, accuracies, 200) if each.plan]
    return sizes, [decided(answers(random, accuracies, size)) for size in sizes]


def stopped_runs(runs, accuracies, pool, margin=0.02):
    """Each run's decision, and the instances that each candidate took."""
    random, criteria, sizes = np.random.default_rng(0), Criteria(margin=margin), look_sizes(pool)
    found = []
    for _ in range(runs):
        rows, seen, done = answers(random, accuracies, pool), {}, {}
        for size in sizes:
            critical = critical_at(size, sizes, len(rows))
            going = (model for model in range(len(rows)) if str(model) not in done)
            seen |= {model: scores(model, rows[model, :size], critical) for model in going}
            if len(done := no_longer_needed([*seen.values()], criteria)) == len(rows):
                break
        counts = [each.result.instances for each in seen.values()]
        found.append((decide([*seen.values()], criteria), counts))
    return [decision for decision, _ in found], np.array([counts for _, counts in found])


def rail_findings(runs, count, disagreement, drops, allowed):
    """For each run, the finding on each rail, where the candidate is truly worse by `drops`."""
    random = np.random.default_rng(0)

    def finding(drop):
        chances = [(disagreement + drop) / 2, (disagreement - drop) / 2, 1 - disagreement]
        lost, won, _ = random.multinomial(count, chances)
        old, new = np.zeros((2, count))
        old[:lost], new[lost : lost + won] = 1, 1
        worse_by = difference(scores("old", old), scores("new", new), METRIC)
        return judge_worsening(worse_by, allowed, len(drops))

    return [list(map(finding, drops)) for _ in range(runs)]
