"""HELM's choice of instances and in-context examples, draw for draw."""

import random
from array import array
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import cycle

import numpy as np

from holist.core.instances import Instance
from holist.core.streams import Stream, picked


def with_ids(instances: Sequence[Instance]) -> Sequence[Instance]:
    """Numbers all instances in load order, unless each already has an id, as a stream's do."""
    if isinstance(instances, Stream):
        return instances
    if all(instance.id for instance in instances):
        return list(instances)
    return [replace(instance, id=f"id{number}") for number, instance in enumerate(instances)]


def sample_instances(pool: Sequence[Instance], limit: int | None, seed: int) -> list[Instance]:
    """A smaller limit gives a prefix of a larger one's sample, so replies carry over."""
    if limit is None or len(pool) <= limit:
        return list(pool)
    return picked(pool, np.random.RandomState(seed).permutation(len(pool))[:limit].tolist())


def choose_examples(train: Sequence[Instance], shots: int, trial: int, seed: int) -> list[Instance]:
    """Examples that take turns among the answers, the commonest answer first."""
    rng = random.Random(f"{seed}:{trial}" if seed else trial)
    shots = min(shots, len(train))
    by_answer: defaultdict[str, array[int]] = defaultdict(lambda: array("I"))
    unanswered = array("I")
    for position, instance in enumerate(train if shots else ()):
        (by_answer[instance.answers[0]] if instance.answers else unanswered).append(position)

    by_size: defaultdict[int, list[str]] = defaultdict(list)
    for answer in sorted(by_answer):
        by_size[len(by_answer[answer])].append(answer)
    turns = []
    for size in sorted(by_size, reverse=True):
        rng.shuffle(by_size[size])
        turns += by_size[size]

    examples: list[int] = []
    wanted = min(shots, sum(map(len, by_answer.values())))
    for answer in cycle(turns):
        if len(examples) == wanted or not answer:
            break
        if bucket := by_answer[answer]:
            examples.append(bucket.pop(rng.randrange(len(bucket))))
    examples += rng.sample(unanswered, min(shots - len(examples), len(unanswered)))
    return picked(train, examples)
