"""Tools and calls in a form that every provider takes, and the way back from it."""

import json
import re
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import count
from typing import Any

from holist.core.models.messages import TOOL, Message
from holist.core.models.requests import Prompt
from holist.core.models.tools import Call, Tool

_LONGEST_NAME = 64
_CALLS_REMEMBERED = 1 << 14
_NOT_IN_A_NAME = re.compile(r"[^A-Za-z0-9_-]")
_WORD = re.compile(r"\w+")
_BYTES_FOR_OFFERING = 800
"""What a provider may write into the prompt to explain tools."""
_BYTES_FOR_FRAMING = 96
"""The same for each tool, call or result."""


class Offer:
    """A prompt's tools, under names that no provider refuses. All models see the same ones."""

    def __init__(self, tools: Sequence[Tool]) -> None:
        names = sorted(tool.name for tool in tools)
        self._originals = {name: name for name in names if _acceptable(name) == name}
        numbers = count(2)
        for name in [name for name in names if name not in self._originals]:
            sent = stem = _acceptable(name)
            while sent in self._originals:
                ending = f"_{next(numbers)}"
                sent = stem[: _LONGEST_NAME - len(ending)] + ending
            self._originals[sent] = name
        self._sent = {name: sent for sent, name in self._originals.items()}
        self.functions: list[dict[str, Any]] = [
            {
                "name": self._sent[tool.name],
                "description": tool.description,
                "parameters": {"type": "object", "properties": {}} | json.loads(tool.parameters),
            }
            for tool in tools
        ]
        # Each step of an episode sends all of its earlier calls again.
        self.sent = lru_cache(_CALLS_REMEMBERED)(self._as_sent)
        self.size = _bytes_in(json.dumps(self.functions, ensure_ascii=False))

    def received(self, call: Call) -> Call:
        return replace(call, name=self._originals.get(call.name, call.name))

    def _as_sent(self, call: Call) -> Call:
        """Servers check earlier calls too, even those that their own model got wrong."""
        arguments = call.arguments.strip() or "{}"
        if call.parsed is None:
            arguments = as_json({"invalid_json": call.arguments})
        return Call(self._sent.get(call.name) or _acceptable(call.name), arguments, call.id)


@lru_cache(maxsize=256)
def offer(tools: tuple[Tool, ...]) -> Offer:
    return Offer(tools)


def later_turns(prompt: Prompt, with_ids: bool) -> Iterator[Message]:
    """With calls that can be sent. Results come in the order of their calls."""
    offered, numbers = offer(prompt.tools), count(1)
    unanswered: deque[Call] = deque()
    for message in prompt.later:
        if message.role == TOOL:
            call = unanswered.popleft()
            yield _with_calls(message, (call,))
            continue
        calls = map(offered.sent, message.calls)
        # Mistral's templates take only ids of nine letters and digits.
        unanswered = deque(
            replace(call, id=f"call{next(numbers):05}") if with_ids and not call.id else call
            for call in calls
        )
        yield _with_calls(message, tuple(unanswered))


def _with_calls(message: Message, calls: tuple[Call, ...]) -> Message:
    return message if calls == message.calls else replace(message, calls=calls)


def read_call(name: object, arguments: object, id: object = None) -> Call:
    """Some formats have the arguments as text and some as an object, and servers mix them up."""
    if not isinstance(arguments, str):
        arguments = as_json({} if arguments is None else arguments)
    return Call(str(name or ""), arguments, str(id or ""))


def spells(text: str, calls: Sequence[Call]) -> bool:
    """Whether the text has each call's name and its arguments' names, in whatever markup."""
    position = 0
    for call in calls:
        if not call.name or (position := text.find(call.name, position)) < 0:
            return False
        position += len(call.name)
    written = set(_WORD.findall(text))
    names = (name for call in calls for name in call.parsed or () if name.isascii())
    return all(written.issuperset(_WORD.findall(name)) for name in names)


def as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def bytes_beside_text(prompt: Prompt) -> int:
    """What the tools, the schema and the later turns add to a prompt."""
    size = _bytes_in(prompt.preamble.schema)
    if tools := prompt.tools:
        size += _BYTES_FOR_OFFERING + offer(tools).size + _BYTES_FOR_FRAMING * len(tools)
    for message in prompt.later:
        own = () if message.role == TOOL else message.calls
        said = message.text + "".join(call.arguments for call in own)
        size += max(_bytes_in(said), _bytes_in(message.raw)) + _BYTES_FOR_FRAMING
        size += sum(_bytes_in(call.name + call.id) + _BYTES_FOR_FRAMING for call in message.calls)
    return size


def _acceptable(name: str) -> str:
    plain = _NOT_IN_A_NAME.sub("_", name)
    return (plain if plain[:1].isalpha() or plain[:1] == "_" else f"_{plain}")[:_LONGEST_NAME]


def _bytes_in(text: str) -> int:
    return len(text.encode(errors="replace"))
