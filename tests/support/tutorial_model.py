"""A real model's replies to the tutorial's prompts, for the tests' server to give again.

If the prompts change, record the new ones: `cd tests && python -m support.tutorial_model`.
"""

import json
from contextlib import chdir
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import holist
from holist.api.examples import copy_examples
from holist.backends.registry import connect_all
from holist.core.hashing import digest
from holist.core.models.requests import Generate, Prompt
from support import wires
from support.endpoint import limit_of, serving

MODEL = "hf/google/flan-t5-base"
NAME, PRICES = "openai/flan", "input_price=0.1,output_price=0.1"
LIMIT = 60
_FILE = Path(__file__).with_suffix(".jsonl")


@cache
def _replies():
    return {key: rest for key, *rest in map(json.loads, _FILE.read_text().splitlines())}


def _key(call):
    return digest(call.body["messages"], 10)


def answer(call):
    prompt_tokens, output_tokens, tokens = _replies()[_key(call)]
    text = "".join(token for token, _ in tokens)
    body = wires.chat(wires.Said(text, prompt_tokens=prompt_tokens, output_tokens=output_tokens))
    entries = [{"token": token, "logprob": logprob} for token, logprob in tokens]
    body["choices"][0]["logprobs"] = {"content": entries}
    return body | {"model": call.body["model"]}


def _unrecorded():
    with TemporaryDirectory() as folder, chdir(folder), serving() as server:
        server.answer = lambda call: "billing"
        copy_examples(Path("examples"))
        with chdir("examples/tickets"):
            prompts = ["terse.txt", "detailed.txt"]
            holist.run("tickets.csv", server.model(), limit=LIMIT, system_file=prompts)
    return {_key(call): call for call in server.calls if _key(call) not in _replies()}


def _request(call):
    system, user = (each["content"] for each in call.body["messages"])
    return Generate(Prompt(f"{system}\n\n{user}"), limit_of(call))


def _record():
    calls, (model,) = list(_unrecorded().values()), connect_all([MODEL])
    with _FILE.open("a") as file:
        for place, reply in model.run(list(map(_request, calls))):
            tokens = [(t, round(p, 4)) for t, p in zip(reply.tokens, reply.logprobs, strict=True)]
            row = [_key(calls[place]), reply.prompt_tokens, reply.output_tokens, tokens]
            print(json.dumps(row), file=file, flush=True)


if __name__ == "__main__":
    _record()
