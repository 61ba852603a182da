"""A gate's policy file."""

from pathlib import Path
from typing import Self

from pydantic import Field, model_validator

from holist.data.tomlfile import Strict, read_toml


class Rule(Strict):
    """One `[[rule]]` of a gate's policy file."""

    metric: str
    """A category, which means its headline, or a metric's name."""
    name: str | None = None
    scenario: str | None = None
    model: str | None = None
    min: float | None = None
    max: float | None = None
    interval: bool = False
    """The whole 95% interval must keep within `min` and `max`, and not just the value."""
    baseline: str | None = None
    """The model to compare with, or else the release."""
    release: str | None = None
    max_drop: float | None = Field(None, ge=0)
    """How much worse than the baseline or release the metric may be."""
    prove: bool = True
    """A larger worsening must be ruled out. If false, only an alarm fails the rule."""
    allow_inconclusive: bool = False

    @model_validator(mode="after")
    def _check(self) -> Self:
        limited = self.min is not None or self.max is not None
        against = self.baseline is not None or self.release is not None
        if limited and (against or self.max_drop is not None):
            raise ValueError("Put min and max in one rule, and baseline and max_drop in another")
        if not limited and not (against and self.max_drop is not None):
            raise ValueError("A rule needs min or max, or else max_drop with baseline or release")
        if limited and not self.prove:
            raise ValueError("prove = false is for max_drop. min and max already go by the value")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError("min is above max, so nothing could pass. Swap them")
        if self.baseline is not None and self.baseline == self.model and self.release is None:
            raise ValueError("A model cannot be its own baseline. Name another model, or a release")
        return self

    @property
    def requirement(self) -> str:
        if self.max_drop is not None:
            against = [self.baseline, self.release and f"release {self.release}"]
            most = f"at most {self.max_drop:g} worse than {' in '.join(filter(None, against))}"
            return most + ("" if self.prove else ", by alarm")
        limits = [f"{sign} {limit:g}" for sign, limit in self._limits if limit is not None]
        return " and ".join(limits) + (" across the interval" if self.interval else "")

    @property
    def title(self) -> str:
        return self.name or f"{self.metric} {self.requirement}"

    @property
    def _limits(self) -> list[tuple[str, float | None]]:
        return [("at least", self.min), ("at most", self.max)]


class _Policy(Strict):
    rule: list[Rule] = Field(min_length=1)


def read_policy(path: Path) -> list[Rule]:
    return read_toml(path, _Policy).rule
