"""Which benchmarks --tolerance applies to, and what it changes in them."""

from dataclasses import replace

from holist.core.adaptation import Expects
from holist.scenarios.base import Benchmark

NO_NUMBERS = "It is for gsm, mgsm and data files with numbers for answers, or JSON objects"
_NUMBER_MATCH = "number_match"
_MIXED = (
    f"Answers that are numbers are compared as numbers. {_NUMBER_MATCH} is the score on those "
    "alone."
)


def with_tolerance(benchmark: Benchmark, tolerance: str | None) -> Benchmark:
    """Unchanged if none of its answers may be approximate. The prompts never change."""
    if tolerance is None or benchmark.adaptation.exact:
        return benchmark
    adaptation = replace(benchmark.adaptation, tolerance=tolerance)
    if adaptation.expects in (Expects.NUMBER, Expects.RECORD):
        return replace(benchmark, adaptation=adaptation)
    if adaptation.expects not in (Expects.PHRASE, Expects.TEXT) or not benchmark.has_figures():
        return benchmark
    metrics = (*dict.fromkeys([*benchmark.metrics, _NUMBER_MATCH]),)
    notes = (*benchmark.notes, _MIXED)
    return replace(benchmark, adaptation=adaptation, metrics=metrics, notes=notes)
