"""The instances that a corpus holds, and the stored scores with and without them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from holist.analysis.cells.accuracy.cell import measure_accuracy
from holist.analysis.cells.sample import Sample
from holist.analysis.privacy import shown_cell
from holist.contamination.findings import Match, Overlap, ScoresApart
from holist.contamination.ngrams import NgramSearch, bare_words
from holist.core.evaluation import Category, Evaluation
from holist.core.instances import Instance
from holist.core.results import Cell
from holist.episodes.outcomes import Outcome
from holist.episodes.replay import read_outcomes
from holist.store.store import Store

Scored = tuple[Evaluation, list[Outcome]]


def stored_outcomes(store: Store, name: str, instances: Sequence[Instance]) -> Iterator[Scored]:
    """The current evaluations of these instances, under this name or any other."""
    known = {(each.input, each.references) for each in instances}
    for stored in store.evaluations():
        first = next((item.instance for item, _ in store.items(stored.run_id)), None)
        if stored.evaluation.scenario == name or (
            first and (first.input, first.references) in known
        ):
            outcomes = read_outcomes(store, stored)
            yield stored.evaluation, [each for each in outcomes if not each.item.perturbation]


@dataclass(frozen=True)
class Criterion:
    """When an instance counts as overlapping."""

    ngram: int
    min_share: float

    def texts(self, instance: Instance) -> list[str]:
        """Its input, then its answers. A short answer, such as `none of the above`, is anywhere."""
        answers = [
            answer
            for answer in instance.answers
            if not instance.input or len(bare_words(answer)) >= self.ngram
        ]
        return [instance.input, *answers]

    def match(self, instance: Instance, search: NgramSearch) -> Match | None:
        of_input, *of_answers = map(search.coverage, self.texts(instance))
        of_answer = max(filter(None, of_answers), key=lambda each: each.share, default=None)
        most = max(filter(None, [of_input, of_answer]), key=lambda each: each.share, default=None)
        if not most or not most.share or most.share < self.min_share:
            return None
        shares = [each.share if each else None for each in (of_input, of_answer)]
        return Match(instance.id, instance.split, shares[0], shares[1], most.found_in)


def measure_overlap(
    instances: Sequence[Instance],
    stored: Sequence[Scored],
    criterion: Criterion,
    search: NgramSearch,
) -> Overlap:
    matches = filter(None, (criterion.match(each, search) for each in instances))
    return Overlap(
        ngram=criterion.ngram,
        instances=len(instances),
        too_short=sum(not any(map(search.coverage, criterion.texts(each))) for each in instances),
        matches=tuple(sorted(matches, key=lambda m: -max(m.input_share or 0, m.answer_share or 0))),
        scores=tuple(_scores(*each, criterion, search) for each in stored),
    )


def _scores(
    evaluation: Evaluation, outcomes: list[Outcome], criterion: Criterion, search: NgramSearch
) -> ScoresApart:
    main = [each for each in outcomes if each.item.instance.split == evaluation.main_split]
    apart: dict[bool, list[Outcome]] = {False: [], True: []}
    for outcome in main:
        apart[criterion.match(outcome.item.instance, search) is not None].append(outcome)

    def accuracy(some: list[Outcome]) -> Cell:
        sample = Sample(evaluation, some)
        if reason := evaluation.unmeasured.get(Category.ACCURACY):
            return Cell(missing=reason)
        if not sample.scored:
            return Cell(missing="no request got a reply" if some else "no instances")
        return shown_cell(evaluation, measure_accuracy(sample).cell)

    cells = map(accuracy, (main, apart[False], apart[True]))
    return ScoresApart(evaluation.scenario, evaluation.model.label, *cells)
