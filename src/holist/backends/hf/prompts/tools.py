"""Tools, calls and results in a chat template, and the reading of a model's calls."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import count
from typing import Any

from holist.backends.hf.jobs import RenderError
from holist.backends.hf.prompts.chat import Turns
from holist.backends.hf.prompts.text import TextCodec
from holist.core.errors import first_line
from holist.core.models.messages import ASSISTANT, TOOL, USER, Message
from holist.core.models.tools import Call, Tool
from holist.text.call_markup.bodies import as_call, broken
from holist.text.call_markup.formats import FORMATS, CallFormat

_Said = tuple[str, tuple[Call, ...]]

# A template is told by what it makes of this exchange, since a model's name proves nothing.
_PARAMETERS = {"town": {"type": "string", "description": "Its name."}}
_TOOL = Tool(
    "probe_tool",
    "Finds a town.",
    json.dumps({"type": "object", "properties": _PARAMETERS, "required": ["town"]}),
)
_CALLS = tuple(Call(_TOOL.name, json.dumps({"town": town})) for town in ("Oslo", "Lima"))
_QUESTION, _WORDS, _RESULT = "Which probe?", "Probing now", "Probe found"
_ELSEWHERE = (
    "Choose another model, give this one a template with chat_template=FILE, or serve it from an "
    "endpoint that takes tools."
)


class ToolTemplate:
    def __init__(self, tokenizer: Any, codec: TextCodec) -> None:
        self._tokenizer, self._codec = tokenizer, codec

    def why_unusable(self) -> str:
        try:
            if _TOOL.name not in self._probe(()):
                return f"its chat template ignores tools. {_ELSEWHERE}"
            if not (self._format or self._has_parser):
                return f"holist cannot read the form in which it writes calls. {_ELSEWHERE}"
            if _RESULT not in self.render([(USER, _QUESTION)], "", [_TOOL], _exchange(_CALLS)):
                return f"its chat template leaves out the results of tools. {_ELSEWHERE}"
        except RenderError as error:
            return f"{error}. {_ELSEWHERE}"
        return ""

    def render(
        self, turns: Turns, system: str, tools: Sequence[Tool], later: Sequence[Message]
    ) -> str:
        if any(len(each.calls) > 1 for each in later) and not self._writes_several:
            later = list(_one_call_a_turn(later))
        if any(each.calls and each.role == ASSISTANT for each in later) and self._misplaces_words:
            later = [replace(m, text="") if m.calls and m.role == ASSISTANT else m for m in later]
        spelt = self._format if later and not self._writes_calls else None
        try:
            return self._apply(turns, system, tools, self._messages(later, spelt, str))
        except RenderError:
            # It may take only objects for arguments, and a model may have written anything.
            wrapped = self._messages(later, spelt, lambda text: {"invalid_json": text})
            return self._apply(turns, system, tools, wrapped)

    @cached_property
    def end_tokens(self) -> frozenset[int]:
        marks = map(self._codec.marked_up, self._format.ends if self._format else ())
        return frozenset(tokens[0] for tokens in marks if len(tokens) == 1)

    def read(self, tools: Sequence[Tool], reply: str, ending: str | None) -> _Said:
        """The words and the calls. `ending` is what closed the reply, or None if it was cut off."""
        ours = self._format.split(reply, tools) if self._format else None
        # A response template would take half a call for a whole one, or for no call.
        if not self._has_parser or (ours and any(each.parsed is None for each in ours[1])):
            return ours or (reply, ())
        try:
            words, calls = self._parse(reply + (ending or ""), tools)
        except (ValueError, KeyError, TypeError, RecursionError):
            return ours or ("", (broken(reply, reply),))
        if not calls:
            return ours or (reply, ())
        if ending is None:
            return ours or (words, (*calls[:-1], broken(calls[-1].name, reply)))
        return words, calls

    def _parse(self, reply: str, tools: Sequence[Tool]) -> _Said:
        """By the tokenizer's response template. Thinking is already off, so it needs no prompt."""
        offered = [each.to_dict() for each in tools]
        message = self._tokenizer.parse_response(reply, prefix="", tools=offered)
        calls = (as_call(each.get("function", each)) for each in message.get("tool_calls", ()))
        return str(message.get("content") or "").strip(), tuple(calls)

    @cached_property
    def _has_parser(self) -> bool:
        if getattr(self._tokenizer, "response_template", None):
            with suppress(ValueError, KeyError, TypeError):
                return self._parse(self._written_call, [_TOOL])[1] == _CALLS[:1]
        return False

    @cached_property
    def _format(self) -> CallFormat | None:
        if self._writes_calls:
            fitting = (f for f in FORMATS if f.split(self._written_call, [_TOOL])[1] == _CALLS[:1])
        else:
            # Its instructions to the model are then all that there is to go by.
            asked = self._probe(())
            spelt = (each for each in FORMATS if each.spelling and "JSON" in asked.upper())
            fitting = (each for each in spelt if each.spelling.partition(">")[0] in asked)
        return next(fitting, None)

    @cached_property
    def _written_call(self) -> str:
        called = self._probe(_exchange(_CALLS[:1])[:1], ask_for_answer=False)
        return called.rpartition(_QUESTION)[2]

    @property
    def _writes_calls(self) -> bool:
        return "Oslo" in self._written_call

    @cached_property
    def _writes_several(self) -> bool:
        with suppress(RenderError):
            return not self._writes_calls or "Lima" in self._probe(_exchange(_CALLS))
        return False

    @cached_property
    def _misplaces_words(self) -> bool:
        """Gemma's puts what was said before a call after its result, and ends the turn there."""
        call, result = _exchange(_CALLS[:1])
        try:
            return _WORDS in self._probe([replace(call, text=_WORDS), result]).partition(_RESULT)[2]
        except RenderError:
            return True

    def _probe(self, later: Sequence[Message], ask_for_answer: bool = True) -> str:
        messages = self._messages(later, None, str)
        return self._apply([(USER, _QUESTION)], "", [_TOOL], messages, ask_for_answer)

    def _apply(
        self,
        turns: Turns,
        system: str,
        tools: Sequence[Tool],
        later: Iterable[dict[str, Any]],
        ask_for_answer: bool = True,
    ) -> str:
        try:
            offered, said = [self._as_text(each.to_dict()) for each in tools], list(later)
            return self._codec.template.render_with(turns, system, offered, said, ask_for_answer)
        except Exception as error:  # A template is a program, and may raise anything.
            why = first_line(error).rstrip(".")
            raise RenderError(f"its chat template fails on tools ({why})") from error

    def _messages(
        self, later: Sequence[Message], spelt: CallFormat | None, invalid: Callable[[str], object]
    ) -> Iterator[dict[str, Any]]:
        """Results follow their calls in order. Mistral's ids must be nine letters or digits."""
        calls, results = ((f"call{number:05}" for number in count(1)) for _ in range(2))
        for each in later:
            message: dict[str, Any] = {"role": each.role, "content": each.text}
            if each.role == TOOL:
                message |= {"name": each.calls[0].name, "tool_call_id": next(results)}
            elif each.calls and not spelt:
                message["tool_calls"] = [_call(call, next(calls), invalid) for call in each.calls]
            message = self._as_text(message)
            if each.role == ASSISTANT and spelt:
                parts = [message["content"], *map(spelt.write, each.calls)]
                message["content"] = "\n".join(filter(None, parts))
            yield message

    def _as_text(self, value: Any) -> Any:
        """So that a tool's result cannot end its own turn and speak as the user."""
        if isinstance(value, dict):
            return {self._as_text(key): self._as_text(each) for key, each in value.items()}
        if isinstance(value, list):
            return list(map(self._as_text, value))
        return self._codec.as_text(value) if isinstance(value, str) else value


def _call(call: Call, its_id: str, invalid: Callable[[str], object]) -> dict[str, Any]:
    arguments = invalid(call.arguments) if (parsed := call.parsed) is None else parsed
    function = {"name": call.name, "arguments": arguments}
    return {"id": its_id, "type": "function", "function": function}


def _exchange(calls: tuple[Call, ...]) -> list[Message]:
    return [Message(ASSISTANT, "", calls), *(Message(TOOL, _RESULT, (each,)) for each in calls)]


def _one_call_a_turn(later: Sequence[Message]) -> Iterator[Message]:
    words = ""
    for each in later:
        if each.role == TOOL:
            yield from (Message(ASSISTANT, words, each.calls), each)
            words = ""
        elif each.calls:
            words = each.text
        else:
            yield each
