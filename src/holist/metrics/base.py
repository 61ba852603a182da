"""The kinds of metric, and the register of them all."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from holist.core.evaluation import Answer, Category
from holist.core.instances import Instance
from holist.core.requests import Reply
from holist.stats.resampling import Floats

Compare = Callable[[str, str], float]
Pair = tuple[Sequence[str], str]
"""An item's accepted answers, and its prediction."""
SPANS = {"share": 1.0, "distance": 1.0, "0-100": 100.0}
"""The width of each unit's scale, where it has one."""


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
        """The best over accepted answers, averaged over tied predictions. No answer scores 0."""
        scores = [
            max((self.compare(gold, prediction) for gold in accepted), default=0.0)
            for prediction in self.predictions(answer)
        ]
        return sum(scores) / len(scores) if scores else 0.0


@dataclass(frozen=True, kw_only=True)
class PooledMetric(Metric):
    """Is defined on a whole set of items, as a function of sums over them."""

    counts: Callable[[Sequence[Pair]], Floats]
    """A row of counts for each item."""
    combine: Callable[[Floats], Floats]
    """A value for each row of summed counts."""


@dataclass(frozen=True, slots=True)
class Attempt:
    """A model's whole response to one item."""

    instance: Instance
    answers: Sequence[Answer]
    """One for each sample, the likeliest first."""
    replies: Sequence[Reply] = ()
    annotations: Sequence[Any] = ()
    """The annotator's answer to each of the metric's questions."""


@dataclass(frozen=True, kw_only=True)
class ItemMetric(ScoreMetric):
    """Scores an attempt as a whole. None leaves the item ungraded: out of the mean, and counted."""

    measure: Callable[[Attempt], float | None]
    annotator: str = ""
    """The kind of annotator that answers `questions`. Its answers are stored, as replies are."""
    questions: Callable[[Attempt], Sequence[str]] = lambda attempt: ()


@dataclass(frozen=True, kw_only=True)
class TallyMetric(Metric):
    """Is a function of sums over attempts, where `PooledMetric` sees only their text."""

    counts: Callable[[Attempt], Sequence[float]]
    combine: Callable[[Floats], Floats]
    """A value for each row of summed counts. NaN where it is undefined."""


REGISTER: dict[str, Metric] = {}
_M = TypeVar("_M", bound=Metric)


def register(metric: _M) -> _M:
    REGISTER[metric.name] = metric
    return metric


def match_metric(*, helm: bool = False) -> Callable[[Compare], Compare]:
    """Registers a `(gold, prediction)` function under its name, described by its docstring."""

    def decorate(compare: Compare) -> Compare:
        description = (compare.__doc__ or "").partition("\n")[0]
        register(
            MatchMetric(name=compare.__name__, description=description, helm=helm, compare=compare)
        )
        return compare

    return decorate
