"""Sets up the peers, and runs the comparisons with local models and endpoints. It takes two hours.

.venv/bin/python benchmarks/all.py [--mirror DIR]
"""

import argparse
import subprocess
import sys
from pathlib import Path

READS_DATA = {"endpoint": False, "limits": True, "local_models": True}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mirror")
    mirror, missed = parser.parse_args().mirror, []
    for name, reads_data in READS_DATA.items():
        print(f"\n## {name}\n", flush=True)
        command = [sys.executable, Path(__file__).with_name(f"{name}.py")]
        command += ["--mirror", mirror] if mirror and reads_data else []
        missed += [name] if subprocess.run(command).returncode else []
    if missed:
        sys.exit(f"A target was missed, or a run failed, in: {', '.join(missed)}")


if __name__ == "__main__":
    main()
