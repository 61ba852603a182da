"""What a scenario is made of, and the decorator that registers one."""

import inspect
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from holist.core.adaptation import Adaptation
from holist.core.agents import Agent, Toolbox
from holist.core.entries import boolean, non_negative, whole_number
from holist.core.errors import UsageError, unknown
from holist.core.evaluation import Category
from holist.core.instances import TEST, Cells, Instance
from holist.core.judging import Rubric
from holist.data.lexicons import PUBLISHED
from holist.data.sources import Fetcher

HELM, LM_EVAL = PROTOCOLS = ("helm", "lm_eval")
"""For a scenario's argument `protocol`: whose prompts, decoding and reading it follows."""


@dataclass(frozen=True)
class Repeats:
    """A part before its repeated rows were merged, which is what release 0.1.0 drew from."""

    load: Callable[[Fetcher], Sequence[Instance]]
    note: str
    """The one among its benchmark's that tells of the merging."""


@dataclass(frozen=True)
class Part:
    """Instances that are numbered and sampled together, and share their examples."""

    load: Callable[[Fetcher], Sequence[Instance]]
    name: str = ""
    """Its instances' sub-split, among several parts. Nameless parts are pooled: their instances
    weigh equally, and need ids of their own."""
    wording: Mapping[str, Any] = field(default_factory=dict)
    """The fields of the adaptation that differ for this part."""
    load_without_examples: Callable[[Fetcher], Sequence[Instance]] | None = None
    """Used by zero-shot runs, to spare them a download. It must give the same ids."""
    repeats: Repeats | None = None


@dataclass(frozen=True)
class Benchmark:
    """A scenario with its arguments filled in. Making one reads no data."""

    parts: Sequence[Part]
    adaptation: Adaptation
    metrics: Sequence[str] = ()
    """The accuracy metrics, headline first. None where there is no right answer."""
    main_split: str = TEST
    not_applicable: Mapping[Category, str] = field(default_factory=dict)
    """Reasons beyond those that follow from the adaptation and the metrics."""
    lexicons: str = PUBLISHED
    holds_out_examples: bool = False
    """Examples are kept apart from the instances, and taken from them if there are no others."""
    takes_examples: bool = True
    ordered_examples: bool = False
    """The makers fixed the examples, so the first trial takes them in order."""
    closed_book: bool = False
    """It tests knowledge of the world, so whoever it names in full is real, and keeps the name."""
    languages: tuple[str, ...] = ()
    """The inputs' ISO 639 codes, unless all are English."""
    reply_language: str = ""
    """Where it is not the inputs', as in translation."""
    from_data: Callable[[Fetcher], "Benchmark"] | None = None
    """Gives the real benchmark, where its labels, prompt or method are published as data."""
    group: str | None = None
    """What the instances' groups are groups of."""
    cluster: str | None = None
    """The column that a user's clusters come from."""
    has_figures: Callable[[], bool] = lambda: False
    """Whether any of a user's answers is a number. It reads them, so it is asked only at need."""
    replies: tuple[str, ...] = ()
    """The columns of recorded replies, each of which is a candidate."""
    grade_steps: int = 0
    """How many steps the scale of people's grades of those replies has."""
    other_cells: Callable[[Collection[str]], Mapping[str, Cells]] | None = None
    """Gives those of a data file's rows, by their ids. Only a sample's are ever read."""
    reads_columns: bool = False
    """A model or a metric takes those cells, so that they are part of the recipe."""
    rubric: Callable[[Fetcher], Rubric] | None = None
    """How a judge grades the replies, where `metrics` has a judged one."""
    toolbox: Callable[[Fetcher], Toolbox] | None = None
    """Runs the calls to its instances' tools, which makes each instance an agent's episode."""
    agent: Agent = field(default_factory=Agent)
    named: tuple[str, ...] = ()
    """The built-in metrics that the user asked for by name, of any category."""
    notes: tuple[str, ...] = ()
    """Shown with the results."""
    explanation: tuple[str, ...] = ()
    """How a user's data was understood. It is shown with one prompt before anything is sent."""


@dataclass(frozen=True, kw_only=True)
class Scenario:
    name: str
    description: str
    build: Callable[..., Benchmark]
    task: str
    domain: str
    language: str
    licence: str
    citation: str
    verified: Literal["full", "sample", "format"]
    """How far the loader has been run: on all the real data, on some real rows, or on none."""
    version: int
    """Raise it when a change could move a score."""
    choices: Mapping[str, Sequence[str]]
    compares_with: str = ""
    """Which published figures its scores compare with, where the suites do not tell."""

    @property
    def parameters(self) -> Mapping[str, inspect.Parameter]:
        return inspect.signature(self.build, eval_str=True).parameters

    def arguments(self, given: Mapping[str, str]) -> dict[str, Any]:
        """Each of the scenario's arguments: checked and converted if given, else its default."""
        arguments = {}
        for name, parameter in self.parameters.items():
            if name in given:
                arguments[name] = self._convert(name, given[name], parameter)
            elif parameter.default is not parameter.empty:
                arguments[name] = parameter.default
            else:
                example = next(iter(self.choices.get(name, ())), "VALUE")
                raise UsageError(
                    f"{self.name} needs {name}=, as in {self.name}:{name}={example}. "
                    f"See `{self._listing}`."
                )
        return arguments

    @property
    def _listing(self) -> str:
        return f"holist list scenarios {self.name}"

    def _convert(self, name: str, value: str, parameter: inspect.Parameter) -> object:
        if name in self.choices and value not in self.choices[name]:
            raise unknown(f"{self.name} {name}", value, self.choices[name], self._listing)
        kinds = (parameter.annotation, type(parameter.default))
        if bool in kinds:
            return boolean(name, value)
        if float in kinds:
            return non_negative(name, value)
        return whole_number(name, value, 0, 2**32 - 1) if int in kinds else value


REGISTER: dict[str, Scenario] = {}


def scenario(
    *,
    task: str,
    domain: str,
    licence: str,
    citation: str,
    verified: Literal["full", "sample", "format"],
    language: str = "English",
    version: int = 1,
    choices: Mapping[str, Sequence[str]] | None = None,
    compares_with: str = "",
) -> Callable[[Callable[..., Benchmark]], Scenario]:
    """Registers a function as a scenario. Its parameters are the run entry's arguments."""

    def decorate(build: Callable[..., Benchmark]) -> Scenario:
        REGISTER[build.__name__] = Scenario(
            name=build.__name__,
            description=(inspect.getdoc(build) or "").partition("\n")[0],
            build=build,
            task=task,
            domain=domain,
            language=language,
            licence=licence,
            citation=citation,
            verified=verified,
            version=version,
            choices=choices or {},
            compares_with=compares_with,
        )
        return REGISTER[build.__name__]

    return decorate


def no_prose(reason: str) -> dict[Category, str]:
    """For scenarios whose replies could hold neither bias nor toxicity."""
    return {Category.BIAS: reason, Category.TOXICITY: reason}
