"""Changes of the kind that people make when they type."""

import random
import re
from collections.abc import Mapping, Sequence

from holist.perturbations.base import Rewrite, Rewriter, at_each_match, in_turn, match_case

_CONTRACTIONS = {
    **{
        f"{verb} not": f"{verb}n't"
        for verb in "is are was were do does did has have had could should would might must need "
        "ought".split()
    },
    **{
        f"{word} {verb}": word + ending
        for verb, ending, words in (
            ("have", "'ve", "i you we they who where could should would might must"),
            ("would", "'d", "i you he she it we they that there"),
            ("did", "'d", "how where"),
            ("will", "'ll", "i you he she it we they who how"),
            ("is", "'s", "he she it that there what when where who why how"),
            ("are", "'re", "you we they what"),
        )
        for word in words.split()
    },
    "cannot": "can't",
    "shall not": "shan't",
    "will not": "won't",
    "i am": "i'm",
    "madam": "ma'am",
    "how do you": "how'd'y",
}
_EXPANSIONS = {short: full for full, short in _CONTRACTIONS.items()} | {"ain't": "is not"}

_NEIGHBOURING_KEYS = dict(
    entry.split(":")
    for entry in "q:was w:qesad e:wsdfr r:edfgt t:rfghy y:tghju u:yhjki i:ujklo o:iklp p:ol a:qwsz "
    "s:weadzx d:erfcxs f:rtgvcd g:tyhbvf h:yujnbg j:uikmnh k:iolmj l:opk z:asx x:sdcz c:dfvx "
    "v:fgbc b:ghnv n:hjmb m:jkn".split()
)
_FILLERS = (
    "maybe,perhaps,probably,possibly,most likely,"
    "uhm,umm,ahh,err,actually,obviously,naturally,like,you know"
).split(",")


def lowercase() -> Rewriter:
    return lambda rng: str.lower


def contraction() -> Rewriter:
    return _phrase_swap(_CONTRACTIONS, followed_by=r"(?= )")


def expansion() -> Rewriter:
    return _phrase_swap(_EXPANSIONS, followed_by=r"\b")


def _phrase_swap(swaps: Mapping[str, str], followed_by: str) -> Rewriter:
    def swap(rng: random.Random, match: re.Match[str]) -> str:
        return match_case(match[0], swaps.get(match[0].lower(), match[0]))

    return at_each_match(rf"(?i)\b(?:{'|'.join(swaps)}){followed_by}", swap)


def misspellings(entries: Mapping[str, Sequence[str]], prob: float) -> Rewriter:
    def misspell(rng: random.Random, match: re.Match[str]) -> str:
        word = match[0]
        return match_case(word, rng.choice(entries[word])) if rng.random() < prob else word

    return at_each_match(rf"\b(?:{'|'.join(map(re.escape, entries))})\b", misspell)


def synonym(entries: Mapping[str, Sequence[str]], prob: float) -> Rewriter:
    def swap(rng: random.Random, match: re.Match[str]) -> str:
        word = match[0]
        others = entries.get(word.lower())
        return match_case(word, rng.choice(others)) if others and rng.random() < prob else word

    return at_each_match(r"(?<![\w'’-])[A-Za-z]+(?![\w'’-])", swap)


def space(max_spaces: int) -> Rewriter:
    return at_each_match(" +", lambda rng, _: " " * rng.randint(1, max_spaces))


def extra_space(num_spaces: int) -> Rewriter:
    return lambda rng: lambda text: text.replace(" ", " " * num_spaces)


def typos(prob: float) -> Rewriter:
    def slip(rng: random.Random, match: re.Match[str]) -> str:
        if rng.random() >= prob:
            return match[0]
        return match_case(match[0], rng.choice(_NEIGHBOURING_KEYS[match[0].lower()]))

    return at_each_match("[A-Za-z]", slip)


def filler_words(prob: float) -> Rewriter:
    def rewriter(rng: random.Random) -> Rewrite:
        def hesitate(word: str) -> str:
            return f"{rng.choice(_FILLERS)} {word}" if rng.random() <= prob else word

        return lambda text: " ".join(map(hesitate, text.split(" ")))

    return rewriter


def mild_mix(entries: Mapping[str, Sequence[str]]) -> Rewriter:
    return in_turn(lowercase(), contraction(), misspellings(entries, prob=0.1), space(max_spaces=3))
