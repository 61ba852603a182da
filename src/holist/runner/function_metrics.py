"""Running users' own metrics on the replies, once for each distinct reply."""

from collections.abc import Sequence
from numbers import Real

import numpy as np

from holist.core.errors import UsageError
from holist.core.instances import Instance
from holist.core.progress import Progress
from holist.data.plugins import described
from holist.episodes.outcomes import read_outcomes
from holist.metrics.base import REGISTER
from holist.metrics.functions import FunctionMetric, as_example, score_key, stored_metrics
from holist.store.store import Store, StoredEvaluation


def annotate_functions(
    evaluations: Sequence[StoredEvaluation], store: Store, progress: Progress
) -> None:
    for stored in evaluations:
        for name, source in stored_metrics(stored.evaluation).items():
            metric = REGISTER[name]
            assert isinstance(metric, FunctionMetric)
            replies = {
                score_key(source, outcome.item.instance, answer.completion): (outcome, answer)
                for outcome in read_outcomes(store, stored)
                for answer in outcome.answers[:1]
            }
            known = store.annotations(replies)
            if pending := [key for key in replies if key not in known]:
                with progress.task(f"Scoring {name}", len(pending)) as advance:
                    for key in pending:
                        outcome, answer = replies[key]
                        score = _score(metric, outcome.item.instance, answer.completion)
                        store.save_annotation(key, score)
                        advance(1)


def _score(metric: FunctionMetric, instance: Instance, reply: str) -> float:
    fix = "Mend it and run the command again; the replies are stored."
    try:
        score: object = metric.function(reply, as_example(instance))
    except Exception as error:
        message = f"The metric {metric.name} failed on {instance.id}: {described(error)} {fix}"
        raise UsageError(message) from error
    if not isinstance(score, Real | np.bool_) or not 0 <= float(score) <= 1:
        message = (
            f"The metric {metric.name} gave {score!r} for {instance.id}, not a score from 0 to 1."
        )
        raise UsageError(f"{message} {fix}")
    return float(score)
