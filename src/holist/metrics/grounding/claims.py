"""What a reply asserts, and whether it declines, told by rules that need no model.

The phrases are English and model-written. docs/retrieval.md gives their agreement with people.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import lru_cache

from holist.metrics.answers.text import sentences
from holist.text.patterns import deferred


def _any_of(*patterns: str) -> re.Pattern[str]:
    return deferred("|".join(patterns), re.IGNORECASE)


_LONGEST_CLAIM = 400
"""Characters. A longer sentence is taken in pieces, so that a model sees all of it."""
_PIECE = deferred(rf"\S(?:.{{0,{_LONGEST_CLAIM - 1}}}(?!\S)|.{{0,{_LONGEST_CLAIM - 1}}})")
_SOURCE = (
    r"(?:passages?|documents?|documentation|contexts?|texts?|evidence|excerpts?|sources?|articles?"
    r"|snippets?|search results|knowledge base|(?:provided|given|available) (?:information|data)"
    r"|(?:information|data|details|materials?) (?:provided|given|available|presented))"
)
_NOT = r"(?: not|n't)(?: \w+ly)?"
_FACTS = r"(?:information|info|details?|data|answers?|mention|indication|context)"
_CANNOT = (
    r"(?:\b(?:i|we) (?:can ?not|can't|could not|couldn't)"
    r"|\b(?:it is|it's|making it) (?:not |im)possible(?: for me)? to"
    r"|(?:^\W*|: |\b(?:i am|i'm|i was|we are|it is|therefore,?) (?:\w+ly )?)(?:unable|not able) to"
    r"|^(?:can ?not|can't))"
)
_DOES_NOT = rf"(?:(?:do|does|did){_NOT}|fails? to)(?: (?:seem|appear) to)?"
_HOLD = r"(?:contain|provide|include|give|cover|offer|have|hold|list)"
_GIVEN = r"(?:provided|given|above|available|retrieved|supplied|shared|presented)"
_THE_SOURCE = (
    rf"(?:^\W*|\b(?:the|these|this|those|your|{_GIVEN}) ){_SOURCE}"
    rf"(?: (?:{_GIVEN}|you|i|that|from|in|of|for|on|and|also|\d+)\b(?: [\w'-]+){{0,6}}?)?"
)
"""What the model was given, unlike "the contract document" or "the text editor"."""
_ABOUT = (
    r"(?:about|on|of|in|as|at|to|for|from|that|which|whether|here|there|given|\w+(?:ed|ing|ble|ly))"
)
_DECLINES = _any_of(
    rf"\b{_SOURCE}(?: [\w'-]+){{0,7}}? {_DOES_NOT} (?:mention|say|state|specify|answer|address"
    rf"|discuss|indicate|tell|explain|describe|{_HOLD}(?: [\w-]+){{0,3}} {_FACTS}\b)",
    rf"{_THE_SOURCE} {_DOES_NOT} {_HOLD}",
    rf"(?:^|\b(?:it|they|but) )(?:do|does){_NOT} (?:mention|say|state|specify"
    rf"|(?:provide|contain|include|give)(?: \w+){{0,2}} {_FACTS})",
    rf"\b(?:none of|neither(?: of)?|nothing in)(?: \w+){{0,2}} {_SOURCE}",
    rf"\b{_SOURCE} (?:lacks?|(?:is|are) silent|says? nothing|(?:ha|contain|provide|give)\w* no)\b",
    r"(?:\bnot|n't)(?: \w+ly)? (?:mentioned|specified|stated)\b(?! (?:that|by|as)\b)",
    r"(?:\bnot|n't)(?: \w+ly| be)?(?: (?:provided|given|available|included|found|present|covered"
    rf"|addressed|discussed|disclosed|listed|contained|clear))? (?:in|from|within)(?: \w+){{0,3}}"
    rf" {_SOURCE}\b",
    rf"(?:^|\bthere(?: is|'s| was| are) |\bi (?:have|found|see) )no (?:\w+ )?"
    rf"(?:(?:information|mention)(?! (?!{_ABOUT}\b)\w)|{_FACTS}(?= .*\b{_SOURCE}))\b",
    rf"(?:(?:\bnot|n't)(?: \w+)? (?:enough|sufficient)|\binsufficient) (?:\w+ )?{_FACTS}",
    rf"\bi (?:do|did){_NOT} (?:know|see|find|have(?: [\w-]+){{0,3}} (?:{_FACTS}|access))\b",
    rf"\byou have{_NOT} (?:provided|given|included)",
    r"\bi(?:'m| am) (?:\w+ )?(?:unable|not able) to",
    r"\bi (?:can ?not|can't) (?:provide|give) (?:the|an?)\b",
    r"\bi(?:'m| am) (?:not sure|unsure)|\bi have no (?:idea|way)|\bunanswerable\b",
    rf"{_CANNOT}(?: \w+ly)? (?:answer|determine|find|say|tell|calculate|confirm|locate|know"
    rf"|help with|(?:provide|give)(?: \w+){{0,3}} (?:{_FACTS}|estimate))\b",
    r"\b(?:can ?not|can't) be (?:\w+ly )?(?:answered|determined|calculated|inferred)",
    r"^\W*(?:unknown|n/a|no answer|not (?:found|known|sure)|no idea)\W*$",
)
_CONDITION = _any_of(
    r"^(?:if|when|whenever|where|unless)\b[^,]*,",
    r"(?<!\bon)(?<!\bof)(?<!\bto)(?<!about)(?<!date)(?<!time)(?<!year)(?<!regarding) "
    r"(?:if|when|whenever|unless)\b(?:(?! (?:as|because|since|but) )[^,;])*",
)
"""As in "if the port is not specified", which says nothing of the passages."""
_TURN = _any_of(
    rf",? and (?=(?:the |these |this )(?:{_GIVEN} )?{_SOURCE}(?: {_GIVEN})? {_DOES_NOT}|i |there )",
    r"(?:[,;]? (?:but|however|although|though)\b,?|, yet\b|;| [-–] |—) ?",
    r"(?:[,:] (?:so |and )?| \()(?=(?:maybe|perhaps|probably|possibly|likely|my (?:best )?guess"
    r"|i(?:'d| would)? (?:think|believe|guess|say)|it(?:'s| is) (?:probably|likely))\b)",
    r"(?:(?<=^no)|(?<=^yes)), ",
)
_CUT_SHORT = _any_of(r"\b(?:but|however|although),? ?$")
_AFTERTHOUGHT = _any_of(
    r", (?:which|so|therefore,?|as|and(?= (?:the|it|this|there|i)\b)) (?=[^,]*$)", r" \((?=[^)]*$)"
)
"""It leads to the words that decline, with which the search ends."""
_SEQUEL = _any_of(r",? and (?=(?:(?!which|that)\w+ ){1,3}(?:is|are|was|were) \w)")
_ASKING = _any_of(r"\b(?:whether|if|that|what|which|who|when|where|why|how)\b")
_CONCESSION = _any_of(r"(?:while|although|though|even though|since|because|as)\b[^,]*, ")
_MARKER = _any_of(r"\s*(?:(?:[-*+•>]|\(?\d{1,2}[.)]|step \d+[:.])\s+(?=\S))*")
_CITED = (
    rf"(?:the |these |this )?(?:\w+ )?{_SOURCE}(?: provided| given| above)?(?:,? (?:and )?\d+)*"
)
_LEAD_IN = _any_of(
    r"(?:(?:however|therefore|additionally|also|overall|finally|thus|so|furthermore|moreover|sure"
    r"|unfortunately|in (?:summary|conclusion|addition)|for example|(?:i'm |i am )?sorry), "
    r"|but |as (?:an ai|of (?:my|now))[^,]{0,60}, "
    rf"|(?:based on|according to|as \w+ in|from|in) (?:the information (?:\w+ )?in )?{_CITED}[,:] "
    rf"|{_CITED} (?:also )?(?:states?|says?|mentions?|suggests?|notes?|explains?|indicates?) that "
    r"|it(?:'s| is) (?:also )?(?:important to note|worth noting) that "
    r"|answer: |the answer is:? (?!not\b))*"
)
_CITATION = _any_of(
    rf" ?(?:\((?:[\w ]{{0,20}} )?{_CITED}\)|\[\d+(?:, ?\d+)*\])",
    rf",? (?:as \w+ in|according to|based on) {_CITED}(?=\W*$)",
    r"\W{0,4}\bconfidence(?: level| score)?\W{1,6}[\d./]+(?: percent)?\W*$",
    r"\*{2,}|`+",
)
_COURTESY = _any_of(
    r"(?:(?:i'm |i am )?(?:sorry|afraid)|i apologi[sz]e|unfortunately|sure|certainly|of course"
    r"|okay|hello|hi|good luck|that's it|(?:good|great) question)\W*$",
    r"(?:(?:i )?hope (?:this|that)|thank(?:s| you)|you(?:'re| are) welcome|i apologi[sz]e for"
    r"|i(?:'d| would|'m| am) (?:be )?(?:happy|glad)|i (?:can|am able to)(?: \w+ly)? "
    r"(?:help|answer))[^,:\d]*$",
    r"(?:please )?let me know|feel free|if you (?:have|need) (?:any )?(?:more|other|further)",
)
_EXCUSE = _any_of(
    rf"(?:while )?(?:{_CITED}|they|it)(?: (?:only|mainly|primarily|just|instead|do|does))? "
    r"(?:discuss|describe|focus|talk|refer|deal|(?:is|are)(?: \w+)? about|mentions?\b(?! that)"
    r"|(?:provide|contain|give|include)s? (?:\w+ ){0,2}(?:information|details))",
    rf"{_CITED}(?: only)? (?:provide|cover)\D*$",
    rf"without(?: \w+){{0,3}} {_FACTS}\b|if you (?:have|need)\b",
    r".*\b(?:would depend on|if you (?:can |could )?(?:provide|share)"
    r"|(?:information|details|data) (?:is|are|would be) (?:needed|required))",
    r"(?:please|you (?:may|might|could|can)(?: \w+ to)?|i(?: would)? (?:recommend|suggest))"
    r"(?: you)? (?:\w+ly )?(?:provid|consult|contact|check|refer|ask|reach|find)",
)
"""What goes with declining: what the passages are about, what is lacking, and whom to ask."""
_METHOD = _any_of(
    r"^to (?:calculate|determine|assess|compute)\b",
    r"\b(?:(?:i|we|you|one) would(?: \w+ly)? need|(?:is|are|be)(?: \w+ly)? calculated)\b",
    r"\b(?:you can(?: \w+ly)? calculate|formula for|calculation requires)\b",
    r"\b(?:typically|usually)(?: be)? found\b",
)
"""It turns to how the answer could be had. What follows answers only if it is `_CONCLUDING`."""
_CONCLUDING = _any_of(
    r"(?<![\w.,-])(?<![/*×] )(?<!by )(?!(?:19|20)\d\d\b|365\b|(?:10|8)-?[kq]|\d\d?, \d{4})\d",
    r"^it(?:'s| is) \w+\W*$",
    r"\b(?:answer is|probably|likely|guess|i (?:think|believe|estimate)|suggests|indicates that)\b",
)
"""A guess, or a figure that is not a date, a filing's name or a formula's factor."""


class _Kind(Enum):
    CLAIM = auto()
    EXCUSE = auto()
    DECLINE = auto()


@dataclass(frozen=True, slots=True)
class Claim:
    text: str
    start: int

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def plain(self) -> str:
        """Without citations, emphasis or a stated confidence, which no passage could support."""
        return _CITATION.sub("", self.text).strip()


def abstains(reply: str) -> bool:
    """It declines, and does not go on to answer anyway. Silence is not declining."""
    kinds = {kind for kind, _ in _statements(reply)}
    return _Kind.DECLINE in kinds and _Kind.CLAIM not in kinds and not _CUT_SHORT.search(reply)


def find_claims(reply: str) -> list[Claim]:
    """Its sentences and list items, less questions, headings, courtesies and what it disclaims."""
    if abstains(reply):
        return []
    return [claim for kind, claim in _statements(reply) if kind is not _Kind.DECLINE]


@lru_cache(maxsize=64)
def _statements(reply: str) -> tuple[tuple[_Kind, Claim], ...]:
    found, explaining = [], False
    for sentence in _sentences(reply.replace("’", "'")):
        for clause in _clauses(sentence):
            own = _after(_LEAD_IN, clause)
            explaining |= bool(_METHOD.search(own.text))
            if kind := _kind_of(own.plain, explaining):
                found.append((kind, Claim(reply[own.start : own.end], own.start)))
    return tuple(found)


def _declining(text: str) -> re.Match[str] | None:
    """The first words that decline, outside any condition."""
    for found in _DECLINES.finditer(text):
        if not any(found.start() in range(*each.span()) for each in _CONDITION.finditer(text)):
            return found
    return None


def _kind_of(text: str, explaining: bool) -> _Kind | None:
    if _declining(text):
        return _Kind.DECLINE
    if text.endswith((":", "?")) or _COURTESY.match(text) or not any(map(str.isalnum, text)):
        return None
    excuses = _EXCUSE.match(text) or (explaining and not _CONCLUDING.search(text))
    return _Kind.EXCUSE if excuses else _Kind.CLAIM


def _sentences(text: str) -> Iterator[Claim]:
    for match in re.finditer(r"(?m)^(?!#+ |\s?```\w*$).+", text):
        line, place = _after(_MARKER, Claim(match[0], match.start())), 0
        for sentence in sentences(line.text):
            place = line.text.index(sentence, place)
            start, place = line.start + place, place + len(sentence)
            numbers_next = re.fullmatch(r"\d{1,2}\.", sentence) and place < len(line.text.rstrip())
            for piece in () if numbers_next else _PIECE.finditer(sentence):
                yield Claim(piece[0].rstrip(), start + piece.start())


def _clauses(sentence: Claim) -> Iterator[Claim]:
    """A sentence that declines is taken apart, since the rest of it may answer."""
    sentence = _after(_LEAD_IN, sentence)
    text, start = sentence.text, 0
    if decline := _declining(text):
        joints = [*_TURN.finditer(text), *_AFTERTHOUGHT.finditer(text, 0, decline.start() + 1)]
        # After "do not say whether", another clause is more of what they do not say.
        asking = _ASKING.search(text, decline.end())
        joints += _SEQUEL.finditer(text, decline.end(), asking.start() if asking else len(text))
        spans = [each.span() for each in joints]
        if (conceded := _CONCESSION.match(text)) and conceded.end() > decline.end():
            spans.append((conceded.end() - 2, conceded.end()))
        for end, following in sorted(spans):
            if end >= start:
                yield Claim(text[start:end], sentence.start + start)
                start = following
    yield Claim(text[start:], sentence.start + start)


def _after(opening: re.Pattern[str], claim: Claim) -> Claim:
    skipped = match.end() if (match := opening.match(claim.text)) else 0
    return Claim(claim.text[skipped:], claim.start + skipped)
