"""Which of a reply's claims its passages support, by a judge or by a local model."""

import json
from collections.abc import Callable, Iterable
from statistics import fmean
from typing import Any

from holist.core.adaptation import Adaptation, Expects, Method
from holist.metrics.base import Attempt, ItemMetric, register
from holist.metrics.grounding import judge
from holist.metrics.grounding.claims import Claim, find_claims

SUPPORT = "support"
"""The kind of annotator."""
SUPPORTED_FROM = 0.61
"""Its least score for a supported claim. benchmarks/faithfulness_agreement.py finds it."""
_NOT_PROSE = (Expects.LETTER, Expects.LABEL, Expects.CALLS, Expects.RECORD)


def makes_claims(adaptation: Adaptation) -> bool:
    """A label, a call or a record asserts nothing that could be checked, and cannot decline."""
    return adaptation.method is Method.GENERATION and adaptation.expects not in _NOT_PROSE


def claims_to_check(attempt: Attempt) -> list[Claim]:
    return find_claims(attempt.spoken) if has_passages(attempt) else []


def has_passages(attempt: Attempt) -> bool:
    return any(passage.strip() for passage in attempt.passages)


def _retrieved_nothing(attempt: Attempt) -> bool:
    """An application said so, which is not the same as saying nothing of its passages."""
    said = bool(attempt.replies) and attempt.replies[0].context is not None
    return said and not has_passages(attempt)


def checked_claims(attempt: Attempt) -> list[tuple[Claim, bool]] | None:
    """Each with whether it is supported. None if the judge's verdicts cannot be read."""
    if _retrieved_nothing(attempt):
        return [(claim, False) for claim in find_claims(attempt.spoken)]
    claims = claims_to_check(attempt)
    if attempt.verdicts is None:
        scores = (score for each in attempt.annotations for score in each)
        verdicts = [None if score is None else score >= SUPPORTED_FROM for score in scores]
    elif (read := judge.read_verdicts(attempt.verdicts, claims)) is None:
        return None
    else:
        verdicts = read
    return [(claim, v) for claim, v in zip(claims, verdicts, strict=False) if v is not None]


def support_questions(attempt: Attempt) -> list[str]:
    claims = [claim.plain for claim in claims_to_check(attempt)]
    return [json.dumps([attempt.passages, attempt.instance.plain_input, claims])] if claims else []


def _explained(attempt: Attempt) -> object:
    claims = [
        {"text": claim.text, "start": claim.start, "end": claim.end, "supported": supported}
        for claim, supported in checked_claims(attempt) or ()
    ]
    return {"claims": claims}


def _metric(name: str, of_verdicts: Callable[[Iterable[bool]], float], **fields: Any) -> str:
    def measure(attempt: Attempt) -> float | None:
        checked = checked_claims(attempt)
        return of_verdicts(supported for _, supported in checked) if checked else None

    return register(
        ItemMetric(
            name=name,
            measure=measure,
            annotator=SUPPORT,
            questions=support_questions,
            judge_prompts=lambda attempt: judge.prompts_for(attempt, claims_to_check(attempt)),
            judge_tokens=judge.TOKENS,
            beside_headline=True,
            **fields,
        )
    ).name


FAITHFULNESS = _metric(
    "faithfulness",
    fmean,
    description="The share of a reply's claims that its passages support.",
    explain=_explained,
)
HALLUCINATION_RATE = _metric(
    "hallucination_rate",
    lambda verdicts: not all(verdicts),
    description="Replies with any claim that their passages do not support.",
    higher_is_better=False,
)
CLAIM_METRICS = (FAITHFULNESS, HALLUCINATION_RATE)
