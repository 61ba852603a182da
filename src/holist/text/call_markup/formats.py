"""Each family's marks around a call, and the splitting of a reply at them."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from holist.core.models.tools import Call, Tool
from holist.text.call_markup import bodies
from holist.text.thinking import is_quoted

_STRAY = re.compile(r'\s*[\]},"]')
"""After a call, these are what is left of broken JSON, and not the start of a sentence."""


@dataclass(frozen=True)
class CallFormat:
    opens: str
    closes: str
    """Both are patterns. The reply's end closes a call too."""
    read: bodies.Reader
    ends: tuple[str, ...] = ()
    """Tokens with which a model hands over to its tools."""
    spelling: str = ""
    """A call with `%s` for its JSON, for a template that asks for calls but cannot write them."""

    def split(self, reply: str, tools: Sequence[Tool]) -> tuple[str, tuple[Call, ...]]:
        """The words and the calls. A broken call is kept, with arguments that do not parse."""
        opens, closes = re.compile(self.opens), re.compile(rf"{self.closes}|\Z")
        words: list[str] = []
        calls: list[Call] = []
        position = 0
        for opening in opens.finditer(reply):
            if opening.start() < position or (opening[0] and is_quoted(reply, *opening.span())):
                continue
            closing = closes.search(reply, opening.end())
            assert closing
            body = reply[opening.end() : closing.start()].strip()
            found, rest = self._read(body, tools)
            calls += found or [bodies.broken(body, reply[opening.start() : closing.end()])]
            words += [reply[position : opening.start()], rest]
            position = closing.end()
        if not calls:
            return reply, ()
        return "\n".join(filter(None, map(str.strip, [*words, reply[position:]]))), tuple(calls)

    def write(self, call: Call) -> str:
        return self.spelling % json.dumps(call.to_dict(), ensure_ascii=False)

    def _read(self, body: str, tools: Sequence[Tool]) -> tuple[list[Call], str]:
        with suppress(ValueError, RecursionError):
            calls, rest = self.read(body, tools)
            if not _STRAY.match(rest):
                return calls, rest
        return [], ""


_TAG, _END_TAG = "<tool_call>", "</tool_call>|(?=<tool_call>)"
_NAMED = r'\{\s*(?:"type":\s*"function",\s*)?"name":\s*"[^"]*+'

HERMES = CallFormat(_TAG, _END_TAG, bodies.from_json, spelling="<tool_call>\n%s\n</tool_call>")
"""Also Qwen 2.5 and 3, Granite 4 and SmolLM3."""
QWEN_XML = CallFormat(_TAG, _END_TAG, bodies.from_xml)
GRANITE_3 = CallFormat(
    r"<\|tool_call\|>", r"(?=<\|tool_call\|>)", bodies.from_json, spelling="<|tool_call|>[%s]"
)
MISTRAL = CallFormat(r"\[TOOL_CALLS\]", r"(?=\[TOOL_CALLS\])", bodies.from_mistral)
GEMMA_4 = CallFormat(
    r"<\|tool_call>", r"<tool_call\|>|(?=<\|tool_call>)", bodies.from_gemma, ("<|tool_response>",)
)
GPT_OSS = CallFormat(
    r"(?:<\|start\|>assistant|<\|channel\|>\w+|\A) ?to=",
    r"<\|call\|>",
    bodies.from_harmony,
    ("<|call|>",),
)
# With no mark, only its keys tell a call from an answer in JSON, unless it is cut off before them.
LLAMA_3 = CallFormat(
    rf'<\|python_tag\|>|(?={_NAMED}",\s*"parameters")'
    rf'|\A\s*(?={_NAMED}(?:",\s*"arguments"|[",\s]*+\w*+\Z))',
    r"\Z",
    bodies.from_json,
    ("<|eom_id|>",),
)
FORMATS = (HERMES, QWEN_XML, GRANITE_3, MISTRAL, GEMMA_4, GPT_OSS, LLAMA_3)
ANY_OPENING = re.compile(
    "|".join([*(each.opens for each in FORMATS), "<function=", "<｜?(?:tool|function)[_▁]call"])
)
"""Of a call in these formats, or in others that are not read."""
