"""Showing how a data file was read, and the first prompt that will be sent."""

import json
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import replace

from holist.core.candidates import Candidate
from holist.core.errors import listed
from holist.core.models.endpoint import Endpoint
from holist.core.models.images import numbered
from holist.core.models.messages import SYSTEM, Message, with_system
from holist.core.models.requests import Prompt, Score, Window
from holist.runner.planning.material import Material
from holist.runner.planning.plan import Plan

_LONGEST_MESSAGE = 1200


def readings(material: Material) -> Iterator[str]:
    """How the file was read, for each template."""
    for each in (material, *material.worded.values()):
        yield from each.target.benchmark.explanation


def previews(
    material: Material, candidates: Sequence[Candidate], plans: Sequence[Plan], whole: bool
) -> Iterator[str]:
    """One for each template, from the plan of the first candidate that has it."""
    first: dict[str | None, tuple[Candidate, Plan]] = {}
    for candidate, plan in zip(candidates, plans, strict=True):
        if plan.items:
            first.setdefault(candidate.own.prompt, (candidate, plan))
    if not material.target.benchmark.explanation or material.target.private:
        return
    for candidate, plan in first.values():
        request = plan.items[0].requests[0]
        if isinstance(request, Window):
            continue
        lines = [f"The first prompt of {candidate.label}:"]
        for message in _messages(request.prompt, candidate):
            text = message.text if whole else _shortened(message.text)
            lines += [f"  {message.role}:"] if message.role else []
            lines.append(textwrap.indent(text, "  | ", lambda line: True))
        lines += _attachments(request.prompt, whole)
        if isinstance(request, Score):
            lines.append("  Each possible answer is put after it, and scored.")
        text = "\n".join(lines)
        yield numbered(text) if request.prompt.images else text


def _messages(prompt: Prompt, candidate: Candidate) -> list[Message]:
    """Text that is sent for the model to continue has no role."""
    info = candidate.model.info
    if not info.capabilities.reads_prompt:
        return [Message("", prompt.input)]
    if not prompt.chat:
        return [Message("", prompt.text())]
    if info.is_function and not info.capabilities.sees_results:
        # It has no parameter for messages, so it gets them as one text.
        return [Message("", "\n\n".join(each.text for each in prompt.messages()))]
    system, turns = [candidate.model_system, prompt.system], replace(prompt, system="").messages()
    if isinstance(candidate.model, Endpoint):
        # Many providers have one place for all system text.
        system += [each.text for each in turns if each.role == SYSTEM]
        turns = [each for each in turns if each.role != SYSTEM]
    return with_system("\n\n".join(filter(None, system)), turns)


def _attachments(prompt: Prompt, whole: bool) -> Iterator[str]:
    """What is sent beside the messages."""
    if prompt.tools:
        yield f"  It comes with the tools {listed([each.name for each in prompt.tools])}."
    for tool in prompt.tools if whole else ():
        yield f"    {json.dumps(tool.to_dict()['function'], ensure_ascii=False)}"
    if prompt.preamble.schema:
        yield "  The schema is also given apart, for structured output."


def _shortened(text: str) -> str:
    hidden, half = len(text) - _LONGEST_MESSAGE, _LONGEST_MESSAGE // 2
    gap = f"[{hidden:,} more characters, which --dry-run shows]"
    return f"{text[:half]} {gap} {text[-half:]}" if hidden > len(gap) else text
