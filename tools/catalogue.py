"""Prints docs/catalogue.md, from the scenarios themselves."""

from collections.abc import Iterable, Iterator

from holist.core.evaluation import Category
from holist.runner.planning.coverage import unmeasured_categories
from holist.runner.planning.english_only import in_its_languages
from holist.runner.planning.judges import Panel
from holist.scenarios.published import compares_with
from holist.scenarios.registry import all_scenarios
from holist.scenarios.suites import STARTER, SUITES
from holist.scenarios.targets import resolve_targets

OTHERS = {
    "mt_bench": "mt_bench",
    "big_bench": "big_bench:task=snarks",
    "bbh": "bbh",
    "anli": "anli",
    "livebench": "livebench:category=reasoning",
    "wikitext": "wikitext",
}
INTRODUCTION = """# Catalogue

`make catalogue` writes this page. [Scenarios](scenarios.md) explains run entries and data.

| Level | The loader has run on |
|---|---|
| `full` | The complete real data, or it generates the data. |
| `sample` | Real rows in the makers' format, but not all of them. |
| `format` | Only files made to match the documented format. |

The real data was read from a mirror: no download from the makers' hosts has been tried. A scenario
has the lowest level of its parts.

Cells are **A**ccuracy, **C**alibration, **R**obustness, **F**airness, **B**ias, **T**oxicity and
**E**fficiency. One is listed if the scenario computes it, though a model's replies may leave it
undefined."""
COMPARING = """The fourth column names the published figures that follow the same protocol.
HELM's are for the suites' run entries and the metrics with HELM's names, and some are of
[another sample](helm.md#differences-in-inputs). See also [model cards](model-cards.md)."""


def coverage(entry: str) -> tuple[str, str, dict[Category, str]]:
    """An entry's level, its headline, and why each missing cell is."""
    target = resolve_targets([entry], {})[0]
    target, missing = in_its_languages(target, unmeasured_categories(target, list(Category)), False)
    if target.benchmark.rubric:
        # Any judge will do, since none is asked.
        target, missing = Panel(judges=[None]).equip(target, missing)
    headline = next(iter(target.benchmark.metrics), "")
    return target.scenario.verified, headline, missing


def table(headings: str, rows: Iterable[Iterable[str]]) -> str:
    lines = [headings.split(", "), ["---"] * len(headings.split(", ")), *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def benchmarks(entries: dict[str, str]) -> Iterator[str]:
    rows, filled = [], 0
    for name, entry in entries.items():
        level, headline, missing = coverage(entry)
        cells = "".join(each[0].upper() for each in Category if each not in missing)
        reasons = {
            why: "".join(each[0].upper() for each in Category if missing.get(each) == why)
            for why in missing.values()
        }
        why_not = "; ".join(f"{letters}: {why}" for why, letters in reasons.items())
        rows.append([f"`{name}`", level, headline and f"`{headline}`", cells, why_not])
        filled += len(cells)
    yield f"{filled} of {len(Category) * len(rows)} cells are computed."
    yield table("Benchmark, Level, Headline, Cells, Why not the others", rows)


def first_entries(suites: Iterable[str], but: Iterable[str] = ()) -> dict[str, str]:
    found = {name: each[0] for suite in suites for name, each in SUITES[suite].scenarios.items()}
    return {name: entry for name, entry in found.items() if name not in but}


def sections() -> Iterator[str]:
    yield INTRODUCTION
    core, classic = first_entries(["core"]), first_entries(["classic"])
    yield "## HELM's 16 core scenarios"
    yield from benchmarks(core)
    yield "## HELM's 26 targeted scenarios"
    yield from benchmarks(first_entries(["classic"], but=core))
    yield "## Other benchmarks"
    yield from benchmarks(first_entries([s for s in SUITES if s != STARTER], but=classic) | OTHERS)
    yield "## Suites"
    yield table(
        "Suite, Holds, Benchmarks",
        (
            [
                f"`{name}`",
                suite.description,
                "" if name == "classic" else ", ".join(suite.scenarios),
            ]
            for name, suite in SUITES.items()
        ),
    )
    yield "## Scenarios"
    yield COMPARING
    yield table(
        "Scenario, Asks, Arguments, Compares with, Licence",
        (
            [
                f"`{name}`",
                each.description,
                ", ".join(each.parameters),
                compares_with(each),
                each.licence,
            ]
            for name, each in all_scenarios().items()
        ),
    )


if __name__ == "__main__":
    print("\n\n".join(sections()))
