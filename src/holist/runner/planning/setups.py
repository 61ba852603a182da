"""Whether each prompt and setting that was given takes effect in the plans."""

from collections.abc import Sequence
from dataclasses import replace

from holist.core.adaptation import Method
from holist.core.candidates import WRITING, Candidate, own_marks
from holist.core.errors import UsageError
from holist.core.models.requests import Score, Window
from holist.runner.planning.plan import Plan
from holist.scenarios.targets import DATA_FILE

_CALLED = {
    "system": "A system prompt",
    "prompt": "A prompt template",
    "temperature": "The temperature",
    "top_p": "Top-p",
}


def with_setup_notes(plan: Plan, candidate: Candidate) -> Plan:
    """Says where one of several targets passes over what was given."""
    evaluation, idle = plan.evaluation, _idle(plan, candidate)
    notes = [f"{_CALLED[name]} has no effect here: {why}." for name, why in idle.items()]
    if "temperature" in own_marks(evaluation.recipe) and evaluation.adaptation.temperature:
        sampled = f"It was asked to sample, at temperature {candidate.own.temperature:g}."
        notes = notes if "temperature" in idle else [sampled, *notes]
    return replace(plan, evaluation=replace(evaluation, notes=(*evaluation.notes, *notes)))


def check_setups(candidates: Sequence[Candidate], plans: Sequence[Plan]) -> None:
    """A candidate's own must take effect on some target, and a run's for some candidate too."""
    by_label = {each.label: each for each in candidates}
    groups: dict[tuple[str, str], list[tuple[Plan, str | None]]] = {}
    for plan in plans:
        candidate = by_label[plan.evaluation.model.label]
        idle = _idle(plan, candidate)
        for name in _asked(plan, candidate):
            owner = candidate.label if name in candidate.own.given else ""
            groups.setdefault((name, owner), []).append((plan, idle.get(name)))
    for (name, _), found in groups.items():
        if all(why for _, why in found):
            plan, why = found[0]
            where = f"{plan.evaluation.model.label} on {plan.evaluation.scenario}"
            raise UsageError(f"{_CALLED[name]} has no effect for {where}: {why}. Remove it.")


def _asked(plan: Plan, candidate: Candidate) -> list[str]:
    """A temperature of 0 asks for nothing that scoring does not do."""
    in_an_entry = {"top_p": plan.evaluation.adaptation.top_p}
    asked = in_an_entry | candidate.common.given | candidate.own.given
    return [name for name, value in asked.items() if value]


def _idle(plan: Plan, candidate: Candidate) -> dict[str, str]:
    """Why each that was asked for has no effect."""
    if not plan.items:
        return {}
    adaptation, reasons = plan.evaluation.adaptation, {}
    first = next(iter(plan.items[0].requests), None)
    if isinstance(first, Window | None) or (isinstance(first, Score) and not first.prompt.text()):
        reasons["system"] = "whole texts are scored, with nothing before them"
    if plan.evaluation.recipe["scenario"] != DATA_FILE:
        reasons["prompt"] = "a template is filled from a data file's columns, and this is not one"
    if adaptation.method not in WRITING:
        scored = {Method.LABELS: "labels", Method.LANGUAGE_MODELING: "texts"}
        why = f"the model scores the {scored.get(adaptation.method, 'options')}, and writes nothing"
        reasons |= {"temperature": why, "top_p": why}
    elif not adaptation.temperature:
        reasons["top_p"] = "nothing is sampled without a temperature above 0"
    return {name: reasons[name] for name in _asked(plan, candidate) if name in reasons}
