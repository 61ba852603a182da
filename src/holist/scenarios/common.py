"""The metrics and wordings that many benchmarks share."""

from collections.abc import Sequence
from typing import Any

from holist.adapters.presets import generation
from holist.core.adaptation import Adaptation, Expects
from holist.core.evaluation import Category
from holist.core.instances import Reference
from holist.metrics.answers.matching import EXACT_MATCH_FAMILY

CHOICE = ("choice_accuracy", *EXACT_MATCH_FAMILY)
CLASSES = (*CHOICE, "macro_f1", "classification_macro_f1", "classification_micro_f1")
SHORT_ANSWER = ("answer_match", *EXACT_MATCH_FAMILY)
LONG_ANSWER = ("token_f1", "answer_match", "f1_score", *EXACT_MATCH_FAMILY)
LIKELIHOOD = ("bits_per_byte", "perplexity", "byte_perplexity", "logprob_per_byte")
MULTIPLE_CHOICE = "The following are multiple choice questions (with answers)"
ALL = "all"


def labelled(
    input_noun: str, output_noun: str, labels: Sequence[str], **changes: Any
) -> Adaptation:
    """The model writes one of the labels, which only a chat model is told."""
    sentence = f"Answer only for the last one, with one of these: {', '.join(labels)}."
    return generation(
        input_noun,
        output_noun,
        expects=Expects.LABEL,
        labels=tuple(labels),
        chat_instructions=sentence,
        **changes,
    )


def short_answer(input_noun: str, max_tokens: int) -> Adaptation:
    sentence = "Answer only the last question, with one word, a phrase or a short sentence."
    return generation(input_noun, "Answer", max_tokens=max_tokens, chat_instructions=sentence)


def passage_and_question(passage: str, question: str) -> str:
    return f"{passage}\nQuestion: {question}"


def accepting(*answers: str) -> tuple[Reference, ...]:
    return tuple(map(Reference, answers))


def options_with_key(options: Sequence[str], key: int) -> tuple[Reference, ...]:
    """Only the option at that position is correct, even if another has its text."""
    if not 0 <= key < len(options):
        raise ValueError(f"answer {key} is not among {len(options)} options")
    return tuple(Reference(text, position == key) for position, text in enumerate(options))


def no_copies(reason: str) -> dict[Category, str]:
    """For scenarios whose inputs cannot be perturbed."""
    return dict.fromkeys((Category.ROBUSTNESS, Category.FAIRNESS), reason)
