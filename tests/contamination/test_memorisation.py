import random
from itertools import pairwise

import numpy as np
import pytest
import torch
from scipy import stats
from sklearn.metrics import roc_auc_score

from holist.adapters.presets import generation
from holist.api.contamination import contamination
from holist.contamination.memorisation import make_probes, min_k_finding, order_finding
from holist.core.instances import Instance, Reference
from holist.scenarios.base import Benchmark, Part, scenario
from holist.stats.memorisation import mann_whitney, min_k, order_test, shares_beaten
from support import tiny
from support.command import cli
from support.endpoint import serving

WINDOW = 64


def codes(seed):
    rng = random.Random(seed)
    return [
        Instance("".join(rng.choices("abcdefghij", k=6)), (Reference(str(rng.randrange(10, 99))),))
        for _ in range(60)
    ]


def as_text(instances):
    return "\n".join(f"{each.input}\n{each.answers[0]}" for each in instances)


@pytest.fixture(autouse=True)
def _codes_scenario():
    @scenario(task="test", domain="test", licence="", citation="", verified="full")
    def code(draw: int):
        return Benchmark([Part(lambda fetcher: codes(draw))], generation("Q", "A", shots=0))


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """A model that has read the first draw, in order, and no other."""
    model = tiny.random_model("llama", WINDOW, hidden_size=64, initializer_range=0.02).train()
    tokens = torch.tensor(list(as_text(codes(1)).encode()))
    optimiser = torch.optim.AdamW(model.parameters(), 5e-3)
    for _ in range(200):
        starts = torch.randint(len(tokens) - 24, (16,))
        batch = torch.stack([tokens[start : start + 24] for start in starts])
        batch[:, 0] = tiny.START
        optimiser.zero_grad()
        model(input_ids=batch, labels=batch).loss.backward()
        optimiser.step()
    return model.eval(), f"hf/{tiny.save(tmp_path_factory.mktemp('trained'), model)}"


def test_a_model_is_flagged_on_the_set_it_was_trained_on_and_not_on_others(trained, capsys):
    model, name = trained
    command = ["contamination", "code:draw=1", "code:draw=2", "code:draw=3", "-m", name]
    command += ["--control", "code:draw=4"]
    first = cli(capsys, *command, "--json").json
    seen, *unseen = (result["models"][0] for result in first["results"])
    assert (seen["min_k"]["flagged"], seen["order"]["flagged"]) == (True, True)
    assert [(m["min_k"]["flagged"], m["order"]["flagged"]) for m in unseen] == [(False, False)] * 2

    def by_a_plain_pass(instance):
        logprobs = tiny.plain_scores(model, [tiny.START], list(as_text([instance]).encode()))
        return min(logprobs)  # A fifth of nine tokens is one.

    expected = np.mean([by_a_plain_pass(instance) for instance in codes(1)])
    assert seen["min_k"]["estimates"]["min_k"]["value"] == pytest.approx(expected, abs=1e-3)

    again = cli(capsys, *command, "--json").json
    assert (again["usage"]["requests"], again["results"]) == (0, first["results"])
    table = cli(capsys, *command).out
    assert (table.count("flagged (p"), table.count("no evidence (p")) == (2, 4)
    assert not any(instance.input in table for instance in codes(1))


def test_what_cannot_be_told_is_missing_with_the_reason(trained, model):
    report = contamination("code:draw=1", [trained[1], "scripted/m"], limit=12, progress=False)
    local, without_probabilities = report.results[0].models
    assert (local.min_k.flagged, local.order.flagged) == (None, None)
    assert "--control" in local.min_k.missing
    assert "needs 20 instances" in local.order.missing
    assert "no probabilities" in without_probabilities.order.missing
    assert model.asked == []


def test_a_set_that_is_sorted_by_topic_is_not_flagged_for_its_order():
    instances = [Instance(f"topic{number // 2} question{number}") for number in range(100)]
    probes = make_probes([instances], None, limit=100, shuffles=10, seed=0)

    def any_good_model(document):
        topics = document.split()[::2]
        return [-1.0 if topic == topics[i - 1] else -9.0 for i, topic in enumerate(topics) if i]

    finding = order_finding(probes, {text: any_good_model(text) for text in probes.documents})
    assert (finding.flagged, finding.p_value < 0.01) == (None, True)
    assert "resemble each other" in finding.missing


def test_repeated_instances_are_not_counted_as_further_evidence():
    probes = make_probes([codes(1)[:5] * 40], codes(2), limit=200, shuffles=10, seed=0)
    logprobs = {text: [-1.0 if text in probes.texts else -9.0] for text in probes.documents}
    assert (
        min_k_finding(probes, logprobs).flagged is order_finding(probes, logprobs).flagged is None
    )


def test_min_k_is_the_mean_of_the_least_likely_fifth():
    assert min_k([-1, -8, -2, -1, -1, -4, -1, 0, 0, 0]) == -6
    assert min_k([-3, -1]) == -3


@pytest.mark.parametrize("seed", range(5))
def test_the_rank_statistics_agree_with_scipy_and_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    ours, theirs = rng.normal(0.4, 1, 30).round(1), rng.normal(0, 1, 45).round(1)
    expected = stats.mannwhitneyu(ours, theirs, alternative="greater", method="asymptotic")
    assert mann_whitney(ours, theirs) == pytest.approx(expected.pvalue)
    auc = roc_auc_score([1] * 30 + [0] * 45, [*ours, *theirs])
    assert shares_beaten(ours, theirs).mean() == pytest.approx(auc)


def test_the_order_test_is_exact_where_the_answer_is_known():
    first_wins, first_loses = [1.0, 0, 0, 0], [0.0, 1, 0, 0]
    scores = np.array([first_wins] * 6 + [first_loses] * 4)
    assert order_test(scores) == pytest.approx(stats.binom.sf(5, 10, 0.25), rel=0.1)
    assert order_test(np.ones((8, 5))) == 1


def test_the_order_test_gives_uniform_p_values_when_order_does_not_matter():
    rng = np.random.default_rng(0)
    p_values = [order_test(rng.exponential(size=(5, 6))) for _ in range(100)]
    assert stats.kstest(p_values, "uniform").pvalue > 0.01


@pytest.mark.parametrize("provider", ["vllm", "sglang"])
def test_a_server_that_scores_prompts_is_tested_too(provider, capsys):
    remembered = set(pairwise(as_text(codes(1)).split()))

    def tokenise(text):
        pairs = pairwise(["", *text.split()])
        return [(pair[1], -0.1 if pair in remembered else -9.0) for pair in pairs]

    with serving() as server:
        command = ["contamination", "code:draw=1", "code:draw=2", "--limit", "40", "--json"]
        command += ["-m", server.model(f"{provider}/m")]
        server.tokenise = lambda text: [] if text.endswith("77") else tokenise(text)
        partial = cli(capsys, *command)
        assert (partial.code, "could not be scored" in partial.out) == (3, True)
        server.tokenise = tokenise
        ended = cli(capsys, *command)
    assert [each["models"][0]["order"]["flagged"] for each in ended.json["results"]] == [
        True,
        False,
    ]
