"""What a gate gives back, and its JSON form."""

from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING, Any

from holist.analysis.gating.policy import Rule
from holist.core.decision import Decision
from holist.core.records import DOCUMENT_FORMAT, Document, Record, Shown, notebook
from holist.core.results import Estimate

if TYPE_CHECKING:
    import pandas


class Ruling(StrEnum):
    """How a check came out. It is inconclusive if there is too little data to tell."""

    PASS = "pass"
    FAIL = "fail"
    INCONCLUSIVE = "inconclusive"


@dataclass(frozen=True)
class Check(Record):
    """One rule, applied to one scenario and model."""

    number: int
    """The rule's place in the policy, from 1."""
    rule: Rule
    status: Ruling
    reason: str
    scenario: str | None = None
    model: str | None = None
    metric: str | None = None
    estimate: Estimate | None = None
    """The metric; for a rule with `max_drop`, how much worse it is than the baseline's."""
    baseline: str | None = None

    @property
    def passed(self) -> bool:
        """Whether it passed, or was inconclusive where its rule allows that."""
        allowed = self.status is Ruling.INCONCLUSIVE and self.rule.allow_inconclusive
        return self.status is Ruling.PASS or allowed

    def to_dict(self) -> dict[str, Any]:
        estimate = self.estimate.to_dict() if self.estimate else dict.fromkeys(("value", "ci", "n"))
        return {
            "rule": self.number,
            "name": self.rule.title,
            "scenario": self.scenario,
            "model": self.model,
            "baseline": self.baseline,
            "metric": self.metric or self.rule.metric,
            **estimate,
            "status": self.status.value,
            "passed": self.passed,
            "reason": self.reason,
        }


@dataclass(frozen=True, repr=False)
class GateResult(Document, Shown):
    """What `gate` returns. It is true if the gate passed."""

    checks: tuple[Check, ...]
    warnings: tuple[str, ...] = ()
    decision: Decision | None = None
    """Which of the store's candidates to ship. It has no part in whether the gate passes."""

    @property
    def passed(self) -> bool:
        """Whether every check passed."""
        return all(check.passed for check in self.checks)

    def __bool__(self) -> bool:
        """So that `assert holist.gate(...)` can fail."""
        return self.passed

    def to_pandas(self) -> "pandas.DataFrame":
        """A data frame with a row for each check."""
        return notebook().as_frame(check.to_dict() for check in self.checks)

    def to_dict(self) -> dict[str, Any]:
        return {"format": DOCUMENT_FORMAT, "passed": self.passed} | super().to_dict()
