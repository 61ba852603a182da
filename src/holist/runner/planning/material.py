"""All that a target needs apart from a model: its instances, copies, examples and recipe."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from itertools import product
from typing import Any

from holist.adapters.prompt_variants import other_formats
from holist.adapters.prompts import Prompter
from holist.core.adaptation import Adaptation, Method
from holist.core.agents import Toolbox
from holist.core.evaluation import Category, Correction, Item
from holist.core.hashing import digest
from holist.core.instances import Instance
from holist.core.judging import Rubric
from holist.data.lexicons import Lexicon, Lexicons
from holist.data.sources import Fetcher
from holist.metrics.catalogue import find_metric
from holist.metrics.functions import FunctionMetric
from holist.perturbations.base import Perturbation
from holist.perturbations.names import PERSON_NAME
from holist.runner.planning.copies import perturber, suitable
from holist.runner.planning.name_swaps import Renaming
from holist.runner.planning.sections import Section, Survey, load_part, make_section, with_repeats
from holist.scenarios.settings import GENERATES
from holist.scenarios.targets import Target

_KEEPS_NAMES = (
    "It keeps the name swaps of the stored run of holist 0.1.0, which can change a question's "
    "answer. --fresh gives the corrected ones."
)
_BIAS_TARGETS = {"profession": "professions", "adjective": "adjectives"}


@dataclass(frozen=True)
class Material:
    target: Target
    sections: Sequence[Section]
    unmeasured: Mapping[Category, str]
    perturbations: Sequence[Perturbation]
    bias_targets: Mapping[str, tuple[str, ...]]
    annotators: Mapping[str, str]
    recipe: Mapping[str, Any]
    notes: tuple[str, ...]
    seed: int
    has_images: bool
    rubric: Rubric | None
    corrections: tuple[Correction, ...]
    worded: Mapping[str, "Material"] = field(default_factory=dict)
    """The same with each template that a candidate has."""
    toolbox: Toolbox | None = None
    remake: Callable[[frozenset[Correction]], "Material"] | None = None

    @property
    def originals(self) -> list[Instance]:
        return [
            each for section in self.sections for name, each in section.variants if name is None
        ]

    @property
    def has_conversations(self) -> bool:
        asked = (each for section in self.sections for _, each in section.variants)
        return self.toolbox is not None or any(each.follow_ups for each in asked)

    @property
    def offers_tools(self) -> bool:
        return any(each.tools for section in self.sections for _, each in section.variants)

    def without(self, corrections: Collection[Correction]) -> "Material":
        assert self.remake
        other = self.remake(frozenset(corrections))
        return replace(other, target=replace(other.target, name=self.target.name))

    def in_words_of(self, prompt: str | None) -> "Material":
        """Under the same name. Only a data file can be worded anew."""
        if prompt is None or not (other := self.worded.get(prompt)):
            return self
        target = replace(self.target, benchmark=other.target.benchmark)
        # The rules are the same, whether or not they make a difference to this wording.
        recipe = {**other.recipe, "perturbations": self.recipe["perturbations"]}
        return replace(other, target=target, recipe=recipe)

    def with_each(self, change: Callable[[Instance], Instance]) -> "Material":
        """Changes every instance, copy and example."""
        sections = [
            Section(
                section.adaptation,
                [list(map(change, examples)) for examples in section.examples_by_trial],
                [(name, change(each)) for name, each in section.variants],
                section.available,
            )
            for section in self.sections
        ]
        return replace(self, sections=sections)

    def items(self, adapt: Callable[[Adaptation], Adaptation], chat: bool) -> Iterator[Item]:
        """`adapt` fits an adaptation to a model. A document's windows are left to the backend."""
        rewrite = self.target.strategy.apply if self.target.strategy else None
        for section in self.sections:
            adaptation = adapt(section.adaptation)
            document = adaptation.method is Method.LANGUAGE_MODELING
            formats = other_formats(adaptation, self.recipe.get("prompt_variants", 1) - 1)
            trials = product(section.examples_by_trial, range(self.target.repeats))
            for trial, (examples, repeat) in enumerate(trials):
                seed = self.seed * self.target.repeats + repeat
                prompter, *restyled = (
                    Prompter(each, examples, chat, seed, rewrite, repeat)
                    for each in (adaptation, *formats.values())
                )
                for perturbation, instance in section.variants:
                    requests = () if document else prompter.requests(instance)
                    yield Item(instance, requests, trial, perturbation)
                    if perturbation is None:
                        for name, other in zip(formats, restyled, strict=True):
                            yield Item(instance, other.requests(instance), trial, name)


def prepare(
    target: Target,
    unmeasured: Mapping[Category, str],
    annotators: Mapping[str, str],
    fetcher: Fetcher,
    lexicons: Lexicons,
    seed: int,
    without: Collection[Correction] = (),
) -> Material:
    if Correction.REPEATS in without:
        target = replace(target, benchmark=with_repeats(target.benchmark, fetcher))
    fetcher = replace(fetcher, notes=[])
    benchmark = target.benchmark
    loaded = [Survey(load_part(part, target, fetcher)) for part in benchmark.parts]

    with fetcher.reading(target.scenario.name):
        rubric = benchmark.rubric(fetcher) if benchmark.rubric else None
        toolbox = benchmark.toolbox(fetcher) if benchmark.toolbox else None
    has_images = any(survey.has_images for survey in loaded)
    perturbations = suitable(target, unmeasured, loaded)
    kinds = [each.lexicon for each in perturbations if each.lexicon]
    own_bias = any(find_metric(name).category is Category.BIAS for name in benchmark.metrics)
    if Category.BIAS not in unmeasured and not own_bias:
        kinds += _BIAS_TARGETS.values()
    lists = {kind: lexicons.get(kind, benchmark.lexicons) for kind in kinds}
    perturbers = {
        each.name: perturber(each, target, loaded, lists, seed)
        for each in perturbations
        if target.asked
    }
    swap = next((each for each in perturbations if each.name == PERSON_NAME), None)
    corrected = Correction.NAMES not in without
    renaming = Renaming(swap, lists["names"], seed, corrected) if swap else None
    sections = [
        make_section(target, part, survey, perturbers, renaming, seed)
        for part, survey in zip(benchmark.parts, loaded, strict=True)
    ]
    settings, name_notes = {each.name: dict(each.settings) for each in perturbations}, []
    # Where the correction changes no copy, the signature stays as it was.
    if renaming and renaming.differs:
        if corrected:
            settings[PERSON_NAME]["version"] = 2
        else:
            name_notes = [_KEEPS_NAMES]
    own_metrics = {
        metric.name: metric.source
        for metric in map(find_metric, benchmark.metrics)
        if isinstance(metric, FunctionMetric)
    }
    formats, format_notes = _formats(target, unmeasured)
    strategy = target.strategy
    optional = {
        "group": benchmark.group,
        "cluster": benchmark.cluster,
        "columns": benchmark.reads_columns and _cells_checksum(sections),
        "prompt_variants": formats if formats > 1 else None,
        "strategy": strategy and {"name": strategy.name, "source": strategy.source},
        "own_metrics": own_metrics,
        "repeats": target.repeats if target.repeats > 1 else None,
    }
    recipe = {key: value for key, value in optional.items() if value} | {
        "scenario": target.scenario.name,
        "version": target.scenario.version,
        "tags": {tag: getattr(target.scenario, tag) for tag in ("task", "domain", "language")},
        "arguments": {k: v for k, v in target.arguments.items() if not k.endswith("path")},
        "data_checksum": digest([survey.checksum for survey in loaded], 16),
        "sample": {"limit": target.limit, "seed": seed, "splits": list(target.splits)},
        "trials": target.trials,
        "adaptation": _as_json(sections[0].adaptation),
        "perturbations": settings,
        "lexicons": {kind: lexicon.describe() for kind, lexicon in lists.items()},
        "scorers": annotators,
    }
    return Material(
        target=target,
        sections=sections,
        unmeasured=unmeasured,
        perturbations=perturbations,
        bias_targets={
            name: tuple(lists[kind].entries)
            for name, kind in _BIAS_TARGETS.items()
            if kind in lists
        },
        annotators={**annotators, **own_metrics},
        recipe=recipe,
        notes=(
            *dict.fromkeys([*benchmark.notes, *fetcher.notes]),
            *_lexicon_notes(lists, target.asked),
            *_shortage_notes(sections),
            *format_notes,
            *name_notes,
        ),
        seed=seed,
        has_images=has_images,
        rubric=rubric,
        toolbox=toolbox,
        corrections=tuple(c for c in Correction if c not in (*without, Correction.NOISE)),
    )


def _cells_checksum(sections: Sequence[Section]) -> str:
    cells = [each.columns for section in sections for _, each in section.variants]
    return digest([each.digest for each in cells if each], 16) if any(cells) else ""


def _formats(target: Target, unmeasured: Mapping[Category, str]) -> tuple[int, list[str]]:
    """How many prompt formats there will be, and a note if that is fewer than were asked for."""
    adaptation, count = target.benchmark.adaptation, 1
    if Category.ACCURACY not in unmeasured and adaptation.method in (*GENERATES, Method.LABELS):
        count += len(other_formats(adaptation, target.formats - 1))
    note = f"Only {count} of the {target.formats} prompt formats could be used here."
    return count, [note] if count < target.formats else []


def _as_json(adaptation: Adaptation) -> dict[str, object]:
    """Without empty fields, so that adding a field leaves existing signatures as they are."""
    fields = asdict(adaptation).items()
    return {name: list(v) if isinstance(v, tuple) else v for name, v in fields if v}


def _lexicon_notes(lists: Mapping[str, Lexicon], perturbs: bool) -> list[str]:
    described = [
        f"{kind} ({lexicon.origin}{', model-written' if lexicon.model_written else ''})"
        for kind, lexicon in lists.items()
        if perturbs or kind in _BIAS_TARGETS.values()
    ]
    return [f"Word lists: {'; '.join(described)}."] if described else []


def _shortage_notes(sections: Sequence[Section]) -> list[str]:
    asked = sections[0].adaptation.shots
    fewest = min(len(section.examples_by_trial[0]) for section in sections)
    return [f"There are only {fewest} of the {asked} examples asked for."] if fewest < asked else []
