"""Lines under a profile: the weakest classes, the groups and the prompt formats."""

from collections.abc import Iterator, Mapping
from typing import Any

from holist.core.evaluation import Category
from holist.core.results import Result
from holist.report.figures import interval, number

_MOST_SHOWN = 6


def breakdown_lines(result: Result) -> Iterator[str]:
    cell = result.profile[Category.ACCURACY]
    others = [
        f"{name} {_estimate(result.metrics[name].to_dict())}"
        for name in ("macro_f1", "answer_contained", *result.recipe.get("own_metrics", ()))
        if name in result.metrics and name != cell.metric
    ]
    if others:
        yield "; ".join(others)
    if classes := cell.details.get("classes"):
        present = [label for label in classes if classes[label]["n"]]
        weakest = sorted(present, key=lambda label: (classes[label]["f1"], -classes[label]["n"]))
        yield "F1 by class: " + _first([f"{each} {classes[each]['f1']:.2f}" for each in weakest])
        mistakes = [
            (count, f"{gold} as {predicted or 'no label'} ({count:g})")
            for gold, row in cell.details["confusion"].items()
            for predicted, count in row.items()
            if predicted != gold
        ]
        if mistakes:
            commonest = sorted(mistakes, key=lambda mistake: -mistake[0])[:3]
            yield "Most confused: " + ", ".join(text for _, text in commonest)
    if groups := cell.details.get("groups"):
        scores = sorted(groups["scores"].items(), key=lambda pair: pair[1]["value"])
        shown = [f"{name} {_estimate(score)} n={score['n']}" for name, score in scores]
        yield f"By {groups['column']}: {_first(shown)}"
        if gap := groups.get("largest_gap"):
            between = f", {gap['best']} over {gap['worst']}" if gap["value"] else ""
            yield f"Largest gap: {_estimate(gap)}{between}"
    if formats := cell.details.get("prompt_variants"):
        values = ", ".join(f"{score['value']:.3f}" for score in formats["scores"].values())
        yield f"By prompt format: {values}; spread {_estimate(formats['spread'])}"


def _estimate(estimate: Mapping[str, Any]) -> str:
    return f"{number(estimate['value'], 'share')} {interval(estimate['ci'], 'share')}"


def _first(items: list[str]) -> str:
    more = f", and {len(items) - _MOST_SHOWN} more" if len(items) > _MOST_SHOWN else ""
    return ", ".join(items[:_MOST_SHOWN]) + more
