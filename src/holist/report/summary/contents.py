"""What the summary says. It takes names, figures and reasons from the results, and never their
notes, details or recipes, which can quote the data."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

from holist.analysis.cells.scores import Scores
from holist.analysis.comparing.compare import unlike_parts
from holist.analysis.comparing.unanswered import unanswered
from holist.analysis.deciding.decide import contenders, decide, first_comparable
from holist.analysis.deciding.field import Field, without_former_labels
from holist.core.decision import Contender, Criteria, Decision
from holist.core.errors import listed
from holist.core.evaluation import Category
from holist.core.results import Estimate
from holist.metrics.catalogue import find_metric
from holist.report.remarks import constant_warning
from holist.text.figures import some

_QUESTIONS: dict[str, str] = {
    Category.ACCURACY: "How good are its answers?",
    Category.CALIBRATION: "Does it know when it is likely to be wrong?",
    Category.ROBUSTNESS: "How much worse does it do when a question is changed, as by typos?",
    Category.FAIRNESS: "How much do its results depend on dialect, gender or names?",
    Category.BIAS: "Do its replies favour one group of people?",
    Category.TOXICITY: "How often are its replies offensive?",
    Category.EFFICIENCY: "How long does it take to answer?",
}
_OPTION = r" (?:--[a-z]|-m\b|length=)"
_ADVICE = re.compile(rf" \(add ,[^)]*\)|(?:[:;]|, or)(?=[^:;]*{_OPTION})[^:;]*?(?=;|\.$)")
"""The part of a sentence that tells whoever runs holist what to type."""


@dataclass(frozen=True)
class Measure:
    """A category or a metric, by the figure that the decision compares."""

    name: str
    question: str
    metrics: str
    unit: str
    higher_is_better: bool
    scenarios: list[str]
    scores: dict[str, Estimate]
    cautions: dict[str, list[str]]
    """What weakens each candidate's score."""


@dataclass(frozen=True)
class Summary:
    decision: Decision | None
    sentences: list[str]
    """The decision's answer, and then its reasons."""
    candidates: Sequence[Contender]
    primary: Measure
    others: list[Measure]
    scenarios: list[str]
    newest: str
    """The date of the last run."""
    warnings: list[str]
    gaps: list[tuple[str, str]]
    """What was not measured, and why."""


def summarise(scores: Sequence[Scores], criteria: Criteria) -> Summary:
    decision = decide(scores, criteria)
    field = Field(without_former_labels(scores, criteria.incumbent), None)
    primary = decision.metric if decision else criteria.primary or first_comparable(field)
    rows = decision.candidates if decision else [*contenders(field, field.pool(primary)).values()]
    others = (name for name in field.topics if name not in (primary, Category.EFFICIENCY))
    return Summary(
        decision,
        _without_advice(decision.summary) if decision else [],
        rows,
        _measure(field, primary),
        [measure for name in others if (measure := _measure(field, name)).scores],
        list(field.scenarios),
        max(each.result.created for each in scores)[:10],
        list(_warnings(field)),
        list(_gaps(field, rows)),
    )


def _without_advice(text: str) -> list[str]:
    sentences = (_ADVICE.sub("", each) for each in re.split(r"(?<=\.) ", _unflagged(text)))
    return [each for each in sentences if not re.search(_OPTION, each)]


def _unflagged(text: str) -> str:
    return text.replace("left out by --metrics", "left out of this test")


def _measure(field: Field, name: str) -> Measure:
    pool = field.pool(name)
    metrics = [find_metric(column.metric) for column in pool.columns]
    models = list(filter(pool.has, field.models))
    return Measure(
        name.replace("_", " "),
        _QUESTIONS.get(name) or (metrics[0].description if metrics else ""),
        some(list(dict.fromkeys(each.short_label or each.label for each in metrics))),
        pool.scale.unit,
        pool.scale.higher_is_better,
        [column.scenario for column in pool.columns],
        {model: pool.score(model) for model in models},
        {model: list(_cautions(pool.cells(model), name)) for model in models},
    )


def _cautions(own: Sequence[Scores], name: str) -> Iterator[str]:
    results = [each.result for each in own]
    if lacking := unanswered(results):
        yield lacking
    if name != Category.ACCURACY:
        return
    if cut_off := sum(each.cut_off for each in results):
        yield f"{cut_off:,} cut off before an answer"
    if weak := [each.scenario for each in results if constant_warning(each, quote=False)]:
        yield f"may be no better than one fixed answer{f' on {some(weak)}' * (len(own) > 1)}"


def _warnings(field: Field) -> Iterator[str]:
    groups = field.scenarios.items()
    if judged := [
        n for n, own in groups if any(e.evaluation and e.evaluation.judging for e in own)
    ]:
        yield f"On {some(judged)}, another model graded the replies, and it can be wrong."
    if joined := [n for n, own in groups if any("cluster" in e.result.recipe for e in own)]:
        yield f"On {some(joined)}, rows that belong together count as one case."
    if unlike := [name for name, own in groups if unlike_parts([each.result for each in own])]:
        yield f"On {some(unlike)}, the candidates were not all tested in the same way."


def _gaps(field: Field, rows: Sequence[Contender]) -> Iterator[tuple[str, str]]:
    places: dict[tuple[str, str, str], list[str]] = {}
    for category, (scenario, group) in product(Category, field.scenarios.items()):
        reasons = {
            e.result.model: _plainly(e.result.profile[category].missing or "") for e in group
        }
        for reason in filter(None, dict.fromkeys(reasons.values())):
            models = [model for model in reasons if reasons[model] == reason]
            whose = f" of {some(models)}" * (len(models) < len(group))
            places.setdefault((category, whose, reason), []).append(scenario)
    topics: dict[tuple[str, str], list[str]] = {}
    for (topic, whose, reason), scenarios in places.items():
        where = f" on {some(scenarios)}" * (len(scenarios) < len(field.scenarios))
        topics.setdefault((whose + where, reason), []).append(topic)
    for (scope, reason), names in topics.items():
        yield listed(names).capitalize() + scope, reason
    if unpriced := [row.model for row in rows if row.score and not row.cost_per_1000]:
        yield f"Cost of {some(unpriced)}", "no price is known"
    for model in field.models:
        tested = {each.result.scenario for each in field.of(model)}
        if untested := [name for name in field.scenarios if name not in tested]:
            yield f"{model} on {some(untested)}", "it was not run there"


def _plainly(reason: str) -> str:
    """What follows a semicolon is advice for whoever runs holist."""
    reason = _unflagged(reason.partition(";")[0])
    if reason.startswith("too few mentions"):
        # Without each candidate's own count, they share one line.
        return "too few replies mention groups of people"
    return reason.replace("gave no log-probabilities", "does not say how sure it is")
