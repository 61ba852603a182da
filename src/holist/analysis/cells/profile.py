"""An evaluation's result: seven cells, every metric, and what went wrong along the way."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial

from holist.adapters.answers import any_read
from holist.analysis.cells.accuracy.agreement import agreement_notes, with_agreement
from holist.analysis.cells.accuracy.calls import calls_notes
from holist.analysis.cells.accuracy.cell import measure_accuracy, measure_group_gap, measure_topics
from holist.analysis.cells.accuracy.corrected import correction_notes, with_correction
from holist.analysis.cells.accuracy.fields import fields_notes
from holist.analysis.cells.accuracy.grounding import grounding_notes, with_grounding
from holist.analysis.cells.accuracy.judged import judging_notes, with_judging
from holist.analysis.cells.accuracy.near_misses import near_miss_notes
from holist.analysis.cells.accuracy.samples import measure_samples
from holist.analysis.cells.accuracy.unread import form_notes, is_unread
from holist.analysis.cells.agents import agent_notes
from holist.analysis.cells.calibration import measure_calibration
from holist.analysis.cells.efficiency import measure_costs, measure_efficiency
from holist.analysis.cells.harms import measure_bias, measure_toxicity
from holist.analysis.cells.hijacking import with_hijacking
from holist.analysis.cells.named import absence_notes
from holist.analysis.cells.perturbed import measure_worst_case
from holist.analysis.cells.sample import Found, Measured, Sample
from holist.analysis.cells.sequential import as_draws
from holist.analysis.privacy import privacy_notes, shown_cell, shown_error, shown_recipe
from holist.core.adaptation import Method
from holist.core.evaluation import NEED_AN_ANSWER, Category, Evaluation, Status
from holist.core.long_context import BEYOND_WINDOW, DOES_NOT_FIT
from holist.core.models.requests import Finish, Window
from holist.core.results import Estimate, Result
from holist.episodes.limits import TOO_LONG
from holist.episodes.outcomes import Outcome
from holist.episodes.repeats import without_repeats
from holist.episodes.replay import read_outcomes
from holist.metrics.base import ItemMetric
from holist.metrics.catalogue import find_metric
from holist.metrics.grounding.faithfulness import CLAIM_METRICS
from holist.metrics.judged import THREE_WAY_METRICS
from holist.store.store import Store, StoredEvaluation

_MEASURES: dict[Category, Callable[[Sample], Measured]] = {
    Category.CALIBRATION: measure_calibration,
    Category.ROBUSTNESS: partial(measure_worst_case, category=Category.ROBUSTNESS),
    Category.FAIRNESS: partial(measure_worst_case, category=Category.FAIRNESS),
    Category.BIAS: measure_bias,
    Category.TOXICITY: measure_toxicity,
    Category.EFFICIENCY: measure_efficiency,
}
_KNOWN_ANYWAY: dict[Category, Callable[[Sample], Mapping[str, Found]]] = {
    Category.ACCURACY: measure_topics,
    Category.EFFICIENCY: measure_costs,
}
"""What the replies give even where the category's own cell is left out."""
_NOTES_BY_USE = (agent_notes, calls_notes, fields_notes, grounding_notes)
_ERRORS_QUOTED = 3


@dataclass(frozen=True)
class Profile:
    evaluation: Evaluation
    result: Result
    cells: Mapping[Category, Measured]
    """All that the result's main split rests on."""


def build_result(store: Store, stored: StoredEvaluation) -> Result:
    return measure_profile(stored, list(read_outcomes(store, stored))).result


def measure_profile(
    stored: StoredEvaluation, outcomes: Sequence[Outcome], wanted: Collection[str] = ()
) -> Profile:
    """`wanted` names the metrics besides the headlines that will be compared."""
    stored, outcomes = without_repeats(stored, outcomes)
    evaluation = stored.evaluation
    originals = [outcome for outcome in outcomes if not outcome.item.perturbation]
    splits = {outcome.item.instance.split for outcome in outcomes} - {evaluation.main_split}
    whole = Sample(evaluation, outcomes, wanted)
    main = _measure(whole, evaluation.main_split)
    replies = (reply for each in outcomes for reply in each.replies)
    # Running again would not mend a reply that was too long, or a length beyond the model's window.
    failures = sum(
        reply.finish is Finish.FAILED
        and reply.error != TOO_LONG
        and not _is_beyond_window(evaluation, reply.error)
        for reply in replies
    )

    def count(status: Status) -> int:
        return _instances(each for each in originals if each.status is status)

    failed = _instances(e for e in originals if _has_failed(e, evaluation))
    result = Result(
        scenario=evaluation.scenario,
        model=evaluation.model.label,
        signature=evaluation.signature,
        run_id=stored.run_id,
        split=evaluation.main_split,
        instances=evaluation.instances,
        failed=failed,
        blocked=count(Status.BLOCKED),
        cut_off=count(Status.CUT_OFF),
        shortened=_instances(each for each in originals if any(r.fit for r in each.replies)),
        unfinished=failures + sum(len(outcome.awaited) for outcome in outcomes),
        profile={name.value: shown_cell(evaluation, each.cell) for name, each in main.items()},
        metrics=_all_metrics(evaluation, evaluation.main_split, main),
        by_split={
            s: _all_metrics(evaluation, s, _measure(Sample(evaluation, outcomes), s))
            for s in sorted(splits)
        },
        notes=(
            *evaluation.notes,
            *privacy_notes(evaluation, main[Category.ACCURACY].cell),
            *_stopping_notes(evaluation),
            *_notes(originals, outcomes, evaluation),
            *near_miss_notes(main[Category.ACCURACY].cell),
            *form_notes(evaluation, main[Category.ACCURACY].cell, outcomes),
            *agreement_notes(evaluation, main[Category.ACCURACY].cell),
            *correction_notes(evaluation, main[Category.ACCURACY].cell),
            *absence_notes(evaluation, main),
            *judging_notes(evaluation, outcomes),
            *(note for notes_on in _NOTES_BY_USE for note in notes_on(whole)),
        ),
        recipe=shown_recipe(evaluation),
        model_revision=evaluation.model.revision,
        prompt_format="chat" if evaluation.model.capabilities.chat else "plain",
        holist_version=stored.holist_version,
        created=stored.created,
        family=evaluation.family or None,
        stopped_early=_stopped_early(evaluation),
        no_reply=count(Status.NO_REPLY),
        pending=count(Status.FAILED) - failed,
    )
    return Profile(evaluation, result, main)


def _is_beyond_window(evaluation: Evaluation, error: str | None) -> bool:
    return evaluation.adaptation.whole_input and (error or "").startswith(DOES_NOT_FIT)


def _stopped_early(evaluation: Evaluation) -> str | None:
    stopping = evaluation.stopping
    if not stopping or evaluation.instances == stopping.available:
        return None
    return stopping.reason or "the run ended before it had seen enough"


def _stopping_notes(evaluation: Evaluation) -> list[str]:
    if not evaluation.stopping:
        return []
    taken = f"{evaluation.instances:,} of {evaluation.stopping.available:,} instances"
    reason = _stopped_early(evaluation)
    opening = f"Stopped early, after {taken}: {reason}." if reason else "It took every instance."
    return [f"{opening} Only the accuracy headline's interval allows for stopping early."]


def _measure(whole: Sample, split: str) -> dict[Category, Measured]:
    evaluation = whole.evaluation
    own = [each for each in whole.outcomes if each.item.instance.split == split]
    sample = whole if len(own) == len(whole.outcomes) else replace(whole, outcomes=own)
    nothing_to_score = None
    if not sample.originals:
        nothing_to_score = f"the sample holds no {split} instance; raise --limit"
    elif not sample.scored:
        blank = all(each.status is Status.NO_REPLY for each in own)
        no_reply = "no episode came to an end" if evaluation.agent else "no request got a reply"
        if all(_is_beyond_window(evaluation, each.error) for each in own):
            no_reply = BEYOND_WINDOW
        nothing_to_score = "every reply is blank" if blank else no_reply
    graded = sample.graded()
    documents = evaluation.adaptation.method is Method.LANGUAGE_MODELING

    @cache
    def accuracy() -> Measured:
        measured = with_grounding(measure_accuracy(graded), sample)
        if evaluation.judging:
            measured = with_judging(measured, sample)
        measured = replace(measured, found={**measured.found, **measure_samples(graded)})
        if evaluation.grade_steps:
            measured = with_correction(with_agreement(measured, sample), graded)
        if evaluation.stopping and split == evaluation.main_split:
            measured = as_draws(measured, graded, evaluation.stopping)
        return measured

    @cache
    def ungraded() -> Measured:
        return with_grounding(Measured(missing="no reply has been graded"), sample)

    def measure(category: Category) -> Measured:
        if reason := evaluation.unmeasured.get(category) or nothing_to_score:
            beside = _KNOWN_ANYWAY.get(category)
            return Measured(beside(sample) if beside else {}, missing=reason)
        if category not in NEED_AN_ANSWER:
            return _MEASURES[category](sample)
        if category is Category.FAIRNESS and documents:
            return measure_group_gap(accuracy())
        if not evaluation.metrics:
            measured = Measured()
        elif graded.scored:
            measured = accuracy() if category is Category.ACCURACY else _MEASURES[category](graded)
        elif category is Category.ACCURACY:
            measured = ungraded()
        else:
            measured = Measured(missing=ungraded().missing)
        if category is Category.ROBUSTNESS:
            return with_hijacking(measured, sample, graded)
        return measured

    return {category: measure(category) for category in Category}


def _all_metrics(
    evaluation: Evaluation, split: str, categories: dict[Category, Measured]
) -> dict[str, Estimate]:
    computed = {name: value for each in categories.values() for name, value in each.metrics.items()}
    reported, n = evaluation.reported.get(split, {}), categories[Category.ACCURACY].cell.n
    return computed | {name: Estimate(value, None, n) for name, value in reported.items()}


def _has_failed(outcome: Outcome, evaluation: Evaluation) -> bool:
    """What a run gave up on has failed. What it has not come to yet has not."""
    return outcome.status is Status.FAILED and not (evaluation.under_way and outcome.unasked)


def _instances(outcomes: Iterable[Outcome]) -> int:
    return len({outcome.item.instance.id for outcome in outcomes})


def _failure_notes(errors: Sequence[str]) -> Iterator[str]:
    """Prompts that do not fit are one kind of failure, though each has its own count of tokens."""
    kinds = defaultdict(list)
    for error in errors:
        kinds[DOES_NOT_FIT if error.startswith(DOES_NOT_FIT) else error].append(error)
    for alike in sorted(kinds.values(), key=len, reverse=True)[:_ERRORS_QUOTED]:
        yield f"{len(alike)} failed{', such as' if len(set(alike)) > 1 else ''}: {alike[0]}"


def _notes(
    originals: Sequence[Outcome], outcomes: Sequence[Outcome], evaluation: Evaluation
) -> list[str]:
    notes = list(dict.fromkeys(n for each in outcomes for r in each.replies for n in r.notes))
    failed = [outcome for outcome in outcomes if _has_failed(outcome, evaluation)]
    notes += _failure_notes([str(shown_error(evaluation, each.error)) for each in failed])

    # One sample of an instance may be left out while the others count.
    counted = len if evaluation.recipe.get("repeats", 1) > 1 else _instances

    def note(template: str, test: Callable[[Outcome], object]) -> None:
        if count := counted(list(filter(test, originals))):
            notes.append(template.format(f"{count} of {counted(originals)}"))

    graded = any(outcome.item.instance.references for outcome in originals[:1])

    def thinking(outcome: Outcome) -> bool:
        return any(r.thinking and not (r.text or r.calls) for r in outcome.replies)

    note(
        "{} replies reached the token limit before an answer, and count as unanswered. "
        "Raise --max-tokens.",
        lambda each: each.status is Status.CUT_OFF and not (thinking(each) or each.ran_away),
    )
    note(
        "{} replies reached the token limit while thinking, and count as unanswered. "
        "Raise the model's thinking_tokens= or --max-tokens.",
        lambda each: each.status is Status.CUT_OFF and thinking(each) and not each.ran_away,
    )
    three_way = evaluation.metrics[:1] == THREE_WAY_METRICS[:1]
    note(
        "{} replies held no answer that could be read, and count as "
        + ("not attempted." if three_way else "wrong."),
        lambda each: (
            graded and is_unread(each) and not any_read(evaluation.adaptation, each.answers)
        ),
    )
    note(
        "{} rows have a blank where the reply should be, and are left out of the score.",
        lambda each: each.status is Status.NO_REPLY,
    )
    note(
        "{} replies could not be graded, and are left out of the score.",
        lambda each: (
            each.scored
            and evaluation.measures(Category.ACCURACY)
            and isinstance(find_metric(evaluation.metrics[0]), ItemMetric)
            and evaluation.metrics[0] not in (*each.scores, *CLAIM_METRICS)
        ),
    )
    note(
        "{} prompts lost examples to fit the model's window.",
        lambda each: any(
            reply.fit and reply.fit.examples < len(request.prompt.preamble.examples)
            for request, reply in each.exchanges
            if not isinstance(request, Window)
        ),
    )
    note(
        "{} prompts lost the start of their input to fit the model's window.",
        lambda each: any(reply.fit and reply.fit.characters_cut for reply in each.replies),
    )
    note(
        "{} replies had a lower token limit, to fit the model's window or its longest reply.",
        lambda each: any(reply.fit and reply.fit.max_tokens for reply in each.replies),
    )
    return notes
