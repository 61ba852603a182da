"""How well passages support a reply's claims, by an entailment model and by shared words.

On real replies a small model alone does worse than counting words, since few sentences restate
one place in a passage. Words alone cannot see a contradiction. So each has a say.
"""

import json
import re
from collections.abc import Iterator, Sequence

from holist.annotators.base import annotator
from holist.annotators.pretrained import Chances, EntailmentModel
from holist.metrics.grounding.evidence import Evidence
from holist.metrics.grounding.faithfulness import SUPPORT

DEFAULT_MODEL = "cross-encoder/nli-MiniLM2-L6-H768"
_METHOD = "claims-1"
"""Change it with anything here, or in `Evidence`, that could change a score."""
_MEASURED = f"{DEFAULT_MODEL}@b95119ce93d3e065de6214e38cd4a97b0f2f2c6d:{_METHOD}"
AGREEMENT = {
    "RAGTruth": {
        "scorer": {"balanced_accuracy": 0.750, "auroc": 0.815, "rank_correlation": 0.506},
        "word_overlap": {"balanced_accuracy": 0.727, "auroc": 0.809, "rank_correlation": 0.479},
    },
    "MTRAG": {
        "scorer": {"balanced_accuracy": 0.722, "auroc": 0.768, "rank_correlation": 0.586},
        "word_overlap": {"balanced_accuracy": 0.748, "auroc": 0.797, "rank_correlation": 0.570},
    },
}
"""That scorer's with people, as benchmarks/faithfulness_agreement.py prints it."""
_CONTRADICTED_FROM = 0.8
_BARE_ANSWER_WORDS, _QUESTION_KEPT = 5, 300
_YES_OR_NO = re.compile(r"\W*(?:yes|no|true|false)\W*", re.IGNORECASE)


def is_measured(identity: str) -> bool:
    return identity == _MEASURED


@annotator(SUPPORT)
class SupportScorer:
    """Gives a score from 0 to 1 for each claim, in a JSON list of passages, question and claims.

    `--scorer support=NAME` chooses any classifier with a label for entailment.
    """

    def __init__(self, name: str = DEFAULT_MODEL) -> None:
        self.model = EntailmentModel(name, DEFAULT_MODEL, quick=True)
        self.identity = f"{self.model.identity}:{_METHOD}"

    def score(self, questions: Sequence[str]) -> Iterator[tuple[str, list[float | None]]]:
        for each in questions:
            passages, question, claims = json.loads(each)
            evidence = Evidence(passages)
            bare = len(claims) == 1 and len(claims[0].split()) <= _BARE_ANSWER_WORDS
            asked = question[-_QUESTION_KEPT:].strip() if bare else ""
            scores = {claim: self._support(evidence, claim, asked) for claim in set(claims)}
            yield each, [scores[claim] for claim in claims]
        self.model.unload()

    def _support(self, evidence: Evidence, claim: str, question: str) -> float | None:
        """`question` is given for a bare answer, which claims nothing without it.

        A bare yes or no gets no score: it is no statement that such a model could check.
        """
        if _YES_OR_NO.fullmatch(claim):
            return None
        stated = f'The answer to "{question}" is {claim.rstrip(".")}.' if question else claim
        entailed, neutral = self._chances(evidence.premise(f"{question} {claim}"), stated)
        # A bare answer's words may be anywhere in the passages, so any doubt counts against it.
        if question:
            undecided = neutral
        else:
            undecided = 0.0 if 1 - entailed - neutral > _CONTRADICTED_FROM else 1 - entailed
        return entailed + undecided * evidence.overlap(claim) * evidence.has_numbers_of(claim)

    def _chances(self, premise: str, claim: str) -> Chances:
        """What does not fit the model is halved. Either half of a premise will do, and both
        halves of a claim must."""
        if len(premise + claim) <= 2 or self.model.fits(premise, claim):
            return self.model.chances([premise], claim)[0]
        if len(premise) > len(claim):
            return max(self._chances(half, claim) for half in _halves(premise))
        return min(self._chances(premise, half) for half in _halves(claim))


def _halves(text: str) -> tuple[str, str]:
    return text[: len(text) // 2], text[len(text) // 2 :]
