"""Records as JSON. Fields at their defaults are left out, so a new field needs no migration.

That makes field names and defaults part of the stored format. The JSON is ASCII, which lets it
hold any text, lone surrogates included.
"""

import json
import sys
from collections.abc import Callable, Sequence
from dataclasses import MISSING, asdict, astuple, fields
from functools import cache, partial
from itertools import starmap
from typing import Any

from holist.core.adaptation import Adaptation, Expects, Method
from holist.core.evaluation import Category, Evaluation, Item, Stopping
from holist.core.instances import Cells, Instance, Reference
from holist.core.models.backend import Capabilities, ModelInfo
from holist.core.models.images import Image
from holist.core.models.messages import Message, as_pairs
from holist.core.models.requests import (
    Finish,
    Fit,
    Generate,
    Preamble,
    Prompt,
    Reply,
    Request,
    Score,
    Window,
)
from holist.core.models.tools import Call, Tool

Body = dict[str, Any]
dumps = json.JSONEncoder(separators=(",", ":"), allow_nan=False).encode
_REQUEST_KINDS: dict[str, Callable[..., Request]] = {
    "Generate": Generate,
    "Score": Score,
    "Window": Window,
}


def encode_reply(reply: Reply) -> str:
    body = _changed(reply)
    if reply.fit:
        body["fit"] = _changed(reply.fit)
    if reply.calls:
        body["calls"] = list(map(astuple, reply.calls))
    return dumps(body)


def decode_reply(text: str) -> Reply:
    body = _tuples(json.loads(text))
    if "finish" in body:
        body["finish"] = Finish(body["finish"])
    if "fit" in body:
        body["fit"] = Fit(**body["fit"])
    if "calls" in body:
        body["calls"] = tuple(Call(*each) for each in body["calls"])
    return Reply(**body)


def encode_preamble(preamble: Preamble) -> str:
    tools = {"tools": list(map(astuple, preamble.tools))} if preamble.tools else {}
    return dumps(_changed(preamble) | tools)


def decode_preamble(text: str) -> Preamble:
    body = _tuples(json.loads(text))
    tools = tuple(Tool(*each) for each in body.pop("tools", ()))
    return Preamble(**body, tools=tools)


def encode_item(item: Item, keys: Sequence[str]) -> str:
    """An item's requests mostly share a prompt, whose input is the instance's: both go in once."""
    instance = item.instance
    prompts: dict[Prompt, int] = {}
    requests = []
    for request, key in zip(item.requests, keys, strict=True):
        body = _changed(request) | {"kind": type(request).__name__, "key": key}
        if not isinstance(request, Window):
            body["prompt"] = prompts.setdefault(request.prompt, len(prompts))
        requests.append(body)
    references = [[each.text, each.correct] for each in instance.references]
    columns = {"columns": instance.columns.digest} if instance.columns else {}
    return dumps(
        _changed(item)
        | {
            "instance": _with_lists(_changed(instance)) | {"references": references} | columns,
            "prompts": [_prompt_body(prompt, instance) for prompt in prompts],
            "requests": requests,
        }
    )


def decode_item(
    text: str,
    preamble: Callable[[str], Preamble],
    read_image: Callable[[str], bytes],
    read_cells: Callable[[str], str] = lambda digest: "{}",
) -> tuple[Item, list[str]]:
    """The item, and the keys of its replies. An image is read only when its bytes are wanted."""
    body = json.loads(text)
    for record in (body["instance"], *body["prompts"]):
        if "images" in record:
            record["images"] = [
                Image(digest, width, height, partial(read_image, digest))
                for digest, width, height in record["images"]
            ]
    if key := body["instance"].get("columns"):
        body["instance"]["columns"] = Cells(key, partial(read_cells, key))
    references = tuple(starmap(Reference, body["instance"].pop("references")))
    instance = Instance(references=references, **_with_history(body.pop("instance")))
    prompts = [_prompt(each, instance, preamble(each["preamble"])) for each in body.pop("prompts")]
    requests, keys = [], []
    for request in body.pop("requests"):
        keys.append(request.pop("key"))
        if "prompt" in request:
            request["prompt"] = prompts[request["prompt"]]
        requests.append(_REQUEST_KINDS[request.pop("kind")](**_tuples(request)))
    return Item(instance, tuple(requests), **body), keys


def encode_evaluation(evaluation: Evaluation) -> str:
    body = asdict(evaluation)
    if evaluation.adaptation.top_p is None:
        del body["adaptation"]["top_p"]
    return dumps(body)


def decode_evaluation(text: str) -> Evaluation:
    body = _tuples(json.loads(text))
    model, adaptation = body["model"], _tuples(body["adaptation"])
    adaptation |= {
        "method": Method(adaptation["method"]),
        "expects": Expects(adaptation["expects"]),
    }
    body |= {
        "model": ModelInfo(**model | {"capabilities": Capabilities(**model["capabilities"])}),
        "adaptation": Adaptation(**adaptation),
        "unmeasured": {Category(name): reason for name, reason in body["unmeasured"].items()},
        "perturbations": {name: Category(kind) for name, kind in body["perturbations"].items()},
        "bias_targets": _tuples(body["bias_targets"]),
    }
    if body.get("stopping"):
        body["stopping"] = Stopping(**body["stopping"])
    return Evaluation(**body)


def _prompt_body(prompt: Prompt, instance: Instance) -> Body:
    body = _with_lists(_changed(prompt)) | {"preamble": prompt.preamble.digest}
    if prompt.later:
        body["later"] = list(map(astuple, prompt.later))
    if prompt.input == instance.input:
        del body["input"]
    if prompt.passages == instance.passages:
        body.pop("passages", None)
    else:
        body["passages"] = prompt.passages
    return body


def _with_lists(body: Body) -> Body:
    if "history" in body:
        body["history"] = as_pairs(body["history"])
    if "images" in body:
        body["images"] = [[image.digest, image.width, image.height] for image in body["images"]]
    return body


def _prompt(body: Body, instance: Instance, preamble: Preamble) -> Prompt:
    body["preamble"] = preamble
    body.setdefault("input", instance.input)
    body.setdefault("passages", instance.passages)
    # Most prompts have the same, which a large evaluation then holds once.
    for name in ("prefix", "suffix", "system"):
        if name in body:
            body[name] = sys.intern(body[name])
    if "later" in body:
        body["later"] = [
            Message(role, text, tuple(Call(*each) for each in calls), *rest)
            for role, text, calls, *rest in body["later"]
        ]
    return Prompt(**_with_history(body))


def _with_history(body: Body) -> Body:
    if "history" in body:
        body["history"] = tuple(Message(*pair) for pair in body["history"])
    return _tuples(body)


def _changed(record: Any) -> Body:
    return {
        name: value
        for name, default in _defaults(record.__class__)
        if (value := getattr(record, name)) != default or default is MISSING
    }


@cache
def _defaults(kind: Any) -> list[tuple[str, object]]:
    return [(field.name, field.default) for field in fields(kind) if field.init]


def _tuples(body: Body) -> Body:
    """In place."""
    for key, value in body.items():
        if type(value) is list:
            body[key] = tuple(value)
    return body
