"""Whether a model made the calls that a data file expects."""

import json
from collections.abc import Sequence

from holist.core.agents import Ending
from holist.core.models.requests import Finish
from holist.core.models.tools import Call
from holist.metrics.base import Attempt, ItemMetric, register
from holist.metrics.calls.faults import (
    Fault,
    Reason,
    Verdict,
    Wanted,
    accepted_calls,
    call_metric,
    fault_in_tools,
    find_fault,
)
from holist.metrics.calls.values import Schema, same_value
from holist.text.calls import resembles_call

_NEARNESS = {Reason.WRONG_ARGUMENT: 1, Reason.MISSING_ARGUMENT: 1, Reason.MISSING_CALL: 2}
_FAR = 3


@call_metric
def call_match(attempt: Attempt) -> Verdict | None:
    """The expected tool calls and no others, in any order, with arguments of the same meaning."""
    if not (accepted := accepted_calls(attempt)):
        return None
    if fault := _unclear(attempt, accepted[0]):
        return Verdict(accepted[0], fault)
    for call in (each for each in attempt.calls if each.is_ambiguous and any(accepted)):
        detail = f"The arguments of {call.name} give one name two values."
        return Verdict(accepted[0], Fault(Reason.INVALID_JSON, detail))
    schemas = {tool.name: tool.parameters for tool in attempt.tools}
    verdicts = (
        Verdict(calls, find_fault([_wanted(c, schemas.get(c.name)) for c in calls], attempt.calls))
        for calls in accepted
    )
    return min(verdicts, key=lambda v: _NEARNESS.get(v.fault.reason, _FAR) if v.fault else 0)


def _tool_match(attempt: Attempt) -> float | None:
    if not (accepted := accepted_calls(attempt)):
        return None
    called = [each.name for each in attempt.calls]
    right = any(not fault_in_tools([each.name for each in calls], called) for calls in accepted)
    return float(right and not _unclear(attempt, accepted[0]))


register(
    ItemMetric(
        name="tool_match",
        description="The expected tools, each as often as expected, whatever their arguments.",
        measure=_tool_match,
    )
)


def _unclear(attempt: Attempt, expected: Sequence[Call]) -> Fault | None:
    """What would otherwise pass for a choice to make no further call."""
    if attempt.ending is not Ending.ANSWERED:
        limit = "steps" if attempt.ending is Ending.STEP_LIMIT else "errors"
        return Fault(Reason.UNFINISHED, f"The agent reached its limit of {limit}.")
    if any(each.finish is Finish.LENGTH and not each.calls for each in attempt.replies[:1]):
        return Fault(Reason.UNFINISHED, "The reply was cut off, and has no call.")
    if not attempt.calls and resembles_call(attempt.spoken, [t.name for t in attempt.tools]):
        reason = Reason.NO_CALL if expected else Reason.NEEDLESS_CALL
        return Fault(reason, "A call was written in the reply's text, where no tool would get it.")
    return None


def _wanted(call: Call, parameters: str | None) -> Wanted:
    schema = Schema.of(json.loads(parameters or "{}"))
    defaults = schema.defaults
    expected = defaults | {k: v for k, v in (call.parsed or {}).items() if v is not None}

    def accepts(name: str, value: object) -> bool:
        return same_value(expected[name], value, schema.member(name))

    return Wanted(
        call.name,
        allowed={name: [value] for name, value in expected.items()},
        needed=[k for k in expected if k not in defaults or not accepts(k, defaults[k])],
        accepts=accepts,
        null_is_absent=True,
    )
