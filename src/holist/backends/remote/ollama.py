"""Ollama's native routes. Its OpenAI routes would cut a long prompt short without saying so."""

import json
from collections.abc import Sequence
from typing import Any

from holist.backends.providers import Body
from holist.backends.remote.model import RemoteModel
from holist.backends.remote.openai import chat_tools, read_calls, read_logprobs
from holist.backends.remote.raw import Raw
from holist.backends.template_arguments import ENABLE_THINKING
from holist.core.models.endpoint import EndpointError, Fault
from holist.core.models.images import Image
from holist.core.models.messages import TOOL, Message
from holist.core.models.requests import Finish, Fit, Generate
from holist.data.image_files import in_base64


class OllamaModel(RemoteModel):
    optional = ("logprobs",)
    needs_ids = False

    def normal_url(self, url: str) -> str:
        return url.removesuffix("/v1").removesuffix("/api")

    def encode(self, request: Generate, fit: Fit | None) -> tuple[str, Body]:
        settings: Body = {"num_predict": self.output_limit(request), **self.sampling(request)}
        if self.options.window:
            settings["num_ctx"] = self.options.window
        if stops := self.stops(request, self.refused):
            settings["stop"] = stops
        body: Body = {"model": self.name, "stream": False, "truncate": False, "shift": False}
        body |= {"logprobs": "logprobs" not in self.refused, "options": settings}
        if effort := self.options.effort:
            body["think"] = effort != "none" and effort
        elif template := self.options.extras.template:
            body["think"] = template[ENABLE_THINKING]
        prompt = request.prompt
        if not self.options.chat:
            return "/api/generate", body | {"prompt": self.plain_text(prompt, fit), "raw": True}
        if prompt.tools:
            body["tools"] = chat_tools(prompt)
        if schema := self.schema(prompt):
            body["format"] = json.loads(schema)
        messages = [*self.messages(prompt, fit), *map(_message, self.later(prompt))]
        return "/api/chat", body | {"messages": messages}

    def turn(self, role: str, parts: Sequence[str | Image]) -> Body:
        """Images go in a list. The server puts each where the text has the next `[img]`."""
        text = "".join(part if isinstance(part, str) else "[img]" for part in parts)
        images = [in_base64(part)[1] for part in parts if isinstance(part, Image)]
        return {"role": role, "content": text} | ({"images": images} if images else {})

    def decode(self, body: Any, request: Generate) -> Raw:
        if not body["done"]:
            raise EndpointError(Fault.TRANSIENT, "The server left the reply unfinished.")
        message = body["message"] if self.options.chat else body
        return Raw(
            message["content" if self.options.chat else "response"],
            Finish.LENGTH if body.get("done_reason") == "length" else Finish.STOP,
            message.get("thinking") or "",
            *read_logprobs({"content": body.get("logprobs")}),
            prompt_tokens=body.get("prompt_eval_count"),
            output_tokens=body.get("eval_count"),
            calls=read_calls(message),
            turn={"thinking": message["thinking"]} if message.get("thinking") else None,
        )


def _message(message: Message) -> Body:
    body: Body = {"role": message.role, "content": message.text}
    if message.role == TOOL:
        (call,) = message.calls
        return body | {"tool_name": call.name} | ({"tool_call_id": call.id} if call.id else {})
    if message.calls:
        body["tool_calls"] = [
            {"function": {"name": call.name, "arguments": call.parsed}}
            | ({"id": call.id} if call.id else {})
            for call in message.calls
        ]
    return {**body, **json.loads(message.raw or "{}")}
