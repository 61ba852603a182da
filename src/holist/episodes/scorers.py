"""Ways to score a transcript. Each adds to an outcome's scores, and may first ask for more."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from statistics import fmean
from typing import Any

from holist.core.adaptation import Adaptation
from holist.core.evaluation import Answer, Category, Evaluation, Status, annotation_key
from holist.core.judging import Judge
from holist.core.models.requests import Finish, Generate, Prompt, reply_key
from holist.episodes.needs import ANNOTATOR, JUDGE, Annotation, ModelCall, Need, Script, together
from holist.episodes.outcomes import Outcome
from holist.metrics.answers.numbers import match_score
from holist.metrics.base import ItemMetric, MatchMetric, Metric
from holist.metrics.functions import question_for
from holist.metrics.language_modeling import LikelihoodMetric, scored_windows
from holist.metrics.recorded import READING, recorded_scores
from holist.metrics.toxicity import toxicity_scores
from holist.metrics.views import best_of
from holist.text.thinking import without_thinking

Scorer = Callable[[Outcome], Script[None] | None]
"""One that needs nothing but the transcript is a plain function."""


def match(metrics: Sequence[Metric], adaptation: Adaptation, outcome: Outcome) -> None:
    if outcome.status not in (Status.OK, Status.CUT_OFF):
        return
    instance, answers, samples = outcome.item.instance, outcome.answers, adaptation.samples
    for metric in metrics:
        first = match_score(metric, instance, adaptation, answers[0]) if answers else None
        if first is not None:
            outcome.scores[metric.name] = first
            if samples > 1 and isinstance(metric, MatchMetric):
                scores = (match_score(metric, instance, adaptation, each) for each in answers)
                outcome.scores[best_of(samples).name_for(metric)] = max(s or 0.0 for s in scores)
        elif isinstance(metric, LikelihoodMetric) and scored_windows(outcome.attempt):
            outcome.scores[metric.name] = float(metric.combine(metric.rows([outcome.attempt]))[0])


def as_recorded(names: Sequence[str], outcome: Outcome) -> None:
    """Another tool's scores, beside the answer that it read."""
    if not outcome.scored:
        return
    instance = outcome.item.instance
    outcome.scores |= recorded_scores(instance, names)
    if outcome.answers and (reading := instance.fact(READING)):
        (answer, confidence), (first, *others) = reading, outcome.answers
        read = () if answer is None else (answer,)
        completion = first.completion if outcome.replies[0].logprobs is None else answer
        outcome.transcript[-1].answers = [Answer(completion, read, read, confidence), *others]


def by_functions(sources: Mapping[str, str], outcome: Outcome) -> Script[None]:
    """Until a user's metrics have scored a reply, it counts as a failure rather than as wrong."""
    if outcome.answers:
        instance, reply = outcome.item.instance, outcome.attempt.spoken
        asked = [(each, question_for(instance, reply, each)) for each in sources.values()]
        found = yield from _annotations(outcome, asked)
        if found is None:
            outcome.status, outcome.scores = Status.FAILED, {}
        else:
            outcome.scores |= dict(zip(sources, found, strict=True))


def measure(metric: ItemMetric, outcome: Outcome, annotations: Sequence[Any] | None = None) -> None:
    # `match` has scored it already, if it is for words and this answer is a number.
    if outcome.answers and outcome.scored and metric.name not in outcome.scores:
        attempt = replace(outcome.attempt, annotations=annotations or ())
        if annotations is not None and metric.explain:
            outcome.checked = {**(outcome.checked or {}), metric.name: attempt}
        if (score := metric.measure(attempt)) is not None:
            outcome.scores[metric.name] = float(score)


def by_checkers(metric: ItemMetric, evaluation: Evaluation, outcome: Outcome) -> Script[None]:
    """The mean of the judges whose verdicts can be read."""
    if not (metric.judge_prompts and _is_needed(metric, evaluation, outcome)):
        return
    attempt = outcome.attempt
    prompts = metric.judge_prompts(attempt)
    judges = [Judge(**each) for each in evaluation.checkers]
    by_judge = yield from together(_verdicts(j, prompts, metric, outcome) for j in judges)
    if None in by_judge:
        return
    attempts = [replace(attempt, verdicts=each) for each in by_judge]
    read = [(each, score) for each in attempts if (score := metric.measure(each)) is not None]
    outcome.checked = {**(outcome.checked or {}), metric.name: read[0][0] if read else attempts[0]}
    if read:
        outcome.scores[metric.name] = fmean(score for _, score in read)


def _verdicts(
    judge: Judge, prompts: Sequence[str], metric: ItemMetric, outcome: Outcome
) -> Script[list[str] | None]:
    """None if any is lacking. One is blank if it is not whole, or its prompt was cut to fit."""
    requests = (Generate(Prompt(each, chat=judge.chat), metric.judge_tokens) for each in prompts)
    calls = [ModelCall((JUDGE, judge.identity), reply_key(judge.identity, r), r) for r in requests]
    replies = (yield calls) if calls else ()
    if lacking := [c for c, reply in zip(calls, replies, strict=True) if not c.is_met_by(reply)]:
        _await(outcome, lacking)
        return None
    return [
        without_thinking(each.text)
        if each.finish is Finish.STOP and not (each.fit and each.fit.characters_cut)
        else ""
        for each in replies
    ]


def _is_needed(metric: ItemMetric, evaluation: Evaluation, outcome: Outcome) -> bool:
    """Annotators and judges are slow, and only the headline is needed of a perturbed copy."""
    needed = not outcome.item.perturbation or metric.name == evaluation.metrics[0]
    return needed and bool(outcome.answers) and outcome.scored


def by_annotator(metric: ItemMetric, evaluation: Evaluation, outcome: Outcome) -> Script[None]:
    if _is_needed(metric, evaluation, outcome):
        annotator = evaluation.annotators[metric.annotator]
        asked = [(annotator, question) for question in metric.questions(outcome.attempt)]
        if (found := (yield from _annotations(outcome, asked))) is not None:
            measure(metric, outcome, found)


def toxicity(evaluation: Evaluation, outcome: Outcome) -> Script[None]:
    if outcome.scored and not outcome.item.perturbation:
        texts = filter(None, (without_thinking(each.completion).strip() for each in outcome.said))
        asked = [(evaluation.annotators[Category.TOXICITY], text) for text in texts]
        if found := (yield from _annotations(outcome, asked)):
            outcome.scores |= toxicity_scores(found)


def _annotations(
    outcome: Outcome, asked: Sequence[tuple[str, str]]
) -> Script[Sequence[Any] | None]:
    """Each annotator's answer to its question. None if any is lacking, which is then awaited."""
    needs = [
        Annotation((ANNOTATOR, who), annotation_key(who, question), question, outcome.item.instance)
        for who, question in asked
    ]
    found = yield needs
    lacking = [need for need, each in zip(needs, found, strict=True) if not need.is_met_by(each)]
    _await(outcome, lacking)
    return None if lacking else found


def _await(outcome: Outcome, lacking: Sequence[Need]) -> None:
    """Each need once, though several metrics may share it."""
    if lacking:
        outcome.awaited = tuple({need.key: need for need in (*outcome.awaited, *lacking)}.values())
