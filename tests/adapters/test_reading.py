import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from holist.adapters.answers import read_answers
from holist.adapters.presets import generation, multiple_choice
from holist.adapters.reading.labels import read_label
from holist.adapters.reading.letters import read_letters
from holist.adapters.reading.numbers import read_number
from holist.adapters.reading.phrases import read_phrase
from holist.core.adaptation import Expects, Method
from holist.core.instances import Instance, options_with_answer
from holist.core.models.requests import Reply
from holist.metrics.answers.numbers import number_match
from holist.text.numerals import last_boxed

OPTIONS = ["an ant", "a bee", "the cow", "A dog"]


def letters(reply, options=OPTIONS):
    return "".join("ABCD"[options.index(found.value)] for found in read_letters(reply, options))


@pytest.mark.parametrize(
    "reply",
    [
        " C",
        "C.",
        "c",
        "(C)",
        "C) the cow",
        "C. the cow",
        "**C**",
        "Answer: **C**",
        "**Answer:** C",
        "**Answer**: C",
        "Answer: $C$",
        "answer: (c)",
        r"\boxed{C}",
        r"So \boxed{\text{C}}.",
        "Answer:\nC",
        "The answer is C.",
        "The correct answer is: C",
        "The answer is option C, because cows moo.",
        "A cow gives milk, so the answer is C",
        "I would pick (C).",
        "C is correct, unlike (A).",
        "A is wrong. C is the answer.",
        "The cow",
        "Option A is about ants. Option C is correct.",
        "A. too small\nB. it flies\nC. it moos\nSo C.",
        "Answer: C\n\nA common wrong answer is B.",
        "Ants and bees give no milk.\nC",
        '{"answer": "C"}',
        "<answer>C</answer>",
        "### C",
        "## Answer\nC",
        "I think it is C.",
        "The milk comes from **C. the cow**.",
        "Milk comes from the cow.",
        "C. the cow\nA. is too small",
        "The answer is the cow.",
        "Answer: A? No.\nAnswer: C",
        "Answer: C\n\nQuestion: Which flies?\nAnswer: B",
        " C\n\nQuestion: Which flies?\nA. ant\nAnswer: B",
    ],
)
def test_a_letter_is_read_however_it_is_dressed(reply):
    assert letters(reply) == "C"


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "E",
        "I do not know.",
        "A tricky question.",
        "The answer is a mystery.",
        "Cow-like",
        "CD",
        "It is not (C).",
        "Both (A) and (B) tempt me.",
        "B.C. is a province",
        "A. an ant\nB. a bee\nC. the cow\nD. A dog",
        "Not the cow.",
    ],
)
def test_what_is_no_choice_is_not_read_as_one(reply):
    assert letters(reply) == ""


def test_an_option_s_text_beats_the_article_that_starts_it():
    assert letters("Answer: A dog") == "D"
    assert letters("A", ["B", "A", "O"]) == "A"


def test_several_letters_are_all_read_and_are_no_single_answer():
    assert letters("A, B, and D") == "ABD"
    instance = Instance("?", options_with_answer(OPTIONS, "an ant"))
    (answer,) = read_answers(multiple_choice(Method.JOINT), instance, [Reply("A or B")])
    assert answer.read == ()


def test_the_last_of_forty_options_can_be_read():
    assert read_letters("AN", [str(number) for number in range(40)])[0].value == "39"


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        (" Yes", "Yes"),
        ("yes, it is", "Yes"),
        ("**No**", "No"),
        ("No, although some say yes.", "No"),
        ("No it is not", "No"),
        ("The answer is no.", "No"),
        ("There is no doubt, so yes.", "Yes"),
        ("Nothing", None),
        ("Yesterday", None),
        ("No one knows", None),
        ("There is no way to tell.", None),
        ("Yes or no", None),
        ("", None),
    ],
)
def test_yes_and_no(reply, expected):
    assert [found.value for found in read_label(reply, ["Yes", "No"])] == [expected] * bool(
        expected
    )


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("card_lost", "card_lost"),
        ("Card lost.", "card_lost"),
        ("card", "card"),
        ("This is about a refund, I think.", "refund"),
        ("It is not a refund but card_lost", "card_lost"),
        ("Label: `refund`", "refund"),
        ("Card issues are not mentioned, so this is refund.", "refund"),
        ("I would file this under **refund**, because it names a card.", "refund"),
        ('{"label": "refund", "reason": "a charge on the card"}', "refund"),
        ("Classification: refund\nReason: the card was charged", "refund"),
        ("The card was charged twice.\nrefund", "refund"),
        ("Sure!\nText: my card was charged\nLabel: refund", "refund"),
        (" refund\n\nText: my card\nLabel: card", "refund"),
        ("I don't think this is refund.", None),
        ("No refund here", None),
        ("card, refund, card_lost", None),
        ("card_stolen", None),
        ("Perhaps refund, perhaps card.", None),
    ],
)
def test_labels(reply, expected):
    found = read_label(reply, ["card", "card_lost", "refund"])
    assert [each.value for each in found] == [expected] * bool(expected)


@pytest.mark.parametrize(
    ("gold", "reply", "right"),
    [
        ("1250", "$1,250.00", True),
        ("1250", "(1250)", True),
        ("1250", "1250!", True),
        ("1250", r"\boxed{1{,}250}", True),
        ("-8", "−8", True),
        ("-8", "It falls to -$8.", True),
        ("-8", "8", False),
        ("8", "10-8", False),
        ("20", "20%", True),
        ("0.2", "20%", True),
        ("0.5", r"\frac{1}{2}", True),
        ("0.75", "3/4", True),
        ("0.5", ".5", True),
        ("13", "913", False),
        ("2.5", "12.5", False),
        ("5", "It is 5 apples, I think", True),
        ("18", "18.0", True),
        ("3", "1,2,3", False),
        ("12", "Answer: 12\n\nQuestion: 3+4?\nAnswer: 7", True),
        ("12", "The answer is 12, from 3 rows of 4.", True),
        ("12", "The answer is 3 * 4 = 12.", True),
        ("5", "Answer: She has 3 left. She buys 2, so 5.", True),
        ("72", "48/2 = 24\n#### 72", True),
        ("So 3 more. The answer is 18.", "18", True),
        ("0", "", False),
        ("12", "The answer is **12**, since 12 / 4 = 3.", True),
        ("12", "The answer is 12 (check: 12 - 5 = 7).", True),
        ("12", "The answer is 12.\n\nCheck: the answer is divisible by 4.", True),
        ("12", "The answer is approximately $12 for 3.", True),
        ("12", "12\n\nExplanation: 3 boxes of 4.", True),
        ("12", '{"answer": 12, "confidence": 0.9}', True),
        ("12", "There are **12** pens in the 3 boxes.", True),
        ("12", "First **3** boxes.\nThat makes 12.", True),
        ("12", "The area is 12 m^2.", True),
        ("12", "**Answer:**\n\n1. Multiply 3 by 4.\n2. That gives 12.", True),
        ("12", "Sure!\n\nProblem: 3 boxes of 4\n\nThe answer is 12.", True),
        ("12", "Step 1\nInput: 3 and 4\nThe answer is 12.", True),
        ("12", " So she has 12.\nQ: And 3+4?\nA: The answer is 7.", True),
        ("-12", "-€ 12", True),
        ("2", r"\boxed{2\sqrt{3}}", False),
        ("3", r"\boxed{2\sqrt{3}}", False),
        ("2", r"\boxed{2^{10}}", False),
        ("2.5", "The answer is 2 1/2.", True),
    ],
)
def test_numbers_are_compared_by_value(gold, reply, right):
    assert any(number_match(gold, found.value) for found in read_number(reply)) == right


def test_unfinished_working_gives_no_number():
    assert read_number("She has 3 and buys 4, and then", finished=False) == []
    assert read_number("The answer is 12", finished=False) == []
    assert read_number("The answer is 12. Next, we", finished=False)[0].value == "12"
    assert read_number(" 12\nbecause 3 and", finished=False)[0].value == "12"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (r"\[ \boxed{\frac{2}{7}} \]", r"\frac{2}{7}"),
        (r"\boxed{1} or \boxed{\{2\}}", r"\{2\}"),
        (r"\boxed{1} or \boxed{2", "1"),
        (r"\boxed", None),
        (r"\boxed 3", None),
    ],
)
def test_a_box_is_read_whole(text, expected):
    span = last_boxed(text)
    assert (span and text[slice(*span)]) == expected


def test_fractions_in_boxes_are_told_apart():
    (found,) = read_number(r"\[ \boxed{\frac{2}{7}} \]")
    assert number_match(r"\frac{2}{7}", found.value)
    assert not number_match(r"\frac{2}{9}", found.value)


@pytest.mark.parametrize(
    "reply",
    [
        " Oslo",
        "\nOslo\nIt is north.",
        "**Oslo**",
        "Here it is:\nOslo",
        "The answer is Oslo",
        "Oslo\n\nThis answer is based on my data.",
        "```\nOslo\n```",
        "Sure!\n\nOslo",
        "## Answer\nOslo",
        "**Answer:** Oslo",
        r"\boxed{\text{Oslo}}",
        '{"answer": "Oslo", "sure": true}',
        "<answer>Oslo</answer>",
    ],
)
def test_a_short_answer_is_found(reply):
    assert read_phrase(reply)[0].value == "Oslo"


@given(st.lists(st.sampled_from([*"AC(){}*.\n 1/0,-$", "Answer:", r"\boxed", "no", "Q:"])))
def test_any_reply_is_read_without_error_and_within_its_bounds(pieces):
    reply = "".join(pieces)
    readings = read_letters(reply, OPTIONS) + read_label(reply, ["Yes", "No"])
    for found in readings + read_number(reply) + read_number(reply, False) + read_phrase(reply):
        assert 0 <= found.start < found.end <= len(reply)


def test_confidence_is_in_the_answer_and_max_prob_in_the_whole_reply():
    tokens = ("The", " answer", " is", " 4", "2", ".")
    reply = Reply("".join(tokens), tokens=tokens, logprobs=(-1, -1, -1, -0.1, -0.2, -1))
    (answer,) = read_answers(generation(expects=Expects.NUMBER), Instance("?"), [reply])
    assert answer.confidence == pytest.approx(math.exp(-0.3))
    assert answer.max_prob == pytest.approx(math.exp(-4.3))


def scored(*logprobs):
    return [Reply(logprobs=each) for each in logprobs]


def test_separate_options_are_compared_per_token_and_calibrated_ones_by_their_gain():
    instance = Instance("?", options_with_answer(["short", "a long one"], "short"))
    after, alone = scored((-2,), (-1, -1, -1)), scored((-5,), (-1, -1, -2))
    (separate,) = read_answers(multiple_choice(Method.SEPARATE), instance, after)
    assert separate.read == ("a long one",)
    assert separate.confidence == pytest.approx(1 / (1 + math.exp(-1)))
    (calibrated,) = read_answers(multiple_choice(Method.CALIBRATED), instance, after + alone)
    assert calibrated.read == ("short",)
    assert calibrated.confidence == pytest.approx(1 / (1 + math.exp(-2)))
