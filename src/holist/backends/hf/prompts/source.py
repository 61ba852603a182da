"""A chat template's source, read without transformers, which a finished run does not import."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from jinja2 import TemplateError, meta
from jinja2.sandbox import ImmutableSandboxedEnvironment

from holist.backends.hf.prompts import thinking
from holist.backends.hf.prompts.chat import FIXED_CLOCK
from holist.core.errors import UsageError, first_line, suggestion

_JINJA = ImmutableSandboxedEnvironment(
    trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
)
_TRAINING_TAGS = re.compile(r"{%-?\s*(?:end)?generation\s*-?%}")
"""transformers' own, which write nothing."""


def check_arguments(sources: Sequence[str], arguments: Mapping[str, Any], label: str) -> None:
    try:
        parsed = [_JINJA.parse(_TRAINING_TAGS.sub("", source)) for source in sources]
        read = {name for each in parsed for name in meta.find_undeclared_variables(each)}
    except TemplateError as error:
        raise UsageError(
            f"The chat template of {label} cannot be read ({first_line(error)}). "
            "Give it another with chat_template=FILE."
        ) from error
    if unread := sorted(arguments.keys() - read):
        advice = suggestion(unread[0], read) or "Remove that option."
        raise UsageError(f"The chat template of {label} never reads '{unread[0]}'. {advice}")


def was_misread(source: str, arguments: Mapping[str, Any], system: str = "") -> bool:
    """Whether holist 0.1 stored wrong replies through this template.

    It knew only <think>, looked for it without the system prompt, and put nothing before a scored
    answer but the end of an opened block.
    """
    if any(marker in source for marker in thinking.OTHER_MARKERS):
        return True
    if not re.search("think|thought|reason", source):
        return False

    def render(later: Sequence[dict[str, Any]], ask_for_answer: bool, system: str = "") -> str:
        opening = [{"role": "system", "content": system}] if system else []
        return template.render(
            {"bos_token": "", "eos_token": "", "tools": None, **arguments},
            messages=[*opening, {"role": "user", "content": "?"}, *later],
            add_generation_prompt=ask_for_answer,
        )

    try:
        template = _JINJA.from_string(FIXED_CLOCK + _TRAINING_TAGS.sub("", source))
        opened = thinking.opened_thinking(render([], True))
        # A template may reject a system turn.
        with suppress(TemplateError):
            if thinking.opened_thinking(render([], True, system)) != opened:
                return True
        return thinking.answer_opening(source, render) != (thinking.USUAL_CLOSING if opened else "")
    except Exception:  # A template is a program, and may raise anything.
        return thinking.has_markers(source)
