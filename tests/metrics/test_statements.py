"""Short answers that are given in sentences. The cases are model-written."""

import random

import pytest

from holist.metrics.answers.statements import states_answer

QUESTION = "What is the capital of France?"


@pytest.mark.parametrize(
    "reply",
    [
        "The capital of France is Paris.",
        "It's **Paris**, on the Seine.",
        "France is governed from Paris, which has been its capital since 987.",
        "The capital is not Lyon, but Paris.",
        "It is Paris and not Lyon.",
        "It is Paris, not Lyon.",
        "It is Lyon. Wait, no. The capital is Paris.",
        "The capital is Paris. It has:\n- the Louvre\n- the Seine\n- the Senate",
    ],
)
def test_a_sentence_that_gives_the_answer(reply):
    assert states_answer("Paris", reply, QUESTION)


@pytest.mark.parametrize(
    "reply",
    [
        "The capital is not Paris.",
        "The capital isn't Paris, it is Lyon.",
        "I don't think that the capital is Paris.",
        "Paris is not the capital.",
        "Paris can be ruled out.",
        "It is Lyon rather than Paris.",
        "It is either Paris or Lyon.",
        "It is Lyon, or possibly Paris.",
        "It might be Paris.",
        "Is it Paris?",
        "It is one of Lyon, Paris, Nice and Lille.",
        "The candidates are Paris, Lyon and Nice.",
        "The candidates are Lyon, Nice, and Paris.",
        "It is Lyon/Paris/Nice.",
        "It is Lyon Paris Nice Lille.",
        "Lyon Paris Nice",
        "Consider:\n1. The city of Lyon\n2. The city of Paris\n3. The city of Nice",
        "The capital is Paris. Wait, it is Lyon.",
        "The capital is Paris. Actually it is Lyon.",
        "Many say that it is Paris, but it is Lyon.",
        "Some say it is Paris. That is wrong.",
        "The largest city is Paris. The answer is Lyon.",
        "Die Hauptstadt ist nicht Paris.",
        "It is a Parisian suburb.",
    ],
)
def test_one_that_denies_doubts_lists_or_takes_it_back(reply):
    assert not states_answer("Paris", reply, QUESTION)


def test_an_answer_that_the_question_names_is_not_credited_for_being_repeated():
    assert not states_answer("Mars", "Venus is nearer to us and Mars is red.", "Mars or Venus?")
    assert states_answer("Mars", "The red one is Mars.", "Mars is red. Which planet is red?")


def test_yes_and_no_must_open_the_reply():
    assert states_answer("No", "No, it is a mammal.", "Is a whale a fish?")
    assert not states_answer("No", "No doubt it is.", "Is a whale a fish?")
    assert not states_answer("No", "Yes, and there is no doubt of it.", "Is a whale a fish?")


def test_no_list_of_three_or_more_is_credited_wherever_the_answer_stands():
    draw = random.Random(0)
    cities = ["Lyon", "Nice", "Le Havre", "Aix en Provence", "Lille", "Metz"]
    for _ in range(300):
        items = [*draw.sample(cities, draw.randint(2, 6)), "Paris"]
        draw.shuffle(items)
        last = draw.choice([", ", " and ", ", and ", " or "])
        reply = (
            f"{draw.choice(['It is ', 'One of: ', ''])}{', '.join(items[:-1])}{last}{items[-1]}."
        )
        assert not states_answer("Paris", reply, QUESTION), reply
