"""Whether an English sentence gives a short answer as its own. The word lists are model-written."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import takewhile

from holist.metrics.answers.matching import answer_match
from holist.metrics.answers.text import answer_words, words
from holist.metrics.base import Attempt, ItemMetric, register

_SENTENCE_END = re.compile(r"(?<!\b[A-Z])(?<!\b[DMS][rt])\.(?=\s)|(?<=[!?])\s|\n")
_PAUSE = re.compile(r"([,;/|:](?!\d)|(?<!\d)[,;/|:])")
_BULLET = re.compile(r"^[ \t]*(?:[-*•]|\w[.)])[ \t]|(?<= )\d[.)] ", re.MULTILINE)
_NAMES_IN_A_ROW = re.compile(r"(?:\b[A-Z]\w* +){3,}[A-Z]\w*")
_TAKEN_BACK = re.compile(
    r"\b(?:wait|actually|sorry|no)[,!:—]|\b(?:correction|on second thoughts?|scratch that|"
    r"i meant?|my mistake|i was wrong|(?:that|this|which|it)(?:['’]s| is| was| would be) "
    r"(?:wrong|incorrect|false|untrue|a myth|a mistake|not (?:right|correct|true|so)))\b"
    r"|\b(?:but|in fact|actually),? (?:it|the \w* ?answer)(?:['’]s| is| was)\b"
    r"|\b(?:but|(?:al)?though) (?:\w+ ){1,4}is the (?:real|actual|true|correct)\b"
    r"|\bis a (?:common|popular) (?:guess|mistake|misconception)\b|\bjust kidding\b",
    re.IGNORECASE,
)
_ANOTHER_ANSWER = re.compile(
    r"(?i)^\W*(?:or|maybe|perhaps|alternatively|actually)\b|\banswer(?: is\b|:)|\bcould also be\b"
)
_COMMA, _COLON = ",", ":"
_ENGLISH = frozenset("is was are were be the of by from has had it that with for at on to".split())
_ASKING = _ENGLISH | set("who what which when where how".split())
_DENIALS = frozenset(
    """not no never neither nor isnt wasnt arent werent dont doesnt didnt cant cannot couldnt wont
    wouldnt unlike than instead except doubt unlikely mistakenly wrongly exclude eliminate rule
    ruled wrong incorrect false""".split()
)
_DOUBTS = frozenset("either whether if maybe perhaps possibly might could unsure options".split())
_VERDICTS = (["yes"], ["no"], ["true"], ["false"])
_CLAUSE_WORDS, _NEAR, _ITEM_WORDS, _MANY = 12, 4, 3, 3
_QUESTION_CHARACTERS = 500


def states_answer(gold: str, reply: str, prompt: str = "") -> bool:
    """A sentence holds the answer's words, and does not deny, doubt or list them or go back."""
    wanted, asked = [each for each in answer_words(gold) if each != "the"], _question(prompt)
    if wanted in _VERDICTS:
        opens = _tokens(_SENTENCE_END.split(reply.strip(), 1)[0])[:2] == [*wanted, _COMMA]
        return opens and not _TAKEN_BACK.search(reply.strip(), len(gold))
    # "Is it Mars or Venus?" gets both names back, whichever is chosen.
    if not wanted or any(_mentions(wanted, asked)):
        return False
    bullets = [each.start() for each in _BULLET.finditer(reply)]
    prose = reply[: bullets[0]] if len(bullets) >= _MANY else reply
    # Another language's denials are not known, and bare names in a row are no sentence.
    signs = _ENGLISH | (set() if _ASKING.isdisjoint(asked) else {*asked} - {_COMMA, _COLON})
    denials, stated = _DENIALS - {*asked}, False
    for sentence in _SENTENCE_END.split(prose):
        tokens = _tokens(sentence)
        sides = [_around(tokens, *span) for span in _mentions(wanted, tokens)]
        if any(_is_denied(*each, denials) for each in sides):
            return False
        taken_back = _TAKEN_BACK.search(sentence)
        if stated and (taken_back or (not sides and _ANOTHER_ANSWER.search(sentence))):
            return False
        if sides and not stated:
            if _is_one_of_several(*sides[0]) or _is_in_a_row(wanted, sentence):
                return False
            is_sentence = not signs.isdisjoint({*words(sentence)} - {*wanted})
            stated = is_sentence and not (sentence.endswith("?") or taken_back)
    return stated


def _question(prompt: str) -> list[str]:
    """Its last question, or else its last sentence. A passage before it may hold the answer."""
    sentences = _SENTENCE_END.split(prompt.strip()[-_QUESTION_CHARACTERS:])
    return _tokens(([each for each in sentences if each.endswith("?")] or sentences)[-1])


@lru_cache(maxsize=256)
def _tokens(text: str) -> list[str]:
    tokens = []
    for place, part in enumerate(_PAUSE.split(re.sub(r"(?i)\bit['’]s\b", "it is", text))):
        tokens += words(part) if place % 2 == 0 else [_COLON if part == _COLON else _COMMA]
    return [*(each for each in tokens if each != "the"), _COMMA]


def _mentions(wanted: list[str], tokens: Sequence[str]) -> Iterator[tuple[int, int]]:
    """The start and end of each, which may have commas inside it."""
    places = [place for place, token in enumerate(tokens) if token not in (_COMMA, _COLON)]
    plain = [tokens[place] for place in places]
    for at, word in enumerate(plain):
        if word == wanted[0] and plain[at : at + len(wanted)] == wanted:
            yield places[at], places[at + len(wanted) - 1] + 1


def _around(tokens: list[str], start: int, end: int) -> tuple[list[str], list[str]]:
    """What comes before a mention and after it, each from the nearest word outwards."""
    return tokens[max(start - _CLAUSE_WORDS, 0) : start][::-1], tokens[end : end + _CLAUSE_WORDS]


def _until(side: Sequence[str], *stops: str) -> list[str]:
    return list(takewhile(lambda token: token not in stops, side))


def _is_denied(before: list[str], after: list[str], denials: frozenset[str]) -> bool:
    # "Paris is not the capital" denies the answer, and "Paris and not Lyon" does not.
    sequel = _until(after, _COMMA, "but", "and", "than", "instead")[:_NEAR]
    words_near = _until(before, _COMMA, "but") + (sequel if sequel[:1] != ["not"] else [])
    return before[:1] == ["not"] or not denials.isdisjoint(words_near)


def _is_one_of_several(before: list[str], after: list[str]) -> bool:
    nearest = ([each for each in side if each != _COMMA][:2] for side in (before, after))
    return (
        not _DOUBTS.isdisjoint(_until(before, _COMMA, "but"))
        or any(not {"or", "maybe", "perhaps", "possibly"}.isdisjoint(each) for each in nearest)
        or 1 + _items(before) + _items(after) >= _MANY
    )


def _items(side: Sequence[str]) -> int:
    """How many other items of a list lie on one side of a mention."""
    joined, *items = re.split(r"(?: (?:,|and|or)(?= ))+", f" {' '.join(_until(side, _COLON))} ")
    count = 0
    for item in () if joined.strip() else map(str.split, items):
        if not item or item[0] in _ASKING | {"in", "a", "an"}:
            break
        count += 1
        if len(item) > _ITEM_WORDS:
            break
    return count


def _is_in_a_row(wanted: list[str], sentence: str) -> bool:
    """As in "It is Paris London Rome Madrid"."""
    rows = map(_tokens, _NAMES_IN_A_ROW.findall(sentence))
    return any(len(row) > len(wanted) + _MANY and any(_mentions(wanted, row)) for row in rows)


def answer_stated(attempt: Attempt) -> bool:
    answer, asked, spoken = attempt.answers[0], attempt.instance, attempt.spoken
    return any(answer_match(gold, each) for gold in asked.answers for each in answer.read) or any(
        states_answer(gold, spoken, asked.plain_input) for gold in asked.answers
    )


STATED = register(
    ItemMetric(
        name="answer_stated",
        description="answer_match, or a sentence gives the answer without denying or listing it.",
        measure=answer_stated,
    )
).name
