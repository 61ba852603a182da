"""A model's chat template."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from functools import partial
from typing import Any

from jinja2 import TemplateError

from holist.backends.hf.prompts.thinking import answer_opening, has_markers
from holist.core.errors import UsageError, first_line
from holist.core.models.images import Image
from holist.core.models.messages import TOOL
from holist.text.thinking import THINK

Turns = Sequence[tuple[str, str | list[str | Image]]]
_Objects = Sequence[dict[str, Any]]
# Some templates write today's date into the prompt, which would make scores drift by the day.
# transformers lets only data into a template, so the clock is replaced by a macro.
_DATE_FILTERS = "".join(
    f"|replace('%{code}', '{datetime(2024, 7, 26):%{code[-1]}}')"
    for code in (*"aAbBdHIjmMpSyY", "-d")
)
FIXED_CLOCK = "{% macro strftime_now(format) %}{{ format" + _DATE_FILTERS + " }}{% endmacro %}"


class ChatTemplate:
    def __init__(
        self, tokenizer: Any, in_parts: bool = False, arguments: Mapping[str, Any] | None = None
    ) -> None:
        """A vision-language model's template takes each message as a list of parts."""
        self._tokenizer, self._in_parts = tokenizer, in_parts
        self._arguments = arguments or {}
        self._answer_openings: dict[str, str] = {}

    def render(self, turns: Turns, system: str = "") -> str:
        """The conversation, up to where the assistant's answer begins."""
        try:
            return self.render_with(turns, system)
        except TemplateError as error:
            raise UsageError(
                f"The model's chat template fails: {first_line(error)}. Add chat=false."
            ) from error

    def render_with(
        self,
        turns: Turns,
        system: str,
        tools: _Objects = (),
        later: _Objects = (),
        ask_for_answer: bool = True,
    ) -> str:
        """`tools` and the `later` messages are in the form that templates take."""
        apply = partial(self._apply, ask_for_answer=ask_for_answer, tools=tools, later=later)
        if system:
            with suppress(TemplateError):
                if system.strip() in (rendered := apply([("system", system), *turns])):
                    return rendered
            # The template rejects a system turn, or drops it.
            (role, first), *rest = turns
            opening = f"{system}\n\n"
            turns = [
                (role, opening + first if isinstance(first, str) else [opening, *first]),
                *rest,
            ]
        return apply(turns)

    def end_of_turn(self) -> int | None:
        """The special token that closes an assistant's turn. It may not be end-of-text."""
        answer = "\u2042"
        try:
            rendered = self._apply([("user", "?"), ("assistant", answer)], False)
        except TemplateError:
            return None
        _, found, after = rendered.rpartition(answer)
        tokens = self._tokenizer.encode(after, add_special_tokens=False) if found else []
        added = self._tokenizer.added_tokens_decoder
        return next((t for t in tokens if t in added and added[t].content.strip()), None)

    def gap(self) -> str:
        """The space, if any, that the template puts between its cue and an assistant's answer."""
        asked = [("user", "?")]
        with suppress(TemplateError):
            answered = self._apply([*asked, ("assistant", "\u2042")], False)
            if answered.startswith(f"{self._apply(asked)} \u2042"):
                return " "
        return ""

    def answer_opening(self, system: str) -> str:
        """What goes between the prompt and a final answer that is given without thinking."""
        if system not in self._answer_openings:
            render = partial(self.render_with, [("user", "?")], system, ())
            source = self._tokenizer.get_chat_template()
            self._answer_openings[system] = answer_opening(source, render)
        return self._answer_openings[system]

    @property
    def thinks(self) -> bool:
        source = str(self._tokenizer.chat_template)
        return has_markers(source) or THINK in self._tokenizer.get_vocab()

    def _apply(
        self, turns: Turns, ask_for_answer: bool = True, tools: _Objects = (), later: _Objects = ()
    ) -> str:
        messages = [*({"role": role, "content": content} for role, content in turns), *later]
        if self._in_parts:
            messages = list(map(_in_parts, messages))
        offered = list(tools) or None
        template = self._tokenizer.get_chat_template(tools=offered)
        rendered: str = self._tokenizer.apply_chat_template(
            messages,
            tools=offered,
            chat_template=FIXED_CLOCK + template if "strftime_now" in template else template,
            tokenize=False,
            add_generation_prompt=ask_for_answer,
            **self._arguments,
        )
        return rendered


def _in_parts(message: dict[str, Any]) -> dict[str, Any]:
    content = message["content"]
    # A template would take a list that holds an empty text for something said.
    if message["role"] == TOOL or ("tool_calls" in message and not content):
        return message
    parts = [
        {"type": "text", "text": part} if isinstance(part, str) else {"type": "image"}
        for part in ([content] if isinstance(content, str) else content)
    ]
    return message | {"content": parts}
