"""Reading the calls that each row expects."""

from collections.abc import Sequence

from holist.core.errors import suggestion
from holist.core.streams import stored
from holist.data.tables.table import Row, Table, abbreviated
from holist.scenarios.files.spec import Layout
from holist.scenarios.files.structured.json_cells import json_value
from holist.scenarios.files.structured.schemas import how_it_breaks, with_required_nulls
from holist.scenarios.files.tools.offers import Offer
from holist.text.calls import calls_as_text, calls_in_log

_SHAPE = 'Write [{"name": ..., "arguments": {...}}], or [] where no call is right.'


def read_calls(table: Table, layout: Layout, answers: Sequence[list[str]]) -> Sequence[list[str]]:
    """Several columns of answers are several right lists of calls."""

    def read(row: Row, text: str) -> str:
        answer = f"the answer '{abbreviated(text)}'"
        if (calls := calls_in_log(text)) is None:
            raise table.error(row, f"{answer} is {_why_not(text)}")
        for call in (each for each in calls if each.parsed is None):
            raise table.error(
                row, f"the arguments of {abbreviated(call.name)} are not a JSON object. {_SHAPE}"
            )
        for call in (each for each in calls if each.is_ambiguous):
            raise table.error(
                row, f"the arguments of {abbreviated(call.name)} have a name twice. Remove one."
            )
        return calls_as_text(calls)

    pairs = zip(table.rows, answers, strict=True)
    return stored([read(row, text) for text in texts] for row, texts in pairs)


def check_offered(table: Table, row: Row, answers: Sequence[str], offer: Offer) -> None:
    """A model that keeps to its tools must be able to be right."""
    tools = {each.name: each for each in offer.to(row)}
    for call in (each for text in answers for each in calls_in_log(text) or ()):
        expects = f"it expects a call to {abbreviated(call.name)}"
        if call.name not in tools:
            advice = suggestion(call.name, tools) or "Add it to the tools, or mend the answer."
            raise table.error(row, f"{expects}, which is not offered. {advice}")
        given = {key: value for key, value in (call.parsed or {}).items() if value is not None}
        schema = tools[call.name].parameters
        # A null may stand for an argument that is left out, and the other way round.
        given = with_required_nulls(given, schema)
        if how_it_breaks(call.parsed, schema) and (problem := how_it_breaks(given, schema)):
            raise table.error(
                row, f"{expects} that breaks its schema ({problem}). Mend one or the other."
            )


def _why_not(text: str) -> str:
    try:
        if text.startswith(("[", "{")):
            json_value(text)
    except ValueError as error:
        return str(error)
    return f"not a list of calls. {_SHAPE}"
