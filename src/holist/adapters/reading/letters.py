"""Reading which lettered option a reply picks."""

import re
from collections.abc import Sequence
from itertools import islice

from holist.adapters.prompts import option_letter
from holist.adapters.reading.common import (
    CLOSERS,
    OPENERS,
    VERDICTS,
    Found,
    between,
    first_answer,
    last_chosen,
    lines,
    markers,
    only_one,
)
from holist.adapters.reading.options import ALONE, is_a_word, mentions, with_its_text
from holist.adapters.reading.stance import Claim, Stance, claims, rejected, spoken_for
from holist.text.patterns import deferred

_MARKERS = markers(
    rf"{VERDICTS}|(?:selected|chosen|final|my)[ _](?:option|choice|pick)"
    r"|selection|choice(?=[\"*]*+:)"
)
_LETTER = deferred(
    rf"(?>{OPENERS})(?i:(?:option|choice|letter|选项)\s*+(?>{OPENERS}))?"
    rf"(?P<letter>[A-Z]{{1,2}}|[a-z]){ALONE}{CLOSERS}"
)
_LIST_SEPARATOR = deferred(r"\s*+(?:,\s*+(?:and\b|or\b)?|and\b|or\b|&|/)")
_LISTED = deferred(r"^[^\w\n]{0,4}([A-Z]{1,2})[.):]", re.MULTILINE)
_MARKED = deferred(r"(?<=[(（])\w+[)）]|(?<=\*\*)\w+(?:[.)]|\*\*)|(?i:(?<=option )|(?<=choice ))")
_BARE_ENDING = deferred(rf"(?P<stop>\. )?[*(]*\b(?P<letter>[A-Z]{{1,2}}){CLOSERS}\.?$")
_GOES_ON = deferred(rf"{CLOSERS} ++(?!because|since|as\b)[a-z]|\?")
_REASON = deferred(r"[^.\n]{0,80}\b(?:because|since)\b")
_FULL_WIDTH = {code: code - 0xFEE0 for code in range(ord("Ａ"), ord("Ｚ") + 1)}


def read_letters(
    reply: str, options: Sequence[str], reasoned: bool = False, stated_only: bool = False
) -> list[Found]:
    """The options that a reply picks, by letter or by their text.

    A `reasoned` reply mentions options on the way, so its end counts before its start.
    """
    texts = {option_letter(position): text for position, text in enumerate(options)}
    reply = reply if reply.isascii() else reply.translate(_FULL_WIDTH)
    said = claims(reply, mentions(reply, texts))

    def spelt(found: Found) -> str:
        return reply[found.start : found.end]

    def lettered(start: int, end: int) -> list[Claim]:
        within = between(said, start, end)
        return [claim for claim in within if any(spelt(each) in texts for each in claim.mentions)]

    def favoured(among: list[Claim]) -> list[Found]:
        found = only_one(among)
        return [e for e in found if with_its_text(reply, e) > e.end or spoken_for(reply, e.end)]

    def at(start: int, end: int) -> list[Found]:
        by_letter = _letters_at(reply, start, end, texts)
        line = next(lines(reply, start, end), None)
        # A bare capital is a letter even where an option's text is one too ("A. B", "B. (a)").
        if line is None or (by_letter and line.value.strip("().") in texts):
            return by_letter
        if by_text := _worded_as(line.value, options):
            return [Found(text, line.start, line.end) for text in by_text]
        # "No, there is none" picks an option whose text is No.
        word = re.match(r"(?i)\**(yes|no)\**[,.!]", line.value)
        if word and (by_text := _worded_as(word[1], options)):
            return [Found(by_text[0], line.start, line.start + word.end(1))]
        # A reply that goes through the options in order has not picked the first.
        listed = list(islice(_LISTED.finditer(reply, start, end), 2))
        walks_through = [each[1] for each in listed] == ["A", "B"] and listed[0].start() < line.end
        return [] if walks_through else by_letter

    def declared(start: int, end: int) -> list[Found]:
        return only_one([each for each in lettered(start, end) if each.stance is Stance.APPROVED])

    def leading(start: int, end: int) -> list[Found]:
        """Not the subject of a sentence, as in `(A) is grey`, unless that gives a reason."""
        found = at(start, end)
        if len(found) != 1:
            return found if all(each.stands for each in between(said, start, end)[:1]) else []
        after = with_its_text(reply, found[0])
        reasoned_for = _REASON.match(reply, after) and spoken_for(reply, after)
        # After "B. Venus" or "B) Venus" the choice is made, whatever is then said of Venus.
        labelled = after > found[0].end or reply.startswith((".", ")"), after)
        labelled = labelled and not reply.endswith("(", 0, found[0].start)
        return found if reasoned_for or labelled or not _GOES_ON.match(reply, after) else []

    def closing(start: int, end: int) -> list[Found]:
        for line in list(lines(reply, start, end))[-1:]:
            if bare := _BARE_ENDING.search(reply, max(line.start, line.end - 12), line.end):
                alone = not re.search(r"[^\W_]|\|", reply[line.start : bare.start("letter")])
                others = between(said, line.start, bare.start("letter"))
                if alone or (bare["stop"] and others and not others[-1].stands):
                    return at(bare.start("letter"), line.end)
        return last_chosen(lettered(start, end))

    def introduced(start: int, end: int) -> list[Found]:
        """The only option that has a line of its own."""
        listed = [match for match in _LISTED.finditer(reply, start, end) if match[1] in texts]
        return favoured(between(said, *listed[0].span())) if len(listed) == 1 else []

    def mentioned(start: int, end: int) -> list[Found]:
        within, opening = between(said, start, end), at(start, end)
        marked = [
            claim
            for claim in lettered(start, end)
            if any(each in opening or _MARKED.match(reply, each.start) for each in claim.mentions)
        ]
        if any(claim.stands for claim in marked):
            return favoured(marked)
        worded = [c for c in within if not c.stands or spelt(c.mentions[-1]) not in texts]
        return [] if marked else only_one(worded)

    order = [closing, declared, leading] if reasoned else [declared, leading, closing]
    unstated = [] if stated_only else [*order, introduced, mentioned]
    return first_answer(reply, at, unstated, _MARKERS, said)


def _letters_at(reply: str, start: int, end: int, texts: dict[str, str]) -> list[Found]:
    found: list[Found] = []
    while match := _LETTER.match(reply, start, end):
        letter, span = match["letter"].upper(), match.span("letter")
        if letter not in texts or is_a_word(reply, *span):
            break
        option = Found(texts[letter], *span)
        # After "B. Venus" a new sentence may have begun, which can say what Venus is not.
        spelt_out = with_its_text(reply, option)
        if not reply.startswith(".", match.end()) and rejected(reply, spelt_out):
            break
        found.append(option)
        if not (separator := _LIST_SEPARATOR.match(reply, match.end(), end)):
            break
        start = separator.end()
    return found


def _worded_as(text: str, options: Sequence[str]) -> list[str]:
    """Case counts only where it tells options apart, as with `mW` and `MW`."""
    wording = _plain(text)
    alike = [each for each in options if wording and _plain(each).casefold() == wording.casefold()]
    return [each for each in alike if _plain(each) == wording][:1] or alike


def _plain(text: str) -> str:
    return " ".join(text.strip(' \t*_`"“”').rstrip(".").split())
