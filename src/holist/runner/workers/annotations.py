"""Asking the programs that score replies, users' own functions among them."""

import json
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from numbers import Real

import numpy as np

from holist.annotators.base import Annotator
from holist.core.errors import UsageError
from holist.data.plugins import COLUMNS, described
from holist.episodes.needs import Annotation
from holist.metrics.functions import FunctionMetric, as_example, reads_columns
from holist.runner.workers.base import Desk

_Score = Callable[[Mapping[str, Annotation]], Iterator[tuple[str, object]]]
"""Is given needs by their question, and yields each question with its answer."""


class AnnotationWorker:
    def __init__(self, name: str, score: _Score, desk: Desk) -> None:
        self._name, self._score, self._desk = name, score, desk
        self._needs: dict[str, Annotation] = {}

    @classmethod
    def of(cls, name: str, scorer: Annotator | FunctionMetric, desk: Desk) -> "AnnotationWorker":
        if isinstance(scorer, FunctionMetric):
            return cls(name, partial(_call_function, scorer), desk)
        return cls(name, lambda needs: scorer.score(list(needs)), desk)

    @property
    def backlog(self) -> int:
        return len(self._needs)

    def submit(self, need: Annotation) -> None:
        self._needs[need.question] = need

    def serve(self) -> None:
        needs, self._needs = self._needs, {}
        with self._desk.progress.task(f"Scoring {self._name}", len(needs)) as advance:
            for question, answer in self._score(needs):
                self._desk.store.save_annotation(key := needs[question].key, answer)
                advance(1)
                self._desk.arrived(key)


def _call_function(
    metric: FunctionMetric, needs: Mapping[str, Annotation]
) -> Iterator[tuple[str, float]]:
    fix = "Mend it and run the command again; the replies are stored."
    for question, need in needs.items():
        cells = {COLUMNS: need.about.cells} if reads_columns(metric.source) else {}
        try:
            score: object = metric.function(
                json.loads(question)[-1], as_example(need.about), **cells
            )
        except Exception as error:
            problem = f"failed on {need.about.id}: {described(error)}"
            raise UsageError(f"The metric {metric.name} {problem} {fix}") from error
        if not isinstance(score, Real | np.bool_) or not 0 <= float(score) <= 1:
            problem = f"gave {score!r} for {need.about.id}, not a score from 0 to 1."
            raise UsageError(f"The metric {metric.name} {problem} {fix}")
        yield question, float(score)
