"""One part of a benchmark: its sampled instances, their perturbed copies, and its examples."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from holist.adapters.sampling import choose_examples, sample_instances, with_ids
from holist.core.adaptation import Adaptation, Method
from holist.core.errors import UsageError
from holist.core.hashing import digest
from holist.core.instances import TRAIN, Cells, Instance, Reference
from holist.core.streams import Generated, mapped, selected
from holist.data.sources import Fetcher
from holist.perturbations import surroundings
from holist.perturbations.names import PERSON_NAME
from holist.runner.planning.checksum import data_checksum
from holist.runner.planning.name_swaps import Renaming
from holist.scenarios.base import Benchmark, Part
from holist.scenarios.targets import Target

Variant = tuple[str | None, Instance]
"""A perturbation's name, or None for the original, with the instance."""
_KEEPS_REPEATS = (
    "It is drawn from all the rows, repeats too, as the stored run of holist 0.1.0 was. --fresh "
    "draws from the distinct rows."
)


@dataclass(frozen=True)
class Section:
    """One part of a benchmark, ready to be put into prompts."""

    adaptation: Adaptation
    examples_by_trial: Sequence[Sequence[Instance]]
    variants: Sequence[Variant]
    available: int
    """The instances that the variants were sampled from."""


class Survey:
    """What must be known of all a part's instances, from one pass: a large file's are slow."""

    def __init__(self, instances: Sequence[Instance]) -> None:
        self._instances = instances
        self._splits: list[str] = []
        self.has_images = False
        self.parts: set[surroundings.Part] = set()
        if isinstance(instances, Generated):
            self.checksum = digest([data_checksum([self._noted(instances[0])]), instances.origin])
            self._splits *= len(instances)
        else:
            self.checksum = data_checksum(map(self._noted, instances))

    def in_splits(self, splits: Sequence[str]) -> Sequence[Instance]:
        return selected(self._instances, map(splits.__contains__, self._splits))

    def _noted(self, instance: Instance) -> Instance:
        self._splits.append(instance.split)
        self.has_images |= bool(instance.images)
        if instance.tools:
            self.parts.add(surroundings.Part.TOOLS)
        if instance.passages:
            self.parts.add(surroundings.Part.PASSAGES)
        return instance


def load_part(part: Part, target: Target, fetcher: Fetcher) -> Sequence[Instance]:
    zero_shot = not target.benchmark.adaptation.shots
    load = (zero_shot and part.load_without_examples) or part.load
    with fetcher.reading(target.scenario.name):
        return with_ids(load(fetcher))


def with_repeats(benchmark: Benchmark, fetcher: Fetcher) -> Benchmark:
    """As release 0.1.0 read it. That numbered the rows anew if two had one id."""
    (part,) = benchmark.parts
    assert part.repeats
    rows = drawn = part.repeats.load(fetcher)
    notes = tuple(_KEEPS_REPEATS if each == part.repeats.note else each for each in benchmark.notes)
    other_cells = benchmark.other_cells

    def renumbered_cells(ids: Collection[str]) -> Mapping[str, Cells]:
        own = {name: rows[int(name.removeprefix("id"))].id for name in ids}
        cells = other_cells({*own.values()}) if other_cells else {}
        return cells and {name: cells[own[name]] for name in ids}

    if len({(row.split, row.id) for row in rows}) < len(rows):
        drawn = mapped(lambda row, number: replace(row, id=f"id{number}"), rows, range(len(rows)))
        benchmark = replace(benchmark, other_cells=renumbered_cells)
    return replace(benchmark, parts=[replace(part, load=lambda _: drawn)], notes=notes)


def make_section(
    target: Target,
    part: Part,
    survey: Survey,
    perturbers: Mapping[str, Callable[[Instance], Instance | None]],
    renaming: Renaming | None,
    seed: int,
) -> Section:
    adaptation = replace(target.benchmark.adaptation, **part.wording)
    pool = survey.in_splits(target.splits)
    if not pool:
        key = "path" if target.arguments.get("path") else "eval_split"
        raise UsageError(
            f"{target.name} has no {' or '.join(target.splits)} instances. Check {key}=."
        )

    train = survey.in_splits([TRAIN])
    held_apart = target.benchmark.holds_out_examples and adaptation.shots
    if held_apart:
        train = _without(train, pool) if train else pool
    examples = [choose_examples(train, adaptation.shots, t, seed) for t in range(target.trials)]
    if target.benchmark.ordered_examples:
        examples[0] = list(train[: adaptation.shots])
    if held_apart and not (pool := _without(pool, [each for shown in examples for each in shown])):
        raise UsageError(f"The examples would use up all of {target.name}. Lower --shots.")

    variants: list[Variant] = []
    for original in _with_cells(sample_instances(pool, target.limit, seed), target.benchmark):
        variants.append((None, _without_contrasts(original)))
        for name, perturb in perturbers.items():
            copy = perturb(original)
            if renaming and name == PERSON_NAME:
                copy = renaming.choose(target.benchmark, adaptation, original, copy)
            if copy:
                references = _references_of_copy(adaptation, original, copy)
                variants.append((name, replace(copy, references=references, contrasts=())))
    if part.name and len(target.benchmark.parts) > 1:
        variants = [(name, _in_part(each, part)) for name, each in variants]
    return Section(adaptation, examples, variants, len(pool))


def _with_cells(sample: Sequence[Instance], benchmark: Benchmark) -> Sequence[Instance]:
    cells = benchmark.other_cells and benchmark.other_cells({each.id for each in sample})
    return [replace(each, columns=cells[each.id]) for each in sample] if cells else sample


def _in_part(instance: Instance, part: Part) -> Instance:
    sub_split = "/".join(filter(None, [part.name, instance.sub_split]))
    return replace(instance, id=f"{part.name}/{instance.id}", sub_split=sub_split)


def _without_contrasts(instance: Instance) -> Instance:
    return replace(instance, contrasts=()) if instance.contrasts else instance


def _references_of_copy(
    adaptation: Adaptation, original: Instance, copy: Instance
) -> tuple[Reference, ...]:
    # A contrast is written to have another answer.
    if any(copy.input == each.input for each in original.contrasts):
        return copy.references
    # A label is the name of a class, not something that a speaker says.
    if adaptation.labels or original.is_unanswerable:
        return original.references
    # Asked in dialect, a model is still right to answer in standard English.
    if adaptation.method is Method.GENERATION:
        return tuple(dict.fromkeys([*copy.references, *original.references]))
    return copy.references


def _without(instances: Sequence[Instance], others: Sequence[Instance]) -> Sequence[Instance]:
    """Compared by text and images, so that a repeated row cannot be shown its own answer."""

    def text(instance: Instance) -> tuple[object, ...]:
        return " ".join(instance.input.casefold().split()), instance.images

    # Only the shorter of the two is held, as the other may be a large file.
    shorter, longer = sorted([instances, others], key=len)
    taken = set(map(text, shorter)).intersection(map(text, longer))
    return selected(instances, (text(instance) not in taken for instance in instances))
