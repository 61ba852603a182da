"""From run entries to checked benchmarks, before anything is downloaded."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from holist.adapters.strategies import STRATEGIES, Strategy
from holist.core.adaptation import Adaptation, Method
from holist.core.entries import check_keys, format_entry, one_of, parse_entry
from holist.core.errors import UsageError, unknown
from holist.core.instances import TEST, VALID
from holist.core.units import OWN_DATA
from holist.data.sources import Fetcher
from holist.metrics.base import REGISTER
from holist.metrics.functions import FunctionMetric, reads_columns
from holist.metrics.grounding.faithfulness import FAITHFULNESS
from holist.options.base import declared, given_in
from holist.perturbations.base import Perturbation
from holist.perturbations.sets import DEFAULT_SET, perturbation_set
from holist.scenarios import settings as keys
from holist.scenarios.base import HELM, Benchmark, Part, Scenario
from holist.scenarios.entries import Filter, expand
from holist.scenarios.expanders import EXPANDERS, UNSUPPORTED, reworded
from holist.scenarios.files.load import READING_KEYS, DataFile
from holist.scenarios.files.spec import Layout
from holist.scenarios.files.wordings import load_worded
from holist.scenarios.helm_models import ANY_MODEL
from holist.scenarios.named_metrics import (
    GROUNDING_METRICS,
    fitted_to_recordings,
    judged_for_equivalence,
    with_metrics,
)
from holist.scenarios.registry import all_scenarios
from holist.scenarios.suites import SUITES
from holist.scenarios.tolerance import NO_NUMBERS, with_tolerance

_NO_LAYOUT, _ALL_ENTRIES = Layout(), Filter()
DATA_FILE = "data file"
_TOLERANCE = keys.EntrySettings.tolerance.key
_HOW_TO_RUN_TOOLS = "Remove it, or give --tools FILE.py or --tools mcp:COMMAND."
_NO_TRIALS = (
    "--trials {0} has no effect here: trials differ only in their examples, and there are none, so "
    "one was run. For {0} replies to each instance, use --samples {0}."
)
_KEEPS_READING = (
    "The file is read as for the stored run of holist 0.1.0, which took a workbook's bare values "
    "(0.2 for 20%), any answer without spaces for a short one, and JSON answers for plain text. "
    "--fresh corrects that."
)


@dataclass(frozen=True)
class Target:
    name: str
    """The run entry, under which results appear."""
    scenario: Scenario
    arguments: Mapping[str, Any]
    benchmark: Benchmark
    limit: int | None
    trials: int
    splits: tuple[str, ...]
    perturbations: tuple[Perturbation, ...]
    repeats: int = 1
    """How often each trial is sampled."""
    formats: int = 1
    strategy: Strategy | None = None
    family: str = ""
    models: tuple[str, ...] = ("",)
    """The models that its entries named, as in `Entry.model`."""
    command: str = ""
    private: bool = False
    asked: bool = True
    """False if it has only recorded replies, and needs no prompt and no copies."""
    with_settings: Callable[[Benchmark], "Target"] | None = None
    """Applies the entry's settings to the benchmark that `Benchmark.from_data` gives."""
    worded: Mapping[str, Benchmark] = field(default_factory=dict)
    """A data file's benchmark with each template that a candidate has."""
    first_read: Callable[[], "Target"] | None = None
    """Reads a data file again, without `Correction.READING`."""

    def is_for(self, model: str) -> bool:
        return not {model, "", ANY_MODEL}.isdisjoint(self.models)

    def as_first_read(self) -> "Target":
        assert self.first_read
        other = self.first_read()
        if self.benchmark.rubric:
            (other,) = with_judged_files([other])
        benchmark = replace(other.benchmark, notes=(*other.benchmark.notes, _KEEPS_READING))
        return replace(self, scenario=other.scenario, benchmark=benchmark, worded=other.worded)

    def completed(self, fetcher: Fetcher) -> "Target":
        """With whatever of its benchmark is published as data."""
        if not (self.benchmark.from_data and self.with_settings):
            return self
        fetcher = replace(fetcher, notes=[])
        with fetcher.reading(self.scenario.name):
            benchmark = self.benchmark.from_data(fetcher)
        made = self.with_settings(replace(benchmark, notes=(*benchmark.notes, *fetcher.notes)))
        kept = ("name", "arguments", "family", "models", "command", "private")
        return replace(made, **{name: getattr(self, name) for name in kept})


def resolve_targets(
    names: Sequence[str | DataFile],
    defaults: Mapping[str, str],
    layout: Layout = _NO_LAYOUT,
    mirrors: Sequence[Path] = (),
    keep: Filter = _ALL_ENTRIES,
    prompts: Sequence[str | None] = (None,),
) -> list[Target]:
    """`defaults` holds the settings given as options. A value in an entry wins, as in HELM.

    `layout` is for the data files, which are read and checked here, with each of `prompts`.
    """
    entries = expand(names, keep)
    given = given_in(layout, Layout)
    if given and not any(isinstance(entry.text, DataFile) for entry in entries):
        flag = declared(Layout)[next(iter(given))].flag
        advice = " For a benchmark, use --system-file." if flag == Layout.system.flag else ""
        raise UsageError(f"{flag} is for data files, and no target is one.{advice}")
    targets: dict[str, Target] = {}
    for entry in entries:
        of_suite = {keys.LIMIT: entry.limit, keys.SAMPLES: entry.samples}
        settings = {**{key: str(value) for key, value in of_suite.items() if value}, **defaults}
        if isinstance(entry.text, DataFile):
            own = replace(entry.text.layout, **given, reads_columns=layout.reads_columns)
            file = replace(entry.text, layout=own)
            target = _file_target(file, settings, mirrors, prompts)
            if target.name in targets and file.name:
                raise UsageError(f"Two [[data]] sections are {file.name}. Give each its own name.")
        else:
            target = _scenario_target(entry.text, settings)
        first = targets.get(target.name) or replace(target, family=entry.family, models=())
        targets[target.name] = replace(first, models=(*first.models, entry.model))
    tolerant = (each.benchmark.adaptation.tolerance for each in targets.values())
    if _TOLERANCE in defaults and not any(tolerant):
        raise UsageError(
            f"--tolerance has no effect, as no answer here is a number that may be approximate. "
            f"{NO_NUMBERS}. Remove it, or for a data file give --task number."
        )
    if not any(each.benchmark.toolbox for each in targets.values()):
        for key in filter(defaults.__contains__, keys.AGENT_LIMITS):
            flag = declared(keys.EntrySettings)[key].flag
            raise UsageError(f"{flag} has no effect, as no tool is run. {_HOW_TO_RUN_TOOLS}")
    return list(targets.values())


def with_judged_files(targets: Sequence[Target]) -> list[Target]:
    """A judge that has no rubric to grade by grades equivalence to the data files' answers."""
    if any(each.benchmark.rubric for each in targets):
        return list(targets)

    def judged(target: Target) -> Target:
        worded = {prompt: judged_for_equivalence(each) for prompt, each in target.worded.items()}
        return replace(target, benchmark=judged_for_equivalence(target.benchmark), worded=worded)

    return [judged(each) if each.benchmark.holds_out_examples else each for each in targets]


def _scenario_target(entry: str, defaults: Mapping[str, str]) -> Target:
    name, given = parse_entry(entry)
    scenarios = all_scenarios()
    if name not in scenarios:
        raise unknown("scenario", name, [*scenarios, *SUITES], "holist list scenarios")
    scenario = scenarios[name]
    own = {key: value for key, value in given.items() if key not in scenario.parameters}
    for key in filter(own.__contains__, UNSUPPORTED):
        raise UsageError(f"HELM's {key}= is not supported. Remove it from '{entry}'.")
    check_keys(given, [*scenario.parameters, *keys.SETTINGS, *EXPANDERS], f"{name} argument")
    arguments = scenario.arguments(given)
    if "temperature" in given:
        # It wins over the option even where it is the scenario's own argument.
        defaults = {key: value for key, value in defaults.items() if key != "temperature"}

    def with_settings(benchmark: Benchmark) -> Target:
        return _target(scenario, benchmark, defaults, own)

    target = with_settings(scenario.build(**arguments))
    # Results from before there was a choice of protocol keep their signature.
    signed = dict(each for each in arguments.items() if each != ("protocol", HELM))
    return replace(
        target, name=format_entry(name, given), arguments=signed, with_settings=with_settings
    )


def _file_target(
    file: DataFile,
    defaults: Mapping[str, str],
    mirrors: Sequence[Path],
    prompts: Sequence[str | None],
) -> Target:
    check_keys(file.keys, [*READING_KEYS, *keys.SETTINGS], f"key of {file.path}")
    named = keys.EntrySettings.read({**defaults, **file.keys}).own_metrics
    metrics = (each for each in map(REGISTER.get, named) if isinstance(each, FunctionMetric))
    if any(reads_columns(each.source) for each in metrics):
        file = replace(file, layout=replace(file.layout, reads_columns=True))
    if any(each in GROUNDING_METRICS for each in named):
        file = replace(file, layout=replace(file.layout, measures_declining=True))
    layout, benchmark, worded = load_worded(file, prompts, mirrors)
    scenario = Scenario(
        name=DATA_FILE,
        description="",
        build=lambda: benchmark,
        task=str(layout.task),
        domain=OWN_DATA,
        language=", ".join(benchmark.languages) if layout.language else "not stated",
        licence="not stated",
        citation="",
        verified="full",
        version=1,
        choices={},
    )
    target = _target(scenario, benchmark, defaults, file.keys)
    worded = {k: _target(scenario, v, defaults, file.keys).benchmark for k, v in worded.items()}
    as_first_read = replace(file, layout=replace(file.layout, as_first_read=True))
    return replace(
        target,
        name=file.name or format_entry(file.path, file.keys),
        worded=worded,
        first_read=partial(_file_target, as_first_read, defaults, mirrors, prompts),
    )


def _target(
    scenario: Scenario, benchmark: Benchmark, defaults: Mapping[str, str], given: Mapping[str, str]
) -> Target:
    settings = keys.EntrySettings.read({keys.PERTURBATIONS: DEFAULT_SET, **defaults, **given})
    strategy = None
    if settings.strategy is not None:
        strategy = STRATEGIES[one_of("@holist.strategy", settings.strategy, STRATEGIES)]
        if benchmark.adaptation.method not in (*keys.GENERATES, Method.LABELS):
            raise UsageError(f"A strategy cannot apply to {scenario.name}, which only scores text.")

    def adapted(adaptation: Adaptation) -> Adaptation:
        adaptation = strategy.adapt(adaptation) if strategy else adaptation
        adaptation = reworded(keys.adapt(adaptation, settings, given), given)
        no_answers = benchmark.holds_out_examples and [*benchmark.metrics[:1]] in (
            [],
            [FAITHFULNESS],
        )
        return replace(adaptation, shots=0) if no_answers else adaptation

    def adapted_part(part: Part) -> Part:
        own = adapted(replace(benchmark.adaptation, **part.wording))
        return replace(part, wording={key: getattr(own, key) for key in part.wording})

    adaptation, parts = adapted(benchmark.adaptation), list(map(adapted_part, benchmark.parts))
    if adaptation.shots and not benchmark.takes_examples:
        raise UsageError(
            f"The prompts of this {scenario.name} are sent as they are. Put any examples among "
            "them, and use --shots 0."
            if benchmark.explanation
            else f"{scenario.name} takes no examples. Use --shots 0."
        )
    if not benchmark.toolbox and (idle := [key for key in keys.AGENT_LIMITS if key in given]):
        raise UsageError(f"{idle[0]}= has no effect, as no tool is run. {_HOW_TO_RUN_TOOLS}")
    benchmark = replace(benchmark, agent=keys.limited(benchmark.agent, settings))
    if not benchmark.from_data:
        called = f"this {DATA_FILE}" if scenario.name == DATA_FILE else scenario.name
        asked = fitted_to_recordings(replace(benchmark, adaptation=adaptation))
        benchmark = with_metrics(asked, settings.own_metrics, called)
        benchmark = with_tolerance(benchmark, settings.tolerance)
        adaptation = replace(adaptation, tolerance=benchmark.adaptation.tolerance)
        if _TOLERANCE in given and not adaptation.tolerance:
            raise UsageError(f"tolerance= has no effect on {called}. {NO_NUMBERS}. Remove it.")
    if settings.trials > 1 and not adaptation.shots:
        # Not refused, since HELM's users give it for whole suites.
        note = _NO_TRIALS.format(settings.trials)
        benchmark = replace(benchmark, notes=(*benchmark.notes, note))
    if (flag := defaults.get(keys.SAMPLES)) and int(flag) != settings.samples:
        note = f"The entry's {keys.SAMPLES}={settings.samples} applies, and not --samples {flag}."
        benchmark = replace(benchmark, notes=(*benchmark.notes, note))
    splits: tuple[str, ...] = (VALID, TEST)
    if settings.eval_split:
        splits = (settings.eval_split,)
        benchmark = replace(benchmark, main_split=splits[0])
    sets = map(perturbation_set, settings.perturbations)
    return Target(
        name=scenario.name,
        scenario=scenario,
        arguments={},
        benchmark=replace(benchmark, adaptation=adaptation, parts=parts),
        limit=settings.limit,
        # Trials differ only in their examples.
        trials=settings.trials if adaptation.shots else 1,
        repeats=settings.samples or 1,
        splits=splits,
        perturbations=_distinct([each for members in sets for each in members]),
        formats=settings.prompt_variants,
        strategy=strategy,
    )


def _distinct(perturbations: Sequence[Perturbation]) -> tuple[Perturbation, ...]:
    by_name: dict[str, Perturbation] = {}
    for each in perturbations:
        if by_name.setdefault(each.name, each) != each:
            raise UsageError(f"Two of the perturbation sets have {each.name}. Choose one of them.")
    return tuple(by_name.values())
