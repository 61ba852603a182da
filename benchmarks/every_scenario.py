"""Every benchmark that needs no tools, with a small local model, on the best data at hand.

.venv/bin/python benchmarks/every_scenario.py [NAME...]

It shows that each runs, and which cells get a value. So few instances say nothing of the model.
"""

import argparse
import sys
import tempfile
import time

from measure import ROOT

import holist

sys.path.append(str(ROOT / "tests"))
from support.samples import JUDGED, SAMPLES, SEEING, WITH_TOOLS, entry_for
from support.shared import MIRROR

MODEL = "hf/distilbert/distilgpt2"
JUDGE = "hf/HuggingFaceTB/SmolLM2-135M-Instruct"
SEER = "hf/HuggingFaceTB/SmolVLM-256M-Instruct,image_splitting=false"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=sorted(SAMPLES.keys() - WITH_TOOLS))
    parser.add_argument("--limit", type=int, default=2)
    options = parser.parse_args()
    folder, incomplete = tempfile.mkdtemp(prefix="holist-benchmark-"), []
    print("| Benchmark | Instances | Seconds | Cells with a value |\n|---|---|---|---|")
    for name in options.names:
        started = time.perf_counter()
        results = holist.run(
            entry_for(name, folder),
            SEER if name in SEEING else MODEL,
            out=f"{folder}/results",
            limit=options.limit,
            mirror=MIRROR,
            progress=False,
            **({} if name == "synthetic_efficiency" else {"max_tokens": 16}),
            **({"judges": [JUDGE]} if name in JUDGED else {}),
        )
        (result,) = results
        filled = "".join(k[0].upper() for k, cell in result.profile.items() if not cell.missing)
        seconds = time.perf_counter() - started
        print(f"| {name} | {result.instances} | {seconds:.0f} | {filled} |", flush=True)
        incomplete += [] if results.complete else [name]
    print(f"\nThe results are in {folder}/results.")
    if incomplete:
        sys.exit(f"Incomplete: {', '.join(incomplete)}")


if __name__ == "__main__":
    main()
