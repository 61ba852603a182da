"""What a chat template shows of where its model thinks, and of where a final answer begins."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from jinja2 import TemplateError

from holist.text.thinking import BLOCKS, CHANNEL, END_THINK, THINK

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
OTHER_MARKERS = (CHANNEL, *{*BLOCKS, *BLOCKS.values()} - {THINK, END_THINK})


def has_markers(source: str) -> bool:
    return any(marker in source for marker in (THINK, END_THINK, *OTHER_MARKERS))


def opened_thinking(rendered: str) -> str:
    """The marker that a prompt ends with, if it leaves the model thinking."""
    return next(filter(rendered.rstrip().endswith, BLOCKS), "")


def answer_opening(source: str, render: Render) -> str:
    if not has_markers(source):
        return ""
    asked = render([], True)
    if opened := opened_thinking(asked):
        _, thought, closing = _before_answer(render, reasoning_content=_THOUGHT).partition(_THOUGHT)
        if thought and BLOCKS[opened] in closing:
            return closing
        return USUAL_CLOSING if opened == THINK else BLOCKS[opened]
    if asked.rstrip().endswith(tuple(BLOCKS.values())):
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
