"""Reading a number out of a reply. The cases are model-written."""

import json
import random
from fractions import Fraction

import pytest

from holist.adapters.reading.latex import read_math
from holist.adapters.reading.numbers import read_number
from holist.metrics.answers.numbers import number_match
from holist.metrics.benchmarks.mathematics import math_match
from holist.text.numerals import find_numbers, only_number, plain_numeral
from support.shared import SHARED

READ = {
    "18000": ["18 000", "18\u202f000 km", "18'000", r"$18\,000$", r"\boxed{18,\!000}", "18k"],
    "3500000": [
        "3.5 million",
        "$3.5M",
        "£3.5m",
        "3,500,000",
        "3.500.000",
        "3,5 Millionen",
        "350万",
    ],
    "114200": ["1,14,200", "11万4200", "one hundred and fourteen thousand two hundred"],
    "7/2": ["3 1/2", "3½", r"3\tfrac12", "3,5", "three and a half", "٣٫٥", "３．５", "3 and 1/2"],
    "2/3": ["two thirds", "⅔", "2 / 3", r"\dfrac{2}{3}"],
    "-40": [
        "−40",
        "minus 40",
        "negative forty",
        "-$40",
        "$-40",
        "($40)",
        "‑40 °C",
        r"$\boxed{- 40}$",
    ],
    "-1250": ["(1,250)", "$(1,250)", "-1.25e3"],
    "0.003": ["3e-3", "3 x 10^-3", r"3 \times 10^{-3}", "3·10⁻³", ".003", "0,003"],
    "1024": ["2^10", "2^{10}", "一千零二十四"],
}
IN_PROSE = [
    "The firm paid out $42 for FY2020.",
    "Sales were $42 in 2021, up from $37 in 2020.",
    "On December 31, 2019, the balance stood at 42.",
    "The field covers 42 km2.",
    "Answer: the trip costs $42 for all 3 of them.",
    "Final answer: Ida turns 42 in 5 years.",
    "She needs **42 tiles**.\n\nVerification: 42 / 6 = 7.",
    "The ratio is 42. This is calculated by dividing assets (84) by debts (2).",
    "The ratio is 42 (84 / 2), rounded to 2 decimal places.",
    "The 3-year average is 42, as shown in Note 7 of the 10-K.",
    "Thus, Ida is missing $42.",
    "**3 more than twice it:** 39 pens + 3 pens = 42 pens",
    "So 50 pens - 8 pens = 42 pens are not red.",
    "It rose from 30 to 42.",
    "The number who did not come is 42.",
    "It is 42, not 24.",
    "It is not 24 but 42.",
    "The answer is not 24. It is 42.",
    "The answer is 24. Wait, that's wrong. It is 42.",
    "The answer is 24. Actually, it is 42.",
    r"First \boxed{24}, but I miscounted. The answer is 42.",
    "The answer is 42 minutes or 0.7 hours.",
    "The answer is 40+2=42.",
    "The answer is 50-8=42.",
    "The answer is 42. I hope the answer is clear.",
    "There are forty-two of them.",
    "42 is one of the even numbers.",
    '{"steps": 3, "final_answer": "42", "confidence": 0.8}',
    '{"answer": "She keeps 42 coins", "confidence": 0.8}',
    "* 6 boxes\n* 7 each\n* 42 in all",
    "答案是四十二。",
    "The first crate is 30 kilos and the whole load weighs 42 kilos.",
    "There are 30 hens and 12 ducks, 42 in all.",
    "One shelf holds 21.\nNote: there are two.\nTogether they hold 42.",
    "One day is 30 km. Let me check the next: 12 km. She rides 42 km.",
    "She rides 42 km. Let me check: 42 - 12 = 30. 30 / 2 = 15.",
    "Answer: 6 bags at 7 each = 42",
    "The answer is 40. Oh, I overlooked 2 of them, which makes it 42.",
    "The answer is line 42.",
    "They plan a 42-day tour.",
    "Answer: the 3-year average is 42.",
    "Answer: 42 when x = 3",
    "The answer is 42. I missed nothing.",
    "The bill is 30 + 12 ($42).",
    "There are 2 vans; each carries 42.",
    "Half of 84 is 42.",
    "She needs at least 42 tiles.",
    "They add up to 42.",
    "- **42**",
]
NOT_42 = [
    *(f"The answer is {text}." for text in ["42 000", "42 million", "42½", "42e999", "42,5"]),
    *(f"The answer is {text}." for text in ["42 or 43", "41-42", "42 to 45", "42, 43 or 44"]),
    *(f"The answer is {text}." for text in ["$42 - 3k$", "$x + 42$", r"$42\pi$", "√42", "42:15"]),
    *(f"The answer is {text}." for text in ["not 42", "more than 42", "42 or more", "42 and 43"]),
    *(f"The answer is {text}." for text in ["at most 42", "up to 42", "42 cubed", "twice 42"]),
    *(f"The answer is {text}." for text in ["a third of 42", "42 ± 3", "42y", "**41**-**42**"]),
    "The answer is 42. Wait, I missed 3.",
    "It lies between 40 and 42.",
    "It is 41, maybe 42.",
    "The answer is 42, but it might be 43.",
    "I'd guess 41, though 42 is possible too.",
    "It is either 41 or 42.",
    "She has 42 pens or 43 pens.",
    "The answer is 42. It could also be 43.",
    "It can't be 42.",
    "I don't think the answer is 42.",
    "42 is wrong.",
    "Is it 42?",
    "The answer is 42. No, that's not right.",
    "I counted 42 at first. The answer is infinite.",
    "There are 42 boxes. The total cannot be determined.",
    "See page 42.",
    "The roots are 40,41,42.",
]


def value_of(reply, **keywords):
    found = read_number(reply, **keywords)
    number = found and only_number(found[0].value)
    return number.value if number else None


@pytest.mark.parametrize("value", READ)
def test_a_number_is_read_whole(value):
    for text in READ[value]:
        for reply in (f"The answer is {text}.", f"So the total is {text}.", f"Answer: {text}"):
            assert value_of(reply) == Fraction(value), reply


@pytest.mark.parametrize("reply", IN_PROSE)
def test_the_number_that_a_reply_is_about_is_read(reply):
    assert value_of(reply) == 42


@pytest.mark.parametrize("reply", NOT_42)
def test_a_part_a_hedge_or_a_denial_is_not_credited(reply):
    assert value_of(reply) != 42


@pytest.mark.parametrize("markup", ["**{}**", "*{}*", "${}$", r"\({}\)", r"$\boxed{{{}}}$", "`{}`"])
def test_markup_does_not_part_a_number_from_its_scale_percent_or_sign(markup):
    number = markup.format("2.5")
    assert value_of(f"The answer is {number} billion.") == 2_500_000_000
    assert [each.value for each in read_number(f"The answer is {number}%.")] == ["2.5%"]
    for sign in ("-", "minus ", "negative "):
        assert value_of(f"So we get {sign}{number}.") == -2.5


@pytest.mark.parametrize(
    ("question", "reply", "value"),
    [
        ("Pies cost $6. How much does he take?", "He has 7 pies to sell for $42.", 42),
        ("Pies cost $6. How many pies were sold?", "He sold 7 pies for $42.", 7),
        ("Pies cost $6. How much does he take?", "Answer:\n7 pies are sold.\nHe takes $42.", 42),
        ("What do they fetch?", "Each weighs 40. They go for 1999.", 1999),
        ("What was it in 2021?", "It was 42 in 2021. In 2020 it was 37.", 42),
        ("Which step is last?", "Of 9 steps, step 4 comes last.", 4),
        ("What is the minimum?", "At least 42.", 42),
        ("What was the profit?", "A loss of $42.", -42),
        ("What was the loss?", "A loss of $42.", 42),
    ],
)
def test_the_number_that_was_asked_for_is_read(question, reply, value):
    assert value_of(reply, question=question) == value


@pytest.mark.parametrize("reply", ["It paid $42 million.", "$**42** million", "42 million dollars"])
def test_millions_keep_their_currency(reply):
    assert [each.value for each in read_number(reply)] == ["$42 million"]


def test_the_question_tells_what_is_given_from_what_is_found():
    assert value_of("3M spent 42 in 2018.", question="What did 3M spend in 2018?") == 42
    assert value_of("It takes 42 bolts to make 2 robes.", question="Bolts for 2 robes?") == 42
    assert value_of("At 38 he walked there, in 1969.", question="In what year, aged 38?") == 1969
    assert value_of("I have no figures for 2018.", question="Sales in 2018?") is None


def test_the_collected_cases_are_graded_rightly():
    if not (file := SHARED / "cases" / "replies.jsonl").exists():
        pytest.skip("the collected cases are absent")
    for case in map(json.loads, file.read_text().splitlines()):
        if case["task"] == "number":
            question, key = case["row"]["question"], str(case["row"]["answer"])
            found = read_number(case["reply"], question=question)
            score = sum(number_match(key, each.value, question) for each in found)
            assert score == case["right"], case["reply"]


def test_any_spelling_of_a_random_number_reads_back():
    draw = random.Random(0)
    for _ in range(200):
        cents = draw.randrange(-(10 ** draw.randint(1, 11)), 10 ** draw.randint(1, 11))
        english = f"{cents / 100:,.2f}"
        group, mark = draw.choice([",.", ".,", " ,", " .", "'.", ("", ".")])
        written = english.translate({ord(","): group, ord("."): mark})
        assert value_of(f"It came to {written} in 2019.") == Fraction(cents, 100), written


def test_any_text_gives_numbers_in_order_that_can_be_restated():
    pieces = [*"0179.,-/^(){}$% e½²万十ſ\n", r"\frac", "one", " million", " and a half", "000", "k"]
    draw = random.Random(0)
    for _ in range(1500):
        text = "".join(draw.choices(pieces, k=draw.randint(1, 10)))
        for number in find_numbers(text):
            assert 0 <= number.start < number.end <= len(text)
            if abs(number.value.numerator * number.value.denominator) < 10**100:
                assert only_number(plain_numeral(number)).value == number.value, text
        for found in read_number(text) + read_math(text):
            assert 0 <= found.start < found.end <= len(text)


@pytest.mark.parametrize("text", ["9" * 5000, "1e" + "9" * 5000, "9^999999999", "1" + ",000" * 999])
def test_a_huge_number_is_not_read(text):
    assert find_numbers(text) == []


@pytest.mark.parametrize(
    ("gold", "reply", "right"),
    [
        (r"25\%", r"\boxed{25%}", True),
        (r"\frac{7}{3}", r"\boxed{2\frac{1}{3}}", True),
        (r"\frac{7}{3}", r"\boxed{2 1/3}", True),
        ("7", r"\boxed{2 1/3}", False),
        (r"\frac{5}{2}", r"\boxed{2,5}", False),
        ("5", r"So $x = -\boxed{5}$.", False),
        ("-5", r"So $x = -\boxed{5}$.", True),
        ("2000", r"\boxed{2k}", False),
        ("6", r"\boxed{5}. I misread it. The final answer is $6$.", True),
        ("5", r"\boxed{5}. I misread it. The final answer is $6$.", False),
        ("5", r"\boxed{5}. No, that's wrong.", False),
        ("5", r"\boxed{5}. The answer is therefore found.", True),
        ("5", r"The answer is not $5$.", False),
        ("5", r"It is $\boxed{4}$ or $\boxed{5}$.", False),
    ],
)
def test_mathematics(gold, reply, right):
    assert any(math_match(gold, found.value) for found in read_math(reply)) == right
