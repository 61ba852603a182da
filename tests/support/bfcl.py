"""The mirror's recorded BFCL replies, served again, with the verdicts that they were given."""

import json
import re
from dataclasses import dataclass
from pathlib import Path

import holist
from holist.data.sources import Fetcher
from holist.scenarios.targets import resolve_targets
from support.endpoint import rows, serving
from support.samples import json_lines, mirrored, save
from support.shared import MIRROR
from support.wires import Said

V4 = ("simple_python", "multiple", "irrelevance")
V4 += ("live_multiple", "live_relevance", "live_irrelevance")
V1_MODELS = ("gpt-4o-2024-08-06-FC", "claude-3-5-sonnet-20240620-FC")
RUNS = [("gpt-oss-120b", category) for category in V4]
RUNS += [(model, category) for model in V1_MODELS for category in ("parallel", "parallel_multiple")]


@dataclass
class Recorded:
    entry: str
    replies: dict
    """By id, a list of `{name: arguments as text}`."""
    right: dict
    """By id, the official verdict."""


def recorded(model, category, folder):
    if model in V1_MODELS:
        return _first_version(model, category, Path(folder).absolute())
    results = json_lines(mirrored(f"bbrowning/**/BFCL_v4_{category}_result.json"))
    _, *failures = json_lines(mirrored(f"bbrowning/**/BFCL_v4_{category}_score.json"))
    return _with_verdicts(f"bfcl:category={category}", results, {each["id"] for each in failures})


def _first_version(model, category, folder):
    """Its data is written out in today's layout."""
    name = f"gorilla_openfunctions_v1_test_{category}_function"
    questions = json_lines(mirrored(f"ShishirPatil/**/data/{name}.json"))
    answers = json_lines(mirrored(f"ShishirPatil/**/possible_answer/{name}.json"))
    for question, answer in zip(questions, answers, strict=True):
        listed = question["function"]
        question["function"] = listed if isinstance(listed, list) else [listed]
        question["question"] = [[{"role": "user", "content": question["question"]}]]
        if "deck" in answer["ground_truth"]:
            # One key has a stray argument, which the official scorer took for a fifth call.
            answer["ground_truth"]["deck"] = {}
            nothing = {"type": "dict", "properties": {}}
            question["function"].append({"name": "deck", "description": "", "parameters": nothing})
        names = [each["name"] for each in question["function"]]
        answer["ground_truth"] = [
            {key if key in names else names[0] if len(names) == 1 else _bare(key): allowed}
            for key, allowed in answer["ground_truth"].items()
        ]
    save(folder / f"BFCL_v4_{category}.json", questions)
    save(folder / "possible_answer" / f"BFCL_v4_{category}.json", answers)
    results = json_lines(mirrored(f"HuanzhiMao/**/{model}/{name}_result.json"))
    _, *failures = json_lines(mirrored(f"HuanzhiMao/**/{model}/{category}_function_score.json"))
    wrong = {results[each["id"] - 1]["id"] for each in failures}
    return _with_verdicts(f"bfcl:category={category},path={folder}", results, wrong)


def _bare(repeated):
    return re.sub(r"[_ ]\d+$", "", repeated)


def _with_verdicts(entry, results, wrong):
    replies = {each["id"]: each["result"] for each in results}
    return Recorded(entry, replies, {name: name not in wrong for name in replies})


def instances(entry):
    (part,) = resolve_targets([entry], {})[0].benchmark.parts
    return part.load(Fetcher([MIRROR]))


def replay(run, out, **options):
    """The result of putting the run's entry to an endpoint that gives its replies, and the rows."""
    known = {}
    for each in instances(run.entry):
        texts = [*(message.text for message in each.history), each.input]
        known[_key(texts, [tool.to_dict() for tool in each.tools])] = run.replies[each.id]

    def answer(call):
        texts = [message["content"] for message in call.body["messages"]]
        made = known[_key(texts, call.body.get("tools", []))]
        calls = [pair for each in made for pair in each.items()]
        return Said(None if calls else "No tool fits.", calls=calls, logprobs=False)

    with serving() as server:
        server.answer = answer
        options = {"limit": len(run.replies), "metrics": "accuracy", "progress": False} | options
        (result,) = holist.run(run.entry, server.model(), out=out, mirror=MIRROR, **options)
    return result, rows(out)


def _key(texts, tools):
    offered = [(each["function"]["description"], each["function"]["parameters"]) for each in tools]
    return json.dumps([texts, offered], sort_keys=True)
