"""Reading which label a reply gives."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from holist.adapters.reading.common import (
    OPENERS,
    VERDICTS,
    Found,
    between,
    first_answer,
    last_chosen,
    lines,
    markers,
    only_one,
)
from holist.adapters.reading.stance import CLAUSE_END, Claim, Stance, claims, rejected
from holist.text.languages import UNSPACED

_MARKERS = markers(
    f"{VERDICTS}|label|category|class|classification|intent|sentiment|assessment|rating|judge?ment"
    "|determination"
)
_OPENING = re.compile(OPENERS)
_ORDINARY_WORDS = ("no", "other", "none")
"""Labels that count only where they end a clause, unlike those in "no doubt" or "other users"."""
_NEGATED = re.compile(r"(?:not?[\s_-]+|non[\s_-]*|[不非])(.+)", re.IGNORECASE)
_SEPARATOR = r"""[*_`"' ]*+(?:[:=|(：→]|[-=]>|[-–—] |is )[*_`"' ]*+"""
_SEEN = "detected|found|present"
_NEGATIVE = rf"no?|none|nothing|false|absent|unlikely|(?:very )?low|not (?:at all|really|{_SEEN})"
_SMALL_CHANCE = r"[<~]?(?:[1-4]?\d(?:\.\d+)? ?%|0(?:\.[0-4]\d*)?|[0-4] ?/ ?10)"
_MARKED_DOWN = re.compile(
    rf"(?: \w+){{0,2}}?{_SEPARATOR}(?:{_NEGATIVE}|{_SMALL_CHANCE})"
    rf"(?:(?: was| were)? (?:{_SEEN}))?"
    r"""[*_`"' ]*+(?:$|[\r\n|,;()}!]|\.(?!\d))""",
    re.IGNORECASE,
)
"""After a label, as in `Spam signs: none found`, `| spam | no |` or `Chance of spam: 2%`."""
_LETTER = rf"[^\W_{UNSPACED}]"
_PARTICLE = "[은는이가을를입적으로]"
"""Korean joins these to a word."""


def read_label(reply: str, labels: Sequence[str]) -> list[Found]:
    """The label that a reply gives, in any case and with spaces for underscores."""
    if reply.strip() in labels:
        return [Found(reply.strip(), len(reply) - len(reply.lstrip()), len(reply.rstrip()))]
    pattern, ordered, opposites = _spellings(tuple(labels))
    mentions = {
        match.start(): Found(ordered[(match.lastindex or 1) - 1], *match.span())
        for match in pattern.finditer(reply)
        if match[0].lower() not in _ORDINARY_WORDS or CLAUSE_END.match(reply, match.end())
    }
    said = [
        _affirming(_with_its_value(reply, claim), opposites)
        for claim in claims(reply, list(mentions.values()))
    ]

    def at(start: int, end: int) -> list[Found]:
        line = next(lines(reply, start, end), None)
        if line and line.value in labels:
            return [line]
        opening = _OPENING.match(reply, start, end)
        found = mentions.get(opening.end() if opening else start)
        if not found or found.end > end:
            return []
        return [] if rejected(reply, found.end) or _MARKED_DOWN.match(reply, found.end) else [found]

    def stated(start: int, end: int) -> list[Found]:
        """`Result: spam filters caught it` states nothing if the line goes on to another label."""
        found, line = at(start, end), next(lines(reply, start, end), None)
        if not found or not line or CLAUSE_END.match(reply, found[0].end):
            return found
        return last_chosen(between(said, line.start, line.end)) or found

    def leading(start: int, end: int) -> list[Found]:
        found = [each for each in at(start, end) if CLAUSE_END.match(reply, each.end, end)]
        return [each for each in found if not reply.startswith("?", each.end)]

    def last_line(start: int, end: int) -> list[Found]:
        for line in list(lines(reply, start, end))[1:][-1:]:
            if (found := mentions.get(line.start)) and not reply[found.end : line.end].strip("."):
                return [found]
        return []

    def emphasised(start: int, end: int) -> list[Found]:
        within = between(said, start, end)
        return only_one([c for c in within if reply.endswith(("**", "`"), 0, c.mentions[0].start)])

    def concluded(start: int, end: int) -> list[Found]:
        return last_chosen(between(said, start, end))

    def mentioned(start: int, end: int) -> list[Found]:
        within = between(said, start, end)
        approved = [claim for claim in within if claim.stance is Stance.APPROVED]
        return only_one(approved) or only_one(within)

    unstated = [leading, last_line, emphasised, concluded, mentioned]
    found = first_answer(reply, stated, unstated, _MARKERS, said)
    return found if len(found) == 1 else []


def _with_its_value(reply: str, claim: Claim) -> Claim:
    marked_down = claim.stands and _MARKED_DOWN.match(reply, claim.mentions[-1].end)
    return replace(claim, stance=Stance.DENIED) if marked_down else claim


def _affirming(claim: Claim, opposites: dict[str, str]) -> Claim:
    """To deny `spam` is to name `not spam`, where that is a label."""
    first = claim.mentions[0]
    if claim.stance is Stance.DENIED and first.value in opposites:
        return Claim([replace(first, value=opposites[first.value])], Stance.NAMED)
    return claim


@lru_cache(maxsize=16)
def _spellings(labels: tuple[str, ...]) -> tuple[re.Pattern[str], list[str], dict[str, str]]:
    """A pattern with a group for each label, the labels in its order, and each one's negation.

    The longest comes first, so that `card lost` is never read as `card`.
    """
    ordered = sorted(labels, key=len, reverse=True)
    spellings = [
        r"[\s_\\-]+".join(map(re.escape, re.split(r"(?<=\w)[\s_-]+(?=\w)", label.strip())))
        for label in ordered
    ]
    groups = "|".join(f"({re.sub('(?i)^no[nt](?=.[^a-z])', 'no[nt]', each)})" for each in spellings)
    # A lone character of a script without spaces is too often part of another word.
    letter = _LETTER if all(len(label) > 1 for label in labels) else r"[^\W_]"
    before = rf"(?<!{letter})(?<!\w[-_])(?<!\d\.)"
    after = rf"(?:(?={_PARTICLE})|(?!{letter}|[-_][^\W_]|\.\d))"
    negated = {m[1].casefold(): label for label in labels if (m := _NEGATED.fullmatch(label))}
    opposites = {each: negated[each.casefold()] for each in labels if each.casefold() in negated}
    return re.compile(rf"{before}(?:{groups}){after}", re.IGNORECASE), ordered, opposites
