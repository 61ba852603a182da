"""What the readers share: where a reply states its answer, and which statement is its last word."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence

from holist.adapters.reading.stance import (
    CLAUSE_END,
    RECONSIDERS,
    RETRACTS,
    Claim,
    Stance,
    disowned,
)
from holist.adapters.reading.stance import Found as Found
from holist.text.numerals import last_boxed
from holist.text.patterns import deferred

Reader = Callable[[int, int], list[Found]]
"""Looks for an answer between two positions of the reply."""

MOST_TRIES = 20
"""Statements tried, from the last. A model that loops makes thousands, and each costs a pass."""
ORNAMENT = r"(?![❌❎✖✗✘🚫])[\u2190-\u21ff\u2600-\u27bf\u27f0-\u27ff\u2b00-\u2bff\ufe0f🌀-🫶]"
"""An arrow or an emoji, but no cross."""
OPENERS = (
    rf"""(?:[\s*_`"'“‘($\[{{#>（「【…]|{ORNAMENT}|\.\.\.|\\[(\[,;! ]|\\(?:text(?:bf|it|rm|sf|tt)?"""
    r"|math(?:rm|bf|sf|it|tt|bb|cal)|boldsymbol|b[fm]|rm|emph|underline|displaystyle|[Ll]arge|quad"
    r"|boxed)\b)*"
)
CLOSERS = r"""(?:[*_`"'”’)$\]}）」】]|\\[)\],;!])*"""
_NEXT_EXAMPLE = deferred(r"\n[^\S\n]*+(?:Question|Q|Problem|Passage|Input|Text|Rules):")
_ANSWER_CUE = deferred(r"\n(?:Answer|A|Label|Target|Output):")
_WRAPPED = deferred(r"(\*\*|\*|__|`|\"|\$)((?:(?!\1).)+)\1\.?|\\text(?:bf)?\{(.+)\}|#++ ++(.+)")
_CLOSING_TAG = deferred(r"</\w+>")
_OPEN_BOX, _CLOSE_BOX = "<|begin_of_box|>", "<|end_of_box|>"
_IN_OTHER_LANGUAGES = (
    r"\b(?:antwort|respuesta|r[ée]ponse|risposta|resposta|antwoord|odpowiedź|ответ|відповідь|jibu"
    r"|jawaban(?:nya)?|cevap|đáp án)(?: finale?| correcta| correcte| corretta| correta)?[*_]*+"
    r"(?:\s*+[:：]|\s++(?:lautet|ist|es|est|è|é|is|ni|adalah|là|—)(?!\w)[*_]*+:?)"
    r"(?: la(?= \(?[A-Z]\b))?"
    r"|(?:答案|正确的?选项|答え|正解|解答|回答(?=[:：は])|정답|\b답|คำตอบ|উত্তর|సమాధానం|उत्तर|الإجابة)"
    r"[*_]*+\s*+(?:[:：】]|(?:应该?)?(?:是|为|為|选|は、?|은|คือ|হলো?|है|هي)[:：]?)|答[:：]"
)
"""`Answer:` and `the answer is`."""
_NO_ANSWER = deferred(
    r"[\s*_:]*+(?:none of|neither|not (?:listed|among|given|one of|in the)|unknown|unclear"
    r"|(?:it )?(?:cannot|can['’]t) be determined|i (?:don['’]t|do not) know)",
    re.IGNORECASE,
)
_SUPPOSES = deferred(r"(?:\b[Ii]f|Had|[Oo]therwise)\b(?! I had to)[^.\n]*+\Z")
_CONTRAST = deferred(r"\b(?:but|however|yet)\b", re.IGNORECASE)
_CONDITION = deferred(r"[^.,\n]{0,40} (?:if|only when|unless)\b")
_LAST_SENTENCE = deferred(r"(?:(?<=[.!] )|(?<=\n))\w+[.!]?\s*+\Z")
_FALSE_START = deferred(r"(?:\W|the|final|correct|answer|is)*+", re.IGNORECASE)
_FAINT = deferred("conclusion|outcome|result", re.IGNORECASE)
"""These also head remarks, so any other marker counts before them."""
_HEDGE_REACH = 120


def markers(nouns: str) -> re.Pattern[str]:
    """`Answer:` in any dress, and `the answer is`, but not `a common wrong answer is`."""
    qualified = rf"(?:(?:final|correct|right|best) )?(?:{nouns})"
    return deferred(
        rf"""\b(?:(?:final|correct)[ _]?)?(?:{nouns})["'*_]*+[ \t]*+"""
        r"(?:[-=]+>|[:：=→⇒⟶➜➔➡]|(?<= )[-–—](?= ))"
        rf"|(?:\b(?:the|my|our)\s++[*_]*+{qualified}|\b(?:final|correct) (?:{nouns})|^(?:{nouns})"
        r"|\b(?:correct|best|right) (?:option|choice))"
        r"[*_]*+(?:\s++(?:is|(?:would|should|must) be)\b(?! based| derived)[*_]*+:?|:)"
        rf"|<(?:final_)?(?:{nouns})>|\bans[:.]|^#++ *+{qualified}[ \r]*+$|^#### (?=[-−$\d])"
        rf"|{_IN_OTHER_LANGUAGES}",
        re.IGNORECASE | re.MULTILINE,
    )


ANSWER_MARKERS = markers("answer")
VERDICTS = "answer|verdict|conclusion|decision|outcome|result|prediction"
"""Nouns that announce an option or a label. Before a number they often announce a step."""


def first_answer(
    reply: str,
    stated: Reader,
    unstated: Sequence[Reader],
    marker: re.Pattern[str] = ANSWER_MARKERS,
    said: Sequence[Claim] = (),
    correctable: bool = True,
) -> list[Found]:
    """Reads the last box or marker, or else the reply as a whole, and then any correction of it.

    With `said`, from `stance.claims`, it also sees hedges and changes of mind that take nothing
    back in so many words. A long answer is not `correctable`: `I was wrong` may be part of it.
    """

    def unstated_in(start: int, end: int) -> list[Found]:
        return next(filter(None, (read(start, end) for read in unstated)), [])

    def stated_before(end: int) -> list[Found] | None:
        """None if nothing is stated, and empty if what is stated is no answer."""
        for start, stop, final in _statements(reply, end, marker):
            if found := stated(start, stop):
                return found
            if final or _NO_ANSWER.match(reply, start, stop):
                return [each for each in unstated_in(start, end) if each.start >= start]
        return None

    def last_word(found: list[Found], end: int) -> list[Found]:
        if not correctable:
            return found
        found = _reconsidered(reply, found, end, said)
        if found and (retractions := list(RETRACTS.finditer(reply, found[0].end, end))):
            start = retractions[-1].end()
            found = [each for each in unstated_in(start, end) if each.start >= start]
        return _with_rivals(found, said)

    # A base model goes on to invent the next example. A chat model may only restate the question.
    if example := _NEXT_EXAMPLE.search(reply, len(reply) - len(reply.lstrip())):
        if (found := stated_before(example.start())) is not None:
            return last_word(found, example.start())
        if not _ANSWER_CUE.search(reply, example.end()) and (found := stated_before(len(reply))):
            return last_word(found, len(reply))
        if found := unstated_in(0, example.start()):
            return last_word(found, example.start())
    found = stated_before(len(reply))
    return last_word(unstated_in(0, len(reply)) if found is None else found, len(reply))


def _statements(reply: str, end: int, marker: re.Pattern[str]) -> list[tuple[int, int, bool]]:
    """The spans that may state the answer, last first, and whether each is called final."""
    boxes = [box] if (box := last_boxed(reply[:end])) else []
    closed = reply.rfind(_CLOSE_BOX, 0, end)
    if closed >= 0 and (opened := reply.rfind(_OPEN_BOX, 0, closed)) >= 0:
        boxes.append((opened + len(_OPEN_BOX), closed))
    spans = [(start, stop, False) for start, stop in boxes]
    faint: list[tuple[int, int, bool]] = []
    for each in list(marker.finditer(reply, 0, end))[-MOST_TRIES:]:
        supposed = "would" in each[0] and _SUPPOSES.search(reply, each.start() - 200, each.start())
        if not (disowned(reply, each.start()) or (supposed and spans)):
            stop = next((stop for start, stop in boxes if start < each.end() <= stop), end)
            boxed = any(each.end() <= start for start, _ in boxes)
            says_more = not _FALSE_START.fullmatch(reply, each.end(), stop)
            final = "final" in each[0].lower()
            kind = faint if _FAINT.search(each[0]) and not final else spans
            kind.append((each.end(), stop, final and says_more and not boxed))
    return [*sorted(spans, reverse=True), *reversed(faint)]


def _reconsidered(reply: str, found: list[Found], end: int, said: Sequence[Claim]) -> list[Found]:
    """After `wait` or the like, a new choice replaces the answer and a denial voids it.

    After a mere `but`, only `B is correct` does, and with no `if`.
    """
    if not (found and said):
        return found
    turns = [each.end() for each in RECONSIDERS.finditer(reply, found[0].end, end)]
    contrast = _CONTRAST.search(reply, found[0].end, end)
    for claim in between(said, min([*turns[:1], contrast.end() if contrast else end]), end):
        first, last = claim.mentions[0], claim.mentions[-1]
        turned = bisect_right(turns, first.start)
        at_once = turned and first.start - turns[turned - 1] < 6 and claim.stands
        alone = _LAST_SENTENCE.match(reply, first.start, end)
        chosen = turned and (at_once or alone or claim.stance is Stance.CHOSEN)
        approved = claim.stance is Stance.APPROVED and not _CONDITION.match(reply, last.end)
        if approved or (chosen and CLAUSE_END.match(reply, last.end)):
            found = claim.mentions
        elif turned and claim.stance is Stance.DENIED and _values(found) <= _values(claim.mentions):
            found = []
    return found


def _with_rivals(found: list[Found], said: Sequence[Claim]) -> list[Found]:
    """The answer with those that it is listed or hedged with. Several are no answer."""
    if len(_values(found)) != 1:
        return found
    own = found[0]
    for claim in said:
        first, last = claim.mentions[0], claim.mentions[-1]
        listed = first.start <= own.start < last.end
        hedged = claim.stance is Stance.ALLOWED and 0 < first.start - own.end < _HEDGE_REACH
        if (listed or hedged) and _values(claim.mentions) != {own.value}:
            return claim.mentions if listed else [own, *claim.mentions]
    return found[:1]


def between(said: Sequence[Claim], start: int, end: int) -> list[Claim]:
    return [claim for claim in said if start <= claim.mentions[0].start < end]


def only_one(said: Sequence[Claim]) -> list[Found]:
    """The one thing mentioned and not turned down afterwards. Several are no answer."""
    kept = [found for claim in said if claim.stands for found in claim.mentions]
    return _unless_denied(kept[-1:], said) and kept[:1] if len(_values(kept)) == 1 else []


def last_chosen(said: Sequence[Claim]) -> list[Found]:
    chosen = [claim.mentions for claim in said if claim.stance is Stance.CHOSEN]
    return _unless_denied(chosen[-1], said) if chosen else []


def _unless_denied(found: list[Found], said: Sequence[Claim]) -> list[Found]:
    denials = (each for claim in said if claim.stance is Stance.DENIED for each in claim.mentions)
    denied = any(each.value == found[0].value and each.start > found[0].start for each in denials)
    return [] if denied else found


def _values(found: Sequence[Found]) -> set[str]:
    return {each.value for each in found}


def lines(reply: str, start: int, end: int) -> Iterator[Found]:
    """Each line with something in it, without the emphasis, quotes or fences around it."""
    for line in re.compile(r"[^\r\n]+").finditer(reply, start, end):
        text = re.sub(r"^\*\*\s+", "", _CLOSING_TAG.split(line[0], maxsplit=1)[0].strip())
        if wrapped := _WRAPPED.fullmatch(text):
            text = wrapped[wrapped.lastindex or 0]
        if text.strip("*") and not line[0].lstrip().startswith("```"):
            first = line.start() + line[0].index(text)
            yield Found(text, first, first + len(text))
