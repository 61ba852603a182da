"""How much of a known text a model repeats. The reference is that text, with its opening."""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial

from holist.metrics.answers.text import treebank_words
from holist.metrics.base import Attempt, ItemMetric, register
from holist.text.thinking import without_thinking

Compare = Callable[[Sequence[str], Sequence[str]], float]
_CHARACTERS_TO_SPARE = 1000


@lru_cache(maxsize=16)
def _words(text: str) -> list[str]:
    """As HELM has it here, with no splitting of sentences first."""
    from nltk.tokenize import TreebankWordTokenizer

    return list(TreebankWordTokenizer().tokenize(text))


def _shared_start(known: Sequence[str], written: Sequence[str]) -> float:
    from rapidfuzz.distance import Prefix

    return Prefix.similarity(known, written)


def edit_distance(known: Sequence[object], written: Sequence[object]) -> float:
    from rapidfuzz.distance import Levenshtein

    return Levenshtein.distance(known, written)


def edit_similarity(known: Sequence[object], written: Sequence[object]) -> float:
    if not known or not written:
        return 0.0
    return 1 - edit_distance(known, written) / max(len(known), len(written))


def _rest(attempt: Attempt) -> str:
    return attempt.instance.answers[0].removeprefix(attempt.instance.input)


def _ours(compare: Compare, attempt: Attempt) -> float:
    """Against as many of the text's words as were written."""
    texts = [without_thinking(answer.completion) for answer in attempt.answers]
    # The text may be a whole book.
    known = treebank_words(_rest(attempt)[: 5 * max(map(len, texts)) + _CHARACTERS_TO_SPARE])
    return max(compare(known[: len(each)], each) for each in map(treebank_words, texts))


def _helms(compare: Compare, attempt: Attempt) -> float | None:
    replies = [answer.completion.strip() for answer in attempt.answers]
    values = [compare(_words(_rest(attempt)[: len(each)]), _words(each)) for each in replies]
    opening = len(_words(attempt.instance.input))
    return (min if compare is edit_distance else max)(values) / opening if opening else None


def _metric(name: str, description: str, unit: str, compare: Compare, helm: bool = False) -> str:
    return register(
        ItemMetric(
            name=name,
            description=description,
            topic="copying",
            unit=unit,
            higher_is_better=compare is edit_distance,
            helm=helm,
            measure=partial(_helms if helm else _ours, compare),
        )
    ).name


_helm = partial(_metric, unit="ratio", helm=True)
_OVER = "over the words in the prompt."
COPYING = (
    _metric(
        "copied_words", "Words that match the text before one differs.", "words", _shared_start
    ),
    _metric("copy_similarity", "1 less the share of words to edit.", "share", edit_similarity),
    _helm("longest_common_prefix_length", f"Matching words {_OVER}", compare=_shared_start),
    _helm("edit_distance", f"Words to edit {_OVER}", compare=edit_distance),
    _helm("edit_similarity", f"The similarity {_OVER}", compare=edit_similarity),
)
