"""What a run's plans record of the model that reads their unread replies."""

from collections.abc import Sequence
from dataclasses import asdict, replace

from holist.adapters.reader import can_be_unread
from holist.core.errors import UsageError
from holist.core.evaluation import NEED_AN_ANSWER
from holist.core.models.endpoint import Model
from holist.runner.planning.helpers import as_helper, signed
from holist.runner.planning.plan import Plan


def with_reader(plan: Plan, reader: Model | None) -> Plan:
    evaluation = plan.evaluation
    scored = any(map(evaluation.measures, NEED_AN_ANSWER))
    if not (reader and scored and can_be_unread(evaluation.adaptation)):
        return plan
    info = reader.info
    evaluation = replace(
        evaluation,
        recipe={**evaluation.recipe, "reader": signed(info)},
        reader=asdict(as_helper(info)),
        notes=(*evaluation.notes, f"{info.label} reads the replies that the rules cannot."),
    )
    return replace(plan, evaluation=evaluation)


def check_reader(plans: Sequence[Plan], reader: Model | None) -> None:
    if reader and not any(plan.evaluation.reader for plan in plans):
        raise UsageError(
            "--reader has no effect: no score here rests on an option, a label, a number or a "
            "short answer that is read from a reply. For free text, use --judge."
        )
