"""Users' own metrics. Their scores are stored, so results can be read without their code."""

import json
from collections.abc import Callable
from dataclasses import dataclass

from holist.core.evaluation import Evaluation
from holist.core.example import Example
from holist.core.instances import Instance
from holist.data.plugins import source_digest, takes_columns
from holist.metrics.base import REGISTER, ScoreMetric

_WITH_COLUMNS = "+columns"


@dataclass(frozen=True, kw_only=True)
class FunctionMetric(ScoreMetric):
    function: Callable[..., float]
    source: str
    """A digest of its code."""
    headline: bool = False


def source_of(function: Callable[..., float]) -> str:
    """It says whether the function takes `columns`, for whoever has only the store."""
    return source_digest(function) + _WITH_COLUMNS * takes_columns(function)


def reads_columns(source: str) -> bool:
    return source.endswith(_WITH_COLUMNS)


def stored_metrics(evaluation: Evaluation) -> dict[str, str]:
    """The source digest of each of an evaluation's function metrics, which become known by name."""
    sources = {
        name: evaluation.annotators[name]
        for name in evaluation.metrics
        if name in evaluation.annotators
    }
    for name in sources:
        REGISTER.setdefault(name, ScoreMetric(name=name, description="A user's own metric."))
    return sources


def question_for(instance: Instance, reply: str, source: str = "") -> str:
    """All that a function is shown, as JSON that ends with the reply."""
    shown = [instance.input, instance.answers, instance.options, instance.group]
    cells = [instance.columns.digest] if instance.columns and reads_columns(source) else []
    return json.dumps([*shown, *cells, reply])


def as_example(instance: Instance) -> Example:
    answers = instance.answers
    choices = instance.options if instance.options != answers else ()
    answer = answers[0] if len(answers) == 1 else answers or None
    return Example(instance.input, answer, choices, instance.group)
