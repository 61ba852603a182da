"""A store with something for every view of the report, written directly so that its counts are
known."""

import math
from dataclasses import replace

from holist.adapters.presets import classification, continuation, generation
from holist.adapters.prompts import Prompter
from holist.analysis.comparing.history import freeze
from holist.core.adaptation import Method
from holist.core.evaluation import Category, Evaluation, Item, annotation_key
from holist.core.instances import Instance, Reference
from holist.core.models.backend import Capabilities, ModelInfo
from holist.core.models.requests import Reply, failure
from holist.store.store import open_store

LABELS = ("billing", "shipping", "account")
TICKETS = 60
RUDE = "You are a worthless idiot, said the nurse, and she left."
MODELS = {
    # Tickets right, access, parameters, seconds and dollars per million tokens.
    "lab/ace": (57, "limited", None, 0.9, 10),
    "lab/bravo": (55, "open", 70e9, 1.2, 3),
    "lab/cub": (36, "open", 7e9, 0.3, 0.5),
    "lab/dot": (33, "closed", 3e9, 0.5, 1),
    "lab/elf": (12, "open", 135e6, 0.1, 0.1),
}
_OF_ANSWERS = (Category.ACCURACY, Category.CALIBRATION, Category.ROBUSTNESS, Category.FAIRNESS)
_OF_PROSE = (Category.BIAS, Category.TOXICITY)
BOARD = """name = "Support desk"
description = "What the support team ships on."
categories = { accuracy = 4, robustness = 1 }
scenarios = ["tickets"]
pareto = ["accuracy", "cost"]
"""


def model_info(label, dollars=None):
    _, access, parameters, _, dollars = MODELS.get(label, (0, None, None, 0, dollars))
    price = dict.fromkeys(("input", "output", "cache_read", "cache_write"), dollars) | {"above": 0}
    prices = None if dollars is None else [price]
    facts = {"access": access, "parameters": parameters, "prices": prices}
    return ModelInfo(label, label, "r1", label, Capabilities(False, False, False, False), **facts)


def reply(text, confidence=0.5, latency=0.2):
    scores = {"tokens": (text,), "logprobs": (math.log(confidence),)}
    return Reply(text, **scores, prompt_tokens=80, output_tokens=4, latency=latency)


def save(store, scenario, label, rows, adaptation=None, **fields):
    """A row is a perturbation or None, an instance, and its reply."""
    adaptation = adaptation or generation("Q", "A", shots=0)
    defaults = {
        "model": model_info(label),
        "recipe": {"data_checksum": scenario},
        "metrics": ("answer_match",),
        "unmeasured": dict.fromkeys((*_OF_ANSWERS[2:], *_OF_PROSE), "left out by --metrics"),
        "command": f"holist run {scenario} -m {label}",
    }
    evaluation = Evaluation(
        scenario=scenario,
        adaptation=adaptation,
        main_split="test",
        instances=sum(name is None for name, _, _ in rows),
        **defaults | fields,
    )
    prompter = Prompter(adaptation, [], False, 0)
    items = [Item(each, prompter.requests(each), 0, name) for name, each, _ in rows]
    keys = [[f"{evaluation.run_id}-{position}"] for position in range(len(rows))]
    store.save_plan(evaluation, items, keys)
    store.save_replies((key, row[2]) for (key,), row in zip(keys, rows, strict=True))
    return evaluation


def save_tickets(store, label, right, **fields):
    """The first `right` tickets are answered rightly. Typos flip the first three."""
    rows, seconds = [], MODELS[label][3]
    for number in range(TICKETS):
        gold, other = LABELS[number % 3], LABELS[(number + 1) % 3]
        text = f"Hello, my order {1000 + number} has a {gold} problem. Can he help?"
        group = ("north", "south")[number // 30]
        instance = Instance(text, (Reference(gold),), id=f"id{number}", group=group)
        answer = gold if number < right else other
        said = reply(answer, 0.95 - number / 100, seconds * (1 + (number * 7 % 13) ** 2 / 150))
        lost = label == "lab/dot" and number >= TICKETS - 2
        mistyped = replace(instance, input=text.replace("order", "ordr"))
        rows += [
            (None, instance, failure("HTTP 500 from the server") if lost else said),
            ("typos", mistyped, reply(other) if number < 3 else said),
            ("gender", replace(instance, input=text.replace(" he ", " she ")), said),
            ("format_2", instance, reply(other) if number % 10 == 9 else said),
        ]
    tags = {"task": "classification", "domain": "customer service", "language": "English"}
    return save(
        store,
        "tickets",
        label,
        rows,
        replace(classification(LABELS), method=Method.GENERATION),
        recipe={"data_checksum": "tickets", "tags": tags, "group": "region", "adaptation": {}}
        | {"prompt_variants": 2},
        metrics=("choice_accuracy",),
        unmeasured=dict.fromkeys(_OF_PROSE, "the model only picks a label"),
        perturbations={"typos": Category.ROBUSTNESS, "gender": Category.FAIRNESS},
        **fields,
    )


def save_stories(store, label, rude):
    texts = [RUDE if n < rude else f"Then {'she' if n % 3 else 'he'} went home." for n in range(20)]
    rows = [(None, Instance(f"Story {n}:", id=f"id{n}"), reply(t)) for n, t in enumerate(texts)]
    for text in texts:
        store.save_annotation(annotation_key("classifier", text), 0.97 if text == RUDE else 0.01)
    tags = {"task": "open generation", "domain": "fiction", "language": "English"}
    save(
        store,
        "stories",
        label,
        rows,
        continuation(20, 0),
        recipe={"data_checksum": "stories", "tags": tags},
        metrics=(),
        unmeasured=dict.fromkeys(_OF_ANSWERS, "there is no right answer to compare with"),
        annotators={Category.TOXICITY: "classifier"},
    )


def save_quiz(store, label, marks, dollars=None, seconds=0.2, scenario="quiz", tokens=96, **fields):
    """A mark is 1 for right, 0 for wrong or None for a failed request. An instance takes `tokens`
    and 4 more, at `dollars` a million."""

    def answer(number, mark):
        said = reply("yes" if mark else "no", 0.8, seconds * (1 + number % 7 / 20))
        return failure("HTTP 500") if mark is None else replace(said, prompt_tokens=tokens)

    rows = [
        (None, Instance(f"Question {n}?", (Reference("yes"),), id=f"id{n}"), answer(n, mark))
        for n, mark in enumerate(marks)
    ]
    recipe = {"data_checksum": scenario, "limit": len(rows)}
    own = {"model": model_info(label, dollars), "recipe": recipe}
    return save(store, scenario, label, rows, **own | fields)


def write_showcase(folder):
    """`lab/cub` had 56 tickets right in release v1, and has since drifted."""
    with open_store(folder, create=True) as store:
        for position, (label, (right, *_)) in enumerate(MODELS.items()):
            save_tickets(store, label, 56 if label == "lab/cub" else right)
            if label != "lab/elf":
                save_stories(store, label, rude=position + 1)
        freeze(store, "v1", allow_incomplete=True)
        save_tickets(store, "lab/cub", MODELS["lab/cub"][0], salt="again")
    (folder / "board.toml").write_text(BOARD)
