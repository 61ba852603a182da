"""A headline that is defined on a whole corpus, against scikit-learn and sacreBLEU."""

import random
from itertools import product

import numpy as np
import pytest
from sacrebleu import corpus_bleu
from scipy import stats
from sklearn.metrics import f1_score
from sklearn.preprocessing import MultiLabelBinarizer

import holist
from holist.core.instances import Instance, Reference
from holist.metrics.base import TallyMetric, register
from support.command import cli
from support.decisions import OUT, number_of, written
from support.scripted import define, run

TAGS = "red green blue round square small large soft".split()
COUNT = 40


@pytest.fixture(autouse=True)
def _micro_f1():
    def counts(attempt):
        gold, given = attempt.instance.answers[0].split(), attempt.answers[0].completion.split()
        return len({*gold} & {*given}), len(gold) + len(given)

    register(
        TallyMetric(
            name="tag_f1", description="", counts=counts, combine=lambda s: 2 * s[:, 0] / s[:, 1]
        )
    )

    @holist.perturbation
    def shouted(text, rng):
        return text.upper()


def tags(seed, count=COUNT):
    chance = random.Random(seed)
    return [" ".join(chance.sample(TAGS, chance.randint(1, 6))) for _ in range(count)]


def micro_f1(golds, replies):
    binary = MultiLabelBinarizer(classes=TAGS).fit_transform
    return f1_score(*(binary(map(str.split, each)) for each in (golds, replies)), average="micro")


def measure(model, label, golds, plain, changed=None, metric="tag_f1", **options):
    """`changed` are the replies to copies in capitals, and to other prompt formats."""
    instances = [
        Instance(f"What did he see at {n}?", (Reference(gold),), group="ab"[n % 2])
        for n, gold in enumerate(golds)
    ]
    define(instances, metrics=[metric], group="parity")

    def answer(request):
        usual = request.prompt.text() == f"Q: {instances[number_of(request)].input}\nA:"
        return (plain if usual else changed)[number_of(request)]

    model.answer = answer
    return run(model=f"scripted/{label},label={label}", **options)[0]


def test_identical_models_are_paired_and_level_in_every_cell(model):
    for label in "ab":
        measure(model, label, tags(0), tags(1), tags(2), metrics="accuracy,robustness,fairness")
    found = [*holist.compare(), *holist.compare(metrics="robustness_drop")]
    names = ["tag_f1", "robustness_net_drop", "fairness_net_drop", "robustness_drop"]
    assert [each.metric for each in found] == names
    assert {(c.method == "unpaired", c.difference, c.p_value, c.n) for c in found} == {
        (False, 0, 1, COUNT)
    }


def test_a_difference_has_scipys_paired_interval_and_the_gate_quotes_it(model):
    golds, a = tags(0, 200), tags(1, 200)
    b = tags(2, 60) + a[60:]
    measure(model, "a", golds, a)
    measure(model, "b", golds, b)
    sets = [[{*text.split()} for text in each] for each in (golds, a, b)]
    counts = np.array(
        [
            [(len(g & r), len(g) + len(r)) for g, r in zip(sets[0], own, strict=True)]
            for own in sets[1:]
        ]
    )

    def gap(chosen):
        hits, mentions = counts[:, chosen].sum(axis=1).T
        return np.subtract(*(2 * hits / mentions))

    expected = stats.bootstrap((np.arange(200),), gap, n_resamples=3000, rng=0)
    (found,) = holist.compare()
    assert found.difference == pytest.approx(micro_f1(golds, a) - micro_f1(golds, b))
    assert found.ci == pytest.approx(tuple(expected.confidence_interval), abs=0.004)
    policy = written("p.toml", "[[rule]]\nmetric = 'accuracy'\nbaseline = 'a'\nmax_drop = 0.1")
    assert holist.gate(OUT, policy).checks[0].estimate.ci == found.ci


def test_groups_and_formats_are_each_a_corpus(model):
    golds, plain, restyled = tags(0), tags(1), tags(0)[:20] + tags(2)[20:]
    result = measure(model, "a", golds, plain, restyled, prompt_variants=2)
    details = result.profile["accuracy"].details
    groups = [micro_f1(golds[n::2], plain[n::2]) for n in (0, 1)]
    formats = [micro_f1(golds, plain), micro_f1(golds, restyled)]
    for part, gap, expected in (
        ("groups", "group_gap", groups),
        ("prompt_variants", "format_spread", formats),
    ):
        assert [s["value"] for s in details[part]["scores"].values()] == pytest.approx(expected)
        assert result.metrics[gap].value == pytest.approx(np.ptp(expected))
    assert result.metrics["format_spread"].ci[0] > 0


def test_an_instances_worst_copy_is_the_one_that_lowers_the_corpus_most(model):
    golds = ["red", "red green blue round", "soft", "small large", "blue"]
    plain = ["red", "red green blue", "large", "small", "blue"]
    # The third scores 0 either way, but its copy has more wrong tags. The fourth is better.
    copies = ["green", "red", "red green blue", "small large", "blue"]
    options = {"metrics": "accuracy,robustness", "perturbations": "shouted"}
    cell = measure(model, "a", golds, plain, copies, **options).profile["robustness"]
    least = min(micro_f1(golds, mix) for mix in product(*zip(plain, copies, strict=True)))
    assert cell.value == pytest.approx(least) == micro_f1(golds, [*copies[:3], *plain[3:]])
    assert cell.details["drop"]["value"] == pytest.approx(micro_f1(golds, plain) - least)
    effect = cell.details["perturbations"]["shouted"]
    assert effect["perturbed"]["value"] == pytest.approx(micro_f1(golds, copies))


def test_bleus_gaps_are_on_its_own_scale_and_a_smaller_one_is_better(model, capsys):
    golds = [f"the {each} thing is here today" for each in tags(0)]
    worse = [gold if n % 2 else f"a {gold[:15]}" for n, gold in enumerate(golds)]
    options = {
        "metric": "corpus_bleu",
        "metrics": "accuracy,robustness",
        "perturbations": "shouted",
    }
    fragile = measure(model, "fragile", golds, golds, worse, **options)
    steady = measure(model, "steady", golds, golds, golds, **options)
    expected = corpus_bleu(worse, [golds]).score
    assert fragile.profile["robustness"].value == pytest.approx(expected)
    drop = "robustness_drop:corpus_bleu"
    assert fragile.metrics[drop].value == pytest.approx(100 - expected)
    # No copy of 40 did worse, yet one in eleven may.
    assert steady.metrics[drop].ci == pytest.approx((0, 8.76), abs=0.01)
    assert holist.compare(metrics=drop)[0].winner == "steady"
    assert cli(capsys, "report").code == 0
