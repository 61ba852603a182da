"""LiveBench's tasks, each scored from 0 to 1 against its ground truth.

The scores are LiveBench's. The rules that find an answer in a reply are holist's own, and accept
fewer malformed ones. An instance's `task` fact names its scorer.
"""

import ast
import difflib
import json
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from statistics import fmean

from holist.metrics.base import Attempt, ItemMetric, register
from holist.metrics.benchmarks.copying import edit_distance, edit_similarity
from holist.metrics.benchmarks.instructions import obeyed
from holist.metrics.benchmarks.mathematics import boxed_answer, math_match

_NUMBERS = "zero one two three four five six seven eight nine ten".split()
_WORDS_IN_A_GROUP = 4
_END_OF_REPLY = 50


def _marked(reply: str) -> str:
    """What is in the last solution tags, or else the last box, or else the last bold type."""
    if tagged := re.findall(r"<solution>((?:(?!<solution>).)*?)</solution>", reply, re.S):
        return str(tagged[-1])
    if boxed := boxed_answer(reply):
        return re.sub(r"\\[a-z]+\{|[\\}]", "", boxed)
    return str(next(reversed(re.findall(r"\*{2,3}([^*]+)\*{2,3}", reply)), ""))


def _items(text: str) -> list[str]:
    words = (
        " ".join(each.lower().replace("-", " ").split()).strip(".") for each in text.split(",")
    )
    return [str(_NUMBERS.index(word)) if word in _NUMBERS else word for word in words]


def _whole_or_part(right: list[bool]) -> float:
    return (all(right) + fmean(right)) / 2


def _truths(gold: str, reply: str) -> float:
    """The last words of yes or no that are marked, or else the last list of them."""
    word, wanted = r"\b(?:yes|no|unknown)\b", _items(gold)
    bold = " ".join(re.findall(r"\*\*([^*]+)\*\*", reply))
    lists = re.findall(rf"{word}(?:, *{word})+", reply.lower())
    for text in (_marked(reply), bold, *lists[-1:]):
        if len(found := re.findall(word, text.lower())) >= len(wanted):
            return found[-len(wanted) :] == wanted
    return 0.0


def _spatial(gold: str, reply: str) -> float:
    """A shape may have a word or two before it."""
    given, wanted = _items(_marked(reply) or reply), _items(gold)
    words = given[0].split() if len(given) == 1 and not gold.isdigit() else []
    return given == wanted or (len(words) <= 3 and words[-1:] == wanted)


def _zebra(gold: str, reply: str) -> float:
    given, wanted = (
        [item.removeprefix("position ").removesuffix(" movies") for item in _items(text)]
        for text in (_marked(reply), gold)
    )
    return _whole_or_part([given[i : i + 1] == [item] for i, item in enumerate(wanted)])


def _competition(gold: str, reply: str) -> float:
    if gold.isdigit():
        ending = _marked(reply) if re.search(r"<solution>|\\boxed", reply) else reply
        numbers = re.findall(r"\d+", ending[-_END_OF_REPLY:])
        return bool(numbers) and int(numbers[-1]) == int(gold)
    # The prompt asks for the letter five times over.
    letters = re.findall(r"([A-E])\1{3}", reply) or [_marked(reply).strip("(). ")]
    return bool(letters[-1] == gold)


def _olympiad(gold: str, reply: str) -> float:
    *before, stated = re.split(r"(?i)answer\W{0,3}[:\n]", reply)
    lists = re.findall(
        r"(?<!\d)\d+(?:[\\\s]*,[\\\s]*\d+)+", stated if before else boxed_answer(reply) or reply
    )
    order = lists[0 if before else -1] if lists else ""
    return edit_similarity(re.findall(r"\d+", gold), re.findall(r"\d+", order))


def _expression(reply: str) -> str:
    """Without a constant of integration, which the keys leave out."""
    return re.sub(r"\+\s*[Cc]\s*$", "", boxed_answer(reply) or "")


def _column_type(gold: str, reply: str) -> float:
    """The reply ends with the label, as a word of its own."""
    label, given = (re.findall(r"\w+", each.lower()) for each in (gold, _marked(reply) or reply))
    return given[-len(label) :] == label


def _table_join(gold: str, reply: str) -> float:
    def pairs(text: str) -> set[tuple[str, str]]:
        for candidate in reversed(re.findall(r"\{[^{}]*\}", text)):
            with suppress(ValueError, SyntaxError, AttributeError, TypeError, RecursionError):
                mapping = ast.literal_eval(re.sub(r"\bnull\b", "None", candidate))
                return {(str(key), str(value)) for key, value in mapping.items() if value}
        return set()

    right, given = pairs(gold), pairs(reply)
    return 2 * len(right & given) / (len(right) + len(given)) if given else 0.0


def _connections(gold: str, reply: str) -> float:
    def groups(text: str) -> set[frozenset[str]]:
        words, size = _items(text), _WORDS_IN_A_GROUP
        return {frozenset(words[start : start + size]) for start in range(0, len(words), size)}

    return len(groups(gold) & groups(_marked(reply))) / len(groups(gold))


def _plot(gold: str, reply: str) -> float:
    summary = reply.rpartition("<PLOT_SUMMARY>")[2].partition("</PLOT_SUMMARY>")[0]
    right, given = (list(filter(None, map(str.strip, t.split(".")))) for t in (gold, summary))
    nearest = (difflib.get_close_matches(each, [*set(given)], n=1, cutoff=0) for each in right)
    order = [given.index(match[0]) for match in nearest if match]
    return 1 - edit_distance(range(len(right)), order) / len(right)


SCORERS: Mapping[str, Callable[[str, str], float]] = {
    "zebra_puzzle": _zebra,
    "web_of_lies_v2": _truths,
    "spatial": _spatial,
    "math_comp": _competition,
    "olympiad": _olympiad,
    "AMPS_Hard": lambda gold, reply: math_match(gold, _expression(reply)),
    "cta": _column_type,
    "tablejoin": _table_join,
    "connections": _connections,
    "plot_unscrambling": _plot,
    "typos": lambda gold, reply: " ".join(gold.split()) in " ".join(reply.split()),
}


def _score(attempt: Attempt) -> float:
    instance = attempt.instance
    if instance.fact("instructions"):
        return _whole_or_part(obeyed(attempt))
    if "equivalent" in attempt.annotations:
        return 1.0
    return SCORERS[instance.fact("task")](instance.answers[0], attempt.spoken)


def _expressions(attempt: Attempt) -> list[str]:
    boxed = _expression(attempt.spoken)
    symbolic = boxed and attempt.instance.fact("task") == "AMPS_Hard"
    return [json.dumps([attempt.instance.answers[0], boxed])] if symbolic else []


register(
    ItemMetric(
        name="livebench_score",
        description="Each task's own score against the ground truth. Tasks weigh equally.",
        measure=_score,
    )
)
register(
    ItemMetric(
        name="livebench_math_score",
        description="LiveBench's score, with expressions compared by math-verify.",
        measure=_score,
        annotator="math",
        questions=_expressions,
    )
)
