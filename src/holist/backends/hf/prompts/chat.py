"""A model's chat template."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any

from jinja2 import TemplateError

from holist.core.errors import UsageError, first_line
from holist.core.models.images import Image
from holist.text.completions import END_THINK, THINK

_Turns = Sequence[tuple[str, str | list[str | Image]]]
# Some templates write today's date into the prompt, which would make scores drift by the day.
_FIXED_DATE = {"strftime_now": datetime(2024, 7, 26).strftime}


class ChatTemplate:
    def __init__(self, tokenizer: Any, in_parts: bool = False) -> None:
        """A vision-language model's template takes each message as a list of parts."""
        self._tokenizer, self._in_parts = tokenizer, in_parts

    def render(self, turns: _Turns, system: str = "") -> str:
        """The conversation, up to where the assistant's answer begins."""
        if system:
            with suppress(TemplateError):
                if system.strip() in (rendered := self._apply([("system", system), *turns])):
                    return rendered
            # The template rejects a system turn, or drops it.
            (role, first), *rest = turns
            opening = f"{system}\n\n"
            turns = [
                (role, opening + first if isinstance(first, str) else [opening, *first]),
                *rest,
            ]
        try:
            return self._apply(turns)
        except TemplateError as error:
            raise UsageError(
                f"The model's chat template fails: {first_line(error)}. Add chat=false."
            ) from error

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

    @property
    def thinks(self) -> bool:
        template = str(self._tokenizer.chat_template)
        return END_THINK in template or THINK in template or THINK in self._tokenizer.get_vocab()

    def _apply(self, turns: _Turns, ask_for_answer: bool = True) -> str:
        messages = [
            {"role": role, "content": _parts(content) if self._in_parts else content}
            for role, content in turns
        ]
        rendered: str = self._tokenizer.apply_chat_template(
            messages, tokenize=False, add_generation_prompt=ask_for_answer, **_FIXED_DATE
        )
        return rendered


def _parts(content: str | list[str | Image]) -> list[dict[str, str]]:
    return [
        {"type": "text", "text": part} if isinstance(part, str) else {"type": "image"}
        for part in ([content] if isinstance(content, str) else content)
    ]


def opens_thinking(rendered: str) -> bool:
    return rendered.rstrip().endswith(THINK)
