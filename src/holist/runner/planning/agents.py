"""What a run needs for tools and agents, and what its plans record of them."""

import json
from collections.abc import Sequence
from dataclasses import asdict, replace

from holist.core.adaptation import Confidence
from holist.core.errors import UsageError
from holist.core.hashing import digest
from holist.core.models.endpoint import Model
from holist.runner.planning.helpers import as_helper, signed
from holist.runner.planning.material import Material
from holist.runner.planning.plan import Plan
from holist.scenarios.settings import AGENT_LIMITS
from holist.scenarios.targets import Target


def check_agents(targets: Sequence[Target], user: Model | None, confidence: str) -> None:
    simulated = [each for each in targets if each.benchmark.agent.simulation]
    if user and not simulated:
        raise UsageError("--user has no effect: no target has a simulated user. Remove it.")
    if simulated and not user:
        raise UsageError(
            f"{simulated[0].name} needs a second model to play the customer. Name it with --user."
        )
    if user and not user.info.capabilities.chat:
        raise UsageError(f"{user.info.label} has no chat template, so it cannot be the --user.")
    for target in (each for each in targets if each.benchmark.toolbox):
        if target.benchmark.adaptation.samples > 1:
            raise UsageError(
                f"An agent takes one reply at a time. Remove num_outputs= from {target.name}, and "
                "repeat its episodes with --samples."
            )
        if confidence == Confidence.SAMPLED:
            raise UsageError(
                f"--confidence sampled would take ten more episodes for each of {target.name}'s. "
                "Use --confidence stated."
            )


def as_agent(plan: Plan, material: Material, user: Model | None) -> Plan:
    if not (toolbox := material.toolbox):
        return plan
    rules, evaluation = material.target.benchmark.agent, plan.evaluation
    rules = replace(rules, toolbox=toolbox.identity, tools=tuple(t.name for t in toolbox.tools))
    recipe = {name: getattr(rules, name) for name in AGENT_LIMITS}
    recipe["rules"] = digest(asdict(rules), 16)
    notes = evaluation.notes
    if rules.simulation and user:
        rules = replace(rules, user=as_helper(user.info))
        recipe["user"] = signed(user.info)
        notes = (f"The user is simulated by {user.info.label}.", *notes)
    evaluation = replace(
        evaluation,
        recipe={**evaluation.recipe, "agent": recipe},
        agent=json.loads(json.dumps(asdict(rules))),
        notes=notes,
    )
    return replace(plan, evaluation=evaluation)
