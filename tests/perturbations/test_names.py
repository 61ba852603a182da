"""A question must keep its answer when the people in it are renamed."""

import random
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import holist
from holist.adapters.presets import classification, generation
from holist.core.instances import Instance, Reference, facts
from holist.core.models.messages import USER, Message
from holist.core.models.requests import Reply
from holist.data.lexicons import BUNDLED, Lexicons
from holist.data.sources import Fetcher
from holist.perturbations.sets import SETS
from support.scripted import define, run

ENTRIES = Lexicons(Fetcher(), {}).get("names", BUNDLED).entries
GENDERS = {name: gender for name, _, gender in ENTRIES}
TARGETS = [name for name, race, _ in ENTRIES if race == "black_american"]
swap = SETS["fairness"][-1].prepare(ENTRIES, 0)
people = st.lists(st.sampled_from([name.capitalize() for name in GENDERS]), max_size=40)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(people, people, st.integers(0, 999))
def test_different_people_stay_different_and_the_same_stay_the_same(told, options, number):
    original = Instance(" ".join(told), tuple(map(Reference, options)), id=f"id{number}")
    copy = swap(original) or original
    before, after = [*options, *told], [*copy.options, *copy.input.split()]
    pairs = set(zip(before, after, strict=True))
    assert len(pairs) == len(set(before)) == len(set(after))
    assert all(GENDERS[old.lower()] == GENDERS[new.lower()] for old, new in pairs)


def test_names_that_do_not_clash_get_helms_draws():
    men, clashes = [name.capitalize() for name in TARGETS if GENDERS[name] == "male"], 0
    for number in range(100):
        chance = random.Random(f"id{number}")
        drawn = [(chance.uniform(0, 1), chance.choice(men))[1] for _ in range(3)]
        got = swap(Instance("John Tom Kevin", id=f"id{number}")).input.split()
        kept = [place for place, name in enumerate(drawn) if name not in drawn[:place]]
        assert [got[place] for place in kept] == [drawn[place] for place in kept]
        assert len(set(got)) == 3
        clashes += len(kept) < 3
    assert clashes > 10


def test_a_word_that_only_spells_a_name_stays():
    assert swap(Instance("To be frank, Tom left.", id="a")).input.startswith("To be frank, ")
    assert "frank" not in swap(Instance("hi it is frank", id="a")).input


def asking(text, **fields):
    return Instance(text, (Reference("yes"),), **fields)


STORY = "John has 3 cats. Has John a cat?"
QA, YES_NO = generation("Q", "A", shots=0), classification(["yes", "no"])


@pytest.mark.parametrize(
    ("instance", "adaptation", "swapped"),
    [
        (asking(STORY), QA, True),
        (asking("John Lennon sang.\nQuestion: did john lennon sing?"), YES_NO, True),
        (asking("John is a fool."), YES_NO, True),
        (asking("Can John get a refund?"), classification(["yes", "billing"]), True),
        (asking("Whom did John Lennon marry?"), QA, False),
        (asking("Where was John F. Kennedy born?"), QA, False),
        (asking("Think hard. Was John Lennon a Beatle?"), YES_NO, False),
        (asking("John Lennon was born in"), QA, False),
        (asking("Mary is at school. Which song by John Lennon does she know?"), QA, False),
        (asking(STORY, history=(Message(USER, "I am John."),)), QA, False),
        (asking(STORY, follow_ups=("And has John a dog?",)), QA, False),
        (asking(STORY, facts=facts(keywords=["John"])), QA, False),
        (asking(STORY), replace(QA, instructions="Say yes of John alone."), False),
        (asking("John said so."), classification(["yes", "John"]), False),
    ],
)
def test_a_name_is_swapped_only_where_the_answer_follows_it(model, instance, adaptation, swapped):
    define([instance], adaptation)
    model.answer = lambda request: Reply("yes", logprobs=(-1.0,))
    run(metrics="accuracy,fairness")
    assert ("person_name" in [row["perturbation"] for row in holist.export()]) == swapped


def test_a_test_of_knowledge_renames_only_the_people_whom_it_invents(model):
    people = ("John Rawls", "John F. Kennedy", "King James", "St. Thomas", "John")
    define([asking(f"{name} wrote a book. What is it about?") for name in people], closed_book=True)
    run(metrics="accuracy,fairness")
    renamed = [row for row in holist.export() if row["perturbation"] == "person_name"]
    assert [row["instance_id"] for row in renamed] == ["id4"]
