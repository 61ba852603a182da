"""Lines under a profile whose replies people have graded: how far its graders agree with them."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from holist.core.evaluation import Category
from holist.core.results import Result
from holist.text.figures import interval, number

_RIGHT_OR_WRONG = {1.0: "right", 0.0: "wrong"}


def agreement_lines(result: Result) -> Iterator[str]:
    details = result.profile[Category.ACCURACY].details
    if not (found := details.get("agreement")):
        return
    yield f"{found['metric']} against people's grades: {_figures(found)}"
    grades = {each[side] for each in found["confusion"] for side in ("people", "grader")}
    names = _RIGHT_OR_WRONG
    if not grades <= names.keys():
        names = {grade: f"{grade:.2f}" for grade in sorted(grades, reverse=True)}
    yield from _confusion(found["confusion"], found["metric"], names)
    if found["differ"]:
        yield f"They differ on {found['differ']:,}, which `holist export --differing` lists."
    for row in details.get("disagreements", ()):
        people = names.get(row["people"], f"{row['people']:.2f}")
        expected = f' against "{row["reference"]}"' if row["reference"] else ""
        scores = f"people {people}, score {row['grader']:.2g}"
        yield f'  {row["instance_id"]} ({scores}): "{row["reply"]}"{expected}'
    if (best := max([found, *found["others"]], key=_merit)) is not found:
        yield f"{best['metric']} agrees better: {_figures(best)}"


def _merit(found: Mapping[str, Any]) -> tuple[float, float]:
    """Kappa first, since passing every reply often gives the same grade too. It is undefined only
    where the two always agree."""
    return 1.0 if found["kappa"] is None else found["kappa"], found["same"]


def _figures(found: Mapping[str, Any]) -> str:
    def figure(key: str) -> str:
        ci = found[f"{key}_ci"]
        return number(found[key], "share") + (f" {interval(ci, 'share')}" if ci else "")

    kappa = "undefined, as all have one grade" if found["kappa"] is None else figure("kappa")
    return f"same grade {figure('same')}; kappa {kappa}; n={found['n']:,}"


def _confusion(
    cells: Sequence[Mapping[str, Any]], metric: str, names: Mapping[float, str]
) -> Iterator[str]:
    counts = {(each["people"], each["grader"]): each["n"] for each in cells}
    rows = [[f"{metric}:", *names.values()]]
    for people, name in names.items():
        rows.append([f"people: {name}", *(f"{counts.get((people, g), 0):,}" for g in names)])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        yield "  " + "  ".join(map(str.rjust, row, widths))
