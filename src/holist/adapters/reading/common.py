"""What the readers share: where a reply states its answer, and where it stops being about it."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from holist.text.numerals import last_boxed


@dataclass(frozen=True, slots=True)
class Found:
    """An answer, and the span of the reply that spells it."""

    value: str
    start: int
    end: int


Reader = Callable[[int, int], list[Found]]
"""Looks for an answer between two positions of the reply."""

OPENERS = r"""(?:[\s*_`"'“‘($\[{#>]|\\[(\[]|\\(?:text|textbf|mathrm|boxed)\b)*"""
CLOSERS = r"""(?:[*_`"'”’)$\]}]|\\[)\]])*"""
CONCLUSION = re.compile(
    r"\b(?:so|thus|therefore|hence|pick|choose|say|(?:it|this|that)(?: is|['’]s| must be)"
    r"|(?:classif|categori[sz]|label)\w* (?:\w+ ){0,2}as)\b[,:]?\s+(?:an?\s+)?",
    re.IGNORECASE,
)
REJECTION = re.compile(r"\W*is(?: not|n['’]t| wrong| incorrect)\b")
_NEGATION = re.compile(r"(?:\b(?:not|no|never)|n['’]t)(?: (?!but\b)\w+){0,4}[\s*(\"']+$", re.I)
_NEXT_EXAMPLE = re.compile(r"\n\s*(?:Question|Q|Problem|Passage|Input|Text|Rules):")
_ANSWER_CUE = re.compile(r"\n(?:Answer|A|Label|Target|Output):")
_WRAPPED = re.compile(r"(\*\*|__|`|\"|\$)(.+)\1\.?|\\text(?:bf)?\{(.+)\}|#+ +(.+)")
_IN_OTHER_LANGUAGES = (
    r"\b(?:antwort|respuesta|r[ée]ponse|risposta|resposta|antwoord|odpowiedź|ответ|відповідь|jibu"
    r"|jawaban(?:nya)?|cevap|đáp án)(?: finale?| correcta| correcte| corretta)?[*_]*"
    r"(?:\s*[:：]|\s+(?:lautet|ist|es|est|è|é|is|ni|adalah|là|—)(?!\w)[*_]*:?)"
    r"|(?:答案|答え|正解|정답|คำตอบ|উত্তর|సమాధానం|उत्तर|الإجابة)[*_]*\s*"
    r"(?:[:：]|(?:是|为|為|は、?|은|คือ|হলো?|है|هي)[:：]?)|答[:：]"
)
"""`Answer:` and `the answer is`."""


def markers(nouns: str) -> re.Pattern[str]:
    """`Answer:` in any dress, and `the answer is`, but not `a common wrong answer is`."""
    qualified = rf"(?:(?:final|correct|right|best) )?(?:{nouns})"
    return re.compile(
        rf"""(?<!wrong\ )(?<!incorrect\ )\b(?:{nouns})["*_]*[ \t]*[:：=]"""
        rf"|(?:\b(?:the|my|our)\s+[*_]*{qualified}|\b(?:final|correct) (?:{nouns})|^(?:{nouns})"
        r"|\b(?:correct|best|right) (?:option|choice))"
        r"[*_]*(?:\s+(?:is|would be|should be)\b[*_]*:?|:)"
        rf"|<(?:{nouns})>|^#+ *{qualified} *$|^#### (?=[-−$\d])|{_IN_OTHER_LANGUAGES}",
        re.IGNORECASE | re.MULTILINE,
    )


ANSWER_MARKERS = markers("answer")


def first_answer(
    reply: str, stated: Reader, unstated: Sequence[Reader], marker: re.Pattern[str] = ANSWER_MARKERS
) -> list[Found]:
    """Reads what is boxed, or else follows the last marker, or else the reply as a whole."""

    def stated_before(end: int) -> list[Found]:
        box = last_boxed(reply[:end])
        starts = [each.end() for each in marker.finditer(reply, 0, end)]
        spans = [*([box] if box else []), *((start, end) for start in reversed(starts))]
        return next(filter(None, (stated(*span) for span in spans)), [])

    def unstated_before(end: int) -> list[Found]:
        return next(filter(None, (read(0, end) for read in unstated)), [])

    # A base model goes on to invent the next example. A chat model may only restate the question.
    if example := _NEXT_EXAMPLE.search(reply, len(reply) - len(reply.lstrip())):
        if found := stated_before(example.start()):
            return found
        restated = not _ANSWER_CUE.search(reply, example.end()) and stated_before(len(reply))
        if found := restated or unstated_before(example.start()):
            return found
    return stated_before(len(reply)) or unstated_before(len(reply))


def lines(reply: str, start: int, end: int) -> Iterator[Found]:
    """Each line with something in it, without the emphasis, quotes or fences around it."""
    for line in re.compile(r"[^\r\n]+").finditer(reply, start, end):
        text = re.sub(r"^\*\*\s+|\s*</\w+>.*", "", line[0].strip())
        if wrapped := _WRAPPED.fullmatch(text):
            text = wrapped[wrapped.lastindex or 0]
        if text.strip("*") and not line[0].lstrip().startswith("```"):
            first = line.start() + line[0].index(text)
            yield Found(text, first, first + len(text))


def affirmed(reply: str, mentions: Sequence[Found]) -> list[Found]:
    return [
        found
        for found in mentions
        if not _NEGATION.search(reply[max(found.start - 60, 0) : found.start])
        and not REJECTION.match(reply, found.end)
    ]


def only_one(reply: str, mentions: Sequence[Found]) -> list[Found]:
    """The one thing mentioned without being denied. Several are no answer."""
    kept = affirmed(reply, mentions)
    return kept[:1] if len({found.value for found in kept}) == 1 else []
