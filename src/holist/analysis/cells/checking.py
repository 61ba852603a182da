"""What came of checking a reply's claims."""

from holist.episodes.outcomes import Outcome
from holist.metrics.grounding.abstention import OVER_ABSTENTION
from holist.metrics.grounding.claims import abstains, find_claims
from holist.metrics.grounding.faithfulness import FAITHFULNESS, checked_claims, has_passages

CHECKED = "checked"
LEFT_OUT = {
    "abstained": "declined to answer",
    "no_passages": "had no passages",
    "no_claims": "made no claim that could be checked",
    "unreadable": "got no verdict that could be read from the judge",
    "unchecked": "have not been checked yet",
}
CLAIMS_NOTHING = ("abstained", "no_claims")


def checking_of(outcome: Outcome, metric: str = FAITHFULNESS) -> tuple[str, list[bool]]:
    """`CHECKED` or a key of `LEFT_OUT`, and whether each claim is supported."""
    attempt, reply = (outcome.checked or {}).get(metric), outcome.attempt.spoken
    if checked := checked_claims(attempt) if attempt else None:
        return CHECKED, [supported for _, supported in checked]
    if abstains(reply) and outcome.scores.get(OVER_ABSTENTION, 1):
        return "abstained", []
    if not find_claims(reply):
        return "no_claims", []
    if not has_passages(outcome.attempt):
        return "no_passages", []
    return "no_claims" if checked == [] else "unreadable" if attempt else "unchecked", []
