"""An exported row, with what else the instance browser needs: who said what, and in which turn."""

from holist.analysis.privacy import may_quote
from holist.analysis.rows import Row, row_from
from holist.core.adaptation import Expects
from holist.core.evaluation import Evaluation, Status
from holist.core.models.messages import ASSISTANT, SYSTEM, USER, Message
from holist.core.models.requests import Window
from holist.episodes.outcomes import Outcome
from holist.report.site.verdicts import overall_verdict, verdicts
from holist.store.store import StoredEvaluation

_NO_PARTS: Row = {"system": "", "examples": "", "history": [], "before_is_own": False}


def page_row(stored: StoredEvaluation, outcome: Outcome) -> Row:
    evaluation = stored.evaluation
    row = row_from(stored, outcome) | _NO_PARTS
    no_verdict = any(grade.value is None for grade in outcome.grades if not grade.given)
    row |= {
        "ungraded": bool(outcome.awaited) or no_verdict,
        "at_token_limit": row["at_token_limit"] and not _stops_by_design(evaluation, outcome),
        "verdict": overall_verdict(evaluation, outcome),
    }
    if not may_quote(evaluation):
        return row | {"transcript": [], "tied": []}
    row |= _first_prompt(outcome)
    transcript = _transcript(outcome, row)
    # With one sample a turn, the transcript has them all.
    in_transcript = len(row["samples"]) <= sum("turn" in step for step in transcript)
    return row | {
        "transcript": transcript,
        "samples": [] if in_transcript else row["samples"],
        "grades": verdicts(evaluation, outcome),
        "tied": list(outcome.answers[0].read[1:]) if outcome.answers else [],
    }


def _stops_by_design(evaluation: Evaluation, outcome: Outcome) -> bool:
    """A base model is given just enough tokens for a letter or a label, and always uses them."""
    short = evaluation.adaptation.expects in (Expects.LETTER, Expects.LABEL)
    return short and outcome.status is Status.OK and not evaluation.model.capabilities.chat


def is_a_script(row: Row) -> bool:
    """A simulated user's is in no prompt. What came of it is in the transcript."""
    return bool(row["episode"] and row["input"]) and row["input"] not in row["prompt"]


def _first_prompt(outcome: Outcome) -> Row:
    """Its messages apart. A conversation's later prompts only repeat what the transcript has."""
    first, instance = outcome.transcript[0], outcome.item.instance
    if not first.requests or isinstance(request := first.requests[0], Window):
        return {}
    prompt = request.prompt
    own_turns = sum(each.role != SYSTEM for each in instance.history)
    shared = max(len(prompt.history) - own_turns, 0)
    return {
        "prompt": prompt.text(first.replies[0].fit),
        "system": prompt.system,
        "examples": "".join(f"[{each.role}] {each.text}\n\n" for each in prompt.history[:shared]),
        "history": [each.to_dict() for each in prompt.history[shared:]],
        # Passages go before the input, and so do the earlier turns of a model that is not for chat.
        "before_is_own": bool(prompt.passages or (instance.history and not prompt.chat)),
    }


def _transcript(outcome: Outcome, row: Row) -> list[Row]:
    """All of an episode or a conversation, or else only a reply that makes calls. The message that
    ends a turn has its number, which is what a judge's grade names."""
    instance = outcome.item.instance
    if not (row["episode"] or instance.follow_ups):
        return [each.to_dict() for each in outcome.messages if each.calls]
    # The page has a lone question above the replies. A simulated user's opening is not there.
    opening = instance.input if instance.follow_ups else is_a_script(row) and row["prompt"]
    asked = [Message(USER, opening)] if opening else []
    steps = [each.to_dict() for each in (*asked, *outcome.messages)]
    replies = (step for step in steps if step["role"] == ASSISTANT)
    endings = (step for step in replies if not (row["episode"] and "calls" in step))
    for turn, step in enumerate(endings, 1):
        step["turn"] = turn
    return steps
