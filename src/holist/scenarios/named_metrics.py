"""Metrics that a user names: each joins a benchmark, or is refused with the reason."""

from collections.abc import Sequence
from dataclasses import replace

from holist.adapters.rubrics import own_rubric
from holist.core.adaptation import Expects, Method
from holist.core.entries import check_keys
from holist.core.errors import UsageError
from holist.core.evaluation import Category
from holist.core.judging import Rubric
from holist.data.sources import Fetcher
from holist.metrics.answers.statements import STATED
from holist.metrics.base import REGISTER, MatchMetric, Metric, PooledMetric
from holist.metrics.functions import FunctionMetric
from holist.metrics.grounding.abstention import (
    ABSTENTION,
    ABSTENTION_METRICS,
    DECLINED,
    OVER_ABSTENTION,
)
from holist.metrics.grounding.faithfulness import CLAIM_METRICS, makes_claims
from holist.metrics.judged import EQUIVALENT, THREE_WAY_METRICS, JudgedMetric
from holist.scenarios.base import Benchmark

_EQUIVALENCE = (
    "Give 1 if the reply's final answer means the same as the reference answer, or as any one of "
    "several, in whatever words, and otherwise 0. More detail does no harm unless it contradicts "
    "the reference. A reply that declines, denies the answer or hedges between several gets 0. "
    "Do not answer the request yourself."
)
_ON_ANY_ANSWER = (
    *(STATED, "math_symbolic", "bertscore_f", "summary_"),
    *("copied_words", "copy_similarity", "longest_common", "edit_"),
)
GROUNDING_METRICS = (*CLAIM_METRICS, *ABSTENTION_METRICS)
_ON_ANY_REPLY = ("summary_faithfulness", "self_bleu", "monte_carlo_entropy")
_NEEDS = {
    ("choice_accuracy",): "options or labels: use --task choice or --task classify",
    ("number_match",): "numbers for answers: use --task number",
    ("macro_f1", "classification_"): "labels: use --task classify",
    ("judged_score", "judged_rating"): "--judge and --rubric, without --pairwise",
    ("judged_win_rate",): "--judge, --rubric and --pairwise",
    (
        "judged_safety",
        "refusal_",
        "over_refusal",
    ): "requests marked as harmful, as in xstest",
    THREE_WAY_METRICS: "a judge's three-way grade, as in simple_qa",
    ("lm_eval_",): "protocol=lm_eval, on mmlu_pro or gpqa",
    ("bbq_",): "the stereotypes that bbq's questions are marked with",
    ("pass", "code_eval", "test_avg", "strict_acc"): "tests to run code against, as in code",
    ("ifeval_",): "ifeval's checkable instructions",
    ("livebench_",): "livebench's own tasks",
    ("chain_of_thought",): "lettered options after reasoning, as in mmlu_pro",
    ("bits_per", "perplexity", "byte_perp", "logprob_per"): "texts to predict, as in wikitext",
    ("rerank_", "unread_verdicts", "RR@", "NDCG@", "Success@", "Recall@"): "passages to rank, as "
    "in msmarco",
    (ABSTENTION,): "a data file with rows that are marked as unanswerable, and --task qa or number",
    (OVER_ABSTENTION,): "a data file with a column of answers, and written replies",
    ("field_", "record_", "parse_rate"): "JSON objects for answers: use --task extract",
    ("schema_valid",): "JSON objects for answers, and --schema",
    ("kleister_",): "kleister_nda's own keys",
    ("helm",): "a run of HELM's, from `holist import`",
}
"""By how the metrics' names start."""


def with_metrics(benchmark: Benchmark, names: Sequence[str], called: str = "") -> Benchmark:
    """The first built-in that can head the accuracy cell does, or a user's own that asks to."""
    check_keys(names, REGISTER, "metric")
    metrics = [REGISTER[name] for name in names]
    built_in = [each for each in metrics if not isinstance(each, FunctionMetric)]
    for metric in built_in:
        if need := _lacking(metric, benchmark):
            raise UsageError(f"{metric.name} cannot be measured on {called}. It needs {need}.")
    if benchmark.adaptation.method is Method.LANGUAGE_MODELING:
        metrics = built_in
    scored = [each for each in metrics if each.category is Category.ACCURACY]
    headlines = [each.name for each in scored if _can_head(each)]
    listed = dict.fromkeys([*headlines, *benchmark.metrics, *(each.name for each in scored)])
    if not listed.keys().isdisjoint(CLAIM_METRICS):
        # A reply that declines has no claims, so declining must be seen beside them.
        listed |= dict.fromkeys([*CLAIM_METRICS, *[DECLINED] * (OVER_ABSTENTION not in listed)])
    named = (*benchmark.named, *(each.name for each in built_in))
    if EQUIVALENT in names and not benchmark.rubric:
        benchmark = _with_equivalence(benchmark)
    return replace(benchmark, metrics=(*listed,), named=named)


def fitted_to_recordings(benchmark: Benchmark) -> Benchmark:
    """Whatever wrote recorded replies was not told to be brief, so they may well be sentences."""
    if not benchmark.replies or benchmark.metrics[:1] != ("answer_match",):
        return benchmark
    return replace(benchmark, metrics=(STATED, *benchmark.metrics))


def judged_for_equivalence(benchmark: Benchmark) -> Benchmark:
    """For a judge that was given no rubric. A headline that the user chose stays."""
    if _lacking(REGISTER[EQUIVALENT], benchmark):
        return benchmark
    first = REGISTER[benchmark.metrics[0]]
    chosen = first.name in benchmark.named or isinstance(first, FunctionMetric)
    metrics = (*benchmark.metrics[:chosen], EQUIVALENT, *benchmark.metrics[chosen:])
    return replace(_with_equivalence(benchmark), metrics=metrics)


def _with_equivalence(benchmark: Benchmark) -> Benchmark:
    def rubric(fetcher: Fetcher) -> Rubric:
        history = any(each.history for part in benchmark.parts for each in part.load(fetcher))
        name = "holist's own rubric for equivalence to the answers"
        return own_rubric(name, _EQUIVALENCE, history=history, reference=True)

    return replace(benchmark, rubric=rubric)


def has_answers(benchmark: Benchmark) -> bool:
    own = (REGISTER.get(each) for each in benchmark.metrics if each not in GROUNDING_METRICS)
    return any(not isinstance(each, JudgedMetric | FunctionMetric) for each in own)


def _can_head(metric: Metric) -> bool:
    if isinstance(metric, FunctionMetric):
        return metric.headline
    # Always declining, or never, would win by a rate of declining.
    ranks = metric.higher_is_better is not None and metric.name not in ABSTENTION_METRICS
    return ranks and not metric.topic


def _lacking(metric: Metric, benchmark: Benchmark) -> str:
    """What the metric needs, and the benchmark does not have."""
    name, adaptation = metric.name, benchmark.adaptation
    if name.removesuffix("_size") in benchmark.metrics:
        return ""
    if name.startswith("classification_") and adaptation.labels:
        return ""
    if need := next((need for starts, need in _NEEDS.items() if name.startswith(starts)), ""):
        return need
    if metric.category is not Category.ACCURACY:
        return "--group COL" if name == "group_gap" and not benchmark.group else ""
    if adaptation.method in (Method.RANKING, Method.LANGUAGE_MODELING):
        return "answers in words"
    if name == "self_bleu" and adaptation.samples < 2:
        return "several replies to each prompt: add num_outputs= and temperature="
    if name in GROUNDING_METRICS:
        return "" if makes_claims(adaptation) else "written replies: use --task qa"
    if not has_answers(benchmark) and name not in _ON_ANY_REPLY:
        return "right answers to compare with: name their column with --target"
    if isinstance(metric, MatchMetric | PooledMetric):
        return ""
    if adaptation.method is not Method.GENERATION or adaptation.expects is Expects.LABEL:
        return "written replies: use --task qa"
    if name == EQUIVALENT:
        return "a judge with no other rubric to grade by" if benchmark.rubric else ""
    return "" if name.startswith(_ON_ANY_ANSWER + _ON_ANY_REPLY) else "its own benchmark's data"
