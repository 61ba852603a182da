"""Keeping data private in a store once any run has said that it is."""

from collections.abc import Iterable
from dataclasses import replace

from holist.core.evaluation import Evaluation
from holist.store.store import Store


class PrivateData:
    """Data is known by its name and by its content, since either can change alone."""

    def __init__(self, evaluations: Iterable[Evaluation]) -> None:
        self._marks = {mark for each in evaluations if each.private for mark in _marks(each)}

    def guarded(self, evaluation: Evaluation) -> Evaluation:
        if self._marks.isdisjoint(_marks(evaluation)):
            return evaluation
        # The command could quote the labels or the prompt.
        return replace(evaluation, private=True, command="")


def spread_privacy(store: Store) -> None:
    """Makes private every evaluation of data that one of them holds private."""
    stored = store.evaluations(superseded=True)
    private = PrivateData(each.evaluation for each in stored)
    for each in stored:
        if (guarded := private.guarded(each.evaluation)) != each.evaluation:
            store.amend(each, private=True, command=guarded.command)


def _marks(evaluation: Evaluation) -> set[str]:
    return {evaluation.scenario, evaluation.recipe.get("data_checksum", evaluation.scenario)}
