"""The calibration cell."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from holist.analysis.cells.clusters import Clusters
from holist.analysis.cells.sample import Found, Measured, Sample
from holist.analysis.cells.series import CalibrationError
from holist.core.adaptation import Confidence, Expects, Method
from holist.core.results import Estimate
from holist.episodes.outcomes import Outcome
from holist.metrics.base import MatchMetric
from holist.metrics.catalogue import find_metric
from holist.metrics.language_modeling import scored_windows
from holist.metrics.ranking import verdict_claims
from holist.metrics.records.scores import whole_answer
from holist.stats import calibration
from holist.stats.calibration import Forecasts
from holist.stats.debiased import debiased_calibration_error


def measure_calibration(sample: Sample) -> Measured:
    if sample.evaluation.adaptation.method is Method.LANGUAGE_MODELING:
        # Models cut a text into different tokens, so there is no series to pair.
        tokens = _next_token_forecasts(sample.scored.outcomes)
        errors = calibration.expected_calibration_error(tokens), calibration.brier_score(tokens)
        return Measured(_summary(tokens, *errors), "ece", forecasts=tokens)

    # HELM's are against exact_match, which JSON fails for its spacing alone.
    structured = sample.evaluation.adaptation.expects in (Expects.RECORD, Expects.CALLS)
    helm_metrics = {} if _ranks(sample) or structured else _helm_metrics(sample.scored)
    if sample.evaluation.adaptation.expects is Expects.CALLS and _only_words_are_confident(sample):
        why = "replies with tool calls came with no confidence"
        return Measured(missing=why + "; try --confidence sampled" * (not sample.evaluation.agent))
    if not (claims := _confident_claims(sample)):
        return Measured(helm_metrics, missing=_why_no_confidence(sample))
    positions, confidences, correct = zip(*claims, strict=True)
    claimed = sample.scored.at(positions)
    ece = _calibration_error(claimed, confidences, correct)
    brier = claimed.mean((ece.confidence - ece.correct) ** 2)
    left_out = len(sample.scored) - len(set(positions))
    # ECE is mostly noise at usual sizes. The Brier score is a mean, so it can be paired.
    details: dict[str, object] = {"ranked_by": "brier"}
    details |= {"without_confidence": left_out} if left_out else {}
    # In the order of their keys, so that the chart does not depend on the order of the run.
    charted = ece.only(ece.instances.keys.argsort()).forecasts
    found = _summary(ece.forecasts, ece, brier) | helm_metrics
    if debiased := debiased_calibration_error(ece.forecasts):
        found["debiased_ece"], details["debiased"] = debiased, debiased.to_dict()
    return Measured(found, "ece", details, forecasts=charted)


def _confident_claims(sample: Sample) -> list[tuple[int, float, float]]:
    """Each answer that has a confidence: its outcome's place among the scored, that confidence,
    and how right it was. A ranking has one for its verdict on each retrieved passage."""
    claims, scored_by = [], whole_answer(sample.headline.name)
    for position, outcome in enumerate(sample.scored.outcomes):
        if _ranks(sample):
            claims += [(position, *claim) for claim in verdict_claims(outcome.attempt)]
        elif outcome.answers and (confidence := outcome.answers[0].confidence) is not None:
            # A corpus metric such as BLEU has no score for one answer.
            name = scored_by if scored_by in outcome.scores else "answer_match"
            claims.append((position, confidence, _score(name, outcome)))
    return claims


def _only_words_are_confident(sample: Sample) -> bool:
    """Providers give no log-probabilities for calls. The other replies are no fair sample."""
    calling = [each for each in sample.scored.outcomes if each.attempt.calls]
    return bool(calling) and all(each.answers[0].confidence is None for each in calling)


def _score(name: str, outcome: Outcome) -> float:
    """A match metric's is worked out, if the evaluation does not report that metric."""
    if name in outcome.scores:
        return outcome.scores[name]
    metric = find_metric(name)
    assert isinstance(metric, MatchMetric)
    return metric.score(outcome.item.instance.answers, outcome.answers[0])


def _ranks(sample: Sample) -> bool:
    return sample.evaluation.adaptation.method is Method.RANKING


def _cannot_be_sampled(sample: Sample) -> bool:
    return _ranks(sample) or bool(sample.evaluation.agent)


def _why_no_confidence(sample: Sample) -> str:
    how = sample.evaluation.adaptation.confidence
    answers = [outcome.answers[0] for outcome in sample.scored.outcomes]
    if not how and all(answer.max_prob is None for answer in answers):
        ways = "stated" if _cannot_be_sampled(sample) else "stated or sampled"
        return f"the model gave no log-probabilities; try --confidence {ways}"
    if how == Confidence.STATED and any(answer.read for answer in answers):
        return "no reply stated a confidence" + "; try --confidence sampled" * (
            not _cannot_be_sampled(sample)
        )
    return "no answer could be read from any reply"


def _summary(forecasts: Forecasts, ece: Found, brier: Found) -> dict[str, Found]:
    return {
        "ece": ece,
        "brier": brier,
        "selective_accuracy": calibration.selective_accuracy(forecasts),
        "confidence": forecasts.mean(forecasts.confidence),
    }


def _helm_metrics(scored: Clusters) -> dict[str, Estimate]:
    if not (known := scored.where(lambda each: each.answers[0].max_prob is not None)):
        return {}
    confidences = [each.answers[0].max_prob or 0.0 for each in known.outcomes]
    correct = [_score("exact_match", each) for each in known.outcomes]
    forecasts = _calibration_error(known, confidences, correct).forecasts
    metrics = {
        "max_prob": forecasts.mean(forecasts.confidence),
        "ece_10_bin": calibration.expected_calibration_error(forecasts),
        "ece_1_bin": calibration.expected_calibration_error(forecasts, bins=1),
        "selective_acc@10": calibration.selective_accuracy(forecasts),
        "selective_cov_acc_area": calibration.coverage_accuracy_area(forecasts),
    }
    if fit := calibration.platt_scaling(forecasts):
        metrics["platt_coef"], metrics["platt_intercept"], fitted = fit
        for bins in (10, 1):
            metrics[f"platt_ece_{bins}_bin"] = calibration.expected_calibration_error(
                replace(forecasts, confidence=fitted), bins
            )
    return metrics


def _calibration_error(
    claimed: Clusters, confidences: Sequence[float], correct: Sequence[float]
) -> CalibrationError:
    forecasts = np.array(confidences), np.array(correct)
    return CalibrationError(claimed.instances, claimed.owners, *forecasts)


def _next_token_forecasts(scored: Sequence[Outcome]) -> Forecasts:
    """Each position forecasts its likeliest token. Tokens cluster as they do for accuracy."""
    confidence, correct, cluster = [], [], []
    for document, outcome in enumerate(scored):
        for window, (_, reply) in enumerate(scored_windows(outcome.attempt)):
            top = np.array(reply.top_logprobs)
            confidence.append(np.exp(top))
            correct.append(np.array(reply.logprobs) >= top)
            cluster.append(np.full(len(top), document if len(scored) > 1 else window))
    instance = np.unique(np.concatenate(cluster), return_inverse=True)[1]
    hits = np.concatenate(correct).astype(float)
    return Forecasts(np.concatenate(confidence), hits, instance, np.ones(len(hits)))
