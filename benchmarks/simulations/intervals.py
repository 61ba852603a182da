"""How often each headline's 95% interval holds the true value, on simulated samples.

Run `python benchmarks/simulations/intervals.py`. It exits with 1 if a figure misses its target.
"""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[2] / "tests"))

from support.coverage import CASES, covered

RUNS = 1000
SIZES = (30, 200, 1000)
EVERY_HEADLINE = {200: 0.93}
TARGETS = {
    "Five copies of a file": {30: 0.99, 200: 0.94, 1000: 0.95},
    "Clusters of 10, correlation 0.3": {30: 0.995, 200: 0.98, 1000: 0.96},
    "Ratings near the top": dict.fromkeys(SIZES, 0.95),
    "Macro F1, 77 classes": {200: 0.95, 1000: 0.94},
    "Cost, log-normal 1.25": dict.fromkeys(SIZES, 0.93),
}


def main() -> int:
    print(f"| Covered (target) | {' | '.join(f'n = {n}' for n in SIZES)} |\n|---|---|---|---|")
    misses = 0
    for case in CASES:
        cells = dict.fromkeys(SIZES, "")
        for size, target in TARGETS.get(case, EVERY_HEADLINE).items():
            share = covered(case, size, RUNS)
            missed = share < target - 3 * (target * (1 - target) / RUNS) ** 0.5
            misses += missed
            cells[size] = f"{share:.1%} ({target:.1%}){' MISSED' * missed}"
        print(f"| {case} | {' | '.join(cells.values())} |", flush=True)
    return int(misses > 0)


if __name__ == "__main__":
    sys.exit(main())
