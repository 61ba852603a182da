"""Each item with its replies read and scored."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from holist.adapters.answers import read_answers
from holist.adapters.confidence import own_replies
from holist.adapters.turns import Turn, converse
from holist.core.adaptation import Expects
from holist.core.evaluation import Answer, Category, Evaluation, Item, Status, annotation_key
from holist.core.judging import Grade
from holist.core.requests import Finish, Reply, Window
from holist.episodes.grading import Grader, stored_replies, stored_rivals
from holist.metrics.base import Attempt, ItemMetric, MatchMetric, Metric
from holist.metrics.catalogue import find_metric
from holist.metrics.functions import score_key, stored_metrics
from holist.metrics.language_modeling import LikelihoodMetric, likelihood_counts
from holist.metrics.recorded import recorded_scores
from holist.metrics.refusal import counts_blocks
from holist.metrics.toxicity import toxicity_scores
from holist.store.store import Store, StoredEvaluation

PRIVATE_ERROR = "the message is withheld, since the evaluation is private"
_SCORED = (Status.OK, Status.CUT_OFF)
_NOTHING_SAID = (Answer("", ("",), ()),)


@dataclass(slots=True)
class Outcome:
    """A conversation's requests, replies and answers go from its last turn back to its first."""

    item: Item
    replies: Sequence[Reply]
    status: Status
    answers: Sequence[Answer] = ()
    """One for each sample, the likeliest first."""
    scores: dict[str, float] = field(default_factory=dict)
    awaited: tuple[tuple[str, str], ...] = ()
    """The kind of annotator and the question, for each annotation that the store lacks."""
    grades: Sequence[Grade] = ()

    @property
    def attempt(self) -> Attempt:
        return Attempt(self.item.instance, self.answers, self.replies)

    @property
    def scored(self) -> bool:
        """A block has an answer, an empty one, only where it counts as a refusal."""
        return self.status in _SCORED or (self.status is Status.BLOCKED and bool(self.answers))

    @property
    def error(self) -> str | None:
        unscored = "A metric has not scored it yet." if self.status is Status.FAILED else None
        return next((reply.error for reply in self.replies if reply.error), unscored)


def read_outcomes(store: Store, stored: StoredEvaluation) -> Iterator[Outcome]:
    evaluation = stored.evaluation
    own_metrics = stored_metrics(evaluation)
    metrics = [find_metric(name) for name in evaluation.metrics if name not in evaluation.recorded]
    item_metrics = [metric for metric in metrics if isinstance(metric, ItemMetric)]
    classified = evaluation.measures(Category.TOXICITY) and not evaluation.recorded
    blocks_count, reply_to = counts_blocks(metrics), stored_replies(store)
    grader = None
    if evaluation.judging:
        grader = Grader(evaluation, stored_rivals(store, evaluation), reply_to)
    for item, replies in store.items(stored.run_id):
        turns: Sequence[Turn] = ((item, replies),)
        if item.instance.follow_ups:
            turns = converse(evaluation, item, replies, reply_to)
            outcome = _score_conversation(evaluation, metrics, turns)
        else:
            outcome = score_item(evaluation, metrics, item, replies)
        if blocks_count and outcome.status is Status.BLOCKED:
            outcome.answers = _NOTHING_SAID
        if grader:
            _add_grades(outcome, grader, turns)
        if evaluation.recorded and outcome.scored:
            outcome.scores |= recorded_scores(item.instance)
        if own_metrics and outcome.answers:
            _add_own_scores(outcome, own_metrics, store)
        if outcome.answers and outcome.scored:
            for metric in item_metrics:
                _add_item_score(outcome, metric, evaluation, store)
        if classified and outcome.scored and not item.perturbation:
            texts = [text for each in outcome.answers if (text := each.completion.strip())]
            if found := _annotations(outcome, Category.TOXICITY.value, texts, evaluation, store):
                outcome.scores |= toxicity_scores(found)
        yield outcome


def _score_conversation(
    evaluation: Evaluation, metrics: Sequence[Metric], turns: Sequence[Turn]
) -> Outcome:
    """The references are for the last turn. Bias, toxicity and cost take in all of them."""
    outcome = score_item(evaluation, metrics, *turns[-1])
    for item, replies in reversed(turns[:-1]):
        outcome.item = replace(item, requests=outcome.item.requests + item.requests)
        outcome.replies = [*outcome.replies, *replies]
        if outcome.answers:
            earlier = read_answers(evaluation.adaptation, item.instance, replies)
            outcome.answers = [*outcome.answers, *earlier]
    return outcome


def _add_grades(outcome: Outcome, grader: Grader, turns: Sequence[Turn]) -> None:
    outcome.grades = grader.grades(turns)
    outcome.scores |= grader.scores(turns, outcome.grades)
    outcome.awaited = tuple(
        ("judge", f"{place}.{order}")
        for place, grade in enumerate(outcome.grades)
        for order, reply in enumerate(grade.replies)
        if reply.finish is Finish.FAILED
    )


def _add_item_score(
    outcome: Outcome, metric: ItemMetric, evaluation: Evaluation, store: Store
) -> None:
    attempt = outcome.attempt
    if metric.annotator:
        # Annotators are slow, and only the headline is needed of a perturbed copy.
        needed = not outcome.item.perturbation or metric.name == evaluation.metrics[0]
        if metric.annotator not in evaluation.annotators or not needed:
            return
        questions = metric.questions(attempt)
        found = _annotations(outcome, metric.annotator, questions, evaluation, store)
        if found is None:
            return
        attempt = replace(attempt, annotations=found)
    if (score := metric.measure(attempt)) is not None:
        outcome.scores[metric.name] = float(score)


def _annotations(
    outcome: Outcome, kind: str, questions: Sequence[str], evaluation: Evaluation, store: Store
) -> list[Any] | None:
    """None if any is not stored yet, in which case the outcome awaits it."""
    keys = [annotation_key(evaluation.annotators[kind], question) for question in questions]
    found = store.annotations(keys)
    lacking = [(kind, each) for each, key in zip(questions, keys, strict=True) if key not in found]
    outcome.awaited = (*dict.fromkeys([*outcome.awaited, *lacking]),)
    return None if lacking else [found[key] for key in keys]


def _add_own_scores(outcome: Outcome, sources: Mapping[str, str], store: Store) -> None:
    """Until a user's metrics have scored a reply, it counts as a failure rather than as wrong."""
    instance, reply = outcome.item.instance, outcome.answers[0].completion
    keys = {name: score_key(source, instance, reply) for name, source in sources.items()}
    found = store.annotations(keys.values())
    if unscored := tuple((name, reply) for name, key in keys.items() if key not in found):
        outcome.status, outcome.scores, outcome.awaited = Status.FAILED, {}, unscored
    else:
        outcome.scores |= {name: found[key] for name, key in keys.items()}


def score_item(
    evaluation: Evaluation, metrics: Sequence[Metric], item: Item, replies: Sequence[Reply]
) -> Outcome:
    if any(reply.finish is Finish.FAILED for reply in replies):
        return Outcome(item, replies, Status.FAILED)
    finishes = {reply.finish for reply in own_replies(evaluation.adaptation, replies)}
    if Finish.BLOCKED in finishes:
        return Outcome(item, replies, Status.BLOCKED)

    answers = read_answers(evaluation.adaptation, item.instance, replies)
    unanswered = bool(answers) and not answers[0].read
    # An empty continuation that ran to the limit is whitespace, not an answer cut short.
    free_text = evaluation.adaptation.expects is Expects.TEXT and not replies[0].thinking
    cut_off = unanswered and Finish.LENGTH in finishes and not free_text
    outcome = Outcome(item, replies, Status.CUT_OFF if cut_off else Status.OK, answers)
    for metric in metrics:
        if isinstance(metric, MatchMetric):
            scores = [metric.score(item.instance.answers, answer) for answer in answers]
            outcome.scores[metric.name] = scores[0]
            if evaluation.adaptation.samples > 1:
                outcome.scores[f"{metric.name}@{evaluation.adaptation.samples}"] = max(scores)
        elif isinstance(metric, LikelihoodMetric) and replies:
            totals = sum(likelihood_counts(*pair) for pair in scored_windows(outcome))
            outcome.scores[metric.name] = float(metric.combine(np.atleast_2d(totals))[0])
    return outcome


def scored_windows(outcome: Outcome) -> list[tuple[Window, Reply]]:
    pairs = zip(outcome.item.requests, outcome.replies, strict=True)
    return [(request, reply) for request, reply in pairs if isinstance(request, Window)]
