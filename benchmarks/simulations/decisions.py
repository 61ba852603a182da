"""How often the decision, its guard-rails and early stopping are right, on simulated scores.

Run `python benchmarks/simulations/decisions.py`. It exits with 1 if a figure misses its target.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[2] / "tests"))

from support import races
from support.races import accepts, decisions, is_settled, names_best, share

RUNS, STOPPED_RUNS = 1000, 400
EIGHT = (0.78, 0.72, 0.71, 0.70, 0.69, 0.65, 0.62, 0.60)
Row = tuple[str, str, str, bool]


def rate(case: str, things: list, test: object, least: float = 0, most: float = 1) -> Row:
    found, target = share(things, test), least or most
    error = 3 * (target * (1 - target) / len(things)) ** 0.5
    bound = f"{'at least' if least else 'at most'} {target:.1%}"
    return case, f"{found:.1%}", bound, least - error <= found <= most + error


def size(case: str, sizes: np.ndarray, most: int) -> Row:
    error = 3 * sizes.std() / len(sizes) ** 0.5
    return case, f"{sizes.mean():,.0f}", f"at most {most:,}", sizes.mean() <= most + error


def deciding() -> Iterator[Row]:
    for k, best, settled, false, accepted in (
        (2, 0.88, 0.99, 0.055, 0.019),
        (3, 0.80, 0.96, 0.014, 0.014),
        (8, 0.61, 0.78, 0.001, 0.003),
    ):
        rest = [0.7] * (k - 1)
        ahead = decisions(RUNS, [0.8, *rest], 200)
        yield rate(f"{k} candidates, lead 0.10, n = 200: best", ahead, names_best(0), best)
        ahead = decisions(RUNS, [0.75, *rest], 800)
        yield rate(f"{k}, lead 0.05, n = 800: settled", ahead, is_settled, settled)
        equal = decisions(RUNS, [0.7, *rest], 200)
        yield rate(f"{k}, equal: a false best", equal, names_best(*range(k)), most=false)
        yield rate(f"{k}, equal: one is shortlisted", equal, lambda d: "0" in d.shortlist, 0.97)
        behind = decisions(RUNS, [0.679, *rest], 800)
        yield rate(f"{k}, 0.021 behind: good enough", behind, accepts(0), most=accepted)
    tied = decisions(RUNS, [0.7, 0.7, *[0.5] * 6], 200)
    yield rate("Two tied leaders among 8: a false best", tied, names_best(*range(8)), most=0.047)
    for gap in (0, 0.01, 0.03):
        sizes, outcomes = races.planned_runs(RUNS, [0.7 + gap, 0.7])
        yield size(f"Plan, gap {gap}: instances asked for", np.array(sizes), 2700)
        yield rate(f"Plan, gap {gap}: then settled", outcomes, is_settled, 0.98)


def guarding() -> Iterator[Row]:
    def rails(count: int, drop: float = 0) -> list:
        return races.rail_findings(RUNS, count, 0.06, [drop, 0, 0], 0.03)

    def rings(findings: list) -> bool:
        return "alarm" in findings

    def proved(findings: list) -> bool:
        return set(findings) == {"proved"}

    yield rate("3 rails, n = 200: a false alarm", rails(200), rings, most=0.043)
    yield rate("3 rails, n = 200, drop 0.06: an alarm", rails(200, 0.06), rings, 0.96)
    yield rate("3 rails, n = 1000, harmless: proved", rails(1000), proved, 0.9)
    yield rate("3 rails, n = 1000, at the margin: proved", rails(1000, 0.03), proved, most=0.022)
    for count, drop, bounds in ((200, 0.05, [0.47]), (1000, 0.05, [0.97]), (200, 0, [0, 0.052])):
        findings = races.rail_findings(RUNS, count, 0.2, [drop], 0.02)
        yield rate(f"Gate by alarm, n = {count}, drop {drop}: fails", findings, rings, *bounds)


def stopping() -> Iterator[Row]:
    for gap, most in ((0.1, 200), (0.05, 570), (0.03, 1110), (0, 3720)):
        outcomes, counts = races.stopped_runs(STOPPED_RUNS, [0.7 + gap, 0.7], 14_000)
        yield size(f"Stopping, gap {gap}: instances of 14,000", counts.max(axis=1), most)
    yield rate("Stopping, equal: a false best", outcomes, names_best(0, 1), most=0.036)
    outcomes, _ = races.stopped_runs(STOPPED_RUNS, [0.679, 0.7], 14_000)
    yield rate("Stopping, 0.021 behind: good enough", outcomes, accepts(0), most=0.019)
    outcomes, _ = races.stopped_runs(STOPPED_RUNS, [0.75, 0.7], 1000, margin=0)
    yield rate("Stopping, gap 0.05, pool 1,000, margin 0: best", outcomes, names_best(0), 0.88)
    _, counts = races.stopped_runs(STOPPED_RUNS // 4, EIGHT, 14_000)
    yield size("Stopping, 8 candidates: evaluations of 112,000", counts.sum(axis=1), 3300)


def main() -> int:
    print("| Case | Measured | Target | |\n|---|---|---|---|")
    misses = 0
    for part in (deciding, guarding, stopping):
        for case, found, target, met in part():
            misses += not met
            print(f"| {case} | {found} | {target} | {'' if met else 'MISSED'} |", flush=True)
    return int(misses > 0)


if __name__ == "__main__":
    sys.exit(main())
