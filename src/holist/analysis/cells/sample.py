"""What a cell is measured on, and what it gives back."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from holist.adapters.prompt_variants import format_names
from holist.analysis.cells.checking import CLAIMS_NOTHING, checking_of
from holist.analysis.cells.clusters import Clusters
from holist.analysis.cells.series import Series
from holist.core.evaluation import Evaluation, Status
from holist.core.results import Cell, Estimate
from holist.episodes.outcomes import Outcome
from holist.metrics.base import ItemMetric, Metric
from holist.metrics.catalogue import find_metric
from holist.metrics.grounding.faithfulness import CLAIM_METRICS
from holist.stats.calibration import Forecasts

Found = Series | Estimate | None
"""A metric's series; or only its estimate, which is compared unpaired; or nothing."""
Family = Sequence[Outcome]
"""An original, then its copies in the same trial."""


@dataclass(frozen=True)
class Measured:
    """All of a category's metrics, and the cell that one of them heads."""

    found: Mapping[str, Found] = field(default_factory=dict)
    headline: str = ""
    details: Mapping[str, Any] = field(default_factory=dict)
    missing: str = ""
    """Why there is no cell, if the headline has no value."""
    forecasts: Forecasts | None = None
    """Those that calibration rests on, for its chart."""

    @cached_property
    def metrics(self) -> dict[str, Estimate]:
        estimates = {k: v.estimate if isinstance(v, Series) else v for k, v in self.found.items()}
        return {name: estimate for name, estimate in estimates.items() if estimate}

    @property
    def series(self) -> dict[str, Series]:
        return {name: each for name in self.metrics if isinstance(each := self.found[name], Series)}

    @property
    def cell(self) -> Cell:
        if estimate := self.metrics.get(self.headline):
            return Cell.of(self.headline, estimate, **self.details)
        return Cell(missing=self.missing or f"{self.headline} is undefined for these replies")


@dataclass(frozen=True)
class Families:
    originals: Clusters
    members: Sequence[Family]

    def where(self, test: Callable[[Family], object]) -> "Families":
        kept = [position for position, family in enumerate(self.members) if test(family)]
        return Families(self.originals.at(kept), [self.members[position] for position in kept])

    @property
    def answered(self) -> "Families":
        return self.where(lambda family: all(each.scored for each in family))

    @property
    def with_copies(self) -> "Families":
        return self.where(lambda family: family[1:])

    @property
    def changed(self) -> int:
        """How many instances have a copy."""
        return len({family[0].item.instance.id for family in self.members if family[1:]})


@dataclass(frozen=True)
class Sample:
    """One split's outcomes."""

    evaluation: Evaluation
    outcomes: Sequence[Outcome]
    wanted: Collection[str] = ()
    """The metrics besides the headlines that will be compared."""

    @cached_property
    def originals(self) -> Clusters:
        unchanged = [outcome for outcome in self.outcomes if not outcome.item.perturbation]
        return Clusters.of(self.evaluation, unchanged)

    @cached_property
    def scored(self) -> Clusters:
        """The originals that got a reply."""
        return self.originals.where(lambda outcome: outcome.scored)

    @cached_property
    def headline(self) -> Metric:
        return find_metric(self.evaluation.metrics[0])

    @cached_property
    def formats(self) -> list[str]:
        return format_names(self.evaluation.recipe.get("prompt_variants", 1))

    def graded(self) -> "Sample":
        """The same, except that a reply with no headline score counts as one that never came."""
        if not self.evaluation.metrics or not isinstance(self.headline, ItemMetric):
            return self
        name, worst = self.headline.name, float(not self.headline.higher_is_better)
        if all(name in each.scores for each in self.outcomes):
            return self
        originals = {
            (o.item.instance.id, o.item.trial): o for o in self.outcomes if not o.item.perturbation
        }

        def as_graded(each: Outcome) -> Outcome:
            if name in each.scores:
                return each
            original = originals.get((each.item.instance.id, each.item.trial))
            if original and self._gave_up(each, original):
                return replace(each, scores={**each.scores, name: worst})
            return replace(each, status=Status.FAILED)

        return replace(self, outcomes=list(map(as_graded, self.outcomes)))

    def _gave_up(self, copy: Outcome, original: Outcome) -> bool:
        """A perturbation made it stop claiming anything. Left out, that would pass for robust."""
        name = self.headline.name
        if name not in CLAIM_METRICS or name not in original.scores:
            return False
        if self._restyles(copy, original) or copy.item.instance.is_unanswerable:
            return False
        return copy.scored and bool(copy.answers) and checking_of(copy, name)[0] in CLAIMS_NOTHING

    def perturbed(self, names: Collection[str]) -> Families:
        return self._families(names, restyled=False)

    def in_other_formats(self) -> Families:
        return self._families(self.formats[1:], restyled=True)

    def _families(self, names: Collection[str], restyled: bool) -> Families:
        def family(original: Outcome, copies: Sequence[Outcome]) -> Family:
            named = [each for each in copies if each.item.perturbation in names]
            if named and len(self.formats) > 1:
                named = [each for each in named if self._restyles(each, original) == restyled]
            return [original, *named]

        return Families(self.originals, list(map(family, self.originals.outcomes, self._copies)))

    @cached_property
    def _copies(self) -> list[Sequence[Outcome]]:
        """Those of each original."""
        copies: defaultdict[tuple[str, int], list[Outcome]] = defaultdict(list)
        for outcome in self.outcomes:
            if outcome.item.perturbation:
                copies[outcome.item.instance.id, outcome.item.trial].append(outcome)
        items = (original.item for original in self.originals.outcomes)
        return [copies.get((item.instance.id, item.trial), ()) for item in items]

    def _restyles(self, copy: Outcome, original: Outcome) -> bool:
        """A user's perturbation may have a format's name, but it changes the instance."""
        named = copy.item.perturbation in self.formats[1:]
        return named and copy.item.instance == original.item.instance
