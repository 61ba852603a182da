"""Normalising and tokenising text: HELM's way, and a way that keeps its meaning."""

import re
import string
import unicodedata
from collections.abc import Callable
from functools import cache, lru_cache

_NO_ASCII_PUNCTUATION = str.maketrans("", "", string.punctuation)
_ARTICLES = ("a", "an", "the")
_UNSPACED_SCRIPTS = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff"
_ABBREVIATIONS = """mr mrs ms dr prof st jr sr vs inc ltd co corp gen gov sen rep lt col ft a.m p.m
    u.s u.k u.n d.c ph.d jan feb aug sept oct nov dec""".split()
_NUMBER = r"(?:(?<![\w)])-)?(?:\d+(?:[.:/]\d+)*|(?<![\w.])\.\d+)"
_ARTICLE = re.compile(r"\b(?:a|an|the)\b")
_BEFORE_A_POWER = re.compile("(?<=[0-9])(?=[²³])")
_MINUS = re.compile(r"[-−–](?:[$€£¥] ?)?(?=\.?\d)")
_INNER_MARK = re.compile(r"(?<=\d),(?=\d{3}(?!\d))|(?<=[^\W\d])['’](?=[^\W\d])")
_INITIALS = re.compile(r"\b(?:[^\W\d]\.){2,}")
_TEXTS_OF_AN_ITEM = 32
"""Each of its metrics splits the same reply and answers."""
_PLAIN = re.compile("[A-Za-z0-9 ]*")
_PLAIN_WORD = re.compile("[0-9]+|[a-z][a-z0-9]*")


def helm_normalise(text: str, keep_articles: bool = False) -> str:
    text = text.lower().translate(_NO_ASCII_PUNCTUATION)
    if not keep_articles:
        text = _ARTICLE.sub(" ", text)
    return " ".join(text.split())


def words(text: str) -> list[str]:
    """Lower-case words in any script. Numbers keep their signs and decimal points."""
    if _PLAIN.fullmatch(text):
        return _PLAIN_WORD.findall(text.lower())
    text = unicodedata.normalize("NFKC", _BEFORE_A_POWER.sub(" ", text)).casefold()
    text = _INNER_MARK.sub("", _MINUS.sub("-", text))
    text = _INITIALS.sub(lambda initials: initials[0].replace(".", "") + " ", text)
    return _word_pattern().findall(text)


@lru_cache(_TEXTS_OF_AN_ITEM)
def answer_words(text: str) -> tuple[str, ...]:
    """Words without articles, unless nothing else would be left to compare."""
    all_words = words(text)
    # Past the first word, "a" may be a name, as in "vitamin A".
    start = 1 if all_words[1:] and all_words[0] in _ARTICLES else 0
    kept = [word for word in all_words[start:-1] if word != "the"] + all_words[-1:]
    return tuple(kept or text.split())


@cache
def _word_pattern() -> re.Pattern[str]:
    # \w leaves out combining marks, and so would break up words in Indic scripts.
    marks = "".join(c for c in map(chr, range(0x300, 0x2000)) if unicodedata.category(c)[0] == "M")
    letter = rf"(?:(?![{_UNSPACED_SCRIPTS}])[^\W_]|[{marks}])"
    return re.compile(
        rf"[{_UNSPACED_SCRIPTS}]|{_NUMBER}|{letter}+(?:(?:\+\+?|#)(?!\w))?",
    )


def treebank_words(text: str) -> list[str]:
    """NLTK's `word_tokenize`, with a sentence splitter that needs no downloaded data."""
    split_sentences, split_words = _nltk_tokenizers()
    return [word for sentence in split_sentences(text) for word in split_words(sentence)]


def sentences(text: str) -> list[str]:
    """By Punkt's rules, with a short list of abbreviations in place of its trained model."""
    return _sentence_splitter()(text)


@cache
def _sentence_splitter() -> Callable[[str], list[str]]:
    from nltk.tokenize.punkt import PunktParameters, PunktSentenceTokenizer

    parameters = PunktParameters()
    parameters.abbrev_types = set(_ABBREVIATIONS)
    split: Callable[[str], list[str]] = PunktSentenceTokenizer(parameters).tokenize
    return split


@lru_cache(maxsize=1 << 16)
def stem(word: str) -> str:
    """Porter's stem of words over three letters, as the ROUGE script has it."""
    return _porter()(word) if len(word) > 3 and word.isascii() else word


# NLTK takes about a second to import, so it is loaded only by the metrics that use it.
@cache
def _nltk_tokenizers() -> tuple[Callable[[str], list[str]], Callable[[str], list[str]]]:
    from nltk.tokenize import NLTKWordTokenizer, PunktSentenceTokenizer

    return PunktSentenceTokenizer().tokenize, NLTKWordTokenizer().tokenize


@cache
def _porter() -> Callable[[str], str]:
    from nltk.stem.porter import PorterStemmer

    stemmer: Callable[[str], str] = PorterStemmer().stem
    return stemmer
