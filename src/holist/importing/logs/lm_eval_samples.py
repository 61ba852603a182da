"""One document's lines in lm-eval's log of samples."""

import ast
import json
import math
import sys
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile
from typing import Any

from holist.core.adaptation import Method
from holist.core.hashing import digest
from holist.core.instances import Instance, Reference
from holist.core.models.messages import Message
from holist.core.models.requests import Finish, Generate, Prompt, Reply, Score, Window, failure
from holist.importing.base import prompt_around
from holist.importing.logs.evaluation import Json, Reading, Sample, as_number
from holist.metrics.recorded import POOLED

METHODS = {
    "generate_until": Method.GENERATION,
    "multiple_choice": Method.SEPARATE,
    "loglikelihood": Method.LANGUAGE_MODELING,
    "loglikelihood_rolling": Method.LANGUAGE_MODELING,
}
"""By a task's `output_type`."""
_NO_MATCH = "[invalid]"
_LINE_PARTS = """doc_id doc target arguments resps filtered_resps filter metrics doc_hash
    prompt_hash target_hash""".split()
_UNSCORED = failure("lm-eval logged a log-likelihood that is not a number.")


def figure_name(metric: str, filter_name: str) -> str:
    return metric if filter_name == "none" else f"{metric}/{filter_name}"


def read_sample(lines: Sequence[Json], config: Json, behind_chat_api: bool) -> tuple[Sample, str]:
    """With a digest of the text that was sent."""
    first = lines[0]
    arguments = [first["arguments"][f"gen_args_{n}"] for n in range(len(first["arguments"]))]
    asked = digest(
        [[text for text in each.values() if isinstance(text, str)] for each in arguments]
    )
    prompt = _prompt(arguments[0]["arg_0"], first["doc"])
    # Runs pair by the document, however each worded it.
    instance = Instance(prompt.input, id=str(first["doc_id"]), unworded=first["doc_hash"])
    values, filtered = {}, {}
    for line in lines:
        for metric in (key for key in line if key not in _LINE_PARTS):
            name = figure_name(metric, line.get("filter", "none"))
            values[name], filtered[name] = line[metric], line["filtered_resps"][0]
    scores = {
        name: score for name, each in values.items() if (score := as_number(each)) is not None
    }

    match config["output_type"]:
        case "generate_until":
            references = (Reference(first["target"]),) * _has_targets(config)
            instance = replace(instance, references=references)
            sample = _written(instance, prompt, first, behind_chat_api)
            readings = {name: _reading(filtered[name], score) for name, score in scores.items()}
            sample = replace(sample, readings=readings)
        case "multiple_choice":
            sample = _chosen(instance, arguments, first, config)
        case "loglikelihood":
            request = Score(prompt, arguments[0]["arg_1"])
            instance = replace(instance, references=(Reference(first["target"]),))
            sample = Sample(instance, [(request, _scored(first["filtered_resps"][0][0]))])
        case _:
            text = arguments[0]["arg_0"]
            exchange = Window((), 0, text), _scored(first["filtered_resps"][0])
            sample = Sample(replace(instance, input=text), [exchange])
    if not all(reply.answered for _, reply in sample.exchanges):
        return replace(sample, miscounted=True), asked
    sums = {
        name: each if isinstance(each, list) else [each, 1]
        for name, each in values.items()
        if name in POOLED
    }
    scores = {name: score for name, score in scores.items() if name not in sums}
    return replace(sample, scores=scores, sums=sums), asked


def _prompt(context: str | list[str], document: Json) -> Prompt:
    """The question is taken to be the longest of the document's texts that the prompt holds."""
    if isinstance(context, list):
        # A chat API's messages, as JSON.
        *history, last = (Message(e["role"], str(e["content"])) for e in json.loads(context[0]))
        return replace(_prompt(last.text, document), chat=True, history=tuple(history))
    texts = (each for each in document.values() if isinstance(each, str) and each in context)
    return prompt_around(max(texts, key=len, default=""), context)


def _written(instance: Instance, prompt: Prompt, line: Json, behind_chat_api: bool) -> Sample:
    """Where a chat API gives no content, as after its filter, lm-eval logs "" and scores that."""
    texts = line["resps"][0]
    lost = Reply(finish=Finish.ABSENT) if behind_chat_api and not any(texts) else None
    exchanges = [(Generate(prompt, 0, seed=n), lost or Reply(each)) for n, each in enumerate(texts)]
    return Sample(instance, exchanges[: 1 if lost else None])


def _has_targets(config: Json) -> bool:
    """A task that scores with its own code, as IFEval does, may give 0 as a stand-in."""
    return not ("process_results" in config and isinstance(config.get("doc_to_target"), int))


def _reading(filtered: object, score: float) -> Reading:
    unread = filtered in ("", _NO_MATCH) and not score
    return Reading(None if unread else str(filtered))


def _scored(logged: str) -> Reply:
    if math.isnan(logprob := float(logged)):
        return _UNSCORED
    return Reply(logprobs=(max(logprob, -sys.float_info.max),))


def _chosen(instance: Instance, arguments: list[Json], line: Json, config: Json) -> Sample:
    if "acc_mutual_info" in line:
        # The second half scores the options without the question.
        arguments = arguments[: len(arguments) // 2]
    requests = [Score(_prompt(each["arg_0"], line["doc"]), each["arg_1"]) for each in arguments]
    replies = [_scored(logprob) for logprob, _ in line["filtered_resps"][: len(requests)]]
    contexts = [each.prompt.text() for each in requests]
    if len(set(contexts)) > 1:
        # As in Winogrande, the options are in the contexts. The log does not say which is right.
        words = [each.split(" ") for each in contexts]
        shared = len(list(takewhile(lambda each: len(set(each)) == 1, zip(*words, strict=False))))
        options, right = [" ".join(each[shared:]) for each in words], []
        texts = (each for each in line["doc"].values() if isinstance(each, str))
        instance = replace(instance, input=max(texts, key=len, default=instance.input))
    else:
        delimiter = config.get("target_delimiter", " ")
        options = [each.continuation.removeprefix(delimiter) for each in requests]
        right = _right_options(line, config, options) if _has_targets(config) else []
    references = tuple(Reference(text, place in right) for place, text in enumerate(options))
    exchanges = list(zip(requests, replies, strict=True))
    logprobs = [sum(each.logprobs or ()) for each in replies]
    return Sample(
        replace(instance, references=references), exchanges, readings=_choices(options, logprobs)
    )


def _right_options(line: Json, config: Json, options: list[str]) -> list[Any]:
    """The target is logged as text. A document's own field still tells an index from an option."""
    field, target = config.get("doc_to_target"), line["target"]
    if isinstance(field, str) and field in line["doc"]:
        target = line["doc"][field]
    elif target.isdecimal() or (target.startswith("[") and target not in options):
        target = ast.literal_eval(target.lstrip("0") or "0")
    if isinstance(target, str):
        return [place for place, text in enumerate(options) if text == target]
    return target if isinstance(target, list) else [target]


def _choices(options: Sequence[str], logprobs: Sequence[float]) -> dict[str, Reading]:
    def best(sizes: Sequence[int]) -> str:
        each = [logprob / max(size, 1) for logprob, size in zip(logprobs, sizes, strict=True)]
        return options[each.index(max(each))]

    confidence = 1 / math.fsum(math.exp(each - max(logprobs)) for each in logprobs)
    return {
        "acc": Reading(best([1] * len(options)), confidence),
        "acc_norm": Reading(best([len(each) for each in options])),
        "acc_bytes": Reading(best([len(each.encode(errors="replace")) for each in options])),
    }
