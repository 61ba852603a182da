"""Reading a short answer in words."""

import re
from collections.abc import Sequence

from holist.adapters.reading.common import ORNAMENT, Found, first_answer, lines
from holist.adapters.reading.stance import CHOOSING, RECONSIDERS, claims
from holist.text.patterns import deferred

_LEAD_IN = deferred(r".*:|(?:sure|certainly|of course|okay|ok)[!.,]*", re.IGNORECASE)
_JSON_STRING = deferred(r'"((?:[^"\\]|\\.)+)"\s*[,}]')
_ORNAMENT = deferred(rf"\s*+(?:{ORNAMENT})++ *+(?=\S)")
_MOST_WORDS = 6

# Where a remark begins.
_RELATIVE = r", (?:which|who|whose|where|located|known|founded|born) "
_APPOSITION = r", (?:an? |(?=the [a-z]+ (?:of|in|at)\b(?![^.]{0,120} (?:is|was) )|of course))"
_REASON = r" because|, (?:because|since|as (?:it|the|stated|shown)) "
_CONTRAST = r", (?=(?:not|(?:al)?though) )"
_AFTER_BOLD = r"(?<=\w\*\*) (?=in |from )"
_AFTER_A_BREAK = r"; (?=(?:it|this|that|he|she|they) )|(?: [-–—] |—)(?=[a-z])"
_BRACKETS = r" \((?![A-Z][a-z]{2,}\))(?=[^()]{1,80}\)(?:\.|$))"
"""Not round one name, which may change the answer, as in `Paris (Texas)`."""
_NEXT_SENTENCE = (
    r"(?<=[a-z\d*)\"]{4})(?<!Prof)[.!] (?=[A-Z])|。(?=.)"
    r"|[.!] (?=(?:It|Its|This|That|The|He|She|They|His|Her|There|In|I)\b)"
)
"""The full stop of `St. Louis` or `J. K. Rowling` ends no sentence."""
_REMARK = deferred(
    f"{_RELATIVE}|{_APPOSITION}|{_REASON}|{_CONTRAST}|{_AFTER_BOLD}|{_AFTER_A_BREAK}|{_BRACKETS}"
    f"|{_NEXT_SENTENCE}"
)

# What makes it more than a remark.
_ADDS_OR_DOUBTS = deferred(
    r"\W*(?:and|or|no(?! \w)|not (?:sure|really|certain))\b"
    r"|.{0,80}?\b(?:maybe|perhaps|possibly|alternatively|wrong|incorrect"
    r"|(?:could|might|may) (?:also )?be|(?:not|n['’]t) (?:right|correct|it|the answer))\b",
    re.IGNORECASE,
)
_NAME = r"[A-Z\d][\w'’-]*+(?: [A-Z\d][\w'’-]*+){0,3}"
_TURN = (
    r"\b(?i:but|(?:al)?though|however|yet|actually|in (?:fact|truth|reality)|really|rather|instead"
    r"|now(?:adays)?|today|technically|strictly speaking)\b"
)
_PRONOUN = r"(?i:it|its|this|that|he|she|they|there|i)\b"
_OTHERS = r"(?i:some|many|most|others|people|often|commonly|not)\b"
_RIVAL = deferred(
    # "though Sydney is", "but the capital is Sydney". Not "though some say", or "but it is small".
    rf"{_TURN},? (?!{_OTHERS}|{_PRONOUN})"
    # "It is Sydney", or the name alone.
    rf"|(?:\b(?:(?:is|be)(?! \d)|[Ii]t(?: is|['’]s))|[.!;:]) \**(?!Thanks|Yes){_NAME}\**(?:[.!]|$)"
    # "Sydney is the capital".
    rf"|[.!;:] \**(?!{_PRONOUN}|The |His |Her ){_NAME}\** (?:is|was) the\b"
    r"|\b(?i:the (?:real|actual|true|correct|right|current)|no longer|used to be|replaced by"
    r"|outdated)\b"
)
_OVERRULES = deferred(rf"\b[Tt]he (?:real|actual|true|correct) \w+ is \**{_NAME}")
"""Even on a later line, where `However, Sydney is larger` is only an explanation."""

_SENTENCE = deferred(
    r"\b(?:I|is|are|was|were|has|have|[Ll]et|question|[Ss]ure|[Hh]mm)\b|['’]s |: "
    r"|^(?:In|On|At|As|According|Based|For|From|During|After|Before|When|While|By|With|Today"
    r"|Under|Yes|No|Well|\w+ly$)\b"
)
"""In words that begin a sentence, and so are no answer by themselves."""
_NUMBERED = deferred(r"\d\d?\. ")
_RESUMES = deferred(r"(?:[^.]|\.(?! [A-Z]))*?,[\"”]? (?!which|who|and|but|not)[a-z]")
"""After an aside, as in `The lake, which is salt, holds tilapia`."""
_SECOND_THOUGHT = deferred(
    rf"(?:{CHOOSING}|thoughts?,|reflection,"
    rf"|(?:actually|sorry|oops),(?= \**(?-i:{_NAME}|\w+)\**(?:\.|$)))"
    r" \**(?!an? |also |quite |very |yes\b)"
    r"((?:[^\s.,!*]++ ){0,3}[^\s.,!*]++)\**(?=[.,!]|$)",
    re.I | re.MULTILINE,
)
_CHOOSING = deferred(rf"(?:{CHOOSING}) ", re.IGNORECASE)


def read_phrase(reply: str, accepted: Sequence[str] = ()) -> list[Found]:
    """The stated answer, or else the first line that is not a lead-in.

    A remark after it is left out, unless `accepted` shows that answers here are long or have
    remarks of their own. Only their form is used, so they cannot steer the reading.
    """
    brief = not any(_REMARK.search(each) or len(each.split()) > _MOST_WORDS for each in accepted)

    def at(start: int, end: int) -> list[Found]:
        ornament = _ORNAMENT.match(reply, start, end)
        remaining = lines(reply, ornament.end() if ornament else start, end)
        line = first = next(remaining, None)
        while line and _LEAD_IN.fullmatch(line.value):
            line = next(remaining, None)
        if not (line := line or first):
            return []
        if quoted := _JSON_STRING.match(reply, line.start, line.end):
            return [Found(quoted[1], *quoted.span(1))]
        return [_without_remark(reply, line) if brief else line]

    def corrected(start: int, end: int) -> list[Found]:
        """What follows `wait, no`, without its `it is`."""
        choosing = start and _CHOOSING.match(reply, start, end)
        return at(choosing.end() if choosing else start, end)

    if not brief:
        return first_answer(reply, at, [at], correctable=False)
    turn = RECONSIDERS.search(reply)
    later = _SECOND_THOUGHT.finditer(reply, turn.start()) if turn else ()
    said = claims(reply, [Found(each[1], *each.span(1)) for each in later])
    return _with_rival(reply, first_answer(reply, at, [corrected], said=said))


def _with_rival(reply: str, found: list[Found]) -> list[Found]:
    """An answer keeps a remark that puts forward another, and so matches neither."""
    if len(found) != 1:
        return found
    (answer,) = found
    line = next(lines(reply, answer.start, len(reply)), answer)
    if _RIVAL.search(reply[answer.end : line.end].replace(answer.value, "it")):
        return [line]
    later = reply[answer.end :].replace(answer.value.rstrip("."), "it")
    return [] if _OVERRULES.search(later) else found


def _without_remark(reply: str, line: Found) -> Found:
    remark = _REMARK.search(reply, line.start, line.end)
    if not remark or _ADDS_OR_DOUBTS.match(reply, remark.end(), line.end):
        return line
    head = next(lines(reply, line.start, remark.start()), line)
    resumes = not remark[0].startswith((".", "!")) and _RESUMES.match(reply, remark.end(), line.end)
    leads_in = _SENTENCE.search(head.value) or _NUMBERED.match(reply, line.start)
    return line if resumes or leads_in or len(head.value.split()) > _MOST_WORDS else head
