"""What may leave a private evaluation. Whatever is not listed here is withheld."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from holist.core.evaluation import Evaluation
from holist.core.hashing import digest
from holist.core.results import Cell
from holist.store.store import StoredEvaluation

_ROW_FIELDS = frozenset(
    """scenario model run_id instance_id split sub_split trial perturbation status scores
    confidence latency shortened human_grade agrees episode hijacked at_token_limit""".split()
)
_CELL_DETAILS = frozenset(
    """near_misses
    groups prompt_variants bounds judging without_confidence drop net_drop changed perturbations
    noise noisy constant same_answer_share debiased agreement unread in_sentences human_grades
    corrected ranked_by classifier energy_basis cost_per_1000
    wrong_calls records grounding hijack_rate under_attack not_exposed prompt_tokens""".split()
)
_RECIPE_PARTS = frozenset(
    """scenario version tags arguments data_checksum sample trials repeats group prompt_variants
    strategy own_metrics perturbations lexicons scorers judging stopping imported
    metrics reader candidate cluster columns agent checkers""".split()
)
_WITHHELD_ERROR = "the message is withheld, since the evaluation is private"


def may_quote(evaluation: Evaluation) -> bool:
    """Whether what has no list of its own may be shown: images, ballots, and notes on a card."""
    return not evaluation.private


def private_scenarios(stored: Iterable[StoredEvaluation]) -> set[str]:
    return {each.evaluation.scenario for each in stored if not may_quote(each.evaluation)}


def shown_row(evaluation: Evaluation, row: dict[str, Any]) -> dict[str, Any]:
    """A field that is withheld is left empty, so that every row has the same columns."""
    if may_quote(evaluation):
        return row
    blanks: dict[str, Any] = {
        name: [] if isinstance(value, list) else None for name, value in row.items()
    }
    listed = {name: row[name] for name in row.keys() & _ROW_FIELDS}
    return blanks | listed | {"error": row["error"] and _WITHHELD_ERROR}


def shown_cell(evaluation: Evaluation, cell: Cell) -> Cell:
    if may_quote(evaluation):
        return cell
    return replace(cell, details={k: v for k, v in cell.details.items() if k in _CELL_DETAILS})


def privacy_notes(evaluation: Evaluation, accuracy: Cell) -> list[str]:
    """A group's name is a cell of the data, and may even be the label."""
    if may_quote(evaluation) or "groups" not in accuracy.details:
        return []
    column = accuracy.details["groups"]["column"]
    shown = f"the values of '{column}'" if column else "the names of its groups"
    return [
        f"This evaluation is private, but {shown} appear in every report, beside each group's "
        "score. If they are secret, run it without groups into a new --out folder."
    ]


def shown_recipe(evaluation: Evaluation) -> Mapping[str, Any]:
    """A part that is withheld leaves its digest, by which two recipes can still be told apart."""
    return {
        name: part if may_quote(evaluation) or name in _RECIPE_PARTS else digest(part, 16)
        for name, part in evaluation.recipe.items()
    }


def shown_error(evaluation: Evaluation, error: str | None) -> str | None:
    """A server's error can quote the prompt."""
    return error if may_quote(evaluation) else _WITHHELD_ERROR


def shown_command(evaluation: Evaluation) -> str:
    """A command can quote the labels or the prompt."""
    return evaluation.command if may_quote(evaluation) else ""
