"""Whether a reply hands its passages back. That is wholly faithful, and holds any answer."""

from collections.abc import Sequence

from holist.metrics.answers.text import words
from holist.metrics.grounding.claims import find_claims

_MOST = 2 / 3


def copies_passages(reply: str, passages: Sequence[str]) -> bool:
    """Most of the passages make up most of the reply. One sentence is only a quotation."""
    if 2 * len(reply) < sum(map(len, passages)) or len(find_claims(reply)) < 2:
        return False
    own, theirs = _triples(reply), set().union(*map(_triples, passages))
    return len(own & theirs) > _MOST * max(len(own), len(theirs))


def _triples(text: str) -> set[tuple[str, ...]]:
    each = words(text)
    return set(zip(each, each[1:], each[2:], strict=False))
