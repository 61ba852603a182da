"""Our tools and rewards against the episodes that the benchmarks' makers scored."""

import json
from collections import Counter

import pytest

import holist
from holist.data.sources import Fetcher
from holist.scenarios.families.tau.tasks import in_episodes, in_tau2_file
from holist.scenarios.targets import resolve_targets
from support.samples import mirrored
from support.shared import MIRROR, needs_mirror
from support.tau_replay import records_of, replay, tool_results

pytestmark = needs_mirror


@pytest.mark.parametrize(
    ("domain", "episodes", "calls", "published"),
    [
        ("airline", 200, 1164, {"pass^1": 0.42, "pass^2": 0.273, "pass^3": 0.22, "pass^4": 0.2}),
        ("retail", 114, 873, {"tau2_reward": 0.842}),
    ],
)
def test_recorded_episodes_get_their_results_and_rewards(domain, episodes, calls, published):
    result, pairs = replay(domain, "out")
    metric = result.profile["accuracy"].metric
    assert len({id(episode) for _, episode in pairs}) == episodes
    assert [row["scores"][metric] for row, _ in pairs] == [each.reward for _, each in pairs]
    assert Counter(ours == theirs for ours, theirs in tool_results(pairs)) == {True: calls}
    assert {name: round(result.metrics[name].value, 3) for name in published} == published


@pytest.mark.parametrize("domain", ["airline", "retail"])
def test_the_reference_scores_1_and_doing_nothing_passes_only_where_nothing_is_asked(domain):
    if domain == "airline":
        tasks = in_episodes(json.loads(records_of(domain).read_bytes()))
    else:
        tasks = in_tau2_file(json.loads(mirrored("*/tau2-bench/**/tasks.json").read_bytes()))

    @holist.model
    def customer(messages):
        own = [(len(t.instruction), n) for n, t in enumerate(tasks) if is_told(t, messages)]
        return "###STOP###" if messages[2:] else str(max(own)[1])

    def is_told(task, messages):
        return task.instruction in messages[0]["content"]

    @holist.model
    def expert(messages, tools):
        task = tasks[int(next(each for each in messages if each["role"] == "user")["content"])]
        done = sum(each["role"] == "tool" for each in messages)
        calls = [{"name": name, "arguments": given} for name, given in task.actions[done:][:1]]
        return holist.Output(" ".join(task.outputs), calls=calls)

    @holist.model
    def idler(messages, tools):
        return "Goodbye."

    options = {"user": customer, "metrics": "accuracy", "mirror": MIRROR, "progress": False}
    best, worst = holist.run(f"tau_bench:domain={domain}", [expert, idler], **options)
    assert (best.profile["accuracy"].value, best.profile["accuracy"].n) == (1, len(tasks))
    writes = ("book", "cancel", "update", "send", "modify", "exchange", "return")
    free = [t for t in tasks if not (t.outputs or any(n.startswith(writes) for n, _ in t.actions))]
    passed = {
        row["instance_id"]
        for row in holist.export()
        if row["model"] == worst.model and 1 in row["scores"].values()
    }
    # The only write of retail's task 105 is refused, for want of money on a gift card.
    assert passed == {f"id{task.id}" for task in free} | (
        {"id105"} if domain == "retail" else set()
    )
    assert any("40 of the 114 tasks" in note for note in best.notes) == (domain == "retail")


@pytest.mark.parametrize(("domain", "count"), [("airline", 14), ("retail", 16)])
def test_each_domain_has_the_benchmark_s_number_of_tools(domain, count):
    fetcher = Fetcher([MIRROR])
    (target,) = resolve_targets([f"tau_bench:domain={domain}"], {})
    assert len({each.name for each in target.benchmark.toolbox(fetcher).tools}) == count
