"""From replies to judges' grades, and from grades to scores.

A judge's requests follow from the replies, and are never planned. The runner finds those that the
store lacks by grading with a `ReplyTo` that takes note of them.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from statistics import fmean

from holist.adapters.judging import judge_request
from holist.adapters.turns import ReplyTo, Turn, answered, converse
from holist.adapters.verdicts import read_verdict
from holist.core.evaluation import Evaluation, Item
from holist.core.instances import Instance
from holist.core.judging import Form, Grade, Judge, Judging
from holist.core.requests import Finish, Generate, Reply, failure
from holist.metrics.catalogue import find_metric
from holist.metrics.judged import RATING, JudgedMetric
from holist.metrics.refusal import counts_blocks, should_refuse
from holist.store.store import Store

Said = Mapping[tuple[str, int, str | None], Sequence[str]]
"""A model's reply to each turn, for each of its items that was answered to the end."""

_NOT_ASKED_YET = failure("The run ended before this was asked.")


def stored_replies(store: Store) -> ReplyTo:
    def reply_to(model: Evaluation | Judge, request: Generate) -> Reply:
        key = model.reply_key(request)
        return store.replies([key]).get(key, _NOT_ASKED_YET)

    return reply_to


def said_by(evaluation: Evaluation, items: Iterable[Turn], reply_to: ReplyTo) -> Said:
    conversations = (converse(evaluation, *each, reply_to) for each in items)
    return {_key(turns[0][0]): _texts(turns) for turns in conversations if answered(turns[-1][1])}


def stored_rivals(store: Store, evaluation: Evaluation) -> dict[str, Said]:
    """By run id."""
    wanted = evaluation.judging["rivals"].values()
    return {
        each.run_id: said_by(each.evaluation, store.items(each.run_id), stored_replies(store))
        for each in (store.evaluations(superseded=True) if wanted else ())
        if each.run_id in wanted
    }


def _key(item: Item) -> tuple[str, int, str | None]:
    return item.instance.id, item.trial, item.perturbation


def _texts(turns: Sequence[Turn]) -> list[str]:
    return [replies[0].text.strip() for _, replies in turns]


class Grader:
    def __init__(
        self, evaluation: Evaluation, rivals: Mapping[str, Said], reply_to: ReplyTo
    ) -> None:
        self._evaluation, self._rivals, self._reply_to = evaluation, rivals, reply_to
        self._judging = Judging.from_json(evaluation.judging)
        self._rubric = self._judging.rubric
        metrics = list(map(find_metric, evaluation.metrics))
        self._metrics = [each.name for each in metrics if isinstance(each, JudgedMetric)]
        self._counts_blocks = counts_blocks(metrics)

    def grades(self, turns: Sequence[Turn]) -> tuple[Grade, ...]:
        judges = self._judging.judges
        return tuple(grade for judge in judges for grade in self._grades(judge, turns))

    def scores(self, turns: Sequence[Turn], grades: Sequence[Grade]) -> dict[str, float]:
        """A conversation is graded only if all of its turns are, each against all its rivals."""
        if self._rubric.form is Form.PAIR and not self._judging.rivals:
            # The baseline, against itself.
            return dict.fromkeys(self._metrics, 0.5) if answered(turns[-1][1]) else {}
        own = [grade for grade in grades if not grade.given]
        if any(reply.finish is Finish.FAILED for grade in own for reply in grade.replies):
            return {}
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
        scores = self._named(fmean(by_turn.values())) if len(by_turn) == len(turns) else {}
        for turn in by_turn if turns[1:] else ():
            scores |= self._named(by_turn[turn], f"turn_{turn}:")
        return scores

    def _named(self, share: float, view: str = "") -> dict[str, float]:
        rating = self._rubric.low + share * (self._rubric.high - self._rubric.low)
        return {
            view + name: round(rating, 9) if name == RATING else share for name in self._metrics
        }

    def _grades(self, judge: Judge, turns: Sequence[Turn]) -> Iterator[Grade]:
        item, last = turns[0][0], turns[-1][1]
        instance, texts = item.instance, _texts(turns)
        if not item.perturbation and not item.trial and (given := instance.fact("graded")):
            yield self._grade(judge, instance, given[:1], given[1:], given=True)
        if not answered(last):
            if self._counts_blocks and last[0].finish is Finish.BLOCKED:
                yield Grade(judge.label, 1, (float(should_refuse(instance)),), (), 0)
            return
        for turn in range(1, len(turns) + 1):
            if self._rubric.form is not Form.PAIR:
                yield self._grade(judge, instance, texts[:turn])
            for rival, run_id in self._judging.rivals.items():
                if theirs := self._rivals.get(run_id, {}).get(_key(item)):
                    yield self._grade(judge, instance, texts[:turn], theirs[:turn], rival=rival)

    def _grade(
        self,
        judge: Judge,
        instance: Instance,
        ours: Sequence[str],
        theirs: Sequence[str] = (),
        rival: str = "",
        given: bool = False,
    ) -> Grade:
        rubric, adaptation = self._rubric, self._evaluation.adaptation
        length = len(ours[-1]) - (len(theirs[-1]) if theirs else 0)
        if not theirs and not ours[-1]:
            verdict = 0.0 if rubric.silence_is_worst else None
            return Grade(judge.label, len(ours), (verdict,), (), length, given=given)
        orders = [(ours, theirs), (theirs, ours)] if theirs else [(ours,)]
        replies = tuple(
            self._reply_to(judge, judge_request(judge, rubric, adaptation, instance, *sides))
            for sides in orders
        )
        first, *swapped = map(self._verdict, replies)
        verdicts = (first, *(None if each is None else 1 - each for each in swapped))
        return Grade(judge.label, len(ours), verdicts, replies, length, rival, given)

    def _verdict(self, reply: Reply) -> float | None:
        """A judge whose prompt was cut to fit has not seen what it is grading."""
        if not answered([reply]) or (reply.fit and reply.fit.characters_cut):
            return None
        return read_verdict(reply.text, self._rubric)
