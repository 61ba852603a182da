"""Whether two pieces of LaTeX are the same answer: as HELM rewrites them, and by their meaning."""

import json
import re
from contextlib import suppress
from fractions import Fraction

from holist.metrics.base import Attempt, ItemMetric, match_metric, register
from holist.text.numerals import last_boxed, only_number

_REWRITES = (
    *(("\n", ""), ("\\!", ""), ("\\\\", "\\"), ("tfrac", "frac"), ("dfrac", "frac")),
    *((noise, "") for noise in ("\\left", "\\right", "^{\\circ}", "^\\circ", "\\$")),
)
_UNIT_MARK = "\\text{ "
_WHOLE_NUMBER = r"(?:0|-?[1-9][0-9]*)"
_WORDS = r"\\(?:text|textbf|textrm|mathrm|mbox)\s*\{([^{}]*)\}"
_UNIT = re.compile(r"(?<=[\d}])\s*\\(?:text|mbox)\{\s*([A-Za-z][A-Za-z ./]*)\}(?:\^\{?\d\}?)?$")
_NOT_A_UNIT = re.compile(
    r"\b(?:or|and|not|i|e|pi|[ap]\.?m|hundred|thousand|[bm]illion)\b", re.IGNORECASE
)
_LIST = re.compile(r",(?!(?:\\!|\})?\d{3})(?<!\\,)|^\s*+\(")
_SPACING = re.compile(r"(?<!\\)\\(?:[,;:! ]|q?quad\b|displaystyle\b)|~")


def boxed_answer(text: str) -> str | None:
    r"""What the last complete `\boxed{...}` holds."""
    return text[slice(*box)] if (box := last_boxed(text)) else None


@match_metric()
def math_match(gold: str, prediction: str) -> float:
    """The same expression apart from its typesetting and units, or the same number."""
    gold = boxed_answer(gold) or gold
    wanted, given, value = _plain(gold), _plain(prediction), _value(gold)
    same_number = value is not None and value == _value(prediction)
    return float(bool(given) and (wanted == given or same_number))


@match_metric(helm=True)
def math_equiv(gold: str, prediction: str) -> float:
    """Equal after the MATH paper's rewriting of LaTeX."""
    try:
        return float(_rewritten(gold) == _rewritten(prediction))
    except ValueError:
        return float(gold == prediction)


@match_metric(helm=True)
def math_equiv_chain_of_thought(gold: str, prediction: str) -> float:
    """math_equiv of the last boxed answers."""
    wanted, given = _helm_boxed(gold), _helm_boxed(prediction)
    if wanted is None or given is None:
        return float(wanted is given)
    return math_equiv(wanted, given)


def _undecided_pairs(attempt: Attempt) -> list[str]:
    golds, read = attempt.instance.answers, attempt.answers[0].read
    if not read or _matches(attempt):
        return []
    return [json.dumps([boxed_answer(gold) or gold, read[0]]) for gold in golds]


def _matches(attempt: Attempt) -> bool:
    read = attempt.answers[0].read
    return bool(read) and any(math_match(gold, read[0]) for gold in attempt.instance.answers)


register(
    ItemMetric(
        name="math_symbolic",
        description="math_match, or shown equivalent by math-verify within its time limit.",
        measure=lambda attempt: _matches(attempt) or "equivalent" in attempt.annotations,
        annotator="math",
        questions=_undecided_pairs,
    )
)


def _plain(latex: str) -> str:
    latex = _SPACING.sub("", latex).strip().strip("$").removesuffix(".").replace("{,}", ",")
    if (unit := _UNIT.search(latex)) and not _NOT_A_UNIT.search(unit[1]):
        latex = latex[: unit.start()]
    # HELM drops all that follows a word, so that `3 \text{ or } 4` would pass for 3.
    latex = re.sub(_WORDS, lambda words: words[1], latex)
    with suppress(ValueError):
        latex = _rewritten(latex)
    latex = re.sub(r"([_^])\{(\w)\}", r"\1\2", latex.replace(" ", "").removesuffix("%"))
    return re.sub(r"^\(([A-Z])\)$", r"\1", latex)


def _value(latex: str) -> Fraction | None:
    """Of a plain number. Here `2,5` is a list and `2k` a product."""
    if _LIST.search(latex):
        return None
    # Without its space, 4 1/2 would be 41/2.
    number = only_number(latex) or only_number(_plain(latex))
    return number.value if number and (number.scale == 1 or "illion" in latex) else None


def _helm_boxed(text: str) -> str | None:
    """Only the very last box counts, complete or not, and escaped braces count as braces."""
    _, found, rest = text.rpartition("\\boxed")
    if found and rest.startswith("{"):
        depth = 0
        for brace in re.finditer("[{}]", rest):
            depth += 1 if brace[0] == "{" else -1
            if not depth:
                return rest[1 : brace.start()]
    return None


def _rewritten(latex: str) -> str:
    """Raises `ValueError` wherever HELM's rewriting fails."""
    for old, new in _REWRITES:
        latex = latex.replace(old, new)
    if latex.count(_UNIT_MARK) > 1:
        raise ValueError("several units")
    latex = latex.partition(_UNIT_MARK)[0].replace("\\%", "").replace("\\%", "")
    latex = re.sub(r"(^|[ {])\.", r"\g<1>0.", latex)
    if latex.count("=") == 1 and latex.index("=") <= 2:
        latex = latex.partition("=")[2]
    if re.search(r"\\sqrt(?=\\sqrt|\Z)", latex):
        raise ValueError("a root of nothing")
    latex = _braced_fractions(re.sub(r"\\sqrt([^{])", r"\\sqrt{\1}", latex).replace(" ", ""))
    if latex == "0.5":
        return "\\frac{1}{2}"
    return re.sub(rf"^({_WHOLE_NUMBER})/({_WHOLE_NUMBER})\Z", r"\\frac{\1}{\2}", latex)


def _braced_fractions(latex: str) -> str:
    pieces = latex.split("\\frac")
    for position, piece in enumerate(pieces[1:], start=1):
        if not piece:
            raise ValueError("a fraction of nothing")
        if piece[0] == "{":
            continue
        if len(piece) < 2:
            return latex
        below = piece[1:] if piece[1] == "{" else f"{{{piece[1]}}}{piece[2:]}"
        pieces[position] = f"{{{piece[0]}}}{below}"
    return "\\frac".join(pieces)
