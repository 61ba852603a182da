"""Anthropic's messages and message batches."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any
from urllib.parse import quote

from holist.backends.providers import Body
from holist.backends.remote.batches import RemoteBatches
from holist.backends.remote.budgets import LEVELS, thinking_budget
from holist.backends.remote.caching import SHORTEST_CACHED, opening_and_question
from holist.backends.remote.calls import offer, read_call
from holist.backends.remote.faults import classify
from holist.backends.remote.model import RemoteModel
from holist.backends.remote.raw import Raw
from holist.backends.remote.refusals import refuses
from holist.backends.remote.replies import HIDDEN_THINKING, well_formed
from holist.backends.remote.schemas import for_anthropic
from holist.core.models.endpoint import Ask, EndpointError, Fault
from holist.core.models.images import Image
from holist.core.models.messages import ASSISTANT, TOOL, USER, Message
from holist.core.models.requests import Finish, Fit, Generate
from holist.data.image_files import in_base64

_VERSION = "2023-06-01"
"""The later version has no temperature, so it could not decode greedily."""
_FINISHES = {
    "max_tokens": Finish.LENGTH,
    "model_context_window_exceeded": Finish.LENGTH,
    "refusal": Finish.BLOCKED,
}
_NOT_ADAPTIVE = re.compile(r"adaptive\W?(?: thinking)? is not supported|Input tag 'adaptive'")
_ADVICE = {
    "greater than `thinking.budget_tokens`": "Set thinking_tokens= to the budget or more",
    "`temperature` and `top_p` cannot both": "Leave out top_p for this model",
}
_CACHED = {"cache_control": {"type": "ephemeral"}}
_PARTLY_ENFORCED = (
    "Anthropic refuses some of the schema's keywords, such as limits on numbers. They were sent as "
    "descriptions, and replies were not held to them."
)


class AnthropicModel(RemoteModel):
    optional = ("temperature",)

    def normal_url(self, url: str) -> str:
        return url.removesuffix("/v1")

    def headers(self, key: str) -> dict[str, str]:
        return {"anthropic-version": _VERSION} | ({"x-api-key": key} if key else {})

    def encode(self, request: Generate, fit: Fit | None) -> tuple[str, Body]:
        prompt = request.prompt
        system, turns = self.system(prompt), self.turns(prompt, fit)
        body: Body = {"model": self.name, "max_tokens": self.output_limit(request)}
        body |= self.sampling(request, seed=False) | {"messages": turns}
        if system:
            long = len(system) >= SHORTEST_CACHED
            body["system"] = [{"type": "text", "text": system, **_CACHED}] if long else system
        if parts := opening_and_question(prompt, fit):
            opening, question = ({"type": "text", "text": part} for part in parts)
            turns[-1]["content"] = [opening | _CACHED, question]
        if self.options.effort == "none":
            body["thinking"] = {"type": "disabled"}
        elif effort := self.options.effort:
            body["thinking"] = {"type": "adaptive"}
            if LEVELS in self.refused:
                budget = thinking_budget(effort, self.options.thinking_tokens)
                body["thinking"] = {"type": "enabled", "budget_tokens": budget}
            if "effort" not in self.refused:
                body["output_config"] = {"effort": effort}
        if prompt.later:
            turns += _later_turns(self.later(prompt))
        if prompt.tools:
            body["tools"] = [
                {
                    "name": f["name"],
                    "description": f["description"],
                    "input_schema": f["parameters"],
                }
                for f in offer(prompt.tools).functions
            ]
        if schema := self.schema(prompt):
            form = {"type": "json_schema", "schema": for_anthropic(schema)[0]}
            body.setdefault("output_config", {})["format"] = form
        return "/v1/messages", body

    def reconsider(self, error: EndpointError, refused: frozenset[str]) -> EndpointError:
        for wording, fix in _ADVICE.items():
            if wording in str(error):
                return EndpointError(Fault.MISCONFIGURED, f"{str(error).rstrip('.')}. {fix}.")
        if self.options.effort not in ("", "none"):
            if LEVELS not in refused and _NOT_ADAPTIVE.search(str(error)):
                return self.do_without(error, LEVELS)
            # Some models take an effort beside their budget, and some only the budget.
            if "effort" not in refused and refuses(error, r"effort parameter|effort: Extra"):
                return self.do_without(error, LEVELS, "effort")
        return super().reconsider(error, refused)

    def unenforced(self, schema: str) -> str:
        return _PARTLY_ENFORCED if for_anthropic(schema)[1] else ""

    def image(self, image: Image) -> Body:
        kind, data = in_base64(image)
        return {"type": "image", "source": {"type": "base64", "media_type": kind, "data": data}}

    def decode(self, body: Any, request: Generate) -> Raw:
        blocks, usage = body["content"], body.get("usage") or {}
        thinking = [block for block in blocks if block["type"].endswith("thinking")]
        read = usage.get("cache_read_input_tokens") or 0
        written = usage.get("cache_creation_input_tokens") or 0
        finish = _FINISHES.get(body["stop_reason"], Finish.STOP)
        refusal = (finish is Finish.BLOCKED and body.get("stop_details")) or {}
        used = [block for block in blocks if block["type"] == "tool_use"]
        calls = [read_call(block["name"], block.get("input"), block.get("id")) for block in used]
        if finish is Finish.LENGTH and calls and blocks[-1] is used[-1]:
            # The server closes a call that was cut off, which would then lack arguments.
            calls[-1] = replace(calls[-1], arguments=calls[-1].arguments.removesuffix("}"))
        return Raw(
            "".join(block["text"] for block in blocks if block["type"] == "text"),
            finish,
            "\n".join(block.get("thinking") or HIDDEN_THINKING for block in thinking),
            prompt_tokens=usage["input_tokens"] + read + written if usage else None,
            output_tokens=usage.get("output_tokens"),
            cache_read_tokens=read,
            cache_write_tokens=written,
            error=refusal.get("explanation"),
            blocked_as=refusal.get("category"),
            calls=calls,
            turn=blocks if thinking else None,
        )


def _later_turns(messages: Sequence[Message]) -> list[Body]:
    """All of a turn's results go in one message. Each step caches what the next will repeat."""
    turns: list[Body] = [
        {"role": role, "content": [block for each in group for block in _blocks(each)]}
        for role, group in groupby(messages, lambda m: ASSISTANT if m.role == ASSISTANT else USER)
    ]
    turns[-1]["content"][-1] |= _CACHED
    return turns


def _blocks(message: Message) -> Iterator[Body]:
    if message.role == TOOL:
        # An error with no content is refused.
        text = message.text or ("Error" if message.is_error else "")
        result = {"type": "tool_result", "tool_use_id": message.calls[0].id, "content": text}
        yield result | {"is_error": message.is_error}
        return
    calls = (
        {"type": "tool_use", "id": call.id, "name": call.name, "input": call.parsed}
        for call in message.calls
    )
    for block in (
        json.loads(message.raw) if message.raw else [{"type": "text", "text": message.text}]
    ):
        if block["type"] == "tool_use":
            yield block | next(calls)
        elif block["type"] != "text" or block["text"].strip():
            yield block
    yield from calls


class AnthropicBatches(RemoteBatches):
    most_requests = 100_000
    most_bytes = 256 * 10**6

    async def submit(self, asks: Mapping[str, Ask]) -> str:
        requests = [{"custom_id": key, "params": body} for key, _, body in self.encoded(asks)]
        batch = await self.model.http.post("/v1/messages/batches", {"requests": requests})
        with well_formed():
            return str(batch["id"])

    async def results(self, job: str) -> dict[str, Any] | None:
        path = f"/v1/messages/batches/{quote(job, safe='')}"
        if (await self.model.http.get(path))["processing_status"] != "ended":
            return None
        results = {}
        # This is where `results_url` points. Building it here keeps the key at the named host.
        for line in await self.model.http.get_lines(f"{path}/results"):
            result = line["result"]
            if result["type"] == "succeeded":
                results[line["custom_id"]] = result["message"]
            elif result["type"] == "errored":
                results[line["custom_id"]] = classify(200, result)
        return results
