"""What a server's errors say about tools and schemas, and finding out if it drops the tools."""

import random
import re
from collections.abc import Awaitable, Callable

from holist.backends.remote.calls import bytes_beside_text, offer
from holist.core.models.endpoint import EndpointError, Fault
from holist.core.models.requests import Generate, Preamble, Prompt, Reply
from holist.core.models.tools import Tool

_NO_TOOLS = re.compile(
    r"(?:not|n't|no endpoints found that) support (?:tool|function)"
    r"|\b(?:tools?|tool[ _](?:use|call\w*|choice)|function[ _]call\w*)\W{0,3}"
    r"(?:with \w+ |param\w* )?(?:is |are )?(?:currently )?(?:not (?:supported|enabled)|unsupported)"
    r"|(?:unrecognized|unknown|unsupported|unexpected) [\w ]{0,30}\W{1,4}tools['\"]?(?![\w\[]|\.\w)"
    r"|\btools\W{1,3}extra inputs|enable-auto-tool-choice|requires --jinja",
    re.IGNORECASE,
)
_ABOUT_ONE_TOOL = re.compile(
    r"schema for function|\btools(?:\[|\.)\d|function_?declarations|input_schema", re.IGNORECASE
)
_ABOUT_THE_SCHEMA = re.compile(
    r"response[ _]?(?:format|json_?schema|mime)|(?:text|output_config)\.format|output format"
    r"|json[ _](?:schema|mode)|structured output|grammar|invalid format",
    re.IGNORECASE,
)
_UNREADABLE_CALL = re.compile(
    r"error parsing tool call|failed to call a function|tool call validation failed"
    r"|failed to parse (?:tool call|input at pos)",
    re.IGNORECASE,
)
_DIGITS = 200
"""In the probe. With a space after each, no tokenizer makes fewer tokens of them."""
_ASK_FOR_A_CALL = "Call the tool named check."


def refusal(error: EndpointError, prompt: Prompt) -> EndpointError | None:
    """Such an error may name a field, such as `temperature`, that is no parameter to do without."""
    said = str(error).rstrip(".")
    if prompt.tools and _NO_TOOLS.search(said) and "logprobs" not in said:
        fix = "Use a model and a server that take tools"
        fix = "Use openai/NAME,api=responses" if "/responses" in said else fix
        return EndpointError(Fault.MISCONFIGURED, f"The server refuses tools. {said}. {fix}.")
    if error.fault is not Fault.REJECTED:
        return None
    if prompt.tools and _ABOUT_ONE_TOOL.search(said):
        return error
    if prompt.preamble.schema and _ABOUT_THE_SCHEMA.search(said):
        fix = "Add structured=false to the model, to have it write the JSON unconstrained"
        return EndpointError(Fault.MISCONFIGURED, f"The server refuses the schema. {said}. {fix}.")
    return None


def is_unreadable_call(error: EndpointError) -> bool:
    """Some servers give an error where the model wrote a bad call. That is a wrong answer."""
    return bool(_UNREADABLE_CALL.search(str(error)))


def may_lack_tools(reply: Reply, prompt: Prompt, prompt_bytes: int) -> bool:
    """Whether so few tokens were counted that they could be those of the text alone."""
    text_bytes = prompt_bytes - bytes_beside_text(prompt)
    few = text_bytes / 3 + offer(prompt.tools).size / 6 + 40
    return reply.prompt_tokens is not None and reply.prompt_tokens < few


def probes() -> tuple[Generate, Generate]:
    """Digits that no cache has seen, in a tool and in a message."""
    digits = " ".join(random.SystemRandom().choices("0123456789", k=_DIGITS))
    tools = Preamble(tools=(Tool("check", digits),))
    return (
        Generate(Prompt(_ASK_FOR_A_CALL, preamble=tools, chat=True), 32, limit=32),
        Generate(Prompt(f"{_ASK_FOR_A_CALL} {digits}", chat=True), 1, limit=1),
    )


async def drops_tools(ask: Callable[[Generate], Awaitable[Reply | None]]) -> bool:
    """Whether digits that count in a message do not count in a tool."""
    with_a_tool, with_a_message = probes()
    in_tool = await ask(with_a_tool)
    if not in_tool or in_tool.calls or not 0 < (in_tool.prompt_tokens or 0) < _DIGITS:
        return False
    in_message = await ask(with_a_message)
    return bool(in_message and (in_message.prompt_tokens or 0) >= _DIGITS)


def tools_dropped() -> EndpointError:
    return EndpointError(
        Fault.MISCONFIGURED,
        "The server ignores tools: one added nothing to its count of a prompt's tokens. Serve the "
        "model with a chat template that has tools, or add tools=true if the count is wrong.",
    )
