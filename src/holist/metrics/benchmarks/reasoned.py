"""Scores for the answer at the end of a chain of thought."""

import re

from holist.metrics.base import Attempt, ItemMetric, match_metric, register

_VERDICTS = ("yes", "no", "true", "false", "valid", "invalid")
_HELM_PATTERNS = (
    r"answer is \(?([A-J])\)?",
    r"correct answer is [^A-Za-z]*([A-J])",
    # Only the first after each capital, since any others would lead to the same letter.
    r"(?<![^A-Z])(?>[^A-Z]*?correct answer is )[^A-Z]*([A-J])",
)


@match_metric()
def conclusion_match(gold: str, prediction: str) -> float:
    """The same but for case, spaces, commas and a final stop. An option may be just its letter."""
    prediction = re.sub(r'\\[()]|[*`"$]', "", prediction).strip().removesuffix(".").strip()
    if gold.casefold() in _VERDICTS:
        prediction = re.split("[,;:.]", prediction)[0]
    if re.fullmatch(r"-?\d+", gold):
        prediction = re.sub(r"(?<=\d),(?=\d{3})", "", prediction).replace("−", "-")
    if option := re.fullmatch(r"\(([A-Z])\)", gold):
        named = re.findall(r"\(([A-Z])\)", prediction) or re.findall(
            r"^([A-Z])(?:$|[.):])", prediction
        )
        return float(set(named) == {option[1]})

    def plain(text: str) -> list[str]:
        return re.findall(r"\w+|[^\w\s,]", text.casefold())

    return float(bool(prediction) and plain(gold) == plain(prediction))


def _helm_letter(attempt: Attempt) -> bool:
    matches = (re.search(each, attempt.answers[0].completion) for each in _HELM_PATTERNS)
    found = next(filter(None, matches), None)
    options = enumerate(attempt.instance.references)
    return bool(found and any(r.correct and ord(found[1]) - ord("A") == i for i, r in options))


register(
    ItemMetric(
        name="chain_of_thought_correctness",
        description="The first letter after 'answer is' is the right one.",
        helm=True,
        measure=_helm_letter,
    )
)
