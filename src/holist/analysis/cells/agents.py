"""What an agent's episodes took: steps, calls, time and money."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from holist.analysis.cells.sample import Found, Sample
from holist.analysis.privacy import may_quote
from holist.core.agents import Ending
from holist.core.evaluation import Evaluation
from holist.core.models.messages import TOOL, Message
from holist.core.models.prices import cost_usd
from holist.core.models.requests import Reply
from holist.core.records import Record
from holist.episodes.outcomes import AgentStep, Outcome

_LONGEST_QUOTED = 120


@dataclass(frozen=True)
class Effort(Record):
    steps: int
    calls: int
    failed_calls: int
    seconds: float | None
    """The model's and the tools', if every step was timed."""
    cost_usd: float | None
    ending: Ending | None


def effort_of(outcome: Outcome, evaluation: Evaluation) -> Effort:
    steps = [each for each in _steps(outcome) if each.answered]
    costs = [cost_usd(evaluation.model.prices, each.replies[0]) for each in steps]
    whole = _as_one(steps) if steps else None
    return Effort(
        steps=len(steps),
        calls=sum(len(each.replies[0].calls) for each in steps),
        failed_calls=sum(each.is_error for each in _results(outcome)),
        seconds=whole.latency if whole else None,
        cost_usd=_total(costs) if steps else None,
        ending=steps[-1].ending if steps else None,
    )


def waits_for_agent(outcome: Outcome) -> Iterator[Reply]:
    """For each answer to the user, one reply that stands for all the steps that led to it."""
    turn: list[AgentStep] = []
    for step in _steps(outcome):
        turn.append(step)
        if step.ends_turn:
            yield from filter(None, [_as_one(turn)])
            turn = []


def measure_efforts(sample: Sample) -> dict[str, Found]:
    if not (sample.evaluation.agent and (scored := sample.scored)):
        return {}
    efforts = [effort_of(each, sample.evaluation) for each in scored.outcomes]
    timed = {i: each.seconds for i, each in enumerate(efforts) if each.seconds is not None}
    return {
        "steps": scored.per_row([each.steps for each in efforts]),
        "tool_calls": scored.per_row([each.calls for each in efforts]),
        "episode_seconds": scored.at([*timed]).per_row([*timed.values()]) if timed else None,
    }


def agent_notes(sample: Sample) -> list[str]:
    """Broken tools would otherwise pass for a weak model."""
    rules, episodes = sample.evaluation.agent, sample.scored.outcomes
    if not (rules and episodes):
        return []
    notes = []
    endings = Counter(_steps(each)[-1].ending for each in episodes)
    limits = {
        Ending.STEP_LIMIT: f"the limit of {rules['max_steps']} steps (--max-steps)",
        Ending.ERROR_LIMIT: f"the limit of {rules['max_errors']} failed calls",
    }
    for ending, limit in limits.items():
        if count := endings[ending]:
            notes.append(f"{count} of {len(episodes)} episodes reached {limit}, with no answer.")
    results = [result for each in sample.originals.outcomes for result in _results(each)]
    if not results:
        notes.append("The model never called a tool.")
    if errors := Counter(each.text for each in results if each.is_error):
        said = " ".join(errors.most_common(1)[0][0].split())[:_LONGEST_QUOTED]
        example = f" The commonest error: {said}" if may_quote(sample.evaluation) else ""
        notes.append(f"{errors.total():,} of {len(results):,} calls failed.{example}")
    return notes


def _steps(outcome: Outcome) -> list[AgentStep]:
    return [each for each in outcome.transcript if isinstance(each, AgentStep)]


def _results(outcome: Outcome) -> list[Message]:
    return [each for step in _steps(outcome) for each in step.then if each.role == TOOL]


def _as_one(steps: Sequence[AgentStep]) -> Reply | None:
    """None unless all were timed."""
    replies = [each.replies[0] for each in steps]
    if (seconds := _total([each.latency for each in replies])) is None:
        return None
    prompt = _total([each.prompt_tokens for each in replies])
    output = _total([each.output_tokens for each in replies])
    return replace(
        replies[-1],
        latency=seconds + sum(each.tool_seconds for each in steps),
        joules=_total([each.joules for each in replies]),
        prompt_tokens=None if prompt is None else round(prompt),
        output_tokens=None if output is None else round(output),
    )


def _total(amounts: Sequence[float | None]) -> float | None:
    """A part would pass for the whole."""
    return None if None in amounts else sum(filter(None, amounts), 0.0)
