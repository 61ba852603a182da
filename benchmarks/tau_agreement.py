"""holist's tau-bench tools and rewards against the recorded episodes in the mirror.

.venv/bin/python benchmarks/tau_agreement.py
"""

import sys
import tempfile

from measure import ROOT

sys.path.append(str(ROOT / "tests"))
from support.tau_replay import replay, tool_results


def main() -> None:
    agrees = True
    for domain in ("airline", "retail"):
        with tempfile.TemporaryDirectory() as out:
            result, pairs = replay(domain, out)
        metric = result.profile["accuracy"].metric
        same = {
            "rewards": [row["scores"].get(metric) == episode.reward for row, episode in pairs],
            "tool results": [ours == theirs for ours, theirs in tool_results(pairs)],
        }
        for what, each in same.items():
            print(f"{domain}: {sum(each):,} of {len(each):,} {what} are as recorded")
            agrees &= all(each)
        for name, estimate in result.metrics.items():
            if name == metric or name.startswith("pass^"):
                print(f"{domain}: {name} {estimate.value:.3f}")
    sys.exit(not agrees)


if __name__ == "__main__":
    main()
