"""A list or an object as a log holds it: in JSON, or as Python prints it."""

import ast
import warnings
from typing import Any

from holist.core.models.tools import AS_WRITTEN

UNREADABLE = (ValueError, TypeError, SyntaxError, RecursionError, MemoryError)


def logged_value(text: str) -> Any:
    """Raises one of `UNREADABLE` for anything else."""
    if not text.startswith(("[", "{")):
        raise ValueError("neither a list nor an object")
    try:
        return AS_WRITTEN.decode(text)
    except ValueError:
        return python_literal(text)


def python_literal(text: str) -> Any:
    with warnings.catch_warnings(action="ignore"):
        return ast.literal_eval(_MissingAsNone().visit(ast.parse(text, mode="eval")))


class _MissingAsNone(ast.NodeTransformer):
    """pandas has its own names for a missing value."""

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return ast.Constant(None) if node.id in ("nan", "NaT") else node
