"""Runs every comparison of speed. It takes over two hours, or with --quick under 15 minutes.

    .venv/bin/python benchmarks/all.py [--quick] [--mirror DIR]

The first run takes longer, since it installs the peers and makes the models.
"""

import argparse
import subprocess
import sys
from pathlib import Path

SCRIPTS = ["local_models", "endpoint", "agents", "large_store"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--mirror")
    given, failed = parser.parse_args(), []
    for name in SCRIPTS:
        print(f"\n## {name}\n", flush=True)
        command = [sys.executable, Path(__file__).with_name(f"{name}.py")]
        command += ["--quick"] if given.quick else []
        command += ["--mirror", given.mirror] if given.mirror and name == "local_models" else []
        failed += [name] if subprocess.run(command).returncode else []
    if failed:
        sys.exit(f"Answers disagreed, or a run failed, in: {', '.join(failed)}")


if __name__ == "__main__":
    main()
