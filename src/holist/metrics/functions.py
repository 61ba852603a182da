"""Users' own metrics. Their scores are stored, so results can be read without their code."""

import json
from collections.abc import Callable
from dataclasses import dataclass

from holist.core.evaluation import Evaluation
from holist.core.example import Example
from holist.core.instances import Instance
from holist.metrics.base import REGISTER, ScoreMetric


@dataclass(frozen=True, kw_only=True)
class FunctionMetric(ScoreMetric):
    function: Callable[[str, Example], float]
    source: str
    """A digest of its code."""
    headline: bool = False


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


def question_for(instance: Instance, reply: str) -> str:
    """All that a function is shown, as JSON that ends with the reply."""
    return json.dumps([instance.input, instance.answers, instance.options, instance.group, reply])


def as_example(instance: Instance) -> Example:
    answers = instance.answers
    choices = instance.options if instance.options != answers else ()
    answer = answers[0] if len(answers) == 1 else answers or None
    return Example(instance.input, answer, choices, instance.group)
