"""What a server's errors say about tools and schemas, and finding out if it drops the tools."""

import random
import re
from collections.abc import Awaitable, Callable

from holist.backends.remote.calls import bytes_beside_text, offer
from holist.core.models.endpoint import Ask, EndpointError, Fault
from holist.core.models.requests import Generate, Preamble, Prompt, Reply
from holist.core.models.tools import Call, Tool

_USUAL_BYTES_IN_A_TOKEN = 4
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


async def drops_tools(ask: Callable[[Generate], Awaitable[Reply | None]]) -> bool:
    """Whether digits that count in a message do not count in a tool. No cache has seen them."""
    digits = " ".join(random.SystemRandom().choices("0123456789", k=_DIGITS))
    tools = Preamble(tools=(Tool("check", digits),))
    in_tool = await ask(Generate(Prompt(_ASK_FOR_A_CALL, preamble=tools, chat=True), 32))
    if not in_tool or in_tool.calls or not 0 < (in_tool.prompt_tokens or 0) < _DIGITS:
        return False
    in_message = await ask(Generate(Prompt(f"{_ASK_FOR_A_CALL} {digits}", chat=True), 1))
    return bool(in_message and (in_message.prompt_tokens or 0) >= _DIGITS)


def tools_dropped() -> EndpointError:
    return EndpointError(
        Fault.MISCONFIGURED,
        "The server ignores tools: one added nothing to its count of a prompt's tokens. Serve the "
        "model with a chat template that has tools, or add tools=true if the count is wrong.",
    )


def unreadable_call(error: EndpointError, ask: Ask, prompt_bytes: int) -> Reply:
    """An error has no count of tokens, and without one the whole run's cost would be unknown."""
    return Reply(
        calls=(Call("", str(error)),),
        fit=ask.fit,
        prompt_tokens=prompt_bytes // _USUAL_BYTES_IN_A_TOKEN,
        output_tokens=len(str(error)) // _USUAL_BYTES_IN_A_TOKEN,
        notes=("The server could not read some calls, and their tokens are estimated.",),
    )
