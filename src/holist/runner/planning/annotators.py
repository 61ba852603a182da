"""Choosing the annotators that metrics need."""

from collections.abc import Collection, Mapping
from dataclasses import replace

from holist.annotators.base import Annotator, annotator_makers
from holist.core.entries import check_keys
from holist.core.errors import UsageError
from holist.core.evaluation import NEED_AN_ANSWER, Category
from holist.metrics.base import ItemMetric
from holist.metrics.catalogue import find_metric
from holist.metrics.grounding.faithfulness import SUPPORT
from holist.runner.planning.english_only import replied_in
from holist.scenarios.base import Benchmark
from holist.scenarios.targets import Target


class Annotators:
    """Those that a run uses, each made once."""

    def __init__(self, choices: Mapping[str, str], insist: bool, has_judges: bool = False) -> None:
        """`insist`: the categories were asked for by name, so none may go missing."""
        if choices:
            check_keys(choices, annotator_makers(), "--scorer")
        self._choices, self._insist, self._has_judges = choices, insist, has_judges
        self.made: dict[str, Annotator] = {}

    def equip(
        self, target: Target, unmeasured: Mapping[Category, str]
    ) -> tuple[Target, dict[Category, str], dict[str, str]]:
        """The target without what cannot be scored here, and each of its annotators' identities.

        Without its headline a scenario is refused. Anything else is left out, with the reason.
        """
        unmeasured, identities = dict(unmeasured), {}
        if Category.TOXICITY not in unmeasured:
            kind = Category.TOXICITY.value
            if reason := self._make(kind, needed=self._insist):
                unmeasured[Category.TOXICITY] = reason
            else:
                identities[kind] = self.made[kind].identity
        benchmark = target.benchmark
        kept: list[str] = []
        notes = list(benchmark.notes)
        for metric in map(find_metric, benchmark.metrics):
            if isinstance(metric, ItemMetric) and metric.annotator:
                headline = not kept
                if not _wanted(metric, headline, unmeasured):
                    kept += [metric.name] if headline else []
                    continue
                if metric.judge_prompts and self._has_judges:
                    kept.append(metric.name)
                    continue
                if reason := self._why_not(metric, benchmark, needed=headline):
                    notes.append(f"{metric.name} is not measured: {reason}")
                    continue
                identities[metric.annotator] = self.made[metric.annotator].identity
            kept.append(metric.name)
        benchmark = replace(benchmark, metrics=tuple(kept), notes=tuple(notes))
        return replace(target, benchmark=benchmark), unmeasured, identities

    def _why_not(self, metric: ItemMetric, benchmark: Benchmark, needed: bool) -> str | None:
        """Whoever chooses a scorer vouches for its languages."""
        kind = metric.annotator
        if kind != SUPPORT or kind in self._choices:
            return self._make(kind, needed)
        if language := replied_in(benchmark):
            reason: str | None = (
                f"the default scorer knows only English, and the replies are in {language}. "
                f"Name another with --scorer {kind}=NAME."
            )
        else:
            reason = self._make(kind, needed=False)
        reason = reason and f"{reason.rstrip('.')}. Or add --judge MODEL."
        if reason and needed:
            raise UsageError(f"{metric.name} cannot be measured: {reason}")
        return reason

    def _make(self, kind: str, needed: bool) -> str | None:
        """Why it cannot be had, if it cannot."""
        if kind not in self.made:
            choice = [self._choices[kind]] if kind in self._choices else []
            try:
                self.made[kind] = annotator_makers()[kind](*choice)
            except UsageError as error:
                if needed or choice:
                    raise
                return str(error)
        return None


def _wanted(metric: ItemMetric, headline: bool, unmeasured: Collection[Category]) -> bool:
    uses = NEED_AN_ANSWER if headline else (metric.category,)
    return any(category not in unmeasured for category in uses)
