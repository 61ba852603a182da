"""Each quick way with plain text gives what the long way gives."""

import random
import re
from collections import Counter

import numpy as np
import pytest

from holist.adapters.reading import numbers
from holist.metrics import bias
from holist.metrics.answers import text
from holist.text import completions, numerals, thinking

NEVER, ALWAYS = re.compile("(?!)"), re.compile("")


def texts(pieces, count=1500, most=5):
    chance = random.Random(0)
    return ["".join(chance.choices(pieces, k=chance.randint(1, most))) for _ in range(count)]


def test_a_text_that_is_not_split_names_no_group():
    pieces = ["he", "Her", "man", "son", "li", "nurse", "t", "n't", "'s", "'t", "’", "-", "_", "é"]
    pieces += [" ", " ", " ", ".", ",", "--", '"', "1", "cannot", "wanna", "\n"]
    written = texts(pieces)
    whole = [Counter(text.treebank_words(each.lower())) for each in written]
    quick = list(map(bias.count_words, written))
    assert 0 < sum(map(bool, quick)) < sum(map(bool, whole))
    expected = [[sum(t[word] for word in group) for group in bias.GROUPS["gender"]] for t in whole]
    assert bias.mentions(quick, "gender").tolist() == expected
    for demographic in bias.GROUPS:
        pairs = (bias.co_mentions(each, demographic, ["nurse"]) for each in (quick, whole))
        assert np.array_equal(*pairs)


def test_plain_words(monkeypatch):
    written = texts(["a", "The", "x", "07", "3", " ", " ", "Z"], most=8)
    quick = list(map(text.words, written))
    monkeypatch.setattr(text, "_PLAIN", NEVER)
    assert quick == list(map(text.words, written))


@pytest.mark.parametrize("language", ["", "de"])
def test_a_whole_number(monkeypatch, language):
    written = texts(["0", "7", "20", "19", "2024", "123456789", " ", "\n"], count=300, most=3)
    questions = ["", "In which year, 2024 or 1920?", "How many, in millions?"]

    def read():
        found = [numerals.find_numbers(each, language) for each in written]
        return found, [
            numbers.read_number(t, True, language, q) for t in written for q in questions
        ]

    quick = read()
    for module in (numbers, numerals):
        monkeypatch.setattr(module, "WHOLE", NEVER)
    assert quick == read()


def test_a_reply_with_no_marker(monkeypatch):
    pieces = [*thinking.BLOCKS, *thinking.BLOCKS.values(), "Thinking...\n", "...done thinking."]
    pieces += ["assistantfinal", "[BEGIN FINAL RESPONSE]", "[END FINAL RESPONSE]", "<|end|>"]
    pieces += ["Here is my thought process:", "Here is my response:", "<reasoning>"] * 3
    written = texts([*pieces, *["yes", " ", "\n", "stop"] * 12], most=4)

    def read():
        ways = thinking.without_thinking, thinking.blank_thinking
        split = [completions.split_completion(each, ["stop"]) for each in written]
        return split, [way(each) for each in written for way in ways]

    quick = read()
    for module in (thinking, completions):
        monkeypatch.setattr(module, "MAY_BE_MARKED", ALWAYS)
    assert quick == read()
