"""From RULER's results to each candidate's score against length."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from statistics import fmean

import numpy as np

from holist.analysis.cells.scores import Scores
from holist.core.entries import format_entry, parse_entry
from holist.core.errors import listed
from holist.core.evaluation import Category
from holist.core.hashing import digest
from holist.core.long_context import RULER, THRESHOLD, AtLength, LengthCurve
from holist.core.results import Cell, Estimate
from holist.options.run import EntryDefaults
from holist.scenarios.families.ruler.tasks import TASKS
from holist.stats.means import mean_share
from holist.text.figures import some

_VARY_WITHIN_A_CURVE = ("task", "length", "path", EntryDefaults.limit.key)
_NEAR_ENOUGH = 0.15
_A_PARAGRAPH = 200
"""Filler comes in whole lines and paragraphs, so any prompt can be so many tokens short."""
_PERHAPS_CUT = 0.5
"""No tokenizer that was measured needs so small a share of the estimate."""
_ROUNDING = 1e-9
_ByTask = Mapping[str, Scores]


def length_curves(scores: Iterable[Scores]) -> tuple[LengthCurve, ...]:
    """Of two results for one task and length, the later one counts."""
    runs = [
        (each, _settings(each)) for each in scores if each.result.recipe.get("scenario") == RULER
    ]
    alike: dict[tuple[str, str], dict[int, dict[str, Scores]]] = {}
    for each, settings in runs:
        result = each.result
        others = [theirs for other, theirs in runs if other.result.model == result.model]
        named = {k: v for k, v in settings.items() if any(v != theirs.get(k) for theirs in others)}
        named |= parse_entry(result.scenario)[1]
        rest = {key: named[key] for key in sorted(named) if key not in _VARY_WITHIN_A_CURVE}
        variant = format_entry("", rest).removeprefix(":")
        lengths = alike.setdefault((result.model, variant), defaultdict(dict))
        lengths[result.recipe["arguments"]["length"]][result.recipe["arguments"]["task"]] = each
    return tuple(curve for key, lengths in alike.items() for curve in _curves(*key, lengths))


def _settings(scores: Scores) -> dict[str, str]:
    """What can move a score, besides the data. A text may be private, and is hashed."""
    if not (evaluation := scores.evaluation):
        return {}
    found = dict(evaluation.recipe["adaptation"])
    task = TASKS[evaluation.recipe["arguments"]["task"]]
    if (found["max_tokens"], found.pop("chat_max_tokens", 0)) == (
        task.reply_tokens,
        task.chat_tokens,
    ):
        del found["max_tokens"]
    found |= {"model": evaluation.model.identity, "strategy": evaluation.recipe.get("strategy")}
    return {
        k: str(v) if isinstance(v, int | float) else digest(v, 6) for k, v in found.items() if v
    }


def _curves(model: str, variant: str, found: Mapping[int, _ByTask]) -> Iterator[LengthCurve]:
    """A mean has the same tasks at each length, so those run at others get other curves."""
    at_a_length = [frozenset(found[length]) for length in sorted(found)]
    with_a_task = [
        frozenset.intersection(*(each for each in at_a_length if name in each))
        for name in TASKS
        if any(name in each for each in at_a_length)
    ]
    sets = sorted(dict.fromkeys(at_a_length + with_a_task), key=len, reverse=True)
    for chosen in sets:
        tasks = tuple(name for name in TASKS if name in chosen)
        whole = {n: {k: each[k] for k in tasks} for n, each in found.items() if chosen <= {*each}}
        own = f"task={'+'.join(tasks)}" if sets[1:] and len(tasks) < len(TASKS) else ""
        yield _curve(model, ",".join(filter(None, (own, variant))), tasks, whole)


def _curve(
    model: str, variant: str, tasks: tuple[str, ...], found: Mapping[int, _ByTask]
) -> LengthCurve:
    points = tuple(_point(length, tasks, found[length]) for length in sorted(found))
    scored = [(each, each.score.ci) for each in points if each.score and each.score.ci]

    def longest(test: Callable[[AtLength, tuple[float, float]], bool]) -> int | None:
        return max((each.length for each, ci in scored if test(each, ci)), default=None)

    effective = longest(lambda each, _: each.passes)
    surely = longest(lambda each, ci: each.passes and ci[0] * _answered(each) > THRESHOLD)
    perhaps = longest(lambda each, ci: 1 - (1 - ci[1]) * _answered(each) > THRESHOLD)
    summary = _summary(points, len(tasks), effective, surely, perhaps)
    cautions = (*_cautions(points, len(tasks), effective), *_size_cautions(found))
    return LengthCurve(
        model, variant, tasks, points, effective, (surely, perhaps), summary, cautions
    )


def _accuracy(scores: Scores) -> Cell:
    return scores.result.profile[Category.ACCURACY]


def _answered(point: AtLength) -> float:
    assert point.score
    return point.score.n / (point.score.n + point.unanswered)


def _point(length: int, tasks: Sequence[str], found: _ByTask) -> AtLength:
    cells = {name: _accuracy(found[name]) for name in tasks}
    own = {k: Estimate(c.value, c.ci, c.n) for k, c in cells.items() if c.value is not None}
    unanswered = sum(found[name].result.instances - cell.n for name, cell in cells.items())
    reasons = defaultdict(list)
    for name in (each for each in tasks if each not in own):
        reasons[cells[name].missing].append(name)
    if reasons:
        missing = "; ".join(f"{some(names)}: {reason}" for reason, names in reasons.items())
        return AtLength(length, own, missing=missing, unanswered=unanswered)
    values = [found[name].series[str(cell.metric)].parts.values for name, cell in cells.items()]
    weights = np.concatenate([np.full(len(each), 1 / len(each)) for each in values])
    at_worst = fmean(each.value * each.n / found[k].result.instances for k, each in own.items())
    tokens = [cell.details.get("prompt_tokens") for cell in cells.values()]
    return AtLength(
        length,
        own,
        mean_share(np.concatenate(values), weights),
        prompt_tokens=round(fmean(filter(None, tokens))) if all(tokens) else None,
        unanswered=unanswered,
        passes=at_worst > THRESHOLD + _ROUNDING,
    )


def _summary(
    points: Sequence[AtLength],
    tasks: int,
    effective: int | None,
    surely: int | None,
    perhaps: int | None,
) -> str:
    name = "Effective length" + (f" on {tasks} of {len(TASKS)} tasks" if tasks < len(TASKS) else "")
    scored = [each.length for each in points if each.score]
    if not scored:
        return f"{name}: unknown, as no length has a score."
    if effective is None:
        doubt = f" By the intervals, {perhaps:,} might." if perhaps else ""
        return f"{name}: none, as no length from {scored[0]:,} up beats {THRESHOLD}.{doubt}"
    sentences = [f"{name}: {effective:,} tokens{' or more' * (effective == points[-1].length)}."]
    if surely != effective:
        sentences.append(
            f"The intervals are sure only of {surely:,}."
            if surely
            else "The intervals are sure of no length; raise --limit."
        )
    if perhaps and perhaps > effective:
        sentences.append(f"They allow up to {perhaps:,}.")
    if effective == scored[-1] != points[-1].length:
        sentences.append("No greater length has a score.")
    return " ".join(sentences)


def _cautions(points: Sequence[AtLength], tasks: int, effective: int | None) -> Iterator[str]:
    if tasks < len(TASKS):
        yield "The threshold is for the mean of all the tasks, so published lengths do not compare."
    shorter = [each for each in points if each.score and each.length < (effective or 0)]
    if dips := [f"{each.length:,}" for each in shorter if not each.passes]:
        yield f"It falls short at {listed(dips)}, though it passes at a greater length."
    if partial := [f"{each.length:,}" for each in points if each.score and each.unanswered]:
        yield (
            f"Some instances at {listed(partial)} have no reply. They are left out of the score, "
            "and count as wrong against the threshold."
        )


def _size_cautions(found: Mapping[int, _ByTask]) -> Iterator[str]:
    """Where the model's own count of the prompts is far from what they were made to be."""
    shares = {
        (length, name): tokens / (length - TASKS[name].reserved)
        for length, by_task in sorted(found.items())
        for name, scores in by_task.items()
        if (tokens := _accuracy(scores).details.get("prompt_tokens"))
        and abs(length - TASKS[name].reserved - tokens) > _A_PARAGRAPH
    }
    if far := [each for each in shares.values() if abs(each - 1) > _NEAR_ENOUGH]:
        span = " to ".join(dict.fromkeys(f"{each:.0%}" for each in (min(far), max(far))))
        names = [name for (_, name), each in shares.items() if each in far]
        yield (
            f"In this model's tokens, prompts of {some([*dict.fromkeys(names)])} have {span} of "
            "their nominal length. tokenizer= sizes them for one model."
        )
    if cut := [length for (length, _), each in shares.items() if each < _PERHAPS_CUT]:
        yield (
            f"From {cut[0]:,} on, it counted under half of a prompt's tokens. Its server may have "
            "cut them without saying so: check its context size."
        )
