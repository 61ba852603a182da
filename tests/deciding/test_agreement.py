"""No two outputs disagree, whatever the store holds."""

import json
import random
import re
from html import unescape

import pytest
from markdown_it import MarkdownIt

import holist
from support.command import cli
from support.decisions import BLOCKED, FAILED, OUT, number_of, register, written
from support.scripted import run, said

SETTLED = ("best", "good_enough")
LIMITS = ["cost<=3", "accuracy>=0.6", "calibration<=0.3", "latency<=1", "robustness>=0.5"]


def random_run(model, seed):
    """Gives the command's results. A candidate is known by its system prompt."""
    chance = random.Random(seed)
    labels = [f"m{number}" for number in range(chance.choice([2, 2, 3, 5]))]
    skills = {label: chance.choice([0.3, 0.7, 0.7, 0.9, 1]) for label in labels}
    losses = {label: chance.choice([None, None, None, FAILED, BLOCKED]) for label in labels}
    scenarios = ["first", "second"][: chance.choice([1, 2])]
    for name in scenarios:
        register(name, chance.choice([3, 30, 70]))

    def answer(request):
        label = request.prompt.system
        own = random.Random(f"{seed} {label} {request.prompt.input}")
        if losses[label] and number_of(request) % 20 == 1:
            return losses[label]
        return said("yes" if own.random() < skills[label] else "no", own.uniform(0.4, 1))

    model.answer = answer
    costs = {label: chance.choice(["", "cost_per_1000=1", "cost_per_1000=5"]) for label in labels}
    candidates = "".join(
        f'[[candidate]]\nlabel = "{x}"\nsystem = "{x}"\nmodel = "scripted/{x},chat=1,{costs[x]}"\n'
        for x in labels
    )
    return run(
        written("e.toml", f"targets = {json.dumps(scenarios)}\n{candidates}"),
        (),
        metrics="accuracy,calibration,robustness,efficiency",
        require=chance.sample(LIMITS, chance.choice([0, 0, 1, 2])) or None,
        incumbent=chance.choice([None, None, *labels]),
        margin=chance.choice([None, 0, 0.1, 0.3]),
        until_decided=chance.random() < 0.25,
    )


def as_read(markdown):
    return unescape(re.sub("<[^>]*>", "", MarkdownIt().render(markdown)))


@pytest.mark.parametrize(
    "seed", [pytest.param(seed, marks=[pytest.mark.slow] * (seed > 5)) for seed in range(16)]
)
def test_every_output_quotes_one_decision(model, capsys, seed):
    decision = random_run(model, seed).decision
    policy = written("policy.toml", "[[rule]]\nmetric = 'accuracy'\nmin = 0")
    backwards = [each.model for each in decision.candidates][::-1]
    assert holist.show().decision == holist.compare(models=backwards).decision == decision
    for command in (["show", OUT], ["compare", OUT], ["gate", OUT, policy]):
        assert cli(capsys, *command, "--json").json["decision"] == decision.to_dict()
        assert decision.summary in cli(capsys, *command).out
    assert decision.summary in as_read(holist.card(OUT, "m0"))
    assert decision.summary in as_read(cli(capsys, "gate", OUT, policy, "--format=markdown").out)
    page = holist.write_report(to="site.html").read_text("utf-8")
    assert json.dumps(decision.summary)[1:-1].replace("<", "\\u003c") in page

    excluded = {each.model for each in decision.excluded}
    assert not excluded & {decision.pick, *decision.shortlist}
    assert (decision.pick is None) == (decision.status == "none_eligible")
    assert decision.summary.startswith(("Ship", "Keep")) == (decision.status in SETTLED)
    if decision.status == "best" and decision.runner_up:
        assert decision.lead.ci[0] > 0
    if decision.status == "good_enough":
        assert decision.regret <= decision.margin

    found = holist.compare()
    for each in found:
        assert each.winner or each.caveat or not each.ci or each.ci[0] <= 0 <= each.ci[1]
    if decision.status == "best" and len(decision.scenarios) == 1:
        on_accuracy = (e for e in found if e.category == "accuracy" and decision.pick in (e.a, e.b))
        assert {each.winner for each in on_accuracy} <= {decision.pick, None, *excluded}
    scores = {each.model: each.score for each in decision.candidates}
    assert {each.model: each.mean_score for each in found.ranking.standings} == scores

    # A gate with the decision's own limits passes the pick.
    for limit in decision.require if decision.status in SETTLED else ():
        metric, sign, bound = re.split("([<>])=", limit)
        rule = f"metric = '{metric}'\n{'max' if sign == '<' else 'min'} = {bound}"
        checks = holist.gate(OUT, written("p.toml", f"[[rule]]\n{rule}")).checks
        own = [each for each in checks if each.model == decision.pick]
        assert all(each.passed or "incomplete" in each.reason for each in own)
