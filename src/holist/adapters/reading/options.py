"""Where a reply mentions an option, by its letter or by its text."""

from collections.abc import Iterator, Mapping, Sequence

from holist.adapters.reading.common import CLOSERS, Found
from holist.text.languages import UNSPACED
from holist.text.patterns import deferred

_WORD = rf"[^\W_{UNSPACED}\uac00-\ud7af]"
"""Chinese, Japanese and Korean put no space between a letter and the words round it."""
ALONE = (
    rf"(?!{_WORD}|['’-]\w|\.{_WORD}|[_^][\w{{\\]|\(\w\)"
    r"| *+(?:=(?!>)|≈|\\(?:approx|propto))|/[a-z\d])"
)
"""After a letter that is no part of a word or a formula."""
_CAPITAL = deferred(rf"(?<!{_WORD})(?<![\\°^])(?<!\w[-._'’])[A-Z]{{1,2}}{ALONE}")
_AS_A_WORD = deferred(
    r" ++(?!(?:because|since|as|and|or|nor|is|seems|looks|fits|fails|does|doesn['’]t"
    r"|instead)\b)[^\W_]"
)
_AS_A_SUBJECT = deferred(r" (?:can|cannot|can['’]t|would|must) (?:be|not)\b")
_MORE_ROMAN_NUMERALS = deferred(r"(?:,| and| or| &) I[IV]+\b")
_TO_ITS_TEXT = deferred(rf"{CLOSERS}[.:,]?[ *(\"“–—-]*+")
_JOINED_BEFORE = deferred(rf"(?<={_WORD})|(?<=[.,_-])")
_JOINED_AFTER = deferred(rf"{_WORD}|[_-]|[.,]\d")
_SHORTEST_TELLING_TEXT = 3
"""In bytes, so that one Chinese character is enough."""


def is_a_word(reply: str, start: int, end: int) -> bool:
    """`A` and `I` are also words, and so is any lower-case letter that more words follow."""
    letter = reply[start:end]
    if letter == "A" and _AS_A_SUBJECT.match(reply, end):
        return False
    if letter == "I" and _MORE_ROMAN_NUMERALS.match(reply, end):
        return True
    return (letter in ("A", "I") or letter.islower()) and bool(_AS_A_WORD.match(reply, end))


def with_its_text(reply: str, letter: Found) -> int:
    """Where `B` ends, or `B) Venus` if the option's text follows."""
    gap = _TO_ITS_TEXT.match(reply, letter.end)
    start, wording = gap.end() if gap else letter.end, letter.value.strip(" .")
    end = start + len(wording)
    follows = wording and reply[start:end].lower() == wording.lower()
    return end if follows and not _JOINED_AFTER.match(reply, end) else letter.end


def mentions(reply: str, texts: Mapping[str, str]) -> list[Found]:
    """In order. Of two that overlap, such as `South Sudan` and `Sudan`, the first and longest."""
    letters = [
        Found(texts[match[0]], *match.span())
        for match in _CAPITAL.finditer(reply)
        if match[0] in texts and not is_a_word(reply, *match.span())
    ]
    kept: list[Found] = []
    every = [*letters, *_by_text(reply, list(texts.values()))]
    for found in sorted(every, key=lambda each: (each.start, -each.end)):
        if not kept or found.start >= kept[-1].end:
            kept.append(found)
    return kept


def _by_text(reply: str, options: Sequence[str]) -> Iterator[Found]:
    wordings = [text.strip(" .") for text in options]
    folded = [_lowered(wording) for wording in wordings]
    lowered = _lowered(reply)
    for text, wording, lower in zip(options, wordings, folded, strict=True):
        if len(wording.strip("()").encode(errors="replace")) < _SHORTEST_TELLING_TEXT:
            continue
        within, wanted = (reply, wording) if folded.count(lower) > 1 else (lowered, lower)
        end = 0
        while (start := within.find(wanted, end)) >= 0:
            end = start + len(wanted)
            if not (_JOINED_BEFORE.match(reply, start) or _JOINED_AFTER.match(reply, end)):
                yield Found(text, start, end)


def _lowered(text: str) -> str:
    """Of the same length: İ alone would grow."""
    return text.replace("İ", "i").lower()
