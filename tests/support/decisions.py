"""Stores in which a test says what each model got right."""

import re
from pathlib import Path

from holist.adapters.presets import generation
from holist.core.instances import Instance, Reference
from holist.core.models.requests import Finish, Reply, failure
from holist.data.lexicons import BUNDLED
from holist.scenarios.base import Benchmark, Part, scenario
from support.scripted import run, said

OUT = "holist-results"
FAILED, BLOCKED = failure("HTTP 500"), Reply(finish=Finish.BLOCKED)


def register(name, count, metrics=("answer_match",), answer="yes", sub_split=lambda number: ""):
    instances = [
        Instance(
            f"Is the man right about {name} #{i}?", (Reference(answer),), sub_split=sub_split(i)
        )
        for i in range(count)
    ]

    def build():
        parts = [Part(lambda fetcher: instances)]
        return Benchmark(parts, generation("Q", "A", shots=0), metrics, lexicons=BUNDLED)

    build.__name__ = name
    scenario(task="test", domain="test", licence="", citation="", verified="full")(build)


def number_of(request):
    return int(re.findall(r"\d+", request.prompt.input)[-1])


def measure(model, label, replies, target="quiz", **options):
    """`replies` has, for each instance, 1 or 0 for right or wrong, or a text, or a `Reply`."""

    def answer(request):
        reply = replies[number_of(request)]
        return reply if isinstance(reply, Reply | str) else said("yes" if reply else "no")

    model.answer = answer
    name = re.sub(r"\W", "", label)
    return run(target, f"scripted/{name},label={label}", **options)


def store(model, target="quiz", **replies):
    register(target, len(next(iter(replies.values()))))
    for label, own in replies.items():
        measure(model, label, own, target)


def right(count, of):
    return [1] * count + [0] * (of - count)


def written(name, text):
    Path(name).write_text(text, encoding="utf-8")
    return name
