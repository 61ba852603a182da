"""What the net drop, the Brier score and the debiased figures read, on simulated models.

Run `python benchmarks/simulations/cells.py`. It exits with 1 if a figure misses its target.
"""

import math
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[2] / "tests"))

from support import cells
from support.cells import covered, flagged, reading

RUNS = 1000
Row = tuple[str, str, str, bool]
"""A case, its figure, its target and whether that was missed."""


def at_least(case: str, share: float, target: float) -> Row:
    return case, f"{share:.1%}", f"at least {target:.1%}", share < target - _error(target)


def at_most(case: str, share: float, target: float) -> Row:
    return case, f"{share:.1%}", f"at most {target:.1%}", share > target + _error(target)


def reads(case: str, estimates: list, target: float) -> Row:
    value, spread = reading(estimates), np.std([each.value for each in estimates])
    return (
        case,
        f"{value:.3f}",
        f"{target:.3f}",
        abs(value - target) > 3 * spread / RUNS**0.5 + 0.002,
    )


def _error(share: float) -> float:
    return 3 * math.sqrt(share * (1 - share) / RUNS)


def net_drop() -> Iterator[Row]:
    worst, net = cells.drops(RUNS, 0.26)
    yield reads("26% noise, no effect: drop to the worst case", worst, 0.284)
    yield reads("The same: net drop", net, 0)
    yield at_most("The same: flagged", flagged(net), 0.035)
    yield at_least("The same: covered", covered(net, 0), 0.94)
    for noise, power in ((0.26, 0.73), (0.06, 0.99)):
        _, net = cells.drops(RUNS, noise, 0.08)
        yield at_least(f"{noise:.0%} noise, net drop 0.08: found", flagged(net), power)
        yield at_least("The same: covered", covered(net, 0.08), 0.94)


def calibration() -> Iterator[Row]:
    yield at_least("Overconfident by 0.15: loses on Brier", cells.brier_winners(RUNS, 0.15), 0.6)
    for count, target in ((30, 0.028), (200, 0.018), (1000, 0.010)):
        found, _ = cells.calibration_errors(RUNS, count)
        yield reads(f"Calibrated, n = {count:,}: debiased ECE", found, target)
        yield at_least("The same: covered", covered(found, 0), 0.93)
    faults = {
        "Underconfident by a tenth": lambda chances: 0.9 * chances,
        "Overconfident by a third of its doubt": lambda chances: 1 - (1 - chances) * 2 / 3,
        "Nearly certain": lambda chances: 1 - (1 - chances) / 100,
    }
    for fault, stated in faults.items():
        yield at_least(
            f"{fault}: covered", covered(*cells.calibration_errors(RUNS, 200, stated)), 0.93
        )


def association() -> Iterator[Row]:
    for lean in (0, 0.1, 0.2, 0.35):
        found = cells.associations(RUNS, lean)
        estimates, tested = [each.estimate for each in found], [f.p_value <= 0.05 for f in found]
        yield at_least(f"Association {lean}: covered", covered(estimates, lean), 0.93)
        if lean == 0:
            yield reads("The same: debiased", estimates, 0.05)
            yield at_most("The same: flagged", np.mean(tested), 0.045)
        if lean == 0.2:
            yield at_least("The same: found", np.mean(tested), 0.63)
        together = [each.estimate for each in cells.associations(RUNS, lean, each=2)]
        yield at_least("The same, professions in pairs: covered", covered(together, lean), 0.93)
        yield at_most(
            "Two such models: a winner", cells.association_winners(RUNS, lean, lean), 0.05
        )


def main() -> int:
    print("| Case (n = 200 unless given) | Measured | Target | |\n|---|---|---|---|")
    misses = 0
    for part in (net_drop, calibration, association):
        for case, figure, target, missed in part():
            misses += missed
            print(f"| {case} | {figure} | {target} | {'MISSED' * int(missed)} |", flush=True)
    return int(misses > 0)


if __name__ == "__main__":
    sys.exit(main())
