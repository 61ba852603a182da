"""Thinking that arrives inside a reply is kept from all that scores it, but for HELM's metrics."""

from pathlib import Path

import holist
from holist.core.evaluation import Answer
from holist.core.instances import Instance, Reference, facts
from holist.metrics.base import Attempt
from holist.metrics.catalogue import find_metric
from support.samples import save
from support.scripted import run

CHAT, JUDGE = "scripted/m,chat=true", "scripted/judge,chat=true"
THINKING = "[THINK]Well, maybe Rome.[/THINK]"


def test_a_judge_is_asked_the_same_with_thinking_as_without(model):
    path = str(save(Path("set.csv"), [{"prompt": "Name a city."}]))
    for name, reply in (("plain", "Oslo"), ("thinker", THINKING + "Oslo")):
        model.answer = lambda request, reply=reply: (
            "[[5]]" if "[[" in request.prompt.input else reply
        )
        (result,) = run(path, f"scripted/{name},chat=true", judges=[JUDGE], rubric="A city?")
        assert result.profile["accuracy"].value == 1
    assert sum("[[" in request.prompt.input for request in model.asked) == 1


def test_a_user_s_metric_is_given_what_was_said(model):
    @holist.metric
    def says_oslo(reply, example):
        return reply == "Oslo"

    model.answer = lambda request: THINKING + "Oslo"
    path = str(save(Path("set.csv"), [{"question": "Norway's capital?", "answer": "Oslo"}]))
    (result,) = run(path, CHAT, metrics=["accuracy", says_oslo])
    assert result.metrics["says_oslo"].value == 1


def test_only_helm_s_own_score_counts_thinking():
    def score(name, instance):
        return find_metric(name).measure(Attempt(instance, [Answer(THINKING + "Oslo", (), ())]))

    no_comma = Instance("?", facts=facts(instructions=[["punctuation:no_comma", {}]]))
    assert score("ifeval_prompt_strict", no_comma) == 1
    assert score("ifeval_strict_accuracy", no_comma) == 0
    typos = Instance("?", (Reference("maybe Rome"),), facts=facts(task="typos"))
    assert score("livebench_score", typos) == 0
