"""What a user gave that was probably meant otherwise."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from holist.backends.registry import PROVIDERS
from holist.core.errors import UsageError
from holist.core.evaluation import Category
from holist.metrics.base import REGISTER
from holist.options.limits import metric_named
from holist.options.names import without_credentials
from holist.options.run import DataOptions, RunOptions
from holist.scenarios.files.load import DataFile, as_data_file
from holist.scenarios.registry import all_scenarios
from holist.scenarios.suites import SUITES

_OF_TEXT = (".txt", ".md")


def refuse_stray_values(arguments: Sequence[str], taken_as: str) -> None:
    """A flag takes one word, so in `-m A B` the second model becomes the command's argument."""
    for word in arguments:
        if _looks_like_a_model(word):
            model = without_credentials(word)
            raise UsageError(
                f"'{model}' looks like a model, but was taken as {taken_as}. Each model needs its "
                f"own flag, as in: -m FIRST -m {model}"
            ) from None
        measured = word in list(Category) or metric_named(word) in REGISTER
        if measured and word not in (*all_scenarios(), *SUITES) and not Path(word).exists():
            raise UsageError(
                f"'{word}' is something to measure, but was taken as {taken_as}. Join such names "
                "with commas and no spaces, as in: --metrics accuracy,calibration"
            )


def _looks_like_a_model(word: str) -> bool:
    name = word.partition(",")[0]
    if not name.startswith(tuple(f"{each}/" for each in PROVIDERS)):
        return False
    return not (as_data_file(name) or Path(name).exists() or name.endswith((".toml", ".py")))


def likely_slips(targets: Sequence[str | DataFile], options: RunOptions) -> Iterator[str]:
    names = [each for each in targets if isinstance(each, str)]
    layouts: list[DataOptions] = [each.layout for each in targets if isinstance(each, DataFile)]
    for kind in ("system", "prompt"):
        texts = (getattr(each, kind) for each in (options, *layouts, *options.candidates))
        for text in filter(_looks_like_a_file, dict.fromkeys(filter(None, texts))):
            yield (
                f"--{kind} takes the text itself, so '{text}' is the whole of it and no file is "
                f"read. To read the file, use --{kind}-file, and repeat that to compare several."
            )
        for name in names if getattr(options, f"{kind}_file") else ():
            if name.lower().endswith(_OF_TEXT):
                yield f"'{name}' is read as data. If it is a prompt, put --{kind}-file before it."
    for name in names[1:] if "all" not in options.metrics else ():
        if name in list(Category) and name in SUITES:
            yield f"'{name}' is run as a suite. To measure it, join it to --metrics with a comma."


def _looks_like_a_file(text: str) -> bool:
    if len(text.split()) == 1 and text.lower().endswith(_OF_TEXT):
        return True
    try:
        return Path(text).is_file()
    except OSError:
        # Many a prompt is too long to be a path.
        return False
