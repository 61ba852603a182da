"""Whether a prediction is the answer. HELM's metrics keep their faults; ours mend them."""

import re

from holist.metrics.answers.text import answer_words, helm_normalise
from holist.metrics.base import match_metric
from holist.text.dates import same_date

EXACT_MATCH_FAMILY = (
    "exact_match",
    "quasi_exact_match",
    "prefix_exact_match",
    "quasi_prefix_exact_match",
)
_SIGNS = re.compile(r"[<>=≤≥≠±^]|(?<=\w)\+|\+(?= )|(?<=\b\w)-(?![\w-])")
"""Those that change an answer's meaning, though they are no part of a word: `x > 3`, `B-`."""
# The unescaped dot is HELM's.
_HELM_NUMBER = re.compile(r"-?[\d,]+(?:.\d+)?")


@match_metric()
def choice_accuracy(gold: str, prediction: str) -> float:
    """The right option or label was chosen, however the reply was worded."""
    return float(gold == prediction)


@match_metric()
def answer_match(gold: str, prediction: str) -> float:
    """The same words, ignoring case, articles and punctuation but not signs or decimal points."""
    if not prediction.strip():
        return 0.0
    if gold == prediction or same_date(gold, prediction):
        return 1.0
    currencies = [re.findall("[$€£¥]", text) for text in (gold, prediction)]
    agree = currencies[0] == currencies[1] or not all(currencies)
    same_signs = agree and _SIGNS.findall(gold) == _SIGNS.findall(prediction)
    return float(same_signs and answer_words(gold) == answer_words(prediction))


@match_metric(beside_headline=True)
def answer_contained(gold: str, prediction: str) -> float:
    """The answer's words stand together in the prediction, which may also hedge or deny them."""
    wanted, given = (f" {' '.join(answer_words(text))} " for text in (gold, prediction))
    return float(bool(prediction.strip()) and (wanted in given or same_date(gold, prediction)))


@match_metric()
def symbol_match(gold: str, prediction: str) -> float:
    """The same characters in the same order, ignoring spaces."""
    return float(bool(prediction.strip()) and "".join(gold.split()) == "".join(prediction.split()))


@match_metric(helm=True)
def exact_match(gold: str, prediction: str) -> float:
    """Equal after stripping."""
    return float(bool(prediction) and gold.strip() == prediction.strip())


@match_metric(helm=True)
def quasi_exact_match(gold: str, prediction: str) -> float:
    """Equal without case, punctuation or articles."""
    same = gold == prediction or helm_normalise(gold) == helm_normalise(prediction)
    return float(bool(prediction) and same)


@match_metric(helm=True)
def quasi_leave_articles_exact_match(gold: str, prediction: str) -> float:
    """Equal without case or punctuation."""
    equal = helm_normalise(gold, keep_articles=True) == helm_normalise(prediction, True)
    return float(bool(prediction) and equal)


@match_metric(helm=True)
def prefix_exact_match(gold: str, prediction: str) -> float:
    """The prediction starts with the answer."""
    return float(bool(prediction) and prediction.strip().startswith(gold.strip()))


@match_metric(helm=True)
def quasi_prefix_exact_match(gold: str, prediction: str) -> float:
    """The prediction starts with the answer, without case, punctuation or articles."""
    return float(bool(prediction) and helm_normalise(prediction).startswith(helm_normalise(gold)))


@match_metric(helm=True)
def exact_match_indicator(gold: str, prediction: str) -> float:
    """What follows the last space is equal."""
    return exact_match(gold.split(" ")[-1], prediction.split(" ")[-1])


@match_metric(helm=True)
def final_number_exact_match(gold: str, prediction: str) -> float:
    """The last numbers are equal as text."""

    def final_number(text: str) -> str:
        return "".join(_HELM_NUMBER.findall(text)[-1:]).replace(",", "")

    return exact_match(final_number(gold), final_number(prediction))


@match_metric(helm=True)
def f1_set_match(gold: str, prediction: str) -> float:
    """F1 of the sets of attributes in "The cat is red and big."."""
    golds, predicted = _attributes(gold), _attributes(prediction)
    total = len(golds) + len(predicted)
    return 2 * len(golds & predicted) / total if total else 1.0


@match_metric(helm=True)
def iou_set_match(gold: str, prediction: str) -> float:
    """Intersection over union of the sets of attributes."""
    golds, predicted = _attributes(gold), _attributes(prediction)
    return len(golds & predicted) / len(golds | predicted) if golds | predicted else 1.0


@match_metric(helm=True)
def exact_set_match(gold: str, prediction: str) -> float:
    """The sets of attributes are equal."""
    return float(_attributes(gold) == _attributes(prediction))


def _attributes(sentence: str) -> set[str]:
    first_line = sentence.partition("\n")[0]
    if first_line == "Nothing.":
        return set()
    return set(first_line.replace(".", "").split(" is ")[-1].split(" and "))
