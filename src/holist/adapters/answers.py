"""From an item's replies to its answer and the model's confidence in it."""

import json
import math
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from functools import lru_cache, reduce
from operator import add

from holist.adapters.confidence import own_replies, split_statement
from holist.adapters.prompts import option_letter
from holist.adapters.reading.common import Found
from holist.adapters.reading.conclusions import read_concluding_letters, read_conclusion
from holist.adapters.reading.labels import read_label
from holist.adapters.reading.latex import read_math
from holist.adapters.reading.letters import read_letters
from holist.adapters.reading.numbers import read_number
from holist.adapters.reading.phrases import read_phrase
from holist.adapters.reading.records import content_spans, read_record
from holist.core.adaptation import IRRELEVANT, RELEVANT, Adaptation, Confidence, Expects, Method
from holist.core.evaluation import Answer
from holist.core.instances import Instance
from holist.core.models.requests import Finish, Reply
from holist.text.calls import calls_as_text, gist_of_calls
from holist.text.completions import up_to_stop
from holist.text.numerals import are_figures, only_number
from holist.text.records.trees import gist_of, tree_of
from holist.text.records.values import Conventions
from holist.text.thinking import blank_thinking, without_thinking

_TIE = 1e-9
_READINGS_KEPT = 64
"""A perturbed copy follows its original, and mostly gets the same reply."""


def read_answers(
    adaptation: Adaptation, instance: Instance, replies: Sequence[Reply]
) -> list[Answer]:
    """One answer per sample, the likeliest first as in HELM. Scored options give one answer, and
    passages to rank give one each, in their order."""
    if adaptation.method is Method.LANGUAGE_MODELING:
        return []
    read = _stated if adaptation.confidence == Confidence.STATED else _generated
    if adaptation.method is Method.RANKING:
        verdicts = replace(adaptation, expects=Expects.LABEL, labels=(RELEVANT, IRRELEVANT))
        return [read(verdicts, instance, reply) for reply in replies]
    if adaptation.method in (Method.GENERATION, Method.JOINT):
        own = own_replies(adaptation, replies)
        likeliest_first = sorted(own, key=_total, reverse=True)
        answers = [read(adaptation, instance, reply) for reply in likeliest_first]
        if adaptation.confidence == Confidence.SAMPLED:
            samples = [_generated(adaptation, instance, reply) for reply in replies[len(own) :]]
            return [replace(a, confidence=_agreement(adaptation, a, samples)) for a in answers]
        return answers
    if adaptation.method is Method.LABELS and instance.input:
        return [_best(adaptation.labels, [_total(reply) for reply in replies])]

    options = instance.options
    first, second = replies[: len(options)], replies[len(options) :]
    if not instance.input and second:
        whole_sentences = [_total(reply) for reply in second]
        return [_best(options, whole_sentences, [_per_token(reply) for reply in first])]
    if adaptation.method is Method.CALIBRATED:
        gains = [_total(after) - _total(alone) for after, alone in zip(first, second, strict=True)]
        return [_best(options, gains)]
    score = _total if adaptation.whole_options else _per_token
    return [_best(options, [score(reply) for reply in first])]


def any_read(adaptation: Adaptation, answers: Sequence[Answer]) -> bool:
    """Whether an item got an answer: from its likeliest sample, or for any of its passages."""
    return any(each.read for each in answers[: None if adaptation.method is Method.RANKING else 1])


def _total(reply: Reply) -> float:
    return math.fsum(reply.logprobs or ())


def _whole_probability(reply: Reply) -> float | None:
    return None if reply.logprobs is None else math.exp(min(_total(reply), 0.0))


def _per_token(reply: Reply) -> float:
    logprobs = reply.logprobs or ()
    count = reply.spaced_tokens or len(logprobs)
    return math.fsum(logprobs[-count:]) / count


def _best(
    options: Sequence[str], scores: Sequence[float], helm_scores: Sequence[float] | None = None
) -> Answer:
    read, confidence = _winners(options, scores)
    literal, max_prob = _winners(options, helm_scores or scores)
    return Answer(read[0], literal, read, confidence, max_prob)


def _winners(options: Sequence[str], scores: Sequence[float]) -> tuple[tuple[str, ...], float]:
    """The options with the top score, and that score's softmax probability."""
    top = max(scores)
    winners = [option for option, score in zip(options, scores, strict=True) if score >= top - _TIE]
    return tuple(winners), 1 / math.fsum(math.exp(score - top) for score in scores)


def _generated(adaptation: Adaptation, instance: Instance, reply: Reply) -> Answer:
    if adaptation.expects is Expects.CALLS:
        return _called(reply)
    # Chat models are sent without whitespace stops; HELM's metrics see the text as if they were.
    literal = up_to_stop(reply.text, adaptation.stop).strip()
    if adaptation.method is Method.JOINT:
        by_letter = {option_letter(i): option for i, option in enumerate(instance.options)}
        literal = by_letter.get(literal, "")
    answer = _find(adaptation, instance, reply)
    return Answer(
        reply.text,
        (literal,),
        (answer.value,) if answer else (),
        confidence=_probability(adaptation, reply, answer) if answer else None,
        max_prob=_whole_probability(reply),
    )


def _called(reply: Reply) -> Answer:
    """Making no call is an answer too, unless the reply was cut off before it could make one."""
    text = calls_as_text(reply.calls)
    if reply.finish is Finish.LENGTH and not reply.calls:
        return Answer(reply.text, (text,), ())
    whole = _whole_probability(reply)
    # Words could have been put in many ways, so the first token stands for not calling.
    first = math.exp(min(reply.logprobs[0], 0.0)) if reply.logprobs else None
    return Answer(reply.text, (text,), (text,), whole if reply.calls else first, whole)


def _stated(adaptation: Adaptation, instance: Instance, reply: Reply) -> Answer:
    spoken = without_thinking(reply.text)
    # What a record says of confidence is one of its values.
    records = read_record(spoken) if adaptation.expects is Expects.RECORD else []
    if records:
        spoken = f"{spoken[: records[0].start]}\n{spoken[records[0].end :]}"
    text, confidence = split_statement(spoken)
    finish = reply.finish
    if finish is Finish.LENGTH and confidence is not None:
        # The answer is whole, but without its percent sign the number may be cut short.
        finish, confidence = Finish.STOP, confidence if "%" in spoken[len(text) :] else None
    text = records[0].value if records else text
    answer = _generated(adaptation, instance, Reply(text, finish, calls=reply.calls))
    return replace(answer, completion=reply.text, confidence=confidence if answer.read else None)


def _agreement(adaptation: Adaptation, answer: Answer, samples: Sequence[Answer]) -> float | None:
    if not answer.read or not samples:
        return None
    said = [[answer_gist(adaptation, text) for text in each.read] for each in samples]
    return said.count([answer_gist(adaptation, text) for text in answer.read]) / len(samples)


def answer_gist(adaptation: Adaptation, answer: str) -> Hashable:
    """Equal for answers that say the same."""
    if adaptation.expects is Expects.CALLS:
        return gist_of_calls(answer)
    if adaptation.expects is Expects.RECORD:
        return gist_of(tree_of(json.loads(answer), Conventions.of(adaptation)), with_units=False)
    if number := only_number(answer):
        return number.value
    return " ".join(answer.casefold().rstrip(".!").split())


def _find(adaptation: Adaptation, instance: Instance, reply: Reply) -> Found | None:
    text, finished = blank_thinking(reply.text), reply.finish is not Finish.LENGTH
    numeric = adaptation.tolerance and are_figures(instance.answers)
    match Expects.NUMBER if numeric else adaptation.expects:
        case Expects.REASONED_LETTER:
            return _read(read_concluding_letters, text, instance.options, finished)
        case Expects.CONCLUSION:
            return _read(read_conclusion, text, finished)
        case Expects.LETTER:
            return _read(read_letters, text, instance.options)
        case Expects.LABEL:
            return _read(read_label, text, tuple(adaptation.labels))
        case Expects.NUMBER:
            return _read(read_number, text, finished, instance.language, instance.plain_input)
        case Expects.MATH:
            return _read(read_math, text, finished)
        case Expects.PHRASE:
            return _read(read_phrase, text, instance.answers)
        case Expects.RECORD:
            return _read(read_record, reply.text)
        case Expects.TEXT | Expects.CALLS:
            spoken = without_thinking(reply.text).strip()
            return Found(spoken, len(text) - len(text.lstrip()), len(text)) if spoken else None


@lru_cache(_READINGS_KEPT)
def _read(reader: Callable[..., list[Found]], *arguments: Hashable) -> Found | None:
    """Several are no answer."""
    found = reader(*arguments)
    return found[0] if len({each.value for each in found}) == 1 else None


def _probability(adaptation: Adaptation, reply: Reply, answer: Found) -> float | None:
    """The probability of the tokens that spell the answer, leaving out the words around it."""
    if not reply.logprobs or not reply.tokens:
        return None
    is_record = adaptation.expects is Expects.RECORD
    if not (is_record or answer.start) and len("".join(reply.tokens[:-1])) < answer.end:
        # The answer is the whole reply, as it mostly is.
        return math.exp(min(reduce(add, reply.logprobs), 0.0))
    whole = [(answer.start, answer.end)]
    spells = bytearray(answer.end)
    for start, end in content_spans(answer) if is_record else whole:
        spells[start:end] = b"\1" * (end - start)
    total, position = 0.0, 0
    for token, logprob in zip(reply.tokens, reply.logprobs, strict=True):
        if any(spells[position : position + max(len(token), 1)]):
            total += logprob
        position += len(token)
    return math.exp(min(total, 0.0))
