"""`--context`: each row's passages, and whether they hold its answer."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

from holist.core.errors import UsageError
from holist.core.instances import UNANSWERABLE
from holist.data.tables.table import Cell, Row, Table, abbreviated, name_key
from holist.scenarios.files.cells import answers_in, structured, text_of, tidy
from holist.scenarios.files.spec import Layout
from holist.scenarios.files.template import Template

LABEL = "unanswerable"
"""What a row that has no answer is, where the answers are labels."""
HOW_TO_MARK = f'If its passages do not hold the answer, write "{LABEL}".'
_HOW_TO_RECOGNISE = "--metrics all,abstention"
_ROWS_SEARCHED = 10_000
_NAMES = "context contexts passages retrieved_context retrieved_contexts documents chunks".split()
_MAKE_CLAIMS = ("qa", "number", "summary", "open")
_TEXTS = ("text", "content", "page_content", "passage")
_LIST = re.compile(r"""\s*\[\s*(?:["'{]|\]\s*$)""")
_MARKER = re.compile(
    r"unanswerable|not answerable|no answer|cannot ?answer|can(?:not|'t) be answered|"
    r"not (?:found |stated |given )?in (?:the )?(?:context|passages?|documents?|text)"
)
_FLAGS = {"answerable": False, "unanswerable": True, "impossible": True}
"""What a column says of a row with no answer. Its name may start with `is`."""
_TRUTH = dict.fromkeys(("true", "yes", "y", "1", "1.0"), True)
_TRUTH |= dict.fromkeys(("false", "no", "n", "0", "0.0"), False)


def with_context_columns(table: Table, layout: Layout) -> Layout:
    """The layout with those columns checked, and under their own names."""
    if not layout.marks_unanswerable:
        return layout
    context = table.all_columns(layout.context, "--context")
    if len(set(context)) < len(context):
        raise UsageError("--context names a column twice. Name each once.")
    in_prompt = Template.parse(layout.prompt, table).columns if layout.prompt else ()
    for column in filter(in_prompt.__contains__, context):
        raise UsageError(
            f"--prompt has {{{column}}}, and --context puts those passages before the prompt, so "
            f"they would be sent twice. Remove {{{column}}}."
        )
    for flag in ("input", "target", "choices", "replies"):
        own = table.all_columns(getattr(layout, flag), f"--{flag}")
        for column in filter(own.__contains__, context):
            raise UsageError(f"'{column}' holds passages, so it cannot be --{flag} too.")
    flags = [c for c in table.columns if _flag(c) in _FLAGS]
    targets = table.all_columns(layout.target, "--target")
    answerable = next((each for each in flags if each not in targets), None)
    return replace(layout, context=context, answerable=answerable)


def passages_in(table: Table, row: Row, columns: Sequence[str]) -> tuple[str, ...]:
    def text(given: Cell) -> str:
        if (found := _passage(given)) is None:
            raise table.error(
                row,
                f"the passage '{abbreviated(text_of(given))}' has no text. Make it a string, or an "
                "object with text, content or page_content.",
            )
        return found

    texts = (text(each) for column in columns for each in _listed(table, row, column))
    return tuple(filter(str.strip, texts))


def is_marker(answer: str) -> bool:
    plain = tidy(unicodedata.normalize("NFKC", answer).replace("_", " ")).casefold()
    return answer == UNANSWERABLE or bool(_MARKER.fullmatch(plain.strip(".[]<>() ")))


def lacks_an_answer(table: Table, row: Row, layout: Layout, answers: Sequence[str]) -> bool:
    """A column that says so outranks the answer, which may well be the words "no answer"."""
    column = layout.answerable
    if column and (said := text_of(row.cells.get(column, "")).strip()):
        if said.casefold() not in _TRUTH:
            raise table.error(row, f"its {column} is '{abbreviated(said)}'. Write true or false.")
        return _TRUTH[said.casefold()] == _FLAGS[_flag(column)]
    # Among options, such words are one like any other.
    return bool(answers) and not layout.choices and all(map(is_marker, answers))


def remarks_on_passages(table: Table, layout: Layout) -> list[str]:
    """It reads every row's, and so checks them."""
    if not layout.context:
        found = [column for column in table.columns if name_key(column) in _NAMES]
        found = found if layout.task in _MAKE_CLAIMS else []
        hint = "To measure the replies' faithfulness to the passages, add --context {}."
        return [hint.format(column) for column in found[:1] if column not in layout.target]
    bare = [row.place for row in table.rows if not passages_in(table, row, layout.context)]
    if len(bare) == len(table.rows):
        raise UsageError(
            f"{table.name} has no passage in '{layout.context[0]}'. Check --context. For an "
            f"application that finds its own, replace it with {_HOW_TO_RECOGNISE}."
        )
    others = f", like {len(bare) - 1:,} more rows" if bare[1:] else ""
    return [f"The row at {place} has no passages{others}." for place in bare[:1]]


def remarks_on_markers(table: Table, layout: Layout) -> list[str]:
    """Where they are about to be read as answers like any other."""
    if layout.marks_unanswerable or not layout.target or layout.task not in _MAKE_CLAIMS:
        return []
    cells = (row.cells.get(layout.target[0], "") for row in islice(table.rows, _ROWS_SEARCHED))
    flagged = any(_flag(c) in _FLAGS for c in table.columns if c not in layout.target)
    if not (flagged or any(is_marker(each) for cell in cells for each in answers_in(cell))):
        return []
    return [
        "Some rows seem to be marked as unanswerable. To read them so, and credit a reply that "
        f"declines there, add {_HOW_TO_RECOGNISE}."
    ]


def _flag(column: str) -> str:
    return name_key(column).removeprefix("is").removeprefix("_")


def _listed(table: Table, row: Row, column: str) -> list[Cell]:
    cell = row.cells.get(column, "")
    if not isinstance(cell, str):
        return cell if isinstance(cell, list) else [cell]
    if cell.lstrip().startswith("{"):
        # An object with no text is itself the passage, as a product's data may be.
        alone = structured(f"[{cell}]")
        return alone if isinstance(alone, list) and all(map(_passage, alone)) else [cell]
    if not _LIST.match(cell):
        return [cell]
    if not isinstance(listed := structured(cell), list):
        problem = f"its {column} is not a valid list. Check its quotes, commas and brackets."
        raise table.error(row, problem)
    return listed


def _passage(given: Cell) -> str | None:
    if not isinstance(given, dict):
        return given if isinstance(given, str) else None
    if not isinstance(text := next((given[key] for key in _TEXTS if key in given), None), str):
        return None
    about = given.get("metadata")
    title = given.get("title") or (about.get("title") if isinstance(about, dict) else "")
    return f"{text_of(title)}\n{text}" if title and text.strip() else text
