"""Two models under a judge that is kinder to the worse one, with people's grades of a sample."""

from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np

from holist.analysis.cells.accuracy.corrected import Corrected
from holist.analysis.cells.series import Instances
from holist.analysis.comparing.differences import between, corrected_difference
from holist.stats.influence import Parts

GAP, DISAGREEMENT, BOTH_RIGHT = 0.05, 0.22, 0.615
"""The two are right 75% and 70% of the time."""
BIASED, FAIR = (0.03, 0.10, 0.45), (0.04, 0.04, 0.04)
"""The share of right answers that it fails, and of each model's wrong ones that it passes."""


@dataclass
class Figures:
    wrong_winner: float
    covered: float
    width: float


def graded(draw, count, judge):
    """The truth and the judge's grades, each with a row for the better model and the worse."""
    only = [(DISAGREEMENT + GAP) / 2, (DISAGREEMENT - GAP) / 2]
    kinds = draw.choice(4, count, p=[BOTH_RIGHT, *only, 1 - BOTH_RIGHT - DISAGREEMENT])
    truth = np.array([[1, 1, 0, 0], [1, 0, 1, 0]], float)[:, kinds]
    chance = np.where(truth, 1 - judge[0], np.array(judge[1:])[:, None])
    return truth, (draw.random(truth.shape) < chance).astype(float)


def by_judge(truth, judged, sample):
    shares = np.full(judged.shape[1], 1 / judged.shape[1])
    return between(*(Parts(each, shares) for each in judged), 1.0)


def by_people(truth, judged, sample):
    """With a normal interval, which is narrower than Tango's and so the harder one to beat."""
    gaps = (truth[0] - truth[1])[sample]
    reach = 1.96 * gaps.std() / np.sqrt(len(gaps))
    return SimpleNamespace(ci=(gaps.mean() - reach, gaps.mean() + reach))


def corrected(truth, judged, sample):
    instances = Instances.equal(np.arange(len(sample), dtype=np.uint64))
    people = np.where(sample, truth, np.nan)
    return corrected_difference(
        *(Corrected(instances, f, f, y) for f, y in zip(judged, people, strict=True))
    )


def simulate(runs, method, judge=BIASED, grades=100, count=1000):
    draw = np.random.default_rng(0)
    ends = [method(*graded(draw, count, judge), np.arange(count) < grades).ci for _ in range(runs)]
    low, high = np.array(ends).T
    return Figures(np.mean(high < 0), np.mean((low <= GAP) & (high >= GAP)), np.mean(high - low))
