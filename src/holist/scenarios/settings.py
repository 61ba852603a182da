"""The keys that any run entry takes, beside its scenario's own arguments."""

# ruff: noqa: RUF009 (each default is a descriptor, which holds no record's value)

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

from holist.core.adaptation import Adaptation, Method
from holist.core.agents import Agent
from holist.core.errors import UsageError
from holist.core.instances import TEST, VALID
from holist.options.base import declared, given_in
from holist.options.kinds import Count, NameList, Text
from holist.options.run import EntryDefaults


@dataclass(kw_only=True)
class EntrySettings(EntryDefaults):
    """Its own fields are the keys that have no flag."""

    outputs: Count = Count(key="num_outputs")
    eval_split: Text = Text(choices=(VALID, TEST))
    own_metrics: NameList = NameList()

    @classmethod
    def read(cls, pairs: Mapping[str, str]) -> Self:
        """Keys that are no settings are passed over."""
        given = [each for each in declared(cls).values() if each.key in pairs]
        return cls(**{each.name: each.from_entry(pairs[each.key]) for each in given})

    def spelt(self) -> dict[str, str]:
        options, given = declared(type(self)), given_in(self, type(self))
        return {options[name].key: options[name].as_entry(value) for name, value in given.items()}


SETTINGS = tuple(option.key for option in declared(EntrySettings).values())
LIMIT, SHOTS = EntrySettings.limit.key, EntrySettings.shots.key
SAMPLES = EntrySettings.samples.key
PERTURBATIONS = EntrySettings.perturbations.key
GENERATES = (Method.GENERATION, Method.JOINT)


AGENT_LIMITS = ("max_steps", "tool_timeout", "max_result")


def limited(agent: Agent, settings: EntrySettings) -> Agent:
    return replace(agent, **{k: v for k in AGENT_LIMITS if (v := getattr(settings, k))})


def adapt(adaptation: Adaptation, settings: EntrySettings, given: Mapping[str, str]) -> Adaptation:
    """An option passes over a scenario that cannot use it. The entry's own key is refused."""
    wanted: dict[str, Any] = {
        "shots": settings.shots,
        "max_tokens": settings.max_tokens,
        "chat_max_tokens": settings.max_tokens,
        "temperature": settings.temperature,
        "top_p": settings.top_p,
        "samples": settings.outputs,
    }
    # Labels are generated too, by any model that cannot score them.
    generates = adaptation.method in (*GENERATES, Method.LABELS, Method.RANKING)
    unusable = ["num_outputs"] if adaptation.method is Method.RANKING else []
    if not generates:
        unusable = [
            "max_tokens",
            "temperature",
            "top_p",
            "num_outputs",
            *([SHOTS] if settings.shots else []),
        ]
    if refused := [key for key in unusable if key in given]:
        raise UsageError(f"{refused[0]} has no effect on {adaptation.method}. Remove it.")
    changes = {field: value for field, value in wanted.items() if value is not None}
    return replace(adaptation, **changes) if generates else adaptation
