"""The calibration cell."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from holist.analysis.cells.sample import Clusters, Measured, Sample, match_score
from holist.core.adaptation import Confidence, Method
from holist.core.results import Estimate
from holist.episodes.outcomes import Outcome, scored_windows
from holist.metrics.ranking import verdict_claims
from holist.stats import calibration
from holist.stats.calibration import Forecasts


def measure_calibration(sample: Sample) -> Measured:
    if sample.evaluation.adaptation.method is Method.LANGUAGE_MODELING:
        return Measured.headed_by("ece", _summary(next_token_forecasts(sample.scored)))

    helm_metrics = {} if _ranks(sample) else _helm_metrics(sample.scored)
    claims = confident_claims(sample)
    if not claims:
        return Measured.missing(_why_no_confidence(sample), helm_metrics)
    positions, confidences, correct = zip(*claims, strict=True)
    forecasts = _forecasts([sample.scored[i] for i in positions], confidences, correct)
    left_out = len(sample.scored) - len(set(positions))
    details = {"without_confidence": left_out} if left_out else {}
    return Measured.headed_by("ece", _summary(forecasts) | helm_metrics, **details)


def confident_claims(sample: Sample) -> list[tuple[int, float, float]]:
    """Each answer that has a confidence: its outcome's place among the scored, that confidence,
    and how right it was. A ranking has one for its verdict on each retrieved passage."""
    claims = []
    for position, outcome in enumerate(sample.scored):
        if _ranks(sample):
            claims += [(position, *claim) for claim in verdict_claims(outcome.attempt)]
        elif outcome.answers and (confidence := outcome.answers[0].confidence) is not None:
            claims.append((position, confidence, sample.correctness(outcome)))
    return claims


def _ranks(sample: Sample) -> bool:
    return sample.evaluation.adaptation.method is Method.RANKING


def _why_no_confidence(sample: Sample) -> str:
    how, answers = sample.evaluation.adaptation.confidence, [o.answers[0] for o in sample.scored]
    if not how and all(answer.max_prob is None for answer in answers):
        ways = "stated" if _ranks(sample) else "stated or sampled"
        return f"the model gave no log-probabilities; try --confidence {ways}"
    if how == Confidence.STATED and any(answer.read for answer in answers):
        return "no reply stated a confidence" + "; try --confidence sampled" * (not _ranks(sample))
    return "no answer could be read from any reply"


def _summary(forecasts: Forecasts) -> dict[str, Estimate]:
    return {
        "ece": calibration.expected_calibration_error(forecasts),
        "brier": calibration.brier_score(forecasts),
        "selective_accuracy": calibration.selective_accuracy(forecasts),
        "confidence": forecasts.mean(forecasts.confidence),
    }


def _helm_metrics(scored: Sequence[Outcome]) -> dict[str, Estimate]:
    known = [each for each in scored if each.answers[0].max_prob is not None]
    if not known:
        return {}
    confidences = [each.answers[0].max_prob or 0.0 for each in known]
    forecasts = _forecasts(known, confidences, [match_score("exact_match", o) for o in known])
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


def _forecasts(
    outcomes: Sequence[Outcome], confidences: Sequence[float], correct: Sequence[float]
) -> Forecasts:
    clusters = Clusters(outcomes)
    weights = (clusters.weights / clusters.sizes)[clusters.instance]
    return Forecasts(np.array(confidences), np.array(correct), clusters.instance, weights)


def next_token_forecasts(scored: Sequence[Outcome]) -> Forecasts:
    """Each position forecasts its likeliest token. Tokens cluster as they do for accuracy."""
    confidence, correct, cluster = [], [], []
    for document, outcome in enumerate(scored):
        for window, (_, reply) in enumerate(scored_windows(outcome)):
            top = np.array(reply.top_logprobs)
            confidence.append(np.exp(top))
            correct.append(np.array(reply.logprobs) >= top)
            cluster.append(np.full(len(top), document if len(scored) > 1 else window))
    instance = np.unique(np.concatenate(cluster), return_inverse=True)[1]
    hits = np.concatenate(correct).astype(float)
    return Forecasts(np.concatenate(confidence), hits, instance, np.ones(len(hits)))
