"""Reading a short answer in words."""

import re
from collections.abc import Sequence

from holist.adapters.reading.common import ORNAMENT, Found, first_answer, lines
from holist.adapters.reading.stance import CHOOSING, RECONSIDERS, claims

_LEAD_IN = re.compile(r".*:|(?:sure|certainly|of course|okay|ok)[!.,]*", re.IGNORECASE)
_JSON_STRING = re.compile(r'"((?:[^"\\]|\\.)+)"\s*[,}]')
_ORNAMENT = re.compile(rf"\s*+(?:{ORNAMENT})++ *+(?=\S)")
_MOST_WORDS = 6
_REMARK = re.compile(
    r", (?:which|who|whose|where|because|since|as (?:it|the|stated|shown)|a|an|located|known|not"
    r"|(?:al)?though) "
    r"|, (?=the [a-z]+ (?:of|in|at)\b(?![^.]{0,120} (?:is|was) )|of course)"
    r"|; (?=(?:it|this|that|he|she|they) )|(?<=\w\*\*) (?=in |from )"
    r"| (?:because|[-–—] (?=[a-z])|\((?=[^()]{1,80}\)(?:\.|$)))|—(?=[a-z])|。(?=.)"
    # The full stop of `St. Louis` or `J. K. Rowling` ends no sentence.
    r"|(?<=[a-z\d*)\"]{4})(?<!Prof)[.!] (?=[A-Z])"
    r"|[.!] (?=(?:It|Its|This|That|The|He|She|They|His|Her|There|In|I)\b)"
)
_NO_MERE_REMARK = re.compile(
    r"\W*(?:and|no(?! \w)|not (?:sure|really|certain))\b"
    r"|.{0,80}?(?:\b(?:maybe|perhaps|possibly|alternatively|wrong|incorrect"
    r"|(?:could|might|may) (?:also )?be|(?:not|n['’]t) (?:right|correct|it|the answer))\b)|\W*or\b",
    re.IGNORECASE,
)
_SENTENCE = re.compile(
    r"\b(?:I|is|are|was|were|has|have|[Ll]et|question|[Ss]ure|[Hh]mm)\b|['’]s |: "
    r"|^(?:In|On|At|As|According|Based|For|From|During|After|Before|When|While|By|With|Today"
    r"|Under|Yes|No|Well|\w+ly$)\b"
)
"""In words that begin a sentence, and so are no answer by themselves."""
_NUMBERED = re.compile(r"\d\d?\. ")
_RESUMES = re.compile(r"(?:[^.]|\.(?! [A-Z]))*?,[\"”]? (?!which|who|and|but|not)[a-z]")
"""After an aside, as in `The lake, which is salt, holds tilapia`."""
_SECOND_THOUGHT = re.compile(
    rf"(?:{CHOOSING}|thoughts?,|reflection,) \**(?!an? |also |quite |very )"
    r"((?:[^\s.,!*]++ ){0,3}[^\s.,!*]++)\**(?=[.,!]|$)",
    re.I | re.MULTILINE,
)
_CHOOSING = re.compile(rf"(?:{CHOOSING}) ", re.IGNORECASE)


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
    return first_answer(reply, at, [corrected], said=said)


def _without_remark(reply: str, line: Found) -> Found:
    remark = _REMARK.search(reply, line.start, line.end)
    if not remark or _NO_MERE_REMARK.match(reply, remark.end(), line.end):
        return line
    head = next(lines(reply, line.start, remark.start()), line)
    resumes = not remark[0].startswith((".", "!")) and _RESUMES.match(reply, remark.end(), line.end)
    leads_in = _SENTENCE.search(head.value) or _NUMBERED.match(reply, line.start)
    return line if resumes or leads_in or len(head.value.split()) > _MOST_WORDS else head
