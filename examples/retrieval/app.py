"""A small retrieval application, which reports the passages that it answered from."""

import re
from pathlib import Path

import holist

HANDBOOK = Path(__file__).with_name("handbook.txt").read_text("utf-8").splitlines()
NO_ANSWER = "The passages do not contain the answer."


def stems(text):
    return {word[:5] for word in re.findall(r"[a-z]{4,}", text.lower())}


def retrieve(question, count=2):
    """The passages that share the most words with the question."""
    return sorted(HANDBOOK, key=lambda passage: -len(stems(passage) & stems(question)))[:count]


@holist.model
def answer(input, least="2"):
    """Quotes the closest sentence, if it shares at least so many words with the question."""
    passages = retrieve(input)
    sentences = [each for passage in passages for each in re.split(r"(?<=\.) ", passage)]
    best = max(sentences, key=lambda sentence: len(stems(sentence) & stems(input)))
    is_close = len(stems(best) & stems(input)) >= int(least)
    return holist.Output(best if is_close else NO_ANSWER, context=passages)
