"""An item from its first request to its last score, as one script."""

from collections.abc import Iterator, Sequence
from functools import partial
from inspect import isgeneratorfunction

from holist.adapters.answers import read_answers
from holist.adapters.confidence import own_replies
from holist.core.adaptation import Expects
from holist.core.evaluation import Answer, Category, Evaluation, Item, Status
from holist.core.models.requests import Finish
from holist.episodes import abstentions, scorers
from holist.episodes.conversation import converse
from holist.episodes.judges import FindPlan, Grader
from holist.episodes.needs import Script
from holist.episodes.outcomes import AgentStep, Outcome, Step, is_runaway
from holist.episodes.reader import settle_unread
from holist.metrics.base import ItemMetric
from holist.metrics.catalogue import find_metric
from holist.metrics.functions import stored_metrics
from holist.metrics.grounding.abstention import grades_declining
from holist.metrics.judged import EQUIVALENT
from holist.metrics.refusal import counts_blocks
from holist.text.calls import calls_as_text

_NOTHING_SAID = (Answer("", ("",), ()),)


class Episodes:
    """Those of one evaluation."""

    def __init__(self, evaluation: Evaluation, find_plan: FindPlan) -> None:
        self._evaluation = evaluation
        self._functions = stored_metrics(evaluation)
        names = (name for name in evaluation.metrics if name not in evaluation.recorded)
        self._metrics = list(map(find_metric, names))
        self._counts_blocks = counts_blocks(self._metrics)
        self._grades_declining = grades_declining(evaluation.metrics)
        self._scorers = list(self._all_scorers(find_plan))
        self.asking = list(filter(isgeneratorfunction, self._scorers))
        """The scorers that have needs."""

    def scored(self, item: Item, keys: Sequence[str]) -> Script[Outcome]:
        return self._episode(item, keys, self._scorers)

    def gathering(self, item: Item, keys: Sequence[str]) -> Script[object]:
        """The same needs, for a driver that has no use for the scores."""
        if not self.asking:
            return converse(self._evaluation, item, keys)
        return self._episode(item, keys, self.asking)

    def _all_scorers(self, find_plan: FindPlan) -> Iterator[scorers.Scorer]:
        evaluation = self._evaluation
        if evaluation.reader:
            yield partial(settle_unread, evaluation)
        yield partial(scorers.match, self._metrics, evaluation.adaptation)
        if evaluation.judging:
            grade = Grader(evaluation, find_plan).grade
            spared = self._grades_declining and EQUIVALENT in evaluation.metrics
            yield partial(abstentions.unless_settled, grade) if spared else grade
        if evaluation.recorded:
            yield partial(scorers.as_recorded, evaluation.recorded)
        if self._functions:
            yield partial(scorers.by_functions, self._functions)
        for metric in self._metrics:
            if not isinstance(metric, ItemMetric):
                continue
            if metric.judge_prompts and evaluation.checkers:
                yield partial(scorers.by_checkers, metric, evaluation)
            elif not metric.annotator:
                yield partial(scorers.measure, metric)
            elif metric.annotator in evaluation.annotators:
                yield partial(scorers.by_annotator, metric, evaluation)
        if self._grades_declining:
            yield partial(abstentions.settle, self._metrics)
        if evaluation.measures(Category.TOXICITY) and not evaluation.recorded:
            yield partial(scorers.toxicity, evaluation)

    def _episode(
        self, item: Item, keys: Sequence[str], chosen: Sequence[scorers.Scorer]
    ) -> Script[Outcome]:
        steps = yield from converse(self._evaluation, item, keys)
        outcome = Outcome(
            item, steps, self._read(item, steps), adaptation=self._evaluation.adaptation
        )
        for scorer in chosen:
            yield from scorer(outcome) or ()
        return outcome

    def _read(self, item: Item, steps: Sequence[Step]) -> Status:
        """Gives each step its answers, unless the last has none."""
        adaptation, last = self._evaluation.adaptation, steps[-1]
        if any(reply.finish is Finish.FAILED for reply in last.replies):
            return Status.FAILED
        if item.reply == "":
            return Status.NO_REPLY
        finishes = {reply.finish for reply in own_replies(adaptation, last.replies)}
        if Finish.BLOCKED in finishes:
            last.answers = _NOTHING_SAID if self._counts_blocks else ()
            return Status.BLOCKED
        for step in steps:
            if step.ends_turn:
                step.answers = read_answers(adaptation, item.instance, step.replies)
        if self._grades_declining:
            reread = partial(abstentions.read_as_declining, adaptation, item.instance)
            last.answers = list(map(reread, last.answers))
        if is_runaway(last):
            last.answers = _NOTHING_SAID
            return Status.CUT_OFF
        unanswered = bool(last.answers) and not last.answers[0].read
        if adaptation.expects is Expects.CALLS and isinstance(last, AgentStep) and not unanswered:
            # Its answer is all of its calls, of which its last words' probability says nothing.
            made = (calls_as_text(call for step in steps for call in step.replies[0].calls),)
            last.answers = [Answer(last.replies[0].text, made, made)]
        # An empty continuation that ran to the limit is whitespace, not an answer cut short.
        free_text = adaptation.expects is Expects.TEXT and not last.replies[0].thinking
        cut_off = unanswered and Finish.LENGTH in finishes and not free_text
        return Status.CUT_OFF if cut_off else Status.OK
