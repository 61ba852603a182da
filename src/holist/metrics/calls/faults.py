"""Pairs the calls that were made with those that were wanted, and says what went wrong."""

import json
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, NamedTuple

from holist.core.models.tools import Call
from holist.metrics.base import Attempt, ItemMetric, register
from holist.text.calls import calls_in_log

_LONGEST_QUOTE = 80


class Reason(StrEnum):
    UNFINISHED = "unfinished"
    NO_CALL = "no call"
    NEEDLESS_CALL = "needless call"
    INVALID_JSON = "invalid JSON"
    WRONG_TOOL = "wrong tool"
    MISSING_CALL = "missing call"
    MISSING_ARGUMENT = "missing argument"
    WRONG_ARGUMENT = "wrong argument"


class Fault(NamedTuple):
    reason: Reason
    detail: str


class Verdict(NamedTuple):
    expected: Sequence[Call]
    """The accepted answer that the attempt came nearest to."""
    fault: Fault | None


@dataclass(frozen=True)
class Wanted:
    """One call that should be made."""

    name: str
    allowed: Mapping[str, Sequence[Any]]
    """Each argument that may be given, with the values to show for it."""
    needed: Collection[str]
    accepts: Callable[[str, Any], bool]
    """Whether a value is right for one of `allowed`."""
    null_is_absent: bool = False

    def faults(self, given: Mapping[str, Any]) -> Iterator[Fault]:
        if self.null_is_absent:
            given = {name: value for name, value in given.items() if value is not None}
        for name in self.needed:
            if name not in given:
                yield Fault(Reason.MISSING_ARGUMENT, f"{self.name} was called without {name}.")
        for name, value in given.items():
            if name not in self.allowed:
                yield self._wrong(name, value, "which was not expected")
            elif not self.accepts(name, value):
                right = " or ".join(map(_quoted, self.allowed[name])) or "nothing"
                yield self._wrong(name, value, f"where {right} was expected")

    def _wrong(self, name: str, value: Any, why: str) -> Fault:
        return Fault(
            Reason.WRONG_ARGUMENT, f"{self.name} was given {name}={_quoted(value)}, {why}."
        )


def find_fault(wanted: Sequence[Wanted], calls: Sequence[Call]) -> Fault | None:
    """None if they pair off, in any order. Each wanted call takes the first that is right."""
    if calls and not wanted:
        return needless(calls[0].name)
    if wanted and not calls:
        return Fault(Reason.NO_CALL, f"No call was made, where {wanted[0].name} was expected.")
    unused: dict[str, list[dict[str, Any]]] = {}
    for call in calls:
        if (arguments := call.parsed) is None:
            return invalid(call)
        unused.setdefault(call.name, []).append(arguments)
    if fault := fault_in_tools([each.name for each in wanted], [each.name for each in calls]):
        return fault
    if not (unmet := [each for each in wanted if not _take(each, unused[each.name])]):
        return None
    nearest = min((list(unmet[0].faults(each)) for each in unused[unmet[0].name]), key=len)
    return nearest[0]


def fault_in_tools(wanted: Sequence[str], called: Sequence[str]) -> Fault | None:
    lacking, extra = Counter(wanted) - Counter(called), Counter(called) - Counter(wanted)
    if lacking and extra:
        detail = f"{next(iter(extra))} was called, where {next(iter(lacking))} was expected."
        return Fault(Reason.WRONG_TOOL, detail)
    for name in lacking or extra:
        counts = f"{called.count(name):,} made and {wanted.count(name):,} expected"
        reason = Reason.MISSING_CALL if lacking else Reason.NEEDLESS_CALL
        return Fault(reason, f"Calls to {name}: {counts}.")
    return None


def _take(wanted: Wanted, unused: list[dict[str, Any]]) -> bool:
    for place, given in enumerate(unused):
        if not any(wanted.faults(given)):
            del unused[place]
            return True
    return False


def needless(name: str) -> Fault:
    return Fault(Reason.NEEDLESS_CALL, f"{name} was called, where no call was expected.")


def invalid(call: Call) -> Fault:
    return Fault(Reason.INVALID_JSON, f"The arguments of {call.name} are not a JSON object.")


def _quoted(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= _LONGEST_QUOTE else f"{text[:_LONGEST_QUOTE]}…"


def accepted_calls(attempt: Attempt) -> list[tuple[Call, ...]]:
    """Each of the instance's answers that is a list of calls."""
    return [each for each in map(calls_in_log, attempt.instance.answers) if each is not None]


@dataclass(frozen=True, kw_only=True)
class CallMetric(ItemMetric):
    """An attempt is right, or else wrong for one reason."""

    verdict: Callable[[Attempt], Verdict | None]
    """None where the instance has no calls for an answer."""


def call_metric(verdict: Callable[[Attempt], Verdict | None]) -> CallMetric:
    """Registers a function under its name, described by its docstring."""

    def measure(attempt: Attempt) -> float | None:
        return None if (found := verdict(attempt)) is None else float(not found.fault)

    def explain(attempt: Attempt) -> dict[str, Any] | None:
        if (found := verdict(attempt)) is None:
            return None
        reason, detail = found.fault or (None, "")
        return {
            "reason": reason and reason.value,
            "expected": [each.to_dict() for each in found.expected],
            "made": [each.to_dict() for each in attempt.calls],
            "detail": detail,
        }

    name, description = verdict.__name__, (verdict.__doc__ or "").partition("\n")[0]
    return register(
        CallMetric(
            name=name, description=description, measure=measure, explain=explain, verdict=verdict
        )
    )
