"""The share of a reply's claims that its passages support."""

import json
from statistics import fmean

from holist.metrics.answers.text import sentences
from holist.metrics.base import Attempt, ItemMetric, register
from holist.metrics.grounding.abstention import abstains


def _questions(attempt: Attempt) -> list[str]:
    premises = [each for passage in attempt.passages for each in sentences(passage)]
    claims = sentences(attempt.spoken) if premises and not abstains(attempt.spoken) else []
    return [json.dumps([premises, claim]) for claim in claims]


FAITHFULNESS = register(
    ItemMetric(
        name="faithfulness",
        description="The share of a reply's claims that its passages support.",
        annotator="entailment",
        questions=_questions,
        measure=lambda a: fmean(p > 0.5 for p in a.annotations) if a.annotations else None,
        beside_headline=True,
    )
).name
