"""Peak memory and CPU time of `--limit 10` on large files of short rows.

.venv/bin/python benchmarks/large_files.py [--mebibytes 30 300]
"""

import argparse
import sys
import tempfile
from itertools import count
from pathlib import Path

from measure import hardware, measure

TARGET_MEGABYTES = 500
LABELS = ("billing", "shipping", "account")
FORMATS = {
    "csv": ("text,label\n", "Where is my order number %d?,%s\n"),
    "jsonl": ("", '{"text": "Where is my order number %d?", "label": "%s"}\n'),
}
MODEL = "import holist\n\n@holist.model\ndef answer(prompt):\n    return 'billing'\n"


def write(path: Path, size: int) -> int:
    """Gives the number of rows."""
    header, row = FORMATS[path.suffix[1:]]
    with path.open("w") as file:
        size -= file.write(header)
        numbers = count()
        while size > 0:
            number = next(numbers)
            size -= file.write(row % (number, LABELS[number % len(LABELS)]))
    return next(numbers)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mebibytes", type=int, nargs="+", default=[30, 300])
    sizes, peaks = parser.parse_args().mebibytes, []
    print(hardware(), "\n\n| File | Rows | Peak memory | Of the file's size | CPU for each MiB |")
    print("|---|---|---|---|---|")
    for suffix in FORMATS:
        for size in sizes:
            with tempfile.TemporaryDirectory() as folder:
                path = Path(folder, f"rows.{suffix}")
                rows = write(path, size << 20)
                Path(folder, "app.py").write_text(MODEL)
                options = ["-m", "py/app.py:answer", "--limit=10", "--metrics=accuracy"]
                run = measure([sys.executable, "-m", "holist", "run", path, *options], path.parent)
            peaks.append(peak := run.peak_megabytes)
            print(
                f"| {size} MiB, {suffix} | {rows:,} | {peak:.0f} MB | "
                f"{peak * 1e6 / (size << 20):.2f} | {run.cpu_seconds / size:.2f} s |",
                flush=True,
            )
    if max(peaks) > TARGET_MEGABYTES:
        sys.exit(f"The target is {TARGET_MEGABYTES} MB.")


if __name__ == "__main__":
    main()
