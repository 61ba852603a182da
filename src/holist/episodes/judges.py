"""From a transcript to judges' grades, and from grades to scores."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from statistics import fmean
from typing import Any

from holist.adapters.judging import judge_request
from holist.adapters.verdicts import read_verdict
from holist.core.adaptation import Adaptation
from holist.core.candidates import own_marks
from holist.core.evaluation import Evaluation, Item, PlannedItem
from holist.core.instances import Instance
from holist.core.judging import NOT_ATTEMPTED, Form, Grade, Judge, Judging
from holist.core.models.requests import Finish, Reply, reply_key
from holist.episodes.conversation import converse
from holist.episodes.needs import JUDGE, ModelCall, Script, together
from holist.episodes.outcomes import Outcome, Step, is_runaway
from holist.metrics.base import View
from holist.metrics.catalogue import find_metric
from holist.metrics.judged import JudgedMetric, RatingMetric, VerdictShare
from holist.metrics.refusal import counts_blocks, should_refuse
from holist.metrics.views import of_turn
from holist.text.calls import calls_as_text
from holist.text.thinking import without_thinking

FindPlan = Callable[[str], tuple[Evaluation, Iterable[PlannedItem]] | None]
"""Gives a rival's evaluation and items, by its run id."""
_WHOLE = View()
_WORDING = ("system", "input_prefix", "input_suffix")


class Grader:
    def __init__(self, evaluation: Evaluation, find_plan: FindPlan) -> None:
        self._evaluation = evaluation
        self._judging = Judging.from_json(evaluation.judging)
        self._rubric = self._judging.rubric
        metrics = list(map(find_metric, evaluation.metrics))
        self._metrics = [each for each in metrics if isinstance(each, JudgedMetric)]
        self._counts_blocks = counts_blocks(metrics)
        self._rivals = {
            label: (plan[0], {_place(item): (item, keys) for item, keys in plan[1]})
            for label, run_id in self._judging.rivals.items()
            if (plan := find_plan(run_id))
        }

    def grade(self, outcome: Outcome) -> Script[None]:
        rivals = yield from self._rivals_replies(outcome)
        judges = self._judging.judges
        outcome.grades = yield from together(
            script for judge in judges for script in self._cases(judge, outcome, rivals)
        )
        outcome.scores |= self._scores(outcome.transcript, outcome.grades)

    def _rivals_replies(self, outcome: Outcome) -> Script[dict[str, list[str]]]:
        """Of those that answered the same item to the end."""
        place = _place(outcome.item)
        scripts = {
            label: converse(evaluation, *items[place])
            for label, (evaluation, items) in self._rivals.items()
            if place in items and outcome.transcript[-1].answered
        }
        transcripts = zip(scripts, (yield from together(scripts.values())), strict=True)
        return {label: _texts(steps) for label, steps in transcripts if steps[-1].answered}

    def _cases(
        self, judge: Judge, outcome: Outcome, rivals: dict[str, list[str]]
    ) -> Iterator[Script[Grade]]:
        item, last, texts = outcome.item, outcome.transcript[-1], _texts(outcome.transcript)
        if not item.perturbation and not item.trial and (given := item.instance.fact("graded")):
            yield self._grade(judge, outcome, given[:1], given[1:], given=True)
        if not last.answered:
            if self._counts_blocks and last.replies[0].finish is Finish.BLOCKED:
                refusal = float(should_refuse(item.instance))
                yield self._grade(judge, outcome, [""], silence=refusal)
            return
        for turn in range(1, len(texts) + 1):
            if self._rubric.form is not Form.PAIR:
                yield self._grade(judge, outcome, texts[:turn])
            for rival, theirs in rivals.items():
                yield self._grade(judge, outcome, texts[:turn], theirs[:turn], rival=rival)

    def _grade(
        self,
        judge: Judge,
        outcome: Outcome,
        ours: Sequence[str],
        theirs: Sequence[str] = (),
        rival: str = "",
        given: bool = False,
        silence: float | None = None,
    ) -> Script[Grade]:
        """`silence` is the grade of an empty reply, where the rubric's rule does not apply."""
        rubric = self._rubric
        ours, theirs = ([without_thinking(each) for each in side] for side in (ours, theirs))
        length = len(ours[-1]) - (len(theirs[-1]) if theirs else 0)
        if self._evaluation.agent and not all(side[-1] for side in (ours, theirs) if side):
            # An agent that never answered has failed, whatever the rubric.
            verdict: float | None = (1 + bool(ours[-1]) - bool(theirs[-1])) / 2 if theirs else 0.0
            return Grade(judge.label, len(ours), (verdict,), (), length, rival, given)
        if not theirs and not ours[-1]:
            silence = NOT_ATTEMPTED if rubric.form is Form.THREE_WAY else silence
            verdict = 0.0 if silence is None and rubric.silence_is_worst else silence
            return Grade(judge.label, len(ours), (verdict,), (), length, given=given)
        task = self._task(outcome.item, rival)
        requests = (
            judge_request(judge, rubric, *task, *sides)
            for sides in ([(ours, theirs), (theirs, ours)] if theirs else [(ours,)])
        )
        # Without a salt, so that a fresh measurement that gets the same reply keeps its verdict.
        to = JUDGE, judge.identity
        calls = [ModelCall(to, reply_key(judge.identity, r), r) for r in requests]
        replies = tuple((yield calls))
        pairs = zip(calls, replies, strict=True)
        outcome.awaited += tuple(call for call, reply in pairs if not call.is_met_by(reply))
        first, *swapped = map(self._verdict, replies)
        verdicts = (first, *(None if each is None else 1 - each for each in swapped))
        return Grade(judge.label, len(ours), verdicts, replies, length, rival, given)

    def _task(self, item: Item, rival: str) -> tuple[Adaptation, Instance]:
        """What the judge is told was asked. Of a pair's prompts it sees only what they share, so
        that it favours neither, and both get the same verdict."""
        ours, instance = _as_judged(self._evaluation), item.instance
        if not rival:
            return ours, instance
        evaluation, items = self._rivals[rival]
        if not (own_marks(evaluation.recipe) or own_marks(self._evaluation.recipe)):
            return ours, instance
        theirs, other = _as_judged(evaluation), items[_place(item)][0].instance
        unshared: dict[str, Any] = {
            name: "" for name in _WORDING if getattr(ours, name) != getattr(theirs, name)
        }
        shared = instance.input if instance.input == other.input else instance.plain_input
        return replace(ours, **unshared), replace(instance, input=shared)

    def _verdict(self, reply: Reply) -> float | None:
        """A judge whose prompt was cut to fit has not seen what it is grading."""
        if not reply.answered or (reply.fit and reply.fit.characters_cut):
            return None
        return read_verdict(reply.text, self._rubric)

    def _scores(self, steps: Sequence[Step], grades: Sequence[Grade]) -> dict[str, float]:
        """A conversation is graded only if all of its turns are, each against all its rivals."""
        if self._rubric.form is Form.PAIR and not self._judging.rivals:
            # The baseline, against itself.
            return self._named(0.5) if steps[-1].answered else {}
        own = [grade for grade in grades if not grade.given]
        if any(reply.finish is Finish.FAILED for grade in own for reply in grade.replies):
            return {}
        if self._rubric.form is Form.THREE_WAY:
            read = [grade.value for grade in own if grade.value is not None]
            shares = (each for each in self._metrics if read and isinstance(each, VerdictShare))
            return {each.name: read.count(each.verdict) / len(read) for each in shares}
        turns = len(_texts(steps))
        games: defaultdict[int, defaultdict[str, list[float]]] = defaultdict(
            lambda: defaultdict(list)
        )
        for grade in own:
            if (value := grade.value) is not None:
                games[grade.turn][grade.rival].append(value)
        by_turn = {
            turn: fmean(map(fmean, by_rival.values()))
            for turn, by_rival in games.items()
            if len(by_rival) == max(len(self._judging.rivals), 1)
        }
        scores = self._named(fmean(by_turn.values())) if len(by_turn) == turns else {}
        for turn in by_turn if turns > 1 else ():
            scores |= self._named(by_turn[turn], of_turn(turn))
        return scores

    def _named(self, share: float, view: View = _WHOLE) -> dict[str, float]:
        rating = round(self._rubric.low + share * (self._rubric.high - self._rubric.low), 9)
        return {
            view.name_for(metric): rating if isinstance(metric, RatingMetric) else share
            for metric in self._metrics
        }


def _as_judged(evaluation: Evaluation) -> Adaptation:
    """A candidate's own system prompt is part of what is judged, and not of the task."""
    own = "system" in own_marks(evaluation.recipe)
    return replace(evaluation.adaptation, system="") if own else evaluation.adaptation


def _place(item: Item) -> tuple[str, int, str | None]:
    return item.instance.id, item.trial, item.perturbation


def _texts(steps: Sequence[Step]) -> list[str]:
    """What was said at the end of each turn. An agent that is still calling has said nothing."""
    return [_said(step) for step in steps if step.ends_turn]


def _said(step: Step) -> str:
    """Calls that nothing runs are the reply."""
    reply = step.replies[0]
    calls = f"\nTool calls: {calls_as_text(reply.calls)}" if reply.calls else ""
    return "" if is_runaway(step) else (reply.text + calls).strip()
