"""What a reply makes of each answer that it mentions: it chooses, denies, doubts or only names it.

The words on either side of a mention decide, and only the nearest, so the cost is linear.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from itertools import pairwise


@dataclass(frozen=True, slots=True)
class Found:
    """An answer, and the span of the reply that spells it."""

    value: str
    start: int
    end: int


class Stance(Enum):
    CHOSEN = auto()
    """`I pick B`, `which leaves B`."""
    APPROVED = auto()
    """`B is correct`."""
    ALLOWED = auto()
    """`It could also be B`."""
    NAMED = auto()
    DOUBTED = auto()
    """`If it is B`, `some would say B`, `B is tempting`."""
    DENIED = auto()
    """`It is not B`, `B can be ruled out`, `B: no`."""


@dataclass(frozen=True, slots=True)
class Claim:
    """One mention, or a list such as `A, B or C`, whose members share a stance."""

    mentions: list[Found]
    stance: Stance

    @property
    def stands(self) -> bool:
        return self.stance not in (Stance.DOUBTED, Stance.DENIED)


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


_REACH = 80
"""Characters on either side of a mention."""
_DRESS = re.compile(
    r"""\\[a-z]+\b|\\[,;! ]|[*`"“”‘$\\()\[\]{}（）「」【】]|(?<!\w)['_]|['_](?!\w)"""
    r"|\b(?:option|choice|letter)s?\b(?=\W*$)|选项",
    re.IGNORECASE,
)

# What comes before a mention.
_LINK = (
    r"(?: (?:an?|the|any|as|at all|be|been|being|is|was|were|it|this|that|one|(?:it|that)'s|to|of"
    r"|for|with|my|i|i'd|would|\w+ly|quite|very|even|look|seem|appear|sound|like|think|believe|see"
    r"|find|consider|considered|call|say|pick|choose|select|go|count|qualify|classif\w+|label\w*"
    r"|contain|signs?|evidence|indication|answer|correct|right|e?mail|message|text|post|comment))*"
)
_NOT = (
    r"(?:\b(?:not|no|never|cannot|nothing|neither|nor|hardly|without|far from|free (?:of|from)"
    r"|anything but|opposite of|rather than|instead of|unlike|nicht|kein\w*|pas|não|non|не)|n't"
    r"|\b(?:rul(?:e[sd]?|ing) out|(?:exclud|eliminat)(?:e[sd]?|ing)|(?:reject|discard)(?:s|ed|ing)?"
    r"|dropped|(?:wrong|incorrect|rejected|eliminated)(?: \w+)?(?::| is| are)))"
)
_IDIOM = _words(
    r"\b(?:(?:no|without(?: a| any)?) (?:doubt|question)|not only|nothing (?:but|short of)"
    r"|none other than)\b|(?:\bnot|n't) hesitate"
    # "The one that has no moons is" denies nothing.
    r"|\b(?:that|which|who|with)\b[\w ]{0,9}(?:\bnot?\b|n't|out\b|never|lacks)[\w ]*(?= is $)"
)
_DENIES = _words(rf"(?:{_NOT}{_LINK} ?|(?:不是|并非|不属于|不算|不选|排除|没有|[不非])[很太]?)\Z")
_SETS_ASIDE = _words(
    rf"(?:{_NOT}|\b(?:lack\w*|devoid|absence|hesita\w+|reluctant|except|despite|although"
    r"|(?:hard|wrong|unfair|stretch|mistake|fails?) to|short of|zero|unlikely|doubt))"
    r"(?: (?!(?:but|so|and|thus|hence|therefore|because|since|leav\w+|mak(?:es|ing))\b)[\w']+){0,9}"
    r" ?\Z|\b(?:than|beats|compared (?:to|with)) (?:an? |the )?\Z"
)
_DOUBTS = _words(
    r"(?:\b(?:if|whether|unless|suppose|assuming|doubt|unsure|tempt\w+|mistaken?|thought"
    r"|(?:some|many|others|people|one|you)(?: \w+)? (?:might|may)(?: \w+)?"
    r"|(?:some|many|others|people)(?: \w+)? (?:say|think|pick|choose|argue)"
    rf"|at first(?: glance)?,?|initially,?)|{_NOT} (?:be )?(?:sure|certain|rule out|exclude))"
    rf"{_LINK} ?\Z|是否(?:是|为)?\Z"
)
_ALLOWS = _words(
    r"(?:\b(?:could|might|may|can) (?:also|equally|(?:just )?as well) be"
    r"|(?:^|[.,;] )or(?: maybe| perhaps| possibly| it (?:could|might|may) be)?) (?:an? )?$"
)
CHOOSING = (
    r"\b(?:so|thus|therefore|hence|namely|pick|choose|select|say|go(?:ing)? (?:with|for)"
    r"|(?:opt|vote) for|settle on|stick with|lean(?:ing)? towards?|leav(?:es|ing)(?: us with)?"
    r"|left with|i meant?|make (?:that|it)|(?:switch|chang)\w*(?: it| that| my \w+)? to"
    r"|(?:it|this|that)(?: is|['’]s| (?:must|should|has to) be)|overall"
    r"|(?:answer|sentiment|tone|label|category)(?: (?!part)\w+){0,3} is"
    r"|(?:closest|best|correct|right)(?: \w+){0,2} (?:is|would be)"
    r"|(?:classif|categori[sz]|label|rate|mark)\w* (?:\w+ ){0,2}as)"
    r"(?: (?:actually|really|clearly|definitely|probably|(?:most )?likely|only|just))?[,:]?"
)
_CHOOSES = _words(rf"{CHOOSING} (?:an? )?$|(?:选择?|選|应该是|应为)[:：]? ?$")

# What comes after it.
_ASIDE = r"(?: ?\([^()\n]{1,40}\))?"
_IS = (
    r"(?:,? (?:however|though),?)?(?: (?:all|both))?"
    r" (?:is|are|was|were|seems?|looks?|(?:can|must|should|would|may|might) (?:be|seem|look))"
    r"(?: (?:\w+ly|also|all|both|therefore|thus))?"
)
_ENDS = r" ?(?:$|[^\w\s]|[\r\n])"
_IS_DENIED = _words(
    rf"{_IS}(?:(?: not|n't)(?! only| just| wrong| incorrect)| (?:wrong|incorrect|ruled out|excluded"
    rf"|eliminated|rejected|discarded|dismissed|impossible|unlikely|out(?={_ENDS})"
    r"|an? (?:\w+ )?(?:distractor|trap|mistake|misconception)|the wrong))\b"
    r"|(?: (?:all|both))? (?:(?:do(?:es)?|did|would|could|wo|ca)(?:n't| not)|cannot)"
    r" (?:\w+ly |quite )?(?:be|fit|work|apply|match|hold|make sense|qualify|seem)\b"
    rf"|(?: (?:all|both))? (?:fails?\b|falls?{_ENDS})"
    rf"| ?(?:[:=?：]| [-–—]) ?(?:no|nope|false|wrong|incorrect|none|not at all|hardly){_ENDS}"
    r"|: ?0(?:\.0+)?(?![.\d/])"
    r"| ?[:-]? ?[❌✗✘]|,? (?:but|which)(?: that| this| it)?(?: is|'s) (?:wrong|incorrect)"
    r"|项?(?:是错|错误|不正确|不对|不符合)|(?:では|じゃ)(?:ない|ありません)|[이가] 아[니닙]"
)
_IS_DOUBTED = _words(
    rf"{_IS} (?:tempting|(?:plausible|possible|close|right|correct),? (?:but|at))"
    rf"|(?: \w+)?{_IS}(?: (?:absent|missing|lacking|irrelevant|off|nonsense|misleading|implausible)"
    r"|(?: not|n't) (?:\w+ly )?(?:detected|found|present|evident|expressed|appl\w+|the|what|how)"
    r"| an? (?:poor|bad|weak|wrong|unlikely) \w+| too \w+| a stretch)\b"
    r"| (?:makes (?:no|little) sense|has nothing to do|misses|contradicts)\b"
)
_IS_ALLOWED = _words(
    r" (?:is|would be|could be) (?:also|equally|just as) (?:correct|right|valid|likely)"
)
_IS_APPROVED = _words(
    rf"{_IS} (?:(?:the|my) )?(?:only |most )?(?:correct|right|best|better|answer|closest)\b"
    rf"| (?:fits (?:best|better)|stands|remains|it is){_ENDS}| ?[✅✓✔]|项?是?正确"
    rf"| ?(?:[:=?：]| [-–—]) ?(?:yes|true|correct){_ENDS}"
)
_BRACKETED = re.compile(rf"[*)]*{_ASIDE}")
CLAUSE_END = _words(
    r"""(?:[*_`"'”’)$\]}]|\\[)\]])*+[ \t]*+(?:$|[^\w\s]|[\r\n]"""
    r"|(?:it|they|he|she|there|this|that|because|since|you|i|instead|then|after all)\b)"
)

# What joins two.
_OR = _words(
    r"[ ,]*(?:(?:and/or|or|nor|oder|ou|或者?|还是)(?: (?:maybe|perhaps|possibly|else|even))?"
    r"|possibly|maybe|perhaps|[/|])(?: an?)? ?"
)
_AND = _words(r"[ ,]*(?:and(?: also)?|as well as|plus|[&+、和])? ?")
_LIST_GOES_ON = _words(rf"{_ENDS}| (?:and|or|are|all|both)\b")
_IN_PART = _words(r"(?: (?!because|since)\w+){0,5},? (?:and|but|yet)(?: \w+){0,3} ")
"""`It is positive in places and negative in others` chooses neither."""
_SAME_THING = re.compile(r" ?[.:,–—-]? ?")

# What turns against an earlier answer.
_INTERJECTION = r"\b(?:wait|hmm+|actually|oops|sorry|hold on)\b"
RECONSIDERS = _words(
    rf"{_INTERJECTION}|\b(?:on (?:second thoughts?|reflection)|reconsider|re-?read|re-?check"
    r"|(?:thinking|looking)(?: \w+){0,2} (?:again|more)|(?:up)?on (?:closer|further)|in hindsight"
    r"|i meant?\b|make that|chang\w+ (?:it|that|my \w+) to)|\b(?:no|edit|update)[,:]|等等"
)
RETRACTS = _words(
    rf"(?:(?:{_INTERJECTION}|\bno\b)[,.!…—– -]{{1,4}}(?:no(?=[,.!:;—–]| -)|wait\b"
    r"|(?:that|this)(?:(?:['’]s| is| was) (?:wrong|incorrect|not (?:right|correct|it))"
    r"| (?:isn['’]t|can['’]t be) (?:right|correct)))"
    r"|\b(?:(?:scratch|strike) that|correction(?=\**:)|my (?:mistake|bad)|i take (?:that|it) back"
    r"|i (?:was (?:wrong|mistaken)|misread|misspoke|miscounted|made an? (?:mistake|error)|retract)"
    r"|changed my mind)\b|不对(?=[，,]))[,.!:;—–，* ]*+"
)


def claims(reply: str, mentions: Sequence[Found]) -> list[Claim]:
    """The mentions, which come in order and do not overlap, joined into lists and weighed."""
    lists: list[list[Found]] = []
    for found in mentions:
        if lists and _joins(reply, lists[-1], found):
            lists[-1].append(found)
        else:
            lists.append([found])
    said = [Claim(each, stance(reply, each[0].start, each[-1].end)) for each in lists]
    for position, (claim, following) in enumerate(pairwise(said)):
        gap = claim.mentions[-1].end, following.mentions[0].start
        if claim.stance is Stance.CHOSEN and following.stands and _IN_PART.fullmatch(reply, *gap):
            said[position] = Claim(claim.mentions, Stance.NAMED)
    return said


def stance(reply: str, start: int, end: int) -> Stance:
    before, after = _before(reply, start), _after(reply, end)
    if _DOUBTS.search(before) or _IS_DOUBTED.match(after):
        return Stance.DOUBTED
    if _DENIES.search(before) or _IS_DENIED.match(after):
        return Stance.DENIED
    if _ALLOWS.search(before) or _IS_ALLOWED.match(after):
        return Stance.ALLOWED
    if _IS_APPROVED.match(after):
        return Stance.APPROVED
    # "Do not open this spam" denies nothing, but "I see no reason to suspect spam" does.
    if _SETS_ASIDE.search(before) or after.startswith("?"):
        return Stance.DOUBTED
    return Stance.CHOSEN if _CHOOSES.search(before) else Stance.NAMED


def disowned(reply: str, start: int) -> bool:
    """Whether what starts here is denied or supposed, as after `I don't think` or `if`."""
    before = _before(reply, start)
    return bool(_DOUBTS.search(before) or _DENIES.search(before))


def rejected(reply: str, end: int) -> bool:
    """Whether what ends here is then turned down, as by `is wrong` or `is tempting`."""
    after = _after(reply, end)
    return bool(_IS_DENIED.match(after) or _IS_DOUBTED.match(after))


def _before(reply: str, start: int) -> str:
    return _IDIOM.sub("", _bare(reply[max(start - _REACH, 0) : start]))


def _after(reply: str, end: int) -> str:
    aside = _BRACKETED.match(reply, end, end + _REACH)
    start = aside.end() if aside else end
    return _bare(reply[start : start + _REACH] + " ")


def _bare(text: str) -> str:
    return re.sub(r"[ \t]+", " ", _DRESS.sub("", text.replace("’", "'")))


def _joins(reply: str, listed: Sequence[Found], found: Found) -> bool:
    if found.start - listed[-1].end > _REACH:
        return False
    gap = _bare(reply[listed[-1].end : found.start])
    if found.value == listed[-1].value:
        return bool(_SAME_THING.fullmatch(gap))
    if _OR.fullmatch(gap):
        return True
    # "B, and C is wrong" is two clauses.
    settled = "," not in gap or _LIST_GOES_ON.match(_after(reply, found.end))
    return bool(_AND.fullmatch(gap) and (settled or listed[0].value != listed[-1].value))
