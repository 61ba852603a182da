"""The kinds of metric, and the register of them all."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar

import numpy as np

from holist.core.adaptation import Adaptation
from holist.core.agents import NO_STATE, Ending
from holist.core.evaluation import Answer, Category, Evaluation
from holist.core.instances import Instance
from holist.core.models.messages import ASSISTANT, Message
from holist.core.models.requests import Generate, Reply, Request
from holist.core.models.tools import Call, Tool
from holist.core.values import value_class
from holist.stats.resampling import Floats
from holist.text.thinking import without_thinking

Compare = Callable[[str, str], float]
Pair = tuple[Sequence[str], str]
"""An item's accepted answers, and its prediction."""
SPANS = {"share": 1.0, "distance": 1.0, "0-100": 100.0}
"""The width of each unit's scale, where it has one."""
_PLAIN = Adaptation()


class Range(NamedTuple):
    low: float
    high: float

    @property
    def span(self) -> float:
        return self.high - self.low


@dataclass(frozen=True)
class View:
    """A way to derive one metric from another, such as its worst case. `metrics.views` has them."""

    prefix: str = ""
    suffix: str = ""
    category: Category | None = None
    """Where it is not the base's."""
    label: str = ""
    is_gap: bool = False
    """A difference between two values of the base, which is best when it is small."""
    signed: bool = False
    """A gap that can fall on either side of 0."""
    turn: int = 0

    def name_for(self, base: "Metric") -> str:
        if self.is_gap and base.unit == "share":
            return self.prefix
        return f"{self.prefix}:{base.name}" if self.prefix else base.name + self.suffix


@dataclass(frozen=True, kw_only=True)
class Metric:
    name: str
    description: str
    category: Category = Category.ACCURACY
    unit: str = "share"
    higher_is_better: bool | None = True
    helm: bool = False
    """Has HELM's name and definition, and takes the prediction by HELM's rules."""
    topic: str = ""
    """What it measures, if that is none of the seven categories. It then heads no cell."""
    ranked_by: str = ""
    """The metric of its distance from 0, for one that is worse on either side."""
    is_total: bool = False
    """It is counted and not estimated, so it has no interval."""
    beside_headline: bool = False
    """The terminal prints it under the profile."""
    short_label: str = ""
    """For where `label` is too long."""
    base: str = ""
    """The metric that `view` derives it from."""
    view: View = View()
    explain: "Callable[[Attempt], object] | None" = None
    """Why an attempt scored as it did, as JSON, for its exported row and the site."""

    @property
    def label(self) -> str:
        # Spaces let a long name wrap.
        return self.view.label or self.name.replace("_", " ").replace(":", ": ")

    def range_in(self, evaluation: Evaluation | None) -> Range | None:
        """Its least possible value and its greatest, where it has them."""
        most = SPANS.get(self.unit)
        return Range(-most if self.view.signed else 0.0, most) if most else None

    def predictions(self, answer: Answer) -> tuple[str, ...]:
        return answer.literal if self.helm else answer.read


@dataclass(frozen=True, kw_only=True)
class ScoreMetric(Metric):
    """Gives each item a score, from 0 to 1 if its unit is a share."""


@dataclass(frozen=True, kw_only=True)
class MatchMetric(ScoreMetric):
    """Scores one prediction against one accepted answer."""

    compare: Compare

    def score(self, accepted: Sequence[str], answer: Answer) -> float:
        return _recent_match(self.compare, tuple(accepted), self.predictions(answer))


def best_match(compare: Compare, accepted: Sequence[str], predictions: Sequence[str]) -> float:
    """The best over accepted answers, averaged over tied predictions. No answer scores 0."""
    if len(accepted) == len(predictions) == 1:
        return float(compare(accepted[0], predictions[0]))
    scores = [max((compare(gold, each) for gold in accepted), default=0.0) for each in predictions]
    return sum(scores) / len(scores) if scores else 0.0


_recent_match = lru_cache(256)(best_match)
"""A perturbed copy follows its original, and mostly gives the same answer."""


@value_class
class Attempt:
    """A model's whole response to one item."""

    instance: Instance
    answers: Sequence[Answer]
    """One for each sample, the likeliest first."""
    replies: Sequence[Reply] = ()
    annotations: Sequence[Any] = ()
    """The annotator's answer to each of the metric's questions."""
    requests: Sequence[Request] = ()
    verdicts: Sequence[str] | None = None
    """A judge's reply to each of the metric's prompts. None if there is no judge."""
    adaptation: Adaptation = _PLAIN
    conversation: Sequence[Message] = ()
    """For an agent, all that followed the question."""
    state: str = NO_STATE
    """What an agent's tools had made of the episode's state by its end, as JSON."""
    ending: Ending = Ending.ANSWERED
    scores: Mapping[str, float] = field(default_factory=dict)
    """Those that the item has, for a corpus metric that is made of them."""

    @property
    def tools(self) -> tuple[Tool, ...]:
        first = next(iter(self.requests), None)
        return first.prompt.tools if isinstance(first, Generate) else ()

    @property
    def calls(self) -> list[Call]:
        """All of an agent's, or else the first sample's."""
        own = [each for each in self.conversation if each.role == ASSISTANT]
        return [call for each in own or self.replies[:1] for call in each.calls]

    @property
    def passages(self) -> tuple[str, ...]:
        """Those that an application says it retrieved, or else those that came with the row."""
        retrieved = self.replies[0].context if self.replies else None
        return self.instance.passages if retrieved is None else retrieved

    @property
    def spoken(self) -> str:
        """The likeliest reply, without its thinking."""
        return without_thinking(self.answers[0].completion)


@dataclass(frozen=True, kw_only=True)
class ItemMetric(ScoreMetric):
    """Scores an attempt as a whole. None leaves the item ungraded: out of the mean, and counted."""

    measure: Callable[[Attempt], float | None]
    annotator: str = ""
    """The kind of annotator that answers `questions`. Its answers are stored, as replies are."""
    questions: Callable[[Attempt], Sequence[str]] = lambda attempt: ()
    judge_prompts: Callable[[Attempt], Sequence[str]] | None = None
    """With `--judge`, these are asked in place of `questions`, and judges' scores are averaged."""
    judge_tokens: int = 1024


@dataclass(frozen=True, kw_only=True)
class CorpusMetric(Metric, ABC):
    """Is defined on a whole set of items, as a function of sums over them."""

    combine: Callable[[Floats], Floats]
    """A value for each row of summed counts. NaN where it is undefined."""
    weighs_sub_splits: bool = True
    runs_low: bool = False
    """In a small sample, as macro F1 does with few instances of each class."""
    like_a_mean: bool = False
    """Of its items' shares, and often near 1, where Student's interval is too narrow."""

    @abstractmethod
    def rows(self, attempts: Sequence[Attempt]) -> Floats:
        """A row of counts for each attempt."""


@dataclass(frozen=True, kw_only=True)
class TallyMetric(CorpusMetric):
    """Counts each attempt on its own."""

    counts: Callable[[Attempt], Sequence[float]]

    def rows(self, attempts: Sequence[Attempt]) -> Floats:
        return np.array([self.counts(attempt) for attempt in attempts], float)


@dataclass(frozen=True, kw_only=True)
class PooledMetric(CorpusMetric):
    """Counts all the predictions at once, from their text alone. Tied ones share an item."""

    counts: Callable[[Sequence[Pair]], Floats]

    def rows(self, attempts: Sequence[Attempt]) -> Floats:
        tied = [self.predictions(attempt.answers[0]) or ("",) for attempt in attempts]
        owners = np.repeat(np.arange(len(tied)), list(map(len, tied)))
        answered = zip(attempts, tied, strict=True)
        counts = self.counts([(each.instance.answers, p) for each, own in answered for p in own])
        rows = np.zeros((len(tied), counts.shape[1]))
        np.add.at(rows, owners, counts * (1 / np.bincount(owners))[owners, None])
        return rows


REGISTER: dict[str, Metric] = {}
_M = TypeVar("_M", bound=Metric)


def register(metric: _M) -> _M:
    REGISTER[metric.name] = metric
    return metric


def match_metric(**fields: Any) -> Callable[[Compare], Compare]:
    """Registers a `(gold, prediction)` function under its name, described by its docstring."""

    def decorate(compare: Compare) -> Compare:
        description = (compare.__doc__ or "").partition("\n")[0]
        register(
            MatchMetric(name=compare.__name__, description=description, compare=compare, **fields)
        )
        return compare

    return decorate
