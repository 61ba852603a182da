"""Reading the number that a reply arrives at."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from itertools import pairwise

from holist.adapters.reading.common import (
    ANSWER_MARKERS,
    MOST_TRIES,
    OPENERS,
    first_answer,
    lines,
)
from holist.adapters.reading.quantities import Quantity, Role, after, before, quantities, words
from holist.adapters.reading.stance import Found, Stance, claims, disowned, rejected, stance
from holist.text.languages import UNSPACED
from holist.text.numerals import CURRENCY, find_numbers

_ROUGHLY = r"about|around|approximately|approx\.|roughly|exactly|nearly|just|only|still|now"
_LEAD_UP = words(
    rf"{OPENERS}(?:(?:{_ROUGHLY}|therefore|thus|actually|probably|[a-z] ?=|[≈=~+]|\\approx)"
    rf"{OPENERS}){{0,4}}(?:{CURRENCY} ?)?"
)
_SENTENCE_END = re.compile(r"(?<!\bvs)(?<!\be\.g)(?<!\bi\.e)[.!?][*\"”)]{0,3}(?=\s)|[\n。]")
_QUOTED = re.compile(r'[ \t]*+"[^"]*+"')
_UNSPACED_SENTENCE = re.compile(f"[{UNSPACED}]{{4}}")
"""In a script without spaces, a line is not short for having none."""

_AFTERWORD = re.compile(
    r"^[ \t#*_(]*+(?:(?:double-)?check|verification|verify|proof|explanation|note)[*_]*+:"
    r"|^here(?:['’]s| is) how\b|\b(?:to|let me|let['’]s) (?:double-)?(?:check|verify)\b",
    re.IGNORECASE | re.MULTILINE,
)
_CONCLUDES = words(r"(?:^|[.!\n])[ *]*+(?:so|therefore|thus|hence)\b")
_SUPPORTS = words(
    r"[\s*(]*+(?:(?:this|that|it)(?: \w+){0,2} (?:is|was|can be) (?:\w+ly )?(?:calculated|computed"
    r"|found|stated|derived|obtained|based|shown|listed|reported|taken|because)"
    r"|(?:this|that) (?:means|indicates|suggests)(?: that)?,? for (?:every|each)"
    r"|(?:please )?note\b|for (?:comparison|reference)|let me know|source:|confidence\b)"
)
_GIVES_UP = words(
    r"(?:\bnot|n['’]t|cannot|unable to|impossible to)(?: be| possible to| \w+ly)? "
    r"(?:determin|calculat|answer|know\b|sure\b|enough information)"
)

_DRESS = rf"(?:(?:{_ROUGHLY}) |[ *~]|\\[(\[]|{CURRENCY}){{0,6}}\Z"
_RESULT = words(rf"(?:[=≈]|\\approx|\bequals?){_DRESS}")
_PREDICATE = words(
    rf"(?:\b(?:is|are|was|were|be|been|ha[sd]|have|(?:total|ratio|average) of|comes? to"
    rf"|amounts? to|gives(?: us)?|leav(?:es|ing)|so)|:){_DRESS}"
)
_CIRCUMSTANCE = words(
    r"(?:\b(?:in|for|after|before|over|within|during|across|among|per|every|each|of|from|with|at|on"
    r"|than|or|compared (?:to|with)|versus|vs\.?|if|when)(?: (?:all|the|these|those|his|her|their"
    rf"|its|first|last|next)){{0,3}}){_DRESS}"
)
_REASON = words(r"^\W*(?:since|because)\b[^,]*$|\w.{0,3} (?:because|since|as there|assuming)\b")
_GOES_ON = words(
    r"\b(?:so|then|therefore|leav(?:es|ing)|resulting|making|giv(?:es|ing)|leading|to get"
    r"|which (?:is|means)|for a total)\b|, (?:or|we|he|she|they|it)\b"
)
_LONGEST_SENTENCE = 1000
_COUNTS = words(r"(?: \w+)? (?:are|were) (?!(?:\w+ )?(?:wrong|right|(?:in)?correct)\b)")
"""`40 are not ripe` denies nothing about 40."""
_NOUN_IS = words(rf"(?<!\bit)(?<!\bthat)(?<!\banswer) (?:is|are|was|were|w\w+ be){_DRESS}")
_EMPHASIS = re.compile(rf"(?<![\w.:])\*\*{CURRENCY}?\Z")
_EMPHASIS_ENDS = re.compile(r"(?: [^\s*:]+){0,2}\.?\*\*")
_IDIOM = words(r" (?:of|another)\b")
_PRONOUN = words(r"\b(?:the|this|that|which|no|each|any|a)(?: (?!is|was)\w+)? \Z")


def read_number(
    reply: str, finished: bool = True, language: str = "", question: str = ""
) -> list[Found]:
    """The stated number, or else that of the last sentence to give one."""
    reading = _Reading(reply, finished, language, question)
    figures = [each.found for each in reading.all if each.role is Role.FIGURE]
    said = claims(reply, figures[-MOST_TRIES:])
    # "3 and 4" in working is no hedge, so only a stated answer is checked for being in a list.
    singly = [claim for claim in said if len(claim.mentions) == 1]
    found = first_answer(reply, reading.stated, [reading.first_line, reading.last], said=singly)
    return found if len(found) == 1 and found[0].value else []


def _no_answer(position: int) -> list[Found]:
    """Ends the search, where an empty list would let it go on to an earlier number."""
    return [Found("", position, position)]


class _Reading:
    def __init__(self, reply: str, finished: bool, language: str, question: str) -> None:
        self.reply, self.finished = reply, finished
        self.all = quantities(reply, language, question)
        self._starts = [each.found.start for each in self.all]
        self._given = {each.value for each in find_numbers(question, language)}

    def stated(self, start: int, end: int) -> list[Found]:
        reply = self.reply
        if quoted := _QUOTED.match(reply, start, end):
            end = quoted.end()
        lead_up = _LEAD_UP.match(reply, start, end)
        assert lead_up
        stop = _SENTENCE_END.search(reply, lead_up.end(), end)
        own = self._between(start, stop.start() if stop else end)
        if not own or own[0].found.start > lead_up.end() or self._is_idiom(own[0]):
            # "Answer: Per will be 19" states it. "The answer is divisible by 4" does not.
            introduces = reply[:start].rstrip("*_ ").endswith((":", "：", "{", ">"))
            return self._concluded(start, end) if introduces else []
        # "3 * 4 = 12" states 12, but "12, since 12 / 4 = 3" does not state 3.
        while own[0].role is Role.WORKING and own[1:]:
            own = own[1:]
        listed = claims(reply, [each.found for each in own[:MOST_TRIES]])[0].mentions
        if len({each.value for each in listed}) > 1 or rejected(reply, own[0].found.end):
            return _no_answer(listed[-1].end)
        return self._answer(own[0])

    def first_line(self, start: int, end: int) -> list[Found]:
        """If it is a number, with a unit at most."""
        line = next(lines(self.reply, start, end), None)
        if not line or " " in line.value or _UNSPACED_SENTENCE.search(line.value):
            return []
        alone = len(self._between(line.start, line.end)) == 1
        return self.stated(line.start, line.end) if alone else []

    def last(self, start: int, end: int) -> list[Found]:
        # Working that comes before "Answer: infinitely many" is not the answer.
        markers = [each.end() for each in ANSWER_MARKERS.finditer(self.reply, start, end)]
        announced = markers and re.compile(r"\w").search(self.reply, markers[-1], end)
        return self._concluded(markers[-1] if announced else start, end)

    def _concluded(self, start: int, end: int) -> list[Found]:
        if not self.finished and end == len(self.reply):
            return []
        afterword = _AFTERWORD.search(self.reply, start, end)
        if not afterword or _CONCLUDES.search(self.reply, afterword.end(), end):
            return self._last_sentence(start, end)
        return self._last_sentence(start, afterword.start()) or self._last_sentence(start, end)

    def _last_sentence(self, start: int, end: int) -> list[Found]:
        """A date, or a number in words, is the answer only where there is no other."""
        reply = self.reply
        stops = [each.end() for each in _SENTENCE_END.finditer(reply, start, end)]
        fallback: list[Found] = []
        for first, stop in reversed(list(pairwise([start, *stops, end]))):
            own = [each for each in self._between(first, stop) if not self._is_idiom(each)]
            firm = [each for each in own if self._is_firm(each)][-MOST_TRIES:]
            if not firm and _GIVES_UP.search(reply, first, stop):
                return _no_answer(stop)
            if firm and (not _SUPPORTS.match(reply, first, stop) or "=" in reply[first:stop]):
                return _no_answer(stop) if reply[stop - 1] == "?" else self._principal(firm, first)
            weak = [e for e in own if e.role is not Role.DATE or e.number.value not in self._given]
            if weak and not fallback:
                fallback = self._principal(weak[-MOST_TRIES:], first)
        return fallback

    def _principal(self, own: Sequence[Quantity], start: int) -> list[Found]:
        """Of a sentence's numbers, the one that it is about."""
        standing = [each for each in own if self._stands(each.found)]
        if not standing:
            return _no_answer(own[-1].found.end)
        best = max(reversed(standing), key=lambda each: self._weight(each, start))
        denied = (each for each in own if each not in standing)
        if any(each.number.value == best.number.value for each in denied):
            return _no_answer(own[-1].found.end)
        return self._answer(best)

    def _weight(self, quantity: Quantity, sentence: int) -> float:
        reply, start, end = self.reply, quantity.found.start, quantity.found.end
        lead = reply[max(sentence, start - _LONGEST_SENTENCE) : start]
        clauses = _GOES_ON.split(lead)
        return (
            6 * bool(before(_EMPHASIS, reply, start) and after(_EMPHASIS_ENDS, reply, end))
            + 2 * bool(before(_RESULT, reply, start) or before(_PREDICATE, reply, start))
            - 2 * (quantity.number.value in self._given and not before(_RESULT, reply, start))
            - 1 * bool(before(_CIRCUMSTANCE, reply, start))
            + 3 * (len(clauses) - 1)
            - 5 * bool(_REASON.search(clauses[-1]))
            - 6 * (lead.count("(") - lead.count("\\(") > lead.count(")") - lead.count("\\)"))
            - 8 * (quantity.role is Role.WORKING)
        )

    def _stands(self, found: Found) -> bool:
        reply = self.reply
        if disowned(reply, found.start):
            return False
        if rejected(reply, found.end):
            return bool(after(_COUNTS, reply, found.end))
        # "The number that did not pass is 12" sets nothing aside.
        asserted = any(before(each, reply, found.start) for each in (_RESULT, _NOUN_IS, _CONCLUDES))
        return asserted or stance(reply, found.start, found.end) is not Stance.DOUBTED

    def _answer(self, quantity: Quantity) -> list[Found]:
        cut_short = not self.finished and quantity.found.end == len(self.reply)
        unsettled = cut_short or quantity.role is Role.RANGE
        return _no_answer(quantity.found.end) if unsettled else [quantity.found]

    def _is_firm(self, quantity: Quantity) -> bool:
        if quantity.number.spelt:
            return bool(before(_PREDICATE, self.reply, quantity.found.start))
        return quantity.role is not Role.DATE

    def _is_idiom(self, quantity: Quantity) -> bool:
        """`one of them`, `the right one`."""
        if not quantity.number.spelt or quantity.number.value > 1:
            return False
        found = quantity.found
        return bool(
            after(_IDIOM, self.reply, found.end) or before(_PRONOUN, self.reply, found.start)
        )

    def _between(self, start: int, end: int) -> list[Quantity]:
        return self.all[bisect_left(self._starts, start) : bisect_left(self._starts, end)]
