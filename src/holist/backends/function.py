"""The `py` provider: a Python function as a model, such as a team's whole application."""

import inspect
import json
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, replace
from itertools import count
from typing import Any

from holist.backends.registry import ModelSpec
from holist.backends.waiting import on_a_lasting_loop
from holist.core.entries import check_keys
from holist.core.errors import UsageError, unknown
from holist.core.hashing import digest
from holist.core.models.backend import Capabilities, ModelInfo
from holist.core.models.images import MARK, numbered
from holist.core.models.messages import Message
from holist.core.models.requests import Generate, Reply, Request, Window, failure
from holist.core.output import Output
from holist.data.plugins import COLUMNS, described, load_python_file, takes_columns
from holist.text.completions import split_completion

MODELS: dict[str, Callable[..., Any]] = {}
MARKING = "holist_model"
"""The attribute that holds a model's `Marking`."""
_OFFERED = ("prompt", "input", "messages", "max_tokens", "temperature", "images")
_AROUND_THE_INPUT = {"system": "a system prompt", "prompt": "a prompt template"}
_NO_IMAGES = "this function has no parameter named images"


@dataclass(frozen=True)
class Marking:
    """What is known of a function when it is marked."""

    revision: str
    """The digest of its code."""
    lasting_revision: str
    """One that outlasts a notebook's session."""
    ignored: Collection[str]


def connect(spec: ModelSpec, concurrency: int | None) -> "FunctionModel":
    file, _, name = spec.name.rpartition(":")
    known = MODELS
    if file:
        defined = vars(load_python_file(file)).items()
        known = {key: value for key, value in defined if MARKING in getattr(value, "__dict__", ())}
    if name not in known:
        if not known:
            raise UsageError(
                f"There is no model '{spec.name}'. Mark a function with @holist.model, and name "
                "it as py/FILE.py:FUNCTION."
            )
        raise unknown("Python model", name, known)
    return FunctionModel(spec, known[name], concurrency or 1)


class FunctionModel:
    computed_tokens = 0

    def __init__(self, spec: ModelSpec, function: Callable[..., Any], threads: int) -> None:
        self.function, self._threads = function, threads
        self._parameters = list(inspect.signature(function).parameters)
        if not self._parameters:
            raise UsageError(f"{spec.label} takes no argument. Give it one for the prompt.")
        own = [name for name in self._parameters[1:] if name not in _OFFERED]
        check_keys(spec.options, [*own, "version", "label"], f"option of {spec.label}")
        self._options = {key: value for key, value in spec.options.items() if key in own}
        marking: Marking = vars(function)[MARKING]
        # The runner tells apart the versions of one line, which differ in the globals they use.
        identity, self.line = (
            digest(["py", spec.name.rpartition(":")[2], revision, dict(spec.options)])
            for revision in (marking.revision, marking.lasting_revision)
        )
        self.ignored = marking.ignored
        reads_columns = takes_columns(function) and COLUMNS not in self._options
        self.info = ModelInfo(
            label=spec.label,
            name=f"py/{spec.name}",
            revision=marking.revision,
            identity=identity,
            capabilities=Capabilities(
                chat=True,
                scores_text=False,
                scores_documents=False,
                batches=False,
                threaded=threads > 1,
                blind="" if "images" in self._parameters else _NO_IMAGES,
                reads_columns=reads_columns,
                follows_schemas=self._is_given("schema"),
                sees_results="messages" in self._parameters,
                reads_prompt=self._sees_the_prompt,
                reads_passages=self._sees_the_prompt or self._is_given("context"),
            ),
        )

    @property
    def _sees_the_prompt(self) -> bool:
        first = self._parameters[0]
        return first not in _OFFERED or not {"prompt", "messages"}.isdisjoint(self._parameters)

    def _is_given(self, name: str) -> bool:
        """What the user sets after the model's name wins over what holist would give."""
        return name in self._parameters[1:] and name not in self._options

    def why_no_tools(self) -> str:
        if self._is_given("tools"):
            return ""
        if "tools" in self._options:
            return "its own option tools= takes their place. Rename that parameter."
        return (
            "it has no parameter named tools. Add one; or, if it has tools of its own, offer none "
            "and return holist.Output(calls=...)."
        )

    def check_takes(self, settings: Collection[str]) -> None:
        others = self._parameters[1:]
        for name in () if self._sees_the_prompt else sorted(_AROUND_THE_INPUT.keys() & settings):
            raise UsageError(
                f"{self.info.name} takes only the input, so {_AROUND_THE_INPUT[name]} would have "
                "no effect. Give the function a parameter named prompt or messages."
            )
        for name in sorted(set(settings) - _AROUND_THE_INPUT.keys() - set(others)):
            raise UsageError(
                f"{self.info.name} has no parameter named {name}, so {name} would have no effect. "
                "Add one to the function, or remove the setting."
            )

    def run(self, requests: Sequence[Request]) -> Iterator[tuple[int, Reply]]:
        if self._threads == 1:
            # On the caller's thread, since an application may hold objects that are tied to it.
            yield from enumerate(map(self.run_alone, requests))
            return
        with ThreadPoolExecutor(self._threads) as pool:
            running: dict[Future[Reply], int] = {}
            begun = 0
            while running or begun < len(requests):
                while len(running) < self._threads and begun < len(requests):
                    running[pool.submit(self.run_alone, requests[begun])] = begun
                    begun += 1
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    # Threads may slow one another, so these times are not the function's own.
                    yield running.pop(future), replace(future.result(), latency=None)

    def run_alone(self, request: Request) -> Reply:
        if not isinstance(request, Generate):
            return failure("A Python function gives no probabilities.")
        started = time.perf_counter()
        try:
            returned = self._call(request)
            latency = time.perf_counter() - started
            output = Output(returned) if isinstance(returned, str) else returned
            calls = output.made_calls if isinstance(output, Output) else ()
        except Exception as error:
            return failure(described(error))
        if not isinstance(output, Output):
            kind = type(output).__name__
            return failure(f"The function returned {kind}. It must return text, or an Output.")
        completion = split_completion(output.text or "", request.stop)
        return Reply(
            completion.answer,
            thinking=completion.thinking,
            latency=latency,
            calls=calls,
            context=output.passages,
            cost_usd=None if output.cost_usd is None else float(output.cost_usd),
        )

    def run_as_one(self, requests: Sequence[Request]) -> list[Reply]:
        return list(map(self.run_alone, requests))

    def _call(self, request: Generate) -> object:
        """Parameters get what their names ask for. A first of any other name gets the prompt."""
        prompt = request.prompt
        turns, question = prompt.messages(), prompt.input
        if prompt.images:
            numbers = count(1)
            turns = [Message(each.role, numbered(each.text, numbers)) for each in turns]
            earlier = len(prompt.images) - (question + prompt.suffix).count(MARK)
            question = numbered(question, count(earlier + 1))
        whole = "\n\n".join(each.text for each in turns)
        messages = [each.to_dict() for each in turns]
        images = [image.read() for image in prompt.images]
        values = (whole, question, messages, request.max_tokens, request.temperature, images)
        offered = dict(zip(_OFFERED, values, strict=True))
        if self.info.capabilities.reads_columns:
            offered[COLUMNS] = json.loads(prompt.columns or "{}")
        # A function's own option may have one of these names, so they are given only at need.
        rarer = {
            "tools": [each.to_dict() for each in prompt.tools],
            "context": list(prompt.passages),
            "schema": json.loads(prompt.preamble.schema or "null"),
        }
        first, *others = self._parameters
        offered |= {name: value for name, value in rarer.items() if value and name != first}
        named = {name: offered[name] for name in others if name in offered}
        named |= self._options
        if request.top_p is not None and "top_p" in others:
            named["top_p"] = request.top_p
        result = self.function(offered.get(first, whole), **named)
        if not inspect.iscoroutine(result):
            return result
        return on_a_lasting_loop(result, shared=self._threads > 1)

    def windows(self, document: str) -> list[Window]:
        raise UsageError(f"{self.info.label} gives no probability for a whole document.")

    def prompt_tokens(self, request: Request) -> int:
        """Nothing is known of the function's tokenizer, so four characters count as a token."""
        return len(request.prompt.text()) // 4 if isinstance(request, Generate) else 0

    def close(self) -> None:
        """There is nothing to free."""
