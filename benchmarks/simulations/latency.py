"""How often latency's intervals cover, and its comparisons name a winner, on simulated timings.

Run `python benchmarks/simulations/latency.py`. It exits with 1 if a figure misses its target.
"""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[2] / "tests"))

from support.timings import difference_covered, quantile_covered, winners

RUNS = 4000


def main() -> int:
    rows = [
        ("8 pairs, 3 times slower: found", winners(RUNS, 8, ratio=3), 0.995, 1),
        ("8 pairs, 1.5 times slower: found", winners(RUNS, 8, ratio=1.5), 0.73, 1),
        ("8 pairs, equal: a winner", winners(RUNS, 8), 0, 0.01),
        ("200 pairs, equal, 3% drift: a winner", winners(RUNS, 200, drift=0.03), 0, 0.01),
        ("The same at 10% drift", winners(RUNS, 200, drift=0.1), 0, 0.37),
        ("The same, interleaved", winners(RUNS, 200, drift=0.1, interleaved=True), 0, 0.01),
    ]
    for count, level in ((8, 0.5), (200, 0.5), (60, 0.95), (120, 0.95), (1000, 0.95)):
        covered = quantile_covered(RUNS, count, level)
        rows.append((f"p{100 * level:.0f} of {count}: covered", covered, 0.95, 1))
    for count, ratio in ((8, 1), (8, 3), (200, 1), (200, 3)):
        covered = difference_covered(RUNS, count, ratio)
        rows.append((f"Difference, {count} pairs, ratio {ratio}: covered", covered, 0.93, 1))

    print("| Case | Measured | Target | |\n|---|---|---|---|")
    misses = 0
    for case, share, least, most in rows:
        target = least or most
        error = 3 * (target * (1 - target) / RUNS) ** 0.5
        missed = not least - error <= share <= most + error
        misses += missed
        bound = f"{'at least' if least else 'at most'} {target:.1%}"
        print(f"| {case} | {share:.1%} | {bound} | {'MISSED' * missed} |")
    return int(misses > 0)


if __name__ == "__main__":
    sys.exit(main())
