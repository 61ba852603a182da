"""The calculator that both shops have."""

import ast
import math
import operator
from collections.abc import Callable
from typing import Annotated

from holist.scenarios.families.tau.database import Database
from holist.scenarios.families.tau.toolbox import text

_CHARACTERS = frozenset("0123456789+-*/(). ")
_LONGEST = 500
_OPERATORS: dict[type, Callable[..., float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Pow: math.pow,
    ast.UAdd: operator.pos,
    ast.USub: operator.neg,
}


def calculate(
    _: Database,
    expression: Annotated[str, text("Numbers, + - * / and brackets, as in '(120 - 45.5) * 2'.")],
) -> str:
    """Works out a sum, to two decimal places."""
    if not _CHARACTERS.issuperset(expression):
        raise ValueError("invalid characters in expression")
    if len(expression) > _LONGEST:
        raise ValueError(f"the expression has over {_LONGEST} characters")
    try:
        # Adding zero drops the sign of a negative zero.
        return str(round(_value(ast.parse(expression.strip(), mode="eval").body), 2) + 0.0)
    except (SyntaxError, RecursionError, MemoryError):
        raise ValueError("invalid syntax") from None


def _value(node: ast.expr) -> float:
    """In floats, so that a tower of powers overflows at once."""
    match node:
        case ast.Constant(int(number) | float(number)):
            return float(number)
        case ast.UnaryOp(sign, operand):
            return _OPERATORS[type(sign)](_value(operand))
        case ast.BinOp(left, sign, right):
            return _OPERATORS[type(sign)](_value(left), _value(right))
    raise SyntaxError
