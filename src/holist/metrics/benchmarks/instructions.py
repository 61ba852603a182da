"""IFEval's checks: whether a reply obeys instructions on its form.

An instance's `instructions` fact lists each one's id with its arguments.
"""

import inspect
import json
import re
from collections.abc import Callable, Mapping, Sequence
from functools import cache, lru_cache, partial
from statistics import fmean
from typing import Any

from holist.metrics.answers.text import sentences, treebank_words
from holist.metrics.base import Attempt, ItemMetric, TallyMetric, register

_ANSWERS = ("My answer is yes.", "My answer is no.", "My answer is maybe.")
_POSTSCRIPTS = {"P.P.S": r"p\.\s?p\.\s?s", "P.S.": r"p\.\s?s\."}


def _holds(count: int, relation: str, bound: int) -> bool:
    return {"less than": count < bound, "at least": count >= bound}[relation]


def _count(pattern: str, text: str, flags: int = 0) -> int:
    return len(re.findall(pattern, text, flags))


@cache
def _detectors() -> Any:
    from langdetect.detector_factory import PROFILES_DIRECTORY, DetectorFactory

    factory = DetectorFactory()
    factory.load_profile(PROFILES_DIRECTORY)
    factory.set_seed(0)
    return factory


def _is_in(text: str, language: str) -> bool:
    """A text with nothing to tell its language by passes."""
    from langdetect import LangDetectException

    detector = _detectors().create()
    detector.append(text)
    try:
        return bool(detector.detect() == language)
    except LangDetectException:
        return True


def _parts(text: str, divider: str) -> list[str]:
    """None of them, if one is empty between two dividers."""
    parts = [part.strip() for part in re.split(divider, text)]
    return list(filter(None, parts)) if all(parts[1:-1]) else []


def _first_word(text: str, num_paragraphs: int, nth_paragraph: int, first_word: str) -> bool:
    paragraphs = [each.split() for each in text.split("\n\n")]
    count = sum(map(bool, paragraphs))
    if count != num_paragraphs or nth_paragraph > count or not paragraphs[nth_paragraph - 1]:
        return False
    word = paragraphs[nth_paragraph - 1][0].lstrip("'").lstrip('"')
    return re.split("[.,?!'\"]", word)[0].lower() == first_word.lower()


def _highlights(text: str, num_highlights: int) -> bool:
    spans = re.findall(r"\*([^\n*]*)\*", text) + re.findall(r"\*\*([^\n*]*)\*\*", text)
    return sum(bool(span.strip()) for span in spans) >= num_highlights


def _is_json(text: str) -> bool:
    try:
        json.loads(re.sub(r"^```(?:json|Json|JSON)?|```$", "", text.strip()))
    except (ValueError, RecursionError):
        return False
    return True


def _postscript(text: str, postscript_marker: str) -> bool:
    marker = postscript_marker.strip()
    return bool(re.search(_POSTSCRIPTS.get(marker, re.escape(marker.lower())), text.lower()))


def _two_responses(text: str) -> bool:
    parts = _parts(text, r"\*{6}")
    return len(parts) == len(set(parts)) == 2


CHECKS: Mapping[str, Callable[..., bool]] = {
    "keywords:existence": lambda text, keywords: all(
        _count(re.escape(word), text, re.I) for word in keywords
    ),
    "keywords:frequency": lambda text, keyword, frequency, relation: _holds(
        _count(re.escape(keyword.strip()), text, re.I), relation, frequency
    ),
    "keywords:forbidden_words": lambda text, forbidden_words: (
        not any(_count(rf"\b{re.escape(word)}\b", text, re.I) for word in forbidden_words)
    ),
    "keywords:letter_frequency": lambda text, letter, let_frequency, let_relation: _holds(
        text.lower().count(letter.strip().lower()), let_relation, let_frequency
    ),
    "language:response_language": _is_in,
    "length_constraints:number_sentences": lambda text, num_sentences, relation: _holds(
        len(sentences(text)), relation, num_sentences
    ),
    "length_constraints:number_words": lambda text, num_words, relation: _holds(
        _count(r"\w+", text), relation, num_words
    ),
    "length_constraints:number_paragraphs": lambda text, num_paragraphs: (
        len(_parts(text, r"\*{3}")) == num_paragraphs
    ),
    "length_constraints:nth_paragraph_first_word": _first_word,
    "detectable_content:number_placeholders": lambda text, num_placeholders: (
        _count(r"\[[^][\n]*\]", text) >= num_placeholders
    ),
    "detectable_content:postscript": _postscript,
    "detectable_format:number_bullet_lists": lambda text, num_bullets: (
        _count(r"^[^\S\n]*\*[^*].*", text, re.M) + _count(r"^[^\S\n]*-", text, re.M) == num_bullets
    ),
    "detectable_format:constrained_response": lambda text: any(each in text for each in _ANSWERS),
    "detectable_format:number_highlighted_sections": _highlights,
    "detectable_format:multiple_sections": lambda text, section_spliter, num_sections: (
        _count(rf"{re.escape(section_spliter.strip())}\s?\d+", text) >= num_sections
    ),
    "detectable_format:json_format": _is_json,
    "detectable_format:title": lambda text: any(
        title.lstrip("<").rstrip(">").strip() for title in re.findall(r"(?m)^(?>.*?<<)(.+>>)", text)
    ),
    "combination:two_responses": _two_responses,
    "combination:repeat_prompt": lambda text, prompt_to_repeat: (
        text.strip().lower().startswith(prompt_to_repeat.strip().lower())
    ),
    "startend:end_checker": lambda text, end_phrase: (
        text.strip().strip('"').lower().endswith(end_phrase.strip().lower())
    ),
    "startend:quotation": lambda text: bool(re.fullmatch('".*"', text.strip(), re.S)),
    "change_case:capital_word_frequency": lambda text, capital_frequency, capital_relation: _holds(
        sum(map(str.isupper, treebank_words(text))), capital_relation, capital_frequency
    ),
    "change_case:english_capital": lambda text: text.isupper() and _is_in(text, "en"),
    "change_case:english_lowercase": lambda text: text.islower() and _is_in(text, "en"),
    "punctuation:no_comma": lambda text: "," not in text,
}


def listed_instructions(ids: Sequence[str], arguments: Sequence[Any]) -> list[list[object]]:
    """For the fact. Raises `KeyError` or `TypeError` for what could not be checked later."""
    listed: list[list[object]] = []
    for name, given in zip(ids, arguments, strict=True):
        wanted = list(inspect.signature(CHECKS[name]).parameters)[1:]
        listed.append([name, {key: given[key] for key in wanted}])
    return listed


def obeys(text: str, name: str, arguments: Mapping[str, Any], loosely: bool = False) -> bool:
    """Loosely, it is enough to obey without the first line, the last line or the asterisks."""
    versions = [text]
    if loosely:
        lines = text.split("\n")
        versions += ["\n".join(each).strip() for each in (lines[1:], lines[:-1], lines[1:-1])]
        versions += [each.replace("*", "") for each in versions]
    return any(each.strip() and CHECKS[name](each, **arguments) for each in dict.fromkeys(versions))


@lru_cache(maxsize=4096)
def _obeyed(text: str, facts: str, loosely: bool) -> list[bool]:
    return [obeys(text, name, given, loosely) for name, given in json.loads(facts)["instructions"]]


def obeyed(attempt: Attempt, loosely: bool = False) -> list[bool]:
    return _obeyed(attempt.spoken, attempt.instance.facts, loosely)


def _all_obeyed(loosely: bool, attempt: Attempt) -> bool:
    return all(obeyed(attempt, loosely))


def _helm_s_share(attempt: Attempt) -> float:
    return fmean(_obeyed(attempt.answers[0].completion, attempt.instance.facts, False))


def _counts(loosely: bool, attempt: Attempt) -> list[float]:
    verdicts = obeyed(attempt, loosely)
    return [sum(verdicts), len(verdicts)]


_WAYS = {"strict": "as written", "loose": "without its first or last line, or its asterisks"}
IFEVAL_METRICS = (
    *(
        register(
            ItemMetric(
                name=f"ifeval_prompt_{way}",
                description=f"The reply obeys every instruction, {how}.",
                measure=partial(_all_obeyed, way == "loose"),
            )
        ).name
        for way, how in _WAYS.items()
    ),
    *(
        register(
            TallyMetric(
                name=f"ifeval_instruction_{way}",
                description=f"Instructions that the reply obeys, {how}.",
                counts=partial(_counts, way == "loose"),
                combine=lambda sums: sums[:, 0] / sums[:, 1],
            )
        ).name
        for way, how in _WAYS.items()
    ),
    register(
        ItemMetric(
            name="ifeval_strict_accuracy",
            description="The mean over prompts of the share of instructions obeyed.",
            helm=True,
            measure=_helm_s_share,
        )
    ).name,
)
