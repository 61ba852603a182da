"""What a user can say about a data file. Whatever is left out is guessed."""

from dataclasses import dataclass

from holist.options.run import DataOptions


@dataclass(kw_only=True)
class Layout(DataOptions):
    """The options for data files, and the keys after a file's name that bear on its answers."""

    answer_separator: str | None = None
    answers_are: str | None = None
    """How a multiple-choice answer is given: `text`, `letter`, `index0` or `index1`."""
    decimal: str | None = None
    """`point` or `comma`."""
    keeps_repeats: bool = False
    """For when another reading of the file says which rows count."""
    as_first_read: bool = False
    """Without `Correction.READING`."""
    reads_columns: bool = False
    """A function model or a metric takes each row's other cells."""
