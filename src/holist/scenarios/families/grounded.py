"""Questions that are to be answered from passages."""

from dataclasses import replace

from holist.core.adaptation import Adaptation
from holist.core.errors import UsageError
from holist.core.instances import UNANSWERABLE
from holist.metrics.grounding.abstention import ABSTENTION, DECLINED, OVER_ABSTENTION
from holist.metrics.grounding.faithfulness import CLAIM_METRICS, makes_claims
from holist.scenarios.base import Benchmark

_FROM_PASSAGES = "Use only what the passages say."
_OR_DECLINE = f'If they do not hold the answer, reply "{UNANSWERABLE}"'
_TOKENS_TO_DECLINE = 16


def grounded(benchmark: Benchmark, has_unanswerable: bool) -> Benchmark:
    """With no answers to compare with, faithfulness is the headline."""
    adaptation, declining = benchmark.adaptation, _rates_of_declining(benchmark, has_unanswerable)
    if not makes_claims(adaptation):
        return replace(benchmark, adaptation=_told(adaptation, _FROM_PASSAGES))
    adaptation = _told(adaptation, f"{_FROM_PASSAGES} {_OR_DECLINE}")
    adaptation = replace(adaptation, max_tokens=max(adaptation.max_tokens, _TOKENS_TO_DECLINE))
    metrics = (*benchmark.metrics, *CLAIM_METRICS, *(declining or [DECLINED]))
    return replace(benchmark, adaptation=adaptation, metrics=metrics)


def with_abstention(benchmark: Benchmark, has_unanswerable: bool) -> Benchmark:
    """For an application that finds its own passages, and is told nothing about them."""
    declining = _rates_of_declining(benchmark, has_unanswerable)
    return replace(benchmark, metrics=(*benchmark.metrics, *declining))


def _rates_of_declining(benchmark: Benchmark, has_unanswerable: bool) -> list[str]:
    """Those that the rows' answers allow."""
    if benchmark.metrics and makes_claims(benchmark.adaptation):
        return [ABSTENTION] * has_unanswerable + [OVER_ABSTENTION]
    if has_unanswerable:
        raise UsageError(
            "Only a written reply can decline to answer. For unanswerable rows use --task qa "
            "or --task number, or else give them an answer of their own."
        )
    return []


def _told(adaptation: Adaptation, instruction: str) -> Adaptation:
    """A user's template is left alone. Only that puts text after the input and says no more."""
    if not adaptation.chat_instructions and (adaptation.input_suffix or adaptation.output_prefix):
        return adaptation
    if not adaptation.output_prefix:
        # A bare question after the passages would read as more of the last one.
        asking = adaptation.input_prefix or "Question: "
        adaptation = replace(
            adaptation, input_prefix=asking, input_suffix="\n", output_prefix="Answer: "
        )
    return replace(adaptation, instructions=f"{instruction}\n{adaptation.instructions}")
