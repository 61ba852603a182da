"""What one answer to everything would score, and whether a model does any better."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from holist.adapters.prompts import option_letter
from holist.analysis.cells.clusters import Clusters
from holist.analysis.cells.series import Drop, Series
from holist.core.adaptation import Adaptation, Expects, Method
from holist.core.evaluation import Answer, Category
from holist.core.instances import Instance
from holist.core.models.requests import Reply
from holist.core.results import Result
from holist.metrics.answers.numbers import match_score
from holist.metrics.answers.statements import STATED
from holist.metrics.base import (
    SPANS,
    Attempt,
    CorpusMetric,
    ItemMetric,
    MatchMetric,
    Metric,
    PooledMetric,
)
from holist.metrics.catalogue import find_metric
from holist.text.calls import calls_in_log

TRIVIAL = "is not shown to beat a constant answer"
NEARLY_ALL = 0.9
_FEWEST_INSTANCES = 10
"""Among fewer, the commonest answer is an accident."""
_COMMONEST_TRIED = 3
_NO_CALL = "no call"
_SHARES_TRIED = (0.5, 0.2)
_NO_ONE_ANSWER = (Method.RANKING, Method.LANGUAGE_MODELING)
_BESIDES_ACCURACY = frozenset(Category) - {Category.ACCURACY, Category.EFFICIENCY}


def constant_details(scored: Clusters, metric: Metric, own: Series) -> dict[str, Any]:
    """For the accuracy cell. Texts have keys of their own, which a private evaluation withholds."""
    method, count = scored.evaluation.adaptation.method, len(scored.instances.keys)
    # With a simulated user, the last words are a farewell.
    simulated = scored.evaluation.agent.get("simulation")
    if method in _NO_ONE_ANSWER or count < _FEWEST_INSTANCES or simulated:
        return {}
    details: dict[str, Any] = {}
    # For an answer on its own, the two are the same.
    metric = find_metric("answer_match") if metric.name == STATED else metric
    if _scores_any_answer(metric, scored) and metric.higher_is_better:
        tried = {name: _series(scored, metric, texts) for name, texts in _candidates(scored)}
        if not tried:
            return {}
        name = max(tried, key=lambda each: tried[each].parts.value)
        value, span = tried[name].parts.value, SPANS.get(metric.unit)
        # Where one answer is always right, giving it is no fault.
        if span and value >= span - 1e-9:
            return {}
        if np.isfinite(value) and (lead := Drop(own.instances, own, tried[name], span).estimate):
            beaten = bool(lead.ci and lead.ci[0] > 0)
            constant = {"value": round(value, 12), "beaten": beaten, "lead": lead.to_dict()}
            details = {"constant": constant, "constant_answer": name}
            if beaten:
                return details
    return details | _same_answer(scored)


def is_trivial(result: Result, category: str) -> bool:
    """Whether a good figure here may be for nothing: one answer to everything is perfectly
    robust, fair and harmless."""
    constant = result.profile[Category.ACCURACY].details.get("constant")
    return category in _BESIDES_ACCURACY and bool(constant and not constant["beaten"])


def _scores_any_answer(metric: Metric, scored: Clusters) -> bool:
    """Without asking a judge or an annotator."""
    if scored.evaluation.adaptation.expects not in (Expects.CALLS, Expects.RECORD):
        return isinstance(metric, MatchMetric | PooledMetric)
    if isinstance(metric, ItemMetric):
        complete = all(metric.name in each.scores for each in scored.outcomes)
        return complete and not (metric.annotator or metric.judge_prompts)
    return isinstance(metric, MatchMetric | CorpusMetric)


def _candidates(scored: Clusters) -> Iterator[tuple[str, list[str]]]:
    """The commonest right answers, and right places among options, as each outcome's answer."""
    expects = scored.evaluation.adaptation.expects
    if expects is Expects.CALLS:
        yield _NO_CALL, ["[]"] * len(scored)
    if expects is Expects.RECORD:
        yield from ((text, [text] * len(scored)) for text in _usual_records(scored))
    texts: Counter[str] = Counter()
    places: Counter[int] = Counter()
    weights = scored.instances.weights[scored.owners] / scored.sizes[scored.owners]
    for outcome, weight in zip(scored.outcomes, weights.tolist(), strict=True):
        instance = outcome.item.instance
        texts.update(dict.fromkeys(instance.answers, weight))
        places.update({i: weight for i, each in enumerate(instance.references) if each.correct})
    commonest = texts.most_common(_COMMONEST_TRIED)
    for rank, (text, weight) in enumerate(commonest):
        # Scoring long answers is slow, and one that never recurs is as good as another.
        if not rank or weight > weights.max():
            yield text, [text] * len(scored)
    for place, _ in places.most_common(1 if _has_letters(scored) else 0):
        options = (outcome.item.instance.options for outcome in scored.outcomes)
        yield option_letter(place), ["".join(each[place : place + 1]) for each in options]


def _usual_records(scored: Clusters) -> list[str]:
    """Each field's commonest value, for the fields where that is often right."""
    values: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for outcome in scored.outcomes:
        for name, value in json.loads(outcome.item.instance.answers[0]).items():
            if value not in (None, "", []):
                values[name][json.dumps(value, sort_keys=True)] += 1
    usual = [(name, *counts.most_common(1)[0]) for name, counts in values.items()]
    records = (
        {name: json.loads(value) for name, value, count in usual if count >= share * len(scored)}
        for share in _SHARES_TRIED
    )
    return list(dict.fromkeys(json.dumps(each, ensure_ascii=False) for each in records))


def _series(scored: Clusters, metric: Metric, texts: Sequence[str]) -> Series:
    adaptation = scored.evaluation.adaptation
    answers = {text: Answer(text, (text,), (text,)) for text in set(texts)}
    if isinstance(metric, MatchMetric):
        instances = (outcome.item.instance for outcome in scored.outcomes)
        scores = map(partial(_match, metric, adaptation), instances, (answers[t] for t in texts))
        return scored.series(metric, np.fromiter(scores, float))
    calls = calls_in_log(texts[0]) if adaptation.expects is Expects.CALLS else None
    replies = [Reply(calls=calls or ())]
    attempts = [
        Attempt(
            outcome.item.instance,
            [answers[text]],
            replies,
            requests=outcome.transcript[-1].requests,
            adaptation=adaptation,
        )
        for outcome, text in zip(scored.outcomes, texts, strict=True)
    ]
    if isinstance(metric, CorpusMetric):
        return scored.series(metric, metric.rows(attempts))
    assert isinstance(metric, ItemMetric)
    return scored.series(metric, np.array([metric.measure(each) or 0.0 for each in attempts]))


def _match(
    metric: MatchMetric, adaptation: Adaptation, instance: Instance, answer: Answer
) -> float:
    score = match_score(metric, instance, adaptation, answer)
    return metric.score(instance.answers, answer) if score is None else score


def _same_answer(scored: Clusters) -> dict[str, Any]:
    texts: Counter[str] = Counter()
    letters: Counter[str] = Counter()
    for outcome in scored.outcomes:
        if len(read := outcome.answers[0].read) == 1:
            texts[read[0]] += 1
            if _has_letters(scored) and read[0] in (options := outcome.item.instance.options):
                letters[option_letter(options.index(read[0]))] += 1
    text, count = max([*texts.items(), *letters.items(), ("", 0)], key=lambda pair: pair[1])
    if count < NEARLY_ALL * len(scored):
        return {}
    if scored.evaluation.adaptation.expects is Expects.CALLS and text == "[]":
        text = _NO_CALL
    return {"same_answer_share": count / len(scored), "same_answer": text}


def _has_letters(scored: Clusters) -> bool:
    """A model whose options are scored one by one cannot see their places."""
    return scored.evaluation.adaptation.method is Method.JOINT
