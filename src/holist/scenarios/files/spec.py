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
    measures_declining: bool = False
    """A metric of faithfulness or abstention is named, as for an application that retrieves."""
    tools_column: str | None = None
    answerable: str | None = None
    """The column that says whether a row's passages hold its answer."""

    @property
    def marks_unanswerable(self) -> bool:
        """Otherwise a marker is an answer like any other."""
        return bool(self.context) or self.measures_declining

    @property
    def given_with_the_input(self) -> tuple[str, ...]:
        """The columns of passages and tools, which make a question another question."""
        return (*self.context, *filter(None, [self.tools_column]))
