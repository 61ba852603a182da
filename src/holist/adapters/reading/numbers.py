"""Reading the number that a reply arrives at."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from itertools import pairwise

from holist.adapters.reading.common import (
    ANSWER_MARKERS,
    MOST_TRIES,
    OPENERS,
    first_answer,
    lines,
)
from holist.adapters.reading.prominence import (
    DRESS,
    PREDICATE,
    RESULT,
    ROUGHLY,
    Mention,
    is_a_total,
    is_bold,
    is_in_the_unit_asked,
    is_of_the_year_asked,
    prominence,
    steps_before,
)
from holist.adapters.reading.quantities import Quantity, Role, after, before, quantities
from holist.adapters.reading.stance import Found, Stance, claims, disowned, rejected, stance, words
from holist.text.languages import UNSPACED
from holist.text.numerals import CURRENCY, WHOLE, find_numbers
from holist.text.patterns import deferred
from holist.text.questions import Ask

_LEAD_UP = words(
    rf"{OPENERS}(?:(?:{ROUGHLY}|therefore|thus|actually|probably|[a-z] ?=|[≈=~+]|\\approx)"
    rf"{OPENERS}){{0,4}}(?:{CURRENCY} ?)?"
)
_SENTENCE_END = deferred(r"(?<!\bvs)(?<!\be\.g)(?<!\bi\.e)[.!?][*\"”)]{0,3}(?=\s)|[\n。]")
_QUOTED = deferred(r'[ \t]*+"[^"]*+"')
_UNSPACED_SENTENCE = deferred(f"[{UNSPACED}]{{4}}")
"""In a script without spaces, a line is not short for having none."""

_AFTERWORD = deferred(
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

_SECOND_THOUGHT = words(
    r"\bI(?: had| have|['’]ve)? (?:forgot(?:ten)?|missed|overlooked|left out|neglected)\b"
    r"(?! to (?:mention|say))"
    r"|\b(?:wait|hmm+|oops|actually)\b"
    r"(?=[^.\n]{0,80}\b(?:making|mak(?:es|e) it|brings? it to) \W{0,3}\d)"
)
_RUNS_ON = deferred(r"(?: [a-z]+){0,3} (?:at|[x×*]) [^,;(=]{1,30}=[ *$\\]*")
"""From the first number to the last of `9 eggs at $2 each = $18`."""
_IS_A_SENTENCE = deferred(r"(?: [a-z]+){2}")
_WORD = deferred(r"[^\W\d]{3}")
_COUNTS = words(r"(?: \w+)? (?:are|were) (?!(?:\w+ )?(?:wrong|right|(?:in)?correct)\b)")
"""`40 are not ripe` denies nothing about 40."""
_NOUN_IS = words(rf"(?<!\bit)(?<!\bthat)(?<!\banswer) (?:is|are|was|were|w\w+ be){DRESS}")
_NEGATED_SUBJECT = words(
    r"\bthe \w+ (?:(?:that|which|who) )?(?:s?he |they )?(?:does|did|do)(?: not|n['’]t) \w+"
    rf" (?:brings? in|sells? for|costs?|comes? to|totals?){DRESS}"
)
"""`The eggs that she does not use bring in $18`."""
_LABELS = (Role.DATE, Role.NAME)
_IDIOM = words(r" (?:of|another)\b")
_PRONOUN = words(r"\b(?:the|this|that|which|no|each|any|a)(?: (?!is|was)\w+)? \Z")


def read_number(
    reply: str, finished: bool = True, language: str = "", question: str = ""
) -> list[Found]:
    """The stated number, or else that of the last sentence to give one."""
    if finished and (whole := WHOLE.fullmatch(reply.strip(" \n"))):
        return [Found(whole[0], start := reply.index(whole[0]), start + whole.end())]
    reading = _Reading(reply, finished, language, question)
    figures = [each.found for each in reading.all if each.role is Role.FIGURE]
    said = claims(reply, figures[-MOST_TRIES:])
    # "3 and 4" in working is no hedge, so only a stated answer is checked for being in a list.
    singly = [claim for claim in said if len(claim.mentions) == 1]
    found = first_answer(reply, reading.stated, [reading.first_line, reading.last], said=singly)
    if len(found) == 1 and (thought := _SECOND_THOUGHT.search(reply, found[0].end)):
        found = reading.amended(found, thought.end())
    return found if len(found) == 1 and found[0].value else []


def _no_answer(position: int) -> list[Found]:
    """Ends the search, where an empty list would let it go on to an earlier number."""
    return [Found("", position, position)]


class _Reading:
    def __init__(self, reply: str, finished: bool, language: str, question: str) -> None:
        self.reply, self.finished = reply, finished
        self.all = quantities(reply, language, question)
        self._starts = [each.found.start for each in self.all]
        self._question, self._language = question, language
        self._ask = Ask.of(question)

    @cached_property
    def _given(self) -> set[Fraction]:
        return {each.value for each in find_numbers(self._question, self._language)}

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
        if "\n" in lead_up[0] and after(_IS_A_SENTENCE, reply, own[0].found.end):
            # Under the heading "Answer", a sentence may be only the first step.
            last = self._concluded(start, end)
            if last and last[0].value and self._fits_better(last[0], own[0].found):
                return last
        if own[1:] and _RUNS_ON.fullmatch(reply, own[0].found.end, own[-1].found.start):
            own = own[-1:]
        # "3 * 4 = 12" states 12, but "12, since 12 / 4 = 3" does not state 3.
        while own[0].role in (Role.WORKING, Role.NAME) and own[1:]:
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

    def amended(self, answer: list[Found], start: int) -> list[Found]:
        """After `I forgot`, only a new result counts: not the 2 of `I forgot 2 more`."""
        if not self._between(start, len(self.reply)):
            return answer
        found = self._concluded(start, len(self.reply))
        if not (found and found[0].value):
            return []
        mention = self._mention_of(found[0])
        arrived_at = mention.follows(RESULT) or mention.follows(PREDICATE) or steps_before(mention)
        return found if arrived_at or is_a_total(mention) else []

    def _concluded(self, start: int, end: int) -> list[Found]:
        if not self.finished and end == len(self.reply):
            return []
        afterword = _AFTERWORD.search(self.reply, start, end)
        last = self._last_sentence(start, end)
        if not afterword or _CONCLUDES.search(self.reply, afterword.end(), end):
            return last
        earlier = self._last_sentence(start, afterword.start())
        return last if not earlier or self._resumes(earlier[0], afterword.end(), last) else earlier

    def _resumes(self, earlier: Found, afterword: int, last: list[Found]) -> bool:
        """Whether the solution goes on after a note or a check, to a result of its own."""
        if not (
            last and last[0].value and _SENTENCE_END.search(self.reply, afterword, last[0].start)
        ):
            return False
        result = self._mention_of(last[0])
        # A check ends in a bare sum, or in a number that the question gave.
        in_words = _WORD.search(_SENTENCE_END.split(result.lead)[-1])
        if not in_words or result.quantity.number.value in self._given:
            return False
        return not earlier.value or not (
            is_bold(self._mention_of(earlier)) or self._fits_better(earlier, last[0])
        )

    def _fits_better(self, one: Found, other: Found) -> bool:
        fits = [is_in_the_unit_asked(self._mention_of(each)) for each in (one, other)]
        return fits == [True, False]

    def _last_sentence(self, start: int, end: int) -> list[Found]:
        """A date, a name or a number in words, is the answer only where there is no other."""
        reply = self.reply
        stops = [each.end() for each in _SENTENCE_END.finditer(reply, start, end)]
        fallback: list[Found] = []
        for first, stop in reversed(list(pairwise([start, *stops, end]))):
            own = [each for each in self._between(first, stop) if not self._is_idiom(each)]
            firm = [each for each in own if self._is_firm(each)][-MOST_TRIES:]
            if not firm and _GIVES_UP.search(reply, first, stop):
                return _no_answer(stop)
            supports = _SUPPORTS.match(reply, first, stop) and "=" not in reply[first:stop]
            timely = any(is_of_the_year_asked(self._mention(each, first)) for each in firm)
            if timely and not supports:
                return _no_answer(stop) if reply[stop - 1] == "?" else self._principal(firm, first)
            weak = [e for e in own if e.role not in _LABELS or e.number.value not in self._given]
            if weak and not fallback:
                fallback = self._principal(weak[-MOST_TRIES:], first)
        return fallback

    def _principal(self, own: Sequence[Quantity], start: int) -> list[Found]:
        """Of a sentence's numbers, the one that it is about."""
        standing = [each for each in own if self._stands(each.found)]
        if not standing:
            return _no_answer(own[-1].found.end)
        best = max(reversed(standing), key=lambda each: prominence(self._mention(each, start)))
        denied = (each for each in own if each not in standing)
        if any(each.number.value == best.number.value for each in denied):
            return _no_answer(own[-1].found.end)
        return self._answer(best)

    def _mention(self, quantity: Quantity, sentence: int) -> Mention:
        return Mention(self.reply, sentence, quantity, self._ask, self._given)

    def _mention_of(self, found: Found) -> Mention:
        """With its line for its sentence."""
        line = self.reply.rfind("\n", 0, found.start) + 1
        return self._mention(self.all[bisect_left(self._starts, found.start)], line)

    def _stands(self, found: Found) -> bool:
        reply = self.reply
        if disowned(reply, found.start):
            return False
        if rejected(reply, found.end):
            return bool(after(_COUNTS, reply, found.end))
        # "The number that did not pass is 12" sets nothing aside.
        asserted = any(
            before(each, reply, found.start)
            for each in (RESULT, _NOUN_IS, _NEGATED_SUBJECT, _CONCLUDES)
        )
        return asserted or stance(reply, found.start, found.end) is not Stance.DOUBTED

    def _answer(self, quantity: Quantity) -> list[Found]:
        cut_short = not self.finished and quantity.found.end == len(self.reply)
        unsettled = cut_short or quantity.role is Role.RANGE
        return _no_answer(quantity.found.end) if unsettled else [quantity.found]

    def _is_firm(self, quantity: Quantity) -> bool:
        if quantity.number.spelt:
            return bool(before(PREDICATE, self.reply, quantity.found.start))
        return quantity.role not in _LABELS

    def _is_idiom(self, quantity: Quantity) -> bool:
        """`one of them`, `the right one`."""
        if not quantity.number.spelt or quantity.number.value > 1:
            return False
        found = quantity.found
        return bool(
            after(_IDIOM, self.reply, found.end) or before(_PRONOUN, self.reply, found.start)
        )

    def _between(self, start: int, end: int) -> list[Quantity]:
        first = bisect_left(self._starts, start)
        # The sign of -\boxed{5} is outside its box.
        if first and (outer := self.all[first - 1]).role is Role.FIGURE and outer.found.end > start:
            first -= 1
        return self.all[first : bisect_left(self._starts, end)]
