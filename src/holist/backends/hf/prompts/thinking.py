"""What a chat template shows of where its model thinks, and of where a final answer begins."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from jinja2 import TemplateError

from holist.text.thinking import BLOCKS, CHANNEL, END_THINK, STEPS, THINK, closing_of

Render = Callable[[Sequence[dict[str, Any]], bool], str]
"""Takes the messages after one question, and whether to end with the cue for an answer."""

USUAL_CLOSING = f"\n{END_THINK}\n\n"
_ANSWER, _THOUGHT = "\u2042", "\u2043"
_EMPTY_BLOCKS = {
    "/think": f"{THINK}\n\n{END_THINK}\n",
    "[THINK]": "[THINK][/THINK]",
    "<|think|>": "<|channel>thought\n<channel|>",
}
"""By what a system prompt has in it when it asks for thinking: SmolLM3, Magistral and Gemma 4."""
_UNLISTED_TAG = re.compile(r"<(?!\|)[\w|:]*(?:think|thought|reason)[\w|:]*>\Z")
OTHER_MARKERS = (CHANNEL, *{*BLOCKS, *BLOCKS.values()} - {THINK, END_THINK})


def has_markers(source: str) -> bool:
    return any(marker in source for marker in (THINK, END_THINK, *OTHER_MARKERS))


def opened_thinking(rendered: str) -> str:
    """The marker that a prompt ends with, if it leaves the model thinking."""
    tag = _UNLISTED_TAG.search(rendered := rendered.rstrip())
    return next(filter(rendered.endswith, (*BLOCKS, STEPS)), tag[0] if tag else "")


def opening_after(prompt_end: str, usual: str) -> str:
    """A user's message may switch thinking on or off, and so overrule the usual answer opening."""
    if opened := opened_thinking(prompt_end):
        closing = closing_of(opened)
        return usual if closing in usual and opened not in usual else closing
    return "" if prompt_end.rstrip().endswith(tuple(BLOCKS.values())) else usual


def answer_opening(source: str, render: Render) -> str:
    asked = render([], True)
    if opened := opened_thinking(asked):
        _, thought, closing = _before_answer(render, reasoning_content=_THOUGHT).partition(_THOUGHT)
        if thought and closing_of(opened) in closing:
            return closing
        return USUAL_CLOSING if opened == THINK else closing_of(opened)
    if not has_markers(source) or asked.rstrip().endswith(tuple(BLOCKS.values())):
        return ""
    before = _before_answer(render)
    if before.startswith(asked) and before[len(asked) :].strip():
        return before[len(asked) :]
    return next(
        (block for cue, block in _EMPTY_BLOCKS.items() if cue in asked and cue in source), ""
    )


def _before_answer(render: Render, **more: str) -> str:
    with suppress(TemplateError):
        answered = render([{"role": "assistant", "content": _ANSWER, **more}], False)
        return answered.rpartition(_ANSWER)[0]
    return ""
