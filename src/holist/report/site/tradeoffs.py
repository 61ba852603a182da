"""Accuracy against another axis: the Pareto front, and what it comes to in a sentence."""

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from holist.analysis.comparing.leaderboard import COST
from holist.analysis.comparing.ranking import Ranking, pareto_set
from holist.core.decision import Conclusion, Decision
from holist.core.evaluation import Category
from holist.text.figures import spoken

_SUPERLATIVES = {COST: "the cheapest", Category.EFFICIENCY: "the fastest"}


class Contenders(NamedTuple):
    """The models that accuracy leaves to choose from."""

    models: Collection[str]
    in_words: str

    @classmethod
    def of(cls, accuracy: Ranking, decision: Decision | None) -> "Contenders":
        """`decision` is given only if it rests on this ranking's scores."""
        if decision is None:
            return cls(accuracy.leaders, "in the first tie group on accuracy")
        if decision.status is Conclusion.NONE_ELIGIBLE:
            return cls((), "eligible")
        if decision.status is Conclusion.UNDECIDED:
            return cls(decision.shortlist, "still in the running")
        good = [c.model for c in decision.candidates if c.standing in ("best", "good enough")]
        return cls(good, "shown to be good enough")


def tradeoff(
    axis: str,
    accuracy: Ranking,
    other: Ranking,
    contenders: Contenders,
    lacking: Mapping[str, str | None],
) -> dict[str, Any] | None:
    """`lacking` says which models left instances unanswered. None if no model has both axes."""
    up, across = merits(accuracy), merits(other)
    places = {m: {"up": up[m], "across": across[m]} for m in up if m in across}
    if not places:
        return None
    front = pareto_set(places, {"up": True, "across": True})
    hollow = {each.model for each in other.standings if each.caveat}
    # The sort is stable, so of two that are level the more accurate comes first.
    order = sorted(places, key=lambda model: (model in hollow, -across[model]))
    best, who = _SUPERLATIVES.get(axis, f"the best on {axis}"), contenders.in_words
    running = [model for model in order if model in contenders.models]
    # One that lacks instances may be in the running only because those could have any score.
    if (whole := [m for m in running if not lacking[m]]) and whole[0] != running[0]:
        running, who = whole, f"{who} with every instance answered"
    first, choice = order[0], next(iter(running), None)

    def figures(model: str) -> str:
        per = " per 1,000 instances" * (axis == COST)
        lost = f" ({lacking[model]})" if lacking[model] else ""
        return f"{_value(other, model)}{per}, at an accuracy of {_value(accuracy, model)}{lost}"

    aside = ""
    if len(order) == 1:
        answer = f"Only {first} has both measurements: {figures(first)}."
    elif choice is None:
        answer = f"{first} is {best} here, but is not {who}: {figures(first)}."
    elif choice == first:
        answer = f"{first} is {best} here, and is {who}: {figures(first)}."
    else:
        answer = f"{choice} is {best} that is {who}: {figures(choice)}."
        aside = f"{first} is {best} here: {figures(first)}."
    return {"front": [m for m, on_it in front.items() if on_it], "answer": answer, "aside": aside}


def merits(ranking: Ranking) -> dict[str, float]:
    """Each ranked model's mean, best first, signed so that higher is better."""
    sign = 1 if ranking.higher_is_better else -1
    return {s.model: sign * s.mean_score.value for s in ranking.standings if s.mean_score}


def _value(ranking: Ranking, model: str) -> str:
    mean = next(s.mean_score for s in ranking.standings if s.model == model and s.mean_score)
    return spoken(mean.value, ranking.unit)
