"""OpenAI's chat, completions and batch formats, which many other servers speak too."""

import codecs
import json
import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any
from urllib.parse import quote, urlsplit

from holist.backends.providers import Body
from holist.backends.remote.batches import RemoteBatches
from holist.backends.remote.caching import SHORTEST_CACHED, opening_and_question
from holist.backends.remote.calls import offer, read_call
from holist.backends.remote.faults import classify
from holist.backends.remote.model import RemoteModel
from holist.backends.remote.prices import list_prices
from holist.backends.remote.raw import Raw
from holist.backends.remote.refusals import refuses
from holist.backends.remote.replies import count, well_formed
from holist.backends.remote.schemas import for_openai
from holist.core.models.endpoint import Ask, EndpointError, Fault
from holist.core.models.messages import TOOL, Message
from holist.core.models.requests import Finish, Fit, Generate, Prompt
from holist.core.models.tools import Call

_FINISHES = {"length": Finish.LENGTH, "content_filter": Finish.BLOCKED, "refusal": Finish.BLOCKED}
_LIMIT_NAMES = ("max_tokens", "max_completion_tokens")
_SENT_BACK = ("reasoning", "reasoning_content", "reasoning_details", "extra_content")
"""Where compatible servers put the reasoning and signatures that they want to see again."""
_BREAKPOINT = {"prompt_cache_breakpoint": {"mode": "explicit"}}
_NOT_STRICT = (
    "The schema is outside OpenAI's strict subset, in which every field is required. OpenAI takes "
    "such a schema as a guide, and does not hold replies to it."
)


class OpenAIModel(RemoteModel):
    optional: tuple[str, ...] = ("logprobs", "temperature", "seed", "stop", "cache_breakpoints")

    def normal_url(self, url: str) -> str:
        return url if urlsplit(url).path else f"{url}/v1"

    def encode(self, request: Generate, fit: Fit | None) -> tuple[str, Body]:
        body: Body = {"model": self.name, **self.sampling(request)}
        body[self._limit_name(self.refused)] = self.output_limit(request)
        if "logprobs" not in self.refused:
            # llama.cpp gives nothing unless it is asked for at least one alternative.
            body |= {"logprobs": True, "top_logprobs": 1} if self.options.chat else {"logprobs": 1}
        if stops := self.stops(request, self.refused):
            body["stop"] = stops
        if not self.options.chat:
            return "/completions", body | {"prompt": self.plain_text(request.prompt, fit)}
        if self.options.effort:
            body["reasoning_effort"] = self.options.effort
        if template := self.options.extras.template:
            body["chat_template_kwargs"] = template
        prompt = request.prompt
        if prompt.tools:
            body["tools"] = chat_tools(prompt)
        if schema := self.schema(prompt):
            body["response_format"] = {"type": "json_schema", "json_schema": for_openai(schema)}
        if marked := self.marked_messages(prompt, fit):
            body |= cache_options(prompt)
        messages = [*(marked or self.messages(prompt, fit)), *map(_message, self.later(prompt))]
        return "/chat/completions", body | {"messages": messages}

    @cached_property
    def like_openai(self) -> bool:
        at_home = urlsplit(self.url).hostname == urlsplit(self.service.url).hostname
        return self.service.like_openai and at_home

    @cached_property
    def _caches_at_breakpoints(self) -> bool:
        """Such models are those whose writes to the cache cost extra. A new one is likely to."""
        listed = self.service.price_list and list_prices(self.service.price_list, self.usual_name)
        return listed[0]["cache_write"] > listed[0]["input"] if listed else self.like_openai

    def marked_messages(self, prompt: Prompt, fit: Fit | None) -> list[Body] | None:
        """With a breakpoint after a long opening. The model's own would follow the question."""
        parts = opening_and_question(prompt, fit)
        long = parts or len(self.system(prompt)) >= SHORTEST_CACHED
        if not long or "cache_breakpoints" in self.refused or not self._caches_at_breakpoints:
            return None
        messages = self.messages(prompt, fit)
        split = messages[-1] if parts else messages[0]
        split["content"] = [{"type": "text", "text": text} for text in parts or [split["content"]]]
        split["content"][0] |= _BREAKPOINT
        return messages

    def decode(self, body: Any, request: Generate) -> Raw:
        choice, usage = body["choices"][0], body.get("usage") or {}
        reason = choice.get("finish_reason")
        if reason in ("abort", "error"):
            raise EndpointError(Fault.TRANSIENT, f"The server ended the reply with '{reason}'.")
        message = choice["message"] if self.options.chat else {"content": choice["text"]}
        text = message.get("content") or message.get("refusal") or ""
        if isinstance(text, list):
            text = "".join(part.get("text", "") for part in text)
        thinking = message.get("reasoning") or message.get("reasoning_content") or ""
        if tag := self.service.thinking_tag:
            inline, text = _split_thinking(text, tag)
            thinking = thinking or inline
        calls = message.get("tool_calls") or ()
        if not (text or thinking or calls or reason):
            raise EndpointError(Fault.TRANSIENT, "The reply has no text and no finish reason.")
        reason = "refusal" if message.get("refusal") else reason
        finish = _FINISHES.get(reason, Finish.STOP)
        cache = usage.get("prompt_tokens_details") or {}
        output = usage.get("completion_tokens_details") or {}
        return Raw(
            text,
            finish,
            thinking,
            *read_logprobs(choice.get("logprobs") or {}),
            prompt_tokens=usage.get("prompt_tokens"),
            output_tokens=billed_output(usage, "prompt_tokens", "completion_tokens"),
            thinking_tokens=output.get("reasoning_tokens"),
            cache_read_tokens=cache.get("cached_tokens"),
            cache_write_tokens=cache.get("cache_write_tokens"),
            blocked_as=reason if finish is Finish.BLOCKED else None,
            calls=read_calls(message),
            turn=message if any(map(_kept, [message, *calls])) else None,
        )

    def unenforced(self, schema: str) -> str:
        return _NOT_STRICT if self.service.url and not for_openai(schema)["strict"] else ""

    def reconsider(self, error: EndpointError, refused: frozenset[str]) -> EndpointError:
        sent = self._limit_name(refused)
        if refuses(error, rf"\b{sent}\b") and not refused.intersection(_LIMIT_NAMES):
            return self.do_without(error, sent)
        return super().reconsider(error, refused)

    def _limit_name(self, refused: frozenset[str] | set[str]) -> str:
        """OpenAI's newer models need the new name, and older servers ignore it silently."""
        official = self.options.chat and self.like_openai
        first, second = reversed(_LIMIT_NAMES) if official else _LIMIT_NAMES
        return second if first in refused else first


def cache_options(prompt: Prompt) -> Body:
    """A question is written to the cache only in an episode, whose next step will read it."""
    return {} if prompt.tools or prompt.later else {"prompt_cache_options": {"mode": "explicit"}}


def _split_thinking(text: str, tag: str) -> tuple[str, str]:
    blocks = re.match(rf"(?:\s*<{tag}>.*?(?:</{tag}>\s*|\Z))*", text, re.DOTALL)
    end = blocks.end() if blocks else 0
    return re.sub(rf"</?{tag}>", "", text[:end]), text[end:]


def billed_output(usage: Body, prompt: str, output: str) -> int | None:
    """xAI, and Gemini's copy of this format, count thinking in the total alone."""
    written, read, total = (count(usage.get(name)) for name in (output, prompt, "total_tokens"))
    return written if written is None or read is None else max(written, (total or 0) - read)


def chat_tools(prompt: Prompt) -> list[Body]:
    return [{"type": "function", "function": each} for each in offer(prompt.tools).functions]


def read_calls(message: Body) -> list[Call]:
    return [
        read_call(each["function"]["name"], each["function"].get("arguments"), each.get("id"))
        for each in message.get("tool_calls") or ()
    ]


def _message(message: Message) -> Body:
    body: Body = {"role": message.role, "content": message.text}
    if message.role == TOOL:
        return body | {"tool_call_id": message.calls[0].id}
    came = json.loads(message.raw) if message.raw else {}
    if message.calls:
        body["tool_calls"] = [
            {"id": c.id, "type": "function", "function": {"name": c.name, "arguments": c.arguments}}
            for c in message.calls
        ]
        for call, as_it_came in zip(body["tool_calls"], came.get("tool_calls", ()), strict=False):
            call |= _kept(as_it_came)
    return body | _kept(came)


def _kept(part: Body) -> Body:
    return {name: part[name] for name in _SENT_BACK if part.get(name)}


def read_logprobs(logprobs: Body) -> tuple[Sequence[str], Sequence[float]]:
    if "content" not in logprobs:
        return logprobs.get("tokens") or (), logprobs.get("token_logprobs") or ()
    entries = logprobs["content"] or ()
    tokens = [entry["token"] for entry in entries]
    if any(max(entry.get("bytes") or [0]) > 127 for entry in entries):
        # A token may hold part of a character, which only its bytes can show.
        decode = codecs.getincrementaldecoder("utf-8")("replace").decode
        tokens = [decode(bytes(entry.get("bytes") or ())) for entry in entries]
    return tokens, [entry["logprob"] for entry in entries]


class OpenAIBatches(RemoteBatches):
    most_requests = 50_000
    most_bytes = 200 * 10**6

    async def submit(self, asks: Mapping[str, Ask]) -> str:
        lines = [
            {"custom_id": key, "method": "POST", "url": f"/v1{path}", "body": body}
            for key, path, body in self.encoded(asks)
        ]
        http = self.model.http
        file = await http.upload("/files", "batch", "\n".join(map(json.dumps, lines)).encode())
        with well_formed():
            order = {"input_file_id": file["id"], "endpoint": lines[0]["url"]}
            return str((await http.post("/batches", order | {"completion_window": "24h"}))["id"])

    async def results(self, job: str) -> dict[str, Any] | EndpointError | None:
        batch = await self.model.http.get(f"/batches/{quote(job, safe='')}")
        if batch["status"] == "failed":
            errors = (batch.get("errors") or {}).get("data") or ["the job failed"]
            return classify(400, {"error": errors[0]})
        if batch["status"] not in ("completed", "expired", "cancelled"):
            return None
        results = {}
        for file in filter(None, (batch.get("output_file_id"), batch.get("error_file_id"))):
            for line in await self.model.http.get_lines(f"/files/{quote(file, safe='')}/content"):
                response = line.get("response") or {"status_code": 200, "body": line}
                status, body = response["status_code"], response["body"]
                results[line["custom_id"]] = body if status == 200 else classify(status, body)
        return results
