"""How often a biased judge names the wrong winner, with and without people's grades of a sample.

Run `python benchmarks/simulations/judges.py`. It exits with 1 if a figure misses its target.
"""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[2] / "tests"))

from support.biased_judges import FAIR, by_judge, by_people, corrected, simulate

RUNS = 4000


def main() -> int:
    alone, people = simulate(RUNS, by_judge), simulate(RUNS, by_people)
    usual, fewest = simulate(RUNS, corrected), simulate(RUNS, corrected, grades=30)
    # Each has its target, and how far below and above that it may fall.
    rows = [
        ("The judge alone: wrong winner", alone.wrong_winner, 0.975, 0.01, 0.01),
        ("100 grades: wrong winner", usual.wrong_winner, 0.003, 1, 0.003),
        ("30 grades: wrong winner", fewest.wrong_winner, 0.003, 1, 0.003),
        ("100 grades: covered", usual.covered, 0.957, 0.01, 1),
        ("30 grades: covered", fewest.covered, 0.95, 0.01, 1),
        ("100 grades: width", usual.width, 0.157, 1, 0.003),
        ("100 grades and no judge: width", people.width, 0.181, 0.003, 0.003),
        ("100 grades, a 96% judge: width", simulate(RUNS, corrected, FAIR).width, 0.122, 1, 0.003),
    ]
    print("| Case | Measured | Target | |\n|---|---|---|---|")
    misses = 0
    for case, found, target, below, above in rows:
        missed = not target - below <= found <= target + above
        misses += missed
        print(f"| {case} | {found:.3f} | {target:.3f} | {'MISSED' * int(missed)} |")
    return int(misses > 0)


if __name__ == "__main__":
    sys.exit(main())
