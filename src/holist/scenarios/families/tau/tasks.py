"""A shop's tasks, from either generation of the benchmark."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from holist.core.agents import NO_STATE
from holist.core.instances import Instance, facts
from holist.scenarios.families.tau.toolbox import DatabaseTools

_PARTS = {"DB", "COMMUNICATE", "NL_ASSERTION"}
_HEADINGS = {
    "reason_for_call": "Reason for call",
    "known_info": "Known info",
    "unknown_info": "Unknown info",
    "task_instructions": "Task instructions",
}


@dataclass(frozen=True)
class Task:
    id: str
    instruction: str
    """For the simulated user alone."""
    actions: Sequence[tuple[str, Mapping[str, Any]]]
    """The reference's calls."""
    outputs: Sequence[str] = ()
    """What the agent must say."""
    assertions: Sequence[str] = ()
    """What a judge must find true."""

    def as_instance(self, toolbox: DatabaseTools) -> Instance:
        state = NO_STATE
        for name, arguments in self.actions:
            # A few of the reference's calls fail, as they do in the benchmark.
            state = toolbox.call(name, arguments, state).state or state
        goal = facts(changes=json.loads(state), outputs=self.outputs, assertions=self.assertions)
        return Instance(self.instruction, id=f"id{self.id}", facts=goal, tools=toolbox.tools)


def in_episodes(episodes: Iterable[Mapping[str, Any]]) -> list[Task]:
    """tau-bench publishes its tasks as code, but each recorded episode has a copy of its own."""
    tasks = {each["task_id"]: each["info"]["task"] for each in episodes}
    return [
        Task(
            str(number),
            task["instruction"],
            [(each["name"], each["kwargs"]) for each in task["actions"]],
            task["outputs"],
        )
        for number, task in sorted(tasks.items())
    ]


def in_tau2_file(content: Any) -> list[Task]:
    """It is a list of tasks, or the results of a run, which have theirs."""
    return list(map(_tau2_task, content["tasks"] if isinstance(content, dict) else content))


def _tau2_task(task: Mapping[str, Any]) -> Task:
    criteria, user = task["evaluation_criteria"], task["user_scenario"]
    basis = set(criteria["reward_basis"])
    if "DB" not in basis or basis - _PARTS:
        raise ValueError(f"task {task['id']} has a reward_basis that holist cannot score")
    if task.get("initial_state"):
        raise ValueError(f"task {task['id']} has an initial_state, which holist cannot set")
    told = user["instructions"]
    parts = {"Persona": user.get("persona")}
    if isinstance(told, str):
        parts["Instructions"] = told
    else:
        parts |= {heading: told.get(key) for key, heading in _HEADINGS.items()}
    return Task(
        task["id"],
        "\n\n".join(f"{heading}:\n{text}" for heading, text in parts.items() if text),
        [(each["name"], each["arguments"]) for each in criteria["actions"] or ()],
        criteria.get("communicate_info") or () if "COMMUNICATE" in basis else (),
        criteria.get("nl_assertions") or () if "NL_ASSERTION" in basis else (),
    )
