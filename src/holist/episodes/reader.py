"""A model's reading of the replies that the rules could not read."""

from dataclasses import replace

from holist.adapters.confidence import own_replies
from holist.adapters.reader import read_reading, reader_request
from holist.core.evaluation import Evaluation, Status
from holist.core.judging import Judge
from holist.core.models.requests import Finish, reply_key
from holist.episodes.needs import IMAGINED, READER, ModelCall, Script
from holist.episodes.outcomes import Outcome


def settle_unread(evaluation: Evaluation, outcome: Outcome) -> Script[None]:
    """Only `read` changes, so HELM's metrics do not. A reply that was cut off has no last word."""
    if outcome.status is not Status.OK:
        return
    adaptation, instance, last = (
        evaluation.adaptation,
        outcome.item.instance,
        outcome.transcript[-1],
    )
    replies = own_replies(adaptation, last.replies)
    whole = {each.text: each for each in replies if each.finish is not Finish.LENGTH}
    unread = [
        text
        for text, read in {each.completion: each.read for each in last.answers}.items()
        if text.strip() and text in whole and (not read or IMAGINED in whole[text].notes)
    ]
    if not unread:
        return
    reader = Judge(**evaluation.reader)
    requests = (reader_request(reader, adaptation, instance, text) for text in unread)
    to = READER, reader.identity
    calls = [ModelCall(to, reply_key(reader.identity, each), each) for each in requests]
    readings = dict(zip(unread, (yield calls), strict=True))
    outcome.readings = tuple(readings.values())
    pairs = zip(calls, outcome.readings, strict=True)
    outcome.awaited += tuple(call for call, reply in pairs if not call.is_met_by(reply))
    last.answers = [
        replace(each, read=read_reading(adaptation, instance, readings[each.completion]))
        if each.completion in readings
        else each
        for each in last.answers
    ]
