"""Notes on options that are valid, but were probably meant otherwise."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from holist.options.run import DataOptions, RunOptions
from holist.scenarios.files.load import DataFile


def files_taken_as_text(targets: Sequence[str | DataFile], options: RunOptions) -> Iterator[str]:
    layouts: list[DataOptions] = [each.layout for each in targets if isinstance(each, DataFile)]
    for kind in ("system", "prompt"):
        texts = (getattr(each, kind) for each in (options, *layouts, *options.candidates))
        for text in filter(_looks_like_a_file, dict.fromkeys(filter(None, texts))):
            yield (
                f"--{kind} takes the text itself, so '{text}' is the whole of it and no file is "
                f"read. To read the file, use --{kind}-file, and repeat that to compare several."
            )


def _looks_like_a_file(text: str) -> bool:
    if len(text.split()) == 1 and text.lower().endswith((".txt", ".md")):
        return True
    try:
        return Path(text).is_file()
    except OSError:
        # Many a prompt is too long to be a path.
        return False
