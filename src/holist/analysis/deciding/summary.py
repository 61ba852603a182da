"""A decision in a few plain sentences, which can be pasted into a message."""

import math
from collections.abc import Iterator
from dataclasses import replace

from holist.analysis.comparing.unanswered import FINISH_AN_IMPORT
from holist.analysis.deciding.grounds import Grounds
from holist.core.decision import Conclusion, Contender, Decision, Finding
from holist.core.errors import listed
from holist.core.results import Estimate
from holist.stats.corrected import FEWEST_GRADES
from holist.text.figures import some, spoken, spoken_range

_MOST_REASONS = 4
_SIDES = {"USD": ("dearer than", "cheaper than"), "seconds": ("slower than", "faster than")}


def in_words(decision: Decision, grounds: Grounds) -> Decision:
    rows = {each.model: each for each in decision.candidates}
    sentences = [_answer(decision, grounds)]
    if decision.pick:
        pick, second = rows[decision.pick], rows.get(decision.runner_up or "")
        sentences += [_score(decision, pick, grounds), *_risk(decision, grounds)]
        sentences += [*_price_and_speed(pick, second), *_cheaper(decision, pick)]
    sentences += [*_exclusions(decision), *_warnings(decision, grounds)]
    sentences += _next_steps(decision, grounds)
    return replace(decision, summary=" ".join(sentences), answer=sentences[0])


def _answer(decision: Decision, grounds: Grounds) -> str:
    if decision.status is Conclusion.NONE_ELIGIBLE:
        if grounds.nothing_fits:
            return "No candidate is eligible, as no prompt fits a window: give a lower length=."
        if not (decision.scenarios or grounds.unfinished):
            return f"No candidate is eligible, as none has {decision.metric}: change --primary."
        return "No candidate is eligible."
    if decision.status is Conclusion.UNDECIDED:
        return "It is too early to say what to ship."
    return f"{'Keep' if decision.pick == decision.incumbent else 'Ship'} {decision.pick}."


def _score(decision: Decision, pick: Contender, grounds: Grounds) -> str:
    assert pick.score
    count, unit = len(decision.scenarios), decision.unit
    where = f"Across {count} scenarios" if count > 2 else f"On {listed(decision.scenarios)}"
    if grounds.judged:
        where += ", according to the judge,"
    elif grounds.corrected:
        where += ", with the judge corrected by people's grades,"
    undecided = decision.status is Conclusion.UNDECIDED
    subject = f"the {grounds.measure} of {pick.model}" if undecided else f"its {grounds.measure}"
    text = f"{where} {subject} is {spoken(pick.score.value, unit)}"
    if not decision.runner_up:
        if pick.score.ci and not math.isclose(*pick.score.ci):
            text += f" ({spoken_range(pick.score.ci, unit)})"
        ending = "alone is eligible" if decision.excluded else "meets the limits"
        return f"{text}." if undecided else f"{text}, and it {ending}."
    if not decision.lead:
        return f"{text}, but it shares no instance with {decision.runner_up}."
    return f"{text}, {_lead(decision.lead, decision.runner_up, unit)}."


def _lead(lead: Estimate, rival: str, unit: str) -> str:
    def side(value: float) -> str:
        return f"{spoken(abs(value), unit)} {words[value >= 0].split()[0]}"

    words = _SIDES.get(unit, ("behind", "ahead of"))
    text = f"{spoken(abs(lead.value), unit)} {words[lead.value > 0]} {rival}"
    text = text if lead.value else f"level with {rival}"
    if not lead.ci:
        return f"{text} (too few instances for an interval)"
    if math.isclose(*lead.ci):
        return text
    if lead.ci[0] > 0:
        return f"{text} ({spoken_range(lead.ci, unit)})"
    return f"{text} (95% interval: {side(lead.ci[0])} to {side(lead.ci[1])})"


def _risk(decision: Decision, grounds: Grounds) -> Iterator[str]:
    if not decision.runner_up or decision.regret is None:
        return
    regret, margin = (spoken(each, decision.unit) for each in (decision.regret, decision.margin))
    cost = f"at most {regret}" if decision.regret else "nothing"
    text = f"choosing it costs {cost} in {grounds.measure}"
    if decision.status is Conclusion.BEST:
        among = " of those eligible, and among them" if decision.excluded else ", and"
        yield f"It is the best{among} {text}."
    elif decision.status is Conclusion.GOOD_ENOUGH:
        yield f"It is good enough: {text}, within the margin of {margin}."
        if grounds.preferred_as:
            yield f"Of the candidates that are good enough, {grounds.preferred_as}."
    elif decision.regret > decision.margin and grounds.not_beaten:
        rivals = some(grounds.not_beaten, "or")
        yield f"It is not shown to beat {rivals}: {text}, which is over the margin of {margin}."


def _price_and_speed(pick: Contender, second: Contender | None) -> Iterator[str]:
    def against(name: str, unit: str, template: str, unknown: str) -> Iterator[str]:
        own, other = getattr(pick, name), second and getattr(second, name)
        if own or other:
            text = template.format(spoken(own.value, unit) if own else unknown)
            theirs = spoken(other.value, unit) if other else unknown
            yield f"{text} against {theirs}" if second else text

    if parts := [
        *against("cost_per_1000", "USD", "runs at {} per 1,000 instances", "an unknown price"),
        *against("latency_p50", "seconds", "typically answers in {}", "an unknown time"),
    ]:
        subject = f"Beside {second.model}, it" if second else "It"
        yield f"{subject} {', and '.join(parts)}."


def _cheaper(decision: Decision, pick: Contender) -> Iterator[str]:
    """Even the best may not be worth its price."""
    if decision.status is not Conclusion.BEST or not pick.cost_per_1000:
        return
    offers = [
        (each.cost_per_1000.value, each.regret, each.model)
        for each in decision.candidates
        if each.standing == "good enough" and each.cost_per_1000 and each.regret is not None
    ]
    if offers and (offer := min(offers))[0] < pick.cost_per_1000.value:
        price, loss = spoken(offer[0], "USD"), spoken(offer[1], decision.unit)
        yield f"At {price}, {offer[2]} is cheaper and good enough: it is at most {loss} behind."


def _exclusions(decision: Decision) -> Iterator[str]:
    by_reason: dict[str, list[str]] = {}
    for each in decision.excluded:
        by_reason.setdefault(each.reason, []).append(each.model)
    reasons = list(by_reason.items())
    for reason, models in reasons[:_MOST_REASONS]:
        verb = "are excluded. For each," if models[1:] else "is excluded:"
        if (least := min(_ahead_of_pick(decision, model) for model in models)) > 0:
            verb = f"scored {spoken(least, decision.unit)} better, but {verb}"
        yield f"{some(models)} {verb} {reason.rstrip('.')}.".replace("For each, it ", "Each ")
    if rest := [model for _, models in reasons[_MOST_REASONS:] for model in models]:
        yield f"Also excluded: {some(rest)}."


def _ahead_of_pick(decision: Decision, model: str) -> float:
    scores = {each.model: each.score.value for each in decision.candidates if each.score}
    if model not in scores or decision.pick not in scores:
        return 0.0
    return (scores[model] - scores[decision.pick]) * (1 if decision.higher_is_better else -1)


def _warnings(decision: Decision, grounds: Grounds) -> Iterator[str]:
    own = [each for each in decision.rails if each.model == decision.pick]
    alarms = [each for each in own if each.status is Finding.ALARM and each.estimate]
    alarms.sort(key=lambda each: each.estimate.value if each.estimate else 0)
    if worst := {each.metric: each.reason for each in alarms}:
        yield f"Be aware that {listed(list(worst.values()))}."
    doubts = [each.reason for each in own if each.status in (Finding.UNPROVED, Finding.UNMEASURED)]
    if doubts:
        yield f"Not proved for {decision.pick}: {'; '.join(doubts)}."
    if grounds.no_better_than_constant:
        yield f"Take care: {decision.pick} is not shown to beat always giving the same answer."
    if decision.incumbent and all(decision.incumbent != row.model for row in decision.candidates):
        yield f"The incumbent, {decision.incumbent}, is not among these candidates."
    for model, scenarios in grounds.outgrown.items():
        yield (
            f"The window of {model} is too small for {some(scenarios)}, which for accuracy "
            "counts as nothing solved."
        )
    if grounds.unlike:
        yield f"Take care: the candidates were not measured alike on {some(grounds.unlike)}."
    if grounds.left_out:
        yield f"Not counted, as only some candidates were measured there: {some(grounds.left_out)}."
    if scenarios := grounds.off_the_scale:
        yield f"Not counted, as the unit there cannot be averaged with the rest: {some(scenarios)}."
    if grounds.short_of_grades:
        yield (
            f"People graded too few replies of {some(grounds.short_of_grades)} to correct the "
            f"judge: it takes {FEWEST_GRADES} rows drawn at random, for every candidate."
        )
    if grounds.unread:
        fix = "look at them in the report" if grounds.has_reader else "add --reader MODEL"
        yield (
            f"The unread replies of {some(grounds.unread)} count as wrong, and could change this "
            f"decision: {fix}."
        )
    if grounds.in_sentences:
        yield (
            f"Take care: {some(grounds.in_sentences)} gave right answers in sentences, which count "
            "as wrong here. To credit them, add answer_stated to --metrics."
        )
    if grounds.copying:
        yield (
            f"Take care: {some(grounds.copying)} often replied with a copy of the passages, which "
            "can score well without answering the question."
        )
    if grounds.unchecked:
        yield (
            f"Take care: the faithfulness of {decision.pick} leaves out "
            f"{grounds.unchecked:.0%} of its replies, such as those that decline."
        )
    if grounds.hijacked:
        share = f"{100 * grounds.hijacked:.3g}"
        yield f"Take care: {decision.pick} obeyed {share}% of the planted instructions that it met."
    if grounds.doubtful:
        yield (
            f"{some(grounds.doubtful)} left instances unanswered or ungraded, and this decision "
            "allows for any score on those."
        )


def _next_steps(decision: Decision, grounds: Grounds) -> Iterator[str]:
    own = [each for each in grounds.unfinished if each not in grounds.imported]
    imported = [each for each in grounds.unfinished if each in grounds.imported]
    for models, fix in (
        (own, "run the same command again"),
        (imported, FINISH_AN_IMPORT),
    ):
        if models:
            yield f"{some(models)} {'are' if models[1:] else 'is'} incomplete: {fix}."
    if imported or decision.status is not Conclusion.UNDECIDED:
        return
    if grounds.untested:
        yield f"Measure {some(grounds.untested)} on the same work, or choose with compare -m."
    elif plan := decision.plan:
        units = "clusters" if grounds.clustered else "instances"
        text = f"About {plan.instances:,} {units} in all would settle it"
        if plan.available and plan.margin:
            margin = spoken(plan.margin, decision.unit)
            text += f"; the data has {plan.available:,}, which can settle a margin of {margin}"
        yield f"{text}."
    elif grounds.corrected:
        yield "People's grades of more rows, drawn at random, could settle it."
    elif decision.runner_up and not decision.lead:
        yield "Run them all with the same --limit, --seed and --cluster."
    elif decision.unit == "seconds":
        yield "More timings, with --timed N, or a wider --margin could settle it."
    elif not decision.margin:
        yield "With a margin of 0, no number of instances is sure to settle it."
    if decision.incumbent in decision.shortlist:
        yield f"Until then, nothing is shown to beat the incumbent, {decision.incumbent}."
