"""One data file, read with each of several prompt templates."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from holist.core.errors import UsageError
from holist.data.tables.table import abbreviated
from holist.scenarios.base import Benchmark
from holist.scenarios.files.load import DataFile, load_file
from holist.scenarios.files.spec import Layout


def load_worded(
    file: DataFile, prompts: Sequence[str | None], mirrors: Sequence[Path]
) -> tuple[Layout, Benchmark, dict[str, Benchmark]]:
    """As `load_file`, and then the benchmark with each template. None is the file's own wording.

    Where nobody uses that, the first benchmark only stands for the columns that the others show.
    """

    def with_template(prompt: str) -> tuple[Layout, Benchmark]:
        try:
            return load_file(replace(file, layout=replace(file.layout, prompt=prompt)), mirrors)
        except UsageError as error:
            if "--prompt" not in str(error):
                raise
            article = "The" if str(error).startswith("--prompt") else "the"
            which = f"{article} template '{abbreviated(prompt)}'"
            raise UsageError(str(error).replace("--prompt", which)) from error

    worded = {prompt: with_template(prompt) for prompt in prompts if prompt}
    layouts = [layout for layout, _ in worded.values()]
    if None not in prompts:
        shown = sorted({column for layout in layouts for column in layout.input})
        file = replace(file, layout=replace(layouts[0], prompt=None, input=shown))
    layout, benchmark = load_file(file, mirrors)
    if len({(each.task, each.target, each.choices) for each in (layout, *layouts)}) > 1:
        raise UsageError(
            f"The prompts lead to different guesses at what {file.path} asks. Say it with "
            "--target and --task."
        )
    benchmark = benchmark if None in prompts else replace(benchmark, explanation=())
    return layout, benchmark, {prompt: each for prompt, (_, each) in worded.items()}
