"""Asking any task of an agent, which may call tools before it answers."""

from dataclasses import replace

from holist.adapters.fallback import as_generation
from holist.core.adaptation import Adaptation, Expects, Method
from holist.core.errors import UsageError
from holist.scenarios.files.spec import Layout
from holist.scenarios.files.tasks import TOOLS
from holist.scenarios.files.tools.offers import runs_tools

_ROOM_FOR_CALLS = 1024
_FIRST = "Use the tools to find what you need."
_THEN = {
    Expects.PHRASE: "When you have the answer, reply with it alone, in a few words.",
    Expects.NUMBER: 'When you have the answer, end with "The answer is <number>."',
    Expects.LABEL: "When you have decided, reply with the label alone.",
    Expects.LETTER: "When you have decided, reply with the option's letter alone.",
    Expects.RECORD: "When you have all the fields, reply with the JSON object alone.",
}


def check_tools_apply(layout: Layout) -> None:
    if not layout.tools:
        return
    if not runs_tools(layout):
        if layout.task != TOOLS.name:
            raise UsageError(
                f"'{layout.tools}' only describes tools, so nothing would run them, and the task "
                f"is {layout.task}. Give --tools FILE.py or mcp:COMMAND, or the expected calls as "
                "the answers, with --task tools."
            )
    elif layout.replies:
        raise UsageError(
            "Recorded replies cannot go on to use tools. Remove --replies, or describe the tools "
            "with --tools FILE.json."
        )
    elif layout.context:
        raise UsageError(
            "An agent's answer may rest on its tools' results, so its faithfulness to --context "
            "would mislead. Name the passages with --input, or remove --tools."
        )


def for_an_agent(adaptation: Adaptation) -> Adaptation:
    """Nothing asks for the answer at once, and nothing can cut a call short."""
    if adaptation.method is Method.LABELS:
        adaptation = as_generation(adaptation)
    closing = _THEN.get(adaptation.expects, adaptation.chat_instructions)
    has_options = adaptation.method is Method.JOINT
    return replace(
        adaptation,
        chat_instructions=closing and f"{_FIRST} {closing}",
        input_suffix=adaptation.input_suffix if has_options else "",
        output_prefix="",
        stop=(),
        max_tokens=max(adaptation.max_tokens, _ROOM_FOR_CALLS),
        chat_max_tokens=max(adaptation.chat_max_tokens, _ROOM_FOR_CALLS),
    )
