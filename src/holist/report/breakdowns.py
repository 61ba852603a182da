"""Lines under a profile: other scores, the weakest classes, the groups and the prompt formats."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from holist.core.evaluation import Category
from holist.core.results import Result
from holist.metrics.catalogue import find_metric
from holist.metrics.judged import RATING
from holist.text.figures import interval, number, with_interval

_MOST_SHOWN = 6


def other_scores(result: Result) -> Iterator[str]:
    headline = result.profile[Category.ACCURACY].metric
    metrics = list(map(find_metric, result.metrics))
    asked = [*result.recipe.get("own_metrics", ()), *result.recipe.get("metrics", ())]
    own = [name for name in result.metrics if name.partition(":")[0] in asked]
    others = [m for m in metrics if m.name != headline and (m.beside_headline or m.name in own)]
    # Each turn is given on the rubric's own scale, where there is one.
    by_turn = {each.view.turn: each for each in metrics if each.base == headline}
    by_turn |= {each.view.turn: each for each in metrics if each.base == RATING}
    named = [(each.name, each) for each in others if each.name not in own]
    named += [(each.view.prefix, each) for turn, each in sorted(by_turn.items()) if turn]
    # After the turns, which would otherwise read as theirs.
    named += [(each.name, each) for each in others if each.name in own]
    if named:
        yield "; ".join(f"{k} {with_interval(result.metrics[m.name], m.unit)}" for k, m in named)


def _listed(result: Result, names: Iterable[str]) -> list[str]:
    found = (name for name in names if name in result.metrics)
    return [f"{n} {with_interval(result.metrics[n], find_metric(n).unit)}" for n in found]


def breakdown_lines(result: Result) -> Iterator[str]:
    cell = result.profile[Category.ACCURACY]
    for size in (int(name[4:]) for name in result.metrics if re.fullmatch(r"avg@\d+", name)):
        whole = result.metrics[f"avg@{size}"].n
        some = f", for the {whole:,} of {cell.n:,} instances with all" if whole < cell.n else ""
        names = (f"{each}{size}" for each in ("avg@", "pass@", "pass^", "majority@"))
        yield f"Of {size} samples{some}: " + "; ".join(_listed(result, names))
        fewer = [
            text + (f" n={result.metrics[name].n:,}" if some else "")
            for name in (f"pass@{k}" for k in range(2, size) if k.bit_count() == 1)
            for text in _listed(result, [name])
        ]
        if fewer:
            yield f"Of fewer{some and ', for the instances with so many'}: " + "; ".join(fewer)
    if efforts := _listed(result, ("steps", "tool_calls", "episode_seconds")):
        yield "An episode: " + "; ".join(efforts)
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
