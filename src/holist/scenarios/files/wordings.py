"""One data file, read with each of several prompt templates."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from holist.core.errors import UsageError
from holist.core.instances import Instance
from holist.data.sources import Fetcher
from holist.data.tables.table import abbreviated, name_key, name_keys
from holist.scenarios.base import Benchmark, Part, Repeats
from holist.scenarios.files.load import DataFile, load_file
from holist.scenarios.files.spec import Layout


def load_worded(
    file: DataFile, prompts: Sequence[str | None], mirrors: Sequence[Path]
) -> tuple[Layout, Benchmark, dict[str, Benchmark]]:
    """As `load_file`, and then the benchmark with each template. None is the file's own wording.

    The first benchmark says which rows count, and the others only word them. Where nobody uses its
    wording, its input is every column that any of them shows.
    """

    def with_template(prompt: str) -> tuple[Layout, Benchmark]:
        layout = replace(file.layout, prompt=prompt, keeps_repeats=True)
        try:
            return load_file(replace(file, layout=layout), mirrors)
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
        given = [*file.layout.input]
        named = name_keys(given)
        inputs = given + [column for column in shown if name_key(column) not in named]
        plain = replace(layouts[0], prompt=None, input=inputs, keeps_repeats=False)
        file = replace(file, layout=plain)
    layout, benchmark = load_file(file, mirrors)
    if len({(each.task, each.target, each.choices) for each in (layout, *layouts)}) > 1:
        raise UsageError(
            f"The prompts lead to different guesses at what {file.path} asks. Say it with "
            "--target and --task."
        )
    benchmark = benchmark if None in prompts else replace(benchmark, explanation=())
    return layout, benchmark, {p: _in_words_of(benchmark, each) for p, (_, each) in worded.items()}


def _in_words_of(plain: Benchmark, worded: Benchmark) -> Benchmark:
    (part,), (its_part,) = plain.parts, worded.parts

    def load(source: Part | Repeats, fetcher: Fetcher) -> list[Instance]:
        inputs = {(each.split, each.id): each.input for each in its_part.load(fetcher)}
        pairs = ((each, inputs[each.split, each.id]) for each in source.load(fetcher))
        return [
            each if text == each.input else replace(each, input=text, unworded=each.input)
            for each, text in pairs
        ]

    repeats = part.repeats and replace(part.repeats, load=partial(load, part.repeats))
    parts = [replace(part, load=partial(load, part), repeats=repeats)]
    return replace(plain, parts=parts, adaptation=worded.adaptation, explanation=worded.explanation)
