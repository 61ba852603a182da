"""OpenAI's Responses interface, used with nothing kept on the server."""

import json
import re
from collections.abc import Iterator
from typing import Any

from holist.backends.providers import Body
from holist.backends.remote.calls import offer, read_call
from holist.backends.remote.openai import OpenAIModel, billed_output, cache_options, read_logprobs
from holist.backends.remote.raw import Raw
from holist.backends.remote.replies import HIDDEN_THINKING
from holist.backends.remote.schemas import for_openai
from holist.core.models.endpoint import EndpointError, Fault
from holist.core.models.messages import TOOL, Message
from holist.core.models.requests import Finish, Fit, Generate, Prompt, Score

_FEWEST_OUTPUT_TOKENS = 16
_NOT_BY_CHAT = re.compile(
    r"only supported in v1/responses|not supported in the v1/chat/completions"
    r"|chatCompletion operation does not work|does not support the '/v1/chat/completions' API"
)
"""As OpenAI, in two ways, Azure and Bedrock word it."""
_INCLUDED = {
    "encrypted_content": "reasoning.encrypted_content",
    "logprobs": "message.output_text.logprobs",
}


class ResponsesModel(OpenAIModel):
    """At OpenAI itself tools go this way, since chat refuses them to a model that is reasoning."""

    optional = ("encrypted_content", *OpenAIModel.optional)

    def _responds(self, prompt: Prompt) -> bool:
        if self.options.api:
            return self.options.api == "responses"
        return "chat" in self.refused or (bool(prompt.tools) and self.like_openai)

    def reconsider(self, error: EndpointError, refused: frozenset[str]) -> EndpointError:
        if "api" in self.service.options and _NOT_BY_CHAT.search(str(error)):
            if "chat" not in refused and not self.options.api:
                return self.do_without(error, "chat")
            error.fault = Fault.MISCONFIGURED
        return super().reconsider(error, refused)

    def output_limit(self, request: Generate | Score) -> int:
        fewest = _FEWEST_OUTPUT_TOKENS if self._responds(request.prompt) else 0
        return max(super().output_limit(request), fewest)

    def encode(self, request: Generate, fit: Fit | None) -> tuple[str, Body]:
        if not self._responds(prompt := request.prompt):
            return super().encode(request, fit)
        later = [item for message in self.later(prompt) for item in _items(message)]
        marked = self.marked_messages(prompt, fit)
        body: Body = {
            "model": self.name,
            "input": [*map(_as_input, marked or self.turns(prompt, fit)), *later],
            "max_output_tokens": self.output_limit(request),
            "store": False,
            "include": [value for name, value in _INCLUDED.items() if name not in self.refused],
            **self.sampling(request, seed=False),
        }
        if marked:
            body |= cache_options(prompt)
        elif system := self.system(prompt):
            body["instructions"] = system
        if self.options.effort:
            body["reasoning"] = {"effort": self.options.effort}
        if prompt.tools:
            # Strict tools would have every optional argument made a required one.
            functions = offer(prompt.tools).functions
            body["tools"] = [{"type": "function", **each, "strict": False} for each in functions]
        if schema := self.schema(prompt):
            body["text"] = {"format": {"type": "json_schema", **for_openai(schema)}}
        return "/responses", body

    def decode(self, body: Any, request: Generate) -> Raw:
        # A batch may have been sent by an earlier run, which had learnt of the other route.
        if "choices" in body:
            return super().decode(body, request)
        if (status := body["status"]) not in ("completed", "incomplete"):
            raise EndpointError(Fault.TRANSIENT, f"The server left the reply {status}.")
        items, usage = body["output"], body.get("usage") or {}
        parts = [part for item in items if item["type"] == "message" for part in item["content"]]
        reasoning = [item for item in items if item["type"] == "reasoning"]
        # llama.cpp calls every reply completed.
        used_all = (usage.get("output_tokens") or 0) >= self.output_limit(request)
        finish = Finish.LENGTH if status == "incomplete" or used_all else Finish.STOP
        filtered = (body.get("incomplete_details") or {}).get("reason") == "content_filter"
        refused = any(part["type"] == "refusal" for part in parts)
        blocked_as = "refusal" if refused else "content_filter" if filtered else None
        cache = usage.get("input_tokens_details") or {}
        return Raw(
            "".join(part.get("text") or part.get("refusal") or "" for part in parts),
            Finish.BLOCKED if blocked_as else finish,
            "\n".join(map(_thought, reasoning)),
            *read_logprobs({"content": [e for part in parts for e in part.get("logprobs") or ()]}),
            prompt_tokens=usage.get("input_tokens"),
            output_tokens=billed_output(usage, "input_tokens", "output_tokens"),
            thinking_tokens=(usage.get("output_tokens_details") or {}).get("reasoning_tokens"),
            cache_read_tokens=cache.get("cached_tokens"),
            cache_write_tokens=cache.get("cache_write_tokens"),
            blocked_as=blocked_as,
            calls=[
                read_call(item["name"], item.get("arguments"), item.get("call_id"))
                for item in items
                if item["type"] == "function_call"
            ],
            turn=list(map(_without_logprobs, items)),
        )


def _as_input(turn: Body) -> Body:
    """From chat's form."""
    if isinstance(turn["content"], str):
        return turn
    content = [
        part | {"type": "input_text"}
        if part["type"] == "text"
        else {"type": "input_image", "image_url": part["image_url"]["url"], "detail": "auto"}
        for part in turn["content"]
    ]
    return turn | {"content": content}


def _items(message: Message) -> Iterator[Body]:
    if message.role == TOOL:
        (call,) = message.calls
        yield {"type": "function_call_output", "call_id": call.id, "output": message.text}
        return
    calls = (
        {
            "type": "function_call",
            "call_id": call.id,
            "name": call.name,
            "arguments": call.arguments,
        }
        for call in message.calls
    )
    if message.raw:
        for item in json.loads(message.raw):
            yield item | next(calls) if item["type"] == "function_call" else item
    elif message.text:
        yield {"role": message.role, "content": message.text}
    yield from calls


def _thought(item: Body) -> str:
    parts = item.get("content") or item.get("summary") or ()
    return "".join(part["text"] for part in parts) or HIDDEN_THINKING


def _without_logprobs(item: Body) -> Body:
    """They are many times the size of the text, and would go back at every later step."""
    if item["type"] != "message":
        return item
    content = [{key: part[key] for key in part if key != "logprobs"} for part in item["content"]]
    return item | {"content": content}
