"""Reading one cell as text, a list or a conversation."""

import ast
import json
import re
import warnings

from holist.core.models.messages import Message
from holist.data.tables.records import TooDeepError, as_cell
from holist.data.tables.table import Cell

_LONGEST_LITERAL = 1 << 20
_STRING = r"""'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*\""""
_SQUAD_ANSWERS = re.compile(
    rf"""\{{.*?["']text["']: (?:array\()?(\[(?:{_STRING}|[\s,])*\])""", re.DOTALL
)
_ROLES = {
    **dict.fromkeys(("user", "human"), "user"),
    **dict.fromkeys(("assistant", "gpt", "model"), "assistant"),
    **dict.fromkeys(("system", "developer"), "system"),
}


def text_of(cell: Cell) -> str:
    if isinstance(cell, str):
        return cell
    if isinstance(cell, list) and all(isinstance(each, str) for each in cell):
        return "\n".join(map(str, cell))
    return json.dumps(cell, ensure_ascii=False)


def tidy(text: str) -> str:
    return " ".join(text.split())


def structured(cell: Cell) -> Cell:
    """A list that a CSV holds as JSON, or as pandas prints it. Any other cell as it is."""
    if not (
        isinstance(cell, str) and cell.lstrip().startswith("[") and cell.rstrip().endswith("]")
    ):
        return cell
    try:
        return as_cell(json.loads(cell, parse_float=str, parse_int=str))
    except (ValueError, RecursionError, TooDeepError):
        pass
    if len(cell) > _LONGEST_LITERAL:
        return cell
    # numpy prints ['a' 'b'], which Python would read as the one string 'ab'.
    strings = re.findall(_STRING, cell)
    only_strings = not re.sub(_STRING, "", cell).strip("[], \n")
    try:
        with warnings.catch_warnings(action="ignore"):
            literal = f"[{','.join(strings)}]" if only_strings else cell.strip()
            return as_cell(ast.literal_eval(literal))
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError, TooDeepError):
        return cell


def list_of(cell: Cell, separator: str | None = None) -> list[str]:
    """A cell's non-empty values."""
    return list(filter(None, values_in_place(cell, separator)))


def values_in_place(cell: Cell, separator: str | None = None) -> list[str]:
    """With the empty ones too, since a position may be what an answer names."""
    if isinstance(cell, str):
        values = cell.split(separator) if separator else [cell]
    else:
        items = cell.values() if isinstance(cell, dict) else cell
        values = [text_of(e.get("text", e) if isinstance(e, dict) else e) for e in items]
    return [value.strip() for value in values]


def answers_in(cell: Cell, separator: str | None = None) -> list[str]:
    """`[1, 2]` may well be the answer itself, so text is a list only if it holds quoted answers."""
    if isinstance(cell, str) and "answer_start" in cell and (texts := _SQUAD_ANSWERS.match(cell)):
        cell = texts[1]
    if isinstance(cell, str) and re.match(r"""\s*\[\s*["']""", cell):
        cell = structured(cell)
    return list_of(cell, separator)


def role_of(message: dict[str, Cell]) -> str | None:
    return _ROLES.get(text_of(message.get("role", message.get("from", ""))).strip().lower())


def conversation(cell: Cell) -> list[Message] | None:
    """The turns of a list of chat messages, or None if the cell is not one."""
    messages = structured(cell)
    if not isinstance(messages, list) or not messages:
        return None
    turns = []
    for message in messages:
        if not isinstance(message, dict):
            return None
        role, content = role_of(message), message.get("content", message.get("value"))
        if role is None or content is None:
            return None
        if isinstance(content, list) and any(
            isinstance(p, dict) and "text" not in p for p in content
        ):
            return None
        text = content if isinstance(content, str) else "\n".join(list_of(content))
        turns.append(Message(role, text))
    return turns
