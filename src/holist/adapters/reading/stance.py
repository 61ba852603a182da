"""What a reply makes of each answer that it mentions: it chooses, denies, doubts or only names it.

The words on either side of a mention decide, and only the nearest, so the cost is linear.
"""

import re
from collections.abc import Sequence
from enum import Enum, auto
from itertools import pairwise

from holist.core.values import value_class
from holist.text.patterns import deferred


@value_class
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


@value_class
class Claim:
    """One mention, or a list such as `A, B or C`, whose members share a stance."""

    mentions: list[Found]
    stance: Stance

    @property
    def stands(self) -> bool:
        return self.stance not in (Stance.DOUBTED, Stance.DENIED)


def words(pattern: str) -> re.Pattern[str]:
    return deferred(pattern, re.IGNORECASE)


_REACH = 80
"""Characters on either side of a mention."""
_DRESS = deferred(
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
_AN_ANSWER = r" (?:answer|label|option|choice|one|value|result)s?\b"
_IDIOM = words(
    r"\b(?:(?:no|little|without(?: a| any)?) (?:doubt|question)|not only|nothing (?:but|short of)"
    r"|none other than)\b|(?:\bnot|n't) hesitate"
    rf"|\b(?:about|of|at|over|with) (?:the|an?) (?:wrong|incorrect|rejected)(?!{_AN_ANSWER})"
    r"(?= \w+ (?:is|are) )"
    # "The one that has no moons is" denies nothing.
    r"|\b(?:that|which|who|with)\b[\w ]{0,9}(?:\bnot?\b|n't|out\b|never|lacks)[\w ]*"
    r"(?= (?:is|are) $)"
)
_DENIES = words(rf"(?:{_NOT}{_LINK} ?|(?:不是|并非|不属于|不算|不选|排除|没有|[不非])[很太]?)\Z")
_AGAINST = (
    rf"(?:{_NOT}|\b(?:none|nobody|zero|scarcely|barely|rarely|lack\w*|devoid|absen\w+|missing|wrong"
    r"|mistake|unfair|unlikely|doubt\w*|hesita\w+|reluctant|refus\w+|disagree|den(?:y|ies)|avoid\w*"
    r"|forget|ignore|(?<!a )little|only (?:seems|looks|sounds)|cross\w* out"
    r"|except|although|stretch|(?:hard|fails?) to|short of|out of the"
    r"|(?<![\d.])[1-4]?\d(?:\.\d+)?% (?:chance|probability))\b)"
)
"""Any of these in its clause keeps a mention from counting, whatever the exact sense."""
_SAME_CLAUSE = (
    r"(?: (?!(?:but|so(?! far)|and|thus|hence|therefore|because|since|as it|while|leav\w+"
    r"|making|(?<!that )i)\b)[\w']+){0,9}"
)
_SETS_ASIDE = words(
    rf"(?:{_AGAINST}{_SAME_CLAUSE}(?:(?:, \w+)+,? or)?"
    r"|\b(?:than|(?:it|this) less|beats|over|ahead of|compared (?:to|with))(?: an?| the)?"
    r"|\bdespite(?: (?!is\b)\w+){0,3}) ?\Z"
)
_QUOTED = deferred(
    r"""(?<![^\s(])(?:["“]\w[^"“”\n]*+["”]|['‘]\w(?:[^'‘’\n]|\b['’]\b)*+['’])(?!:)"""
)
_SHOWS = r"(?:mak|show|signal|indicat|convey|suggest|reflect|reveal|mean|giv|point|express)"
_LACKING = r"(?:lack|absence|missing|wrong|little|unfair|mistake|refusal(?: to)?|doubts|hesitation)"
_SPENT = words(
    # In the subject: "the lack of praise makes it", "although polite it is".
    rf"(?:\b(?:the|an?|its|their|about|of|at)(?: [\w']+)? {_LACKING}"
    r"|\b(?-i:Lack|Missing|Not \w+ing)|\balthough|\bthe fact that)"
    rf"(?!{_AN_ANSWER})(?: (?!(?:that|to|if|whether)\b)[\w']+){{0,8}}?"
    rf"(?<!not)(?<!n't)(?<!never)(?= (?:is|are|was|were|{_SHOWS}e?s?|in an?) )"
    # In a clause that is then summed up: "it never came which makes it".
    rf"|{_NOT}[\w' ]*(?<!thing)(?= which {_SHOWS}e?s )"
)
"""A negation that ends at the main verb, unlike that in `nothing here is` or `I doubt it is`."""
_DOUBTS = words(
    r"(?:\b(?:if|whether|unless|suppose|assuming|doubt|unsure|tempt\w+|mistaken?|thought"
    r"|(?:some|many|others|people|one|you)(?: \w+)? (?:might|may)(?: \w+)?"
    r"|(?:some|many|others|people)(?: \w+)? (?:say|think|pick|choose|argue)"
    rf"|at first(?: glance)?,?|initially,?)|{_NOT} (?:be )?(?:sure|certain|rule out|exclude))"
    rf"{_LINK} ?\Z|\bif (?!i had|forced)[^.\n]* would be ?\Z|是否(?:是|为)?\Z"
)
_ALLOWS = words(
    r"(?:\b(?:could|might|may|can) (?:also|equally|(?:just )?as well) be"
    r"|(?:^|[.,;] )or(?: maybe| perhaps| possibly| is it| it (?:could|might|may) be)?) (?:an? )?$"
)
CHOOSING = (
    r"\b(?:so|thus|therefore|hence|namely|probably|pick|choose|select|say|i think"
    r"|go(?:ing)? (?:with|for)"
    r"|(?:opt|vote) for|settle on|stick with|lean(?:ing)? towards?|leav(?:es|ing)(?: us with)?"
    r"|left with|i meant?|make (?:that|it)|(?:switch|chang)\w*(?: it| that| my \w+)? to"
    r"|(?:it|this|that)(?: is|['’]s| (?:must|should|has to) be)|overall"
    r"|(?:answer|sentiment|tone|label|category)(?: (?!part)\w+){0,3} (?:is|would be)"
    r"|(?:closest|best|correct|right)(?: \w+){0,2} (?:is|would be)"
    r"|(?:classif|categori[sz]|label|rate|mark)\w* (?:\w+ ){0,2}as)"
    r"(?: (?:actually|really|clearly|definitely|probably|(?:most )?likely|only|just))?[,:]?"
)
_CHOOSES = words(rf"{CHOOSING} (?:an? )?$|(?:选择?|選|应该是|应为)[:：]? ?$")

# What comes after it.
_ASIDE = r"(?: ?\((?!(?i:no|false)\))[^()\n]{1,40}\))?"
_IS = (
    r"(?:,? (?:however|though),?)?(?: (?:all|both))?"
    r" (?:is|are|was|were|seems?|looks?|(?:can|must|should|would|may|might) (?:be|seem|look))"
    r"(?: (?:\w+ly|also|all|both|therefore|thus))?"
)
_ENDS = r" ?(?:$|[^\w\s]|[\r\n])"
_IS_DENIED = words(
    rf"{_IS}(?:(?: not|n't)(?! only| just| wrong| incorrect)| (?:wrong|incorrect|ruled out|excluded"
    rf"|eliminated|rejected|discarded|dismissed|impossible|unlikely|out(?={_ENDS})"
    r"|an? (?:\w+ )?(?:distractor|trap|mistake|misconception)|the wrong))\b"
    r"|(?: (?:all|both))? (?:(?:do(?:es)?|did|would|could|wo|ca)(?:n't| not)|cannot)"
    r" (?:\w+ly |quite )?(?:be|fit|work|apply|match|hold|make sense|qualify|seem)\b"
    rf"|(?: (?:all|both))? (?:fails?\b|falls?{_ENDS})"
    rf"| ?(?:[:=?：]| [-–—]) ?(?:no?|nope|false|wrong|incorrect|none|not at all|hardly){_ENDS}"
    rf"| (?:no|false){_ENDS}"
    r"|: ?0(?:\.0+)?(?![.\d/]| \w)"
    r"| ?[:-]? ?[❌✗✘]|,? (?:but|which)(?: that| this| it)?(?: is|'s) (?:wrong|incorrect)"
    r"|项?(?:是错|错误|不正确|不对|不符合)|(?:では|じゃ)(?:ない|ありません)|[이가] 아[니닙]"
)
_IS_DOUBTED = words(
    rf"{_IS} (?:tempting|(?:plausible|possible|close|right|correct),? (?:but|yet|at|if|only if))\b"
    rf"|(?: (?!(?:it|this|that|s?he|there|they)\b)\w+)?{_IS}"
    r"(?: (?:irrelevant|off|nonsense|misleading|implausible|too \w+"
    rf"|(?:an? )?{_AGAINST}|an? (?:(?:poor|bad|weak|red) \w+|exaggeration|overstatement))"
    r"|n't)(?! only| just| wrong| incorrect)"
    r"| (?:makes (?:no|little) sense|has nothing to do|misses|contradicts|loses?)\b"
)
_SPEAKS_AGAINST = words(
    rf"(?: (?:is|has|can|will|would|should|must|\w+s){_SAME_CLAUSE})? \w*?{_AGAINST}"
)
_PREDICATE = deferred(r" (?:can|could|would|should|must|may|might|(?!as\b|unless|thus)[a-z]+s)\b")
_SPEAKS_FOR = words(
    rf"{_IS} (?:the|my|it|what|where|how|why)\b| (?:has|gives|shows) |{_SAME_CLAUSE} (?:best|most"
    r"|correct|right\b|accurate|true|match|fit|describ|satisf|explain|captur|answer|work|holds|meets"
    r"|follows|support|consistent|makes sense|appl|beats|wins|stands|remains|used|likely|good"
    r"|plausible|contains|represents|refers|corresponds|equals|provides|identifies|reflects)"
    r"(?![^.]* (?:but|yet) )"
)
_IS_ALLOWED = words(
    r" (?:is|would be|could be) (?:also|equally|just as) (?:an? )?(?:correct|right|valid|likely)"
)
_IS_APPROVED = words(
    rf"{_IS} (?:(?:the|my) )?(?:only |most )?(?:correct|right|best|better|answer|closest"
    r"|reasonable|accurate|appropriate"
    rf"|one(?={_ENDS}))(?:{_ENDS}| (?:answer|choice|option|one|fit|match|label|statement|response"
    r"|because|since|as|here|and|while|overall)\b)"
    rf"|{_IS} (?:the )?correct\b(?! about| that| in that| only)"
    rf"| (?:fits (?:best|better)|stands|remains|wins|it is){_ENDS}| ?[✅✓✔]|项?是?正确"
    rf"| ?(?:[:=?：]| [-–—]) ?(?:yes|true|correct){_ENDS}"
)
_BRACKETED = deferred(rf"[*)]*{_ASIDE}")
CLAUSE_END = words(
    r"""(?:[*_`"'”’)$\]}]|\\[)\]])*+[ \t]*+(?:$|[^\w\s]|[\r\n]"""
    r"|(?:it|they|he|she|there|this|that|because|since|you|i|instead|then|after all)\b)"
)

# What joins two.
_OR = words(
    r"[ ,]*(?:(?:and/or|or|nor|oder|ou|或者?|还是)(?: (?:maybe|perhaps|possibly|else|even))?"
    r"|possibly|maybe|perhaps|[/|])(?: an?)? ?"
)
_AND = words(r"[ ,]*(?:and(?: also)?|also|as well as|(?:together|along) with|plus|[&+;、和])? ?")
_LIST_GOES_ON = words(rf"{_ENDS}| (?:and|or|are|all|both)\b")
_IN_PART = words(r"(?: (?!because|since)\w+){0,5},? (?:and|but|yet)(?: \w+){0,3} ")
"""`It is positive in places and negative in others` chooses neither."""
_LEAVES = words(r"[*)]*+(?:,? but| fails,|\.) [*(]*+")
"""`Not A but B`."""
_SAME_THING = deferred(r" ?[.:,–—-]? ?")

# What turns against an earlier answer.
_INTERJECTION = r"\b(?:wait|hmm+|actually|oops|sorry|hold on)\b"
RECONSIDERS = words(
    rf"{_INTERJECTION}|\b(?:on (?:second thoughts?|reflection)|reconsider|re-?read|re-?check"
    r"|(?:thinking|looking)(?: \w+){0,2} (?:again|more)|(?:up)?on (?:closer|further)|in hindsight"
    r"|i meant?\b|make that|chang\w+ (?:it|that|my \w+) to)"
    r"|\b(?:no|edit|update)(?:[,:]| ?[—–])|等等"
)
RETRACTS = words(
    rf"(?:(?:{_INTERJECTION}|\bno\b)[,.!…—– -]{{1,4}}(?:no(?=[,.!:;—–]| -)|wait\b"
    r"|(?:that|this)(?:(?:['’]s| is| was) (?:wrong|incorrect|not (?:right|correct|it))"
    r"| (?:isn['’]t|can['’]t be) (?:right|correct)))"
    r"|\b(?:(?:scratch|strike) that|correction(?=\**:)|my (?:mistake|bad)|i take (?:that|it) back"
    r"|i (?:was (?:wrong|mistaken)|misread|misspoke|miscounted|made an? (?:mistake|error)|retract)"
    r"|changed my mind|never ?mind|(?:ignore|disregard|forget) (?:that|my \w+ answer)(?=[.,!:;])"
    r"|typo(?=:)|(?<!\w )(?:just|only) (?:kidding|joking)|should have said"
    r"|no longer sure)\b|不对(?=[，,]))[,.!:;—–，* ]*+"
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
        left = following.stance is Stance.NAMED and _LEAVES.fullmatch(reply, *gap)
        if left and not claim.stands and CLAUSE_END.match(reply, following.mentions[-1].end):
            said[position + 1] = Claim(following.mentions, Stance.CHOSEN)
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
    # "Venus has no moons" may be the answer, but "B has no merit" is not.
    against = _is_a_letter(reply[start:end]) and _SPEAKS_AGAINST.match(after)
    if _is_set_aside(reply, start) or after[:1] == "?" or against:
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


def spoken_for(reply: str, end: int) -> bool:
    """False if what ends here is the subject of a sentence that says no good of it.

    There are too many ways to find fault with an option to list them.
    """
    after = _after(reply, end)
    return not _PREDICATE.match(after) or bool(_SPEAKS_FOR.match(after))


def _is_set_aside(reply: str, start: int) -> bool:
    own_words = _QUOTED.sub("words", reply[max(start - _REACH, 0) : start])
    return bool(_SETS_ASIDE.search(_SPENT.sub("", _before(own_words, len(own_words)))))


def _before(reply: str, start: int) -> str:
    return _IDIOM.sub("", _bare(reply[max(start - _REACH, 0) : start]))


def _after(reply: str, end: int) -> str:
    aside = _BRACKETED.match(reply, end, end + _REACH)
    start = aside.end() if aside else end
    return _bare(reply[start : start + _REACH] + " ")


def _bare(text: str) -> str:
    return re.sub(r"[ \t]+", " ", _DRESS.sub("", text.replace("’", "'")))


def _is_a_letter(text: str) -> bool:
    return len(text) <= 2 and text.isalpha() and text.isupper()


def _joins(reply: str, listed: Sequence[Found], found: Found) -> bool:
    if found.start - listed[-1].end > _REACH:
        return False
    gap = _bare(reply[listed[-1].end : found.start])
    if found.value == listed[-1].value:
        return bool(_SAME_THING.fullmatch(gap))
    if _OR.fullmatch(gap):
        return True
    if not gap.strip(" "):
        if reply.endswith(" (", 0, found.start) and reply.startswith(" ", found.end):
            return False  # An aside begins: "B (A is a trap)".
        return all(_is_a_letter(reply[each.start : each.end]) for each in (listed[-1], found))
    # "B, and C is wrong" is two clauses.
    settled = not re.search("[,;]", gap) or _LIST_GOES_ON.match(_after(reply, found.end))
    return bool(_AND.fullmatch(gap) and (settled or listed[0].value != listed[-1].value))
