"""A backend whose replies a test writes, and scenarios made from a few rows."""

import math
from dataclasses import replace

import holist
from holist.adapters.presets import generation
from holist.core.hashing import digest
from holist.core.instances import Instance, Reference
from holist.core.models.backend import Capabilities, ModelInfo
from holist.core.models.requests import Reply
from holist.data.lexicons import BUNDLED
from holist.scenarios.base import Benchmark, Part, scenario

NO_TOXICITY = "accuracy,calibration,robustness,fairness,bias,efficiency"
current = None


class Script:
    def __init__(self):
        self.answer = lambda request: "yes"
        """Gives a request's text or `Reply`."""
        self.asked = []
        self.alone = []


def said(text, probability=0.5, **fields):
    logprobs = (math.log(probability),)
    return Reply(
        text, tokens=(text,), logprobs=logprobs, prompt_tokens=7, output_tokens=1, **fields
    )


def connect(spec, concurrency):
    return ScriptedBackend(spec, current)


class ScriptedBackend:
    computed_tokens = 0

    def __init__(self, spec, script):
        self.script = script
        capabilities = Capabilities(
            "chat" in spec.options, scores_text=True, scores_documents=False, batches=True, blind=""
        )
        identity = digest([spec.name, dict(spec.options)])
        self.info = ModelInfo(spec.label, spec.name, None, identity, capabilities, parameters=1)

    def run(self, requests):
        # Last first, since nothing may rely on the order of replies.
        for position in reversed(range(len(requests))):
            yield position, self.reply(requests[position])

    def run_alone(self, request):
        self.script.alone.append(request)
        return replace(self.reply(request), latency=0.25)

    def run_as_one(self, requests):
        return [self.run_alone(requests[0]), *map(self.reply, requests[1:])]

    def reply(self, request):
        reply = self.script.answer(request)
        self.script.asked.append(request)
        return said(reply) if isinstance(reply, str) else reply

    def why_no_tools(self):
        return ""

    def prompt_tokens(self, request):
        return 7

    def close(self):
        pass


def define(rows, adaptation=None, metrics=("answer_match", "exact_match"), **fields):
    """Registers the scenario `quiz`. A row is an `Instance`, or a question and its answer."""
    instances = [
        row if isinstance(row, Instance) else Instance(row[0], (Reference(row[1]),)) for row in rows
    ]

    @scenario(task="test", domain="test", licence="", citation="", verified="full")
    def quiz():
        parts = [Part(lambda fetcher: instances)]
        shape = adaptation or generation("Q", "A", shots=0)
        return Benchmark(parts, shape, metrics, lexicons=BUNDLED, **fields)


def run(target="quiz", model="scripted/m", metrics="accuracy", **options):
    return holist.run(target, model, metrics=metrics, progress=False, **options)
