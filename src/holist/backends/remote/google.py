"""Gemini's generateContent."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any
from urllib.parse import quote, urlsplit

from holist.backends.providers import Body
from holist.backends.remote.budgets import LEVELS, thinking_budget
from holist.backends.remote.calls import offer, read_call
from holist.backends.remote.model import RemoteModel
from holist.backends.remote.raw import Raw
from holist.core.models.endpoint import EndpointError, Fault
from holist.core.models.images import Image
from holist.core.models.messages import ASSISTANT, TOOL, Message
from holist.core.models.requests import Finish, Fit, Generate, Prompt
from holist.core.models.tools import Call
from holist.data.image_files import in_base64

_FILTERS = """SAFETY RECITATION BLOCKLIST PROHIBITED_CONTENT SPII ESCALATION LANGUAGE
    MODEL_ARMOR""".split()
_FINISHES = {"MAX_TOKENS": Finish.LENGTH, "CONTINUATION": Finish.LENGTH} | dict.fromkeys(
    _FILTERS, Finish.BLOCKED
)
_NO_LEVELS = re.compile(r"thinking.level is not supported", re.IGNORECASE)
_BAD_CALLS = ("MALFORMED_FUNCTION_CALL", "UNEXPECTED_TOOL_CALL", "TOO_MANY_TOOL_CALLS")
_UNSIGNED = {"functionCall": {}, "thoughtSignature": "skip_thought_signature_validator"}
"""Stands for a call that came with no part. Gemini takes this in place of a signature."""


class GoogleModel(RemoteModel):
    optional = ("logprobs", "temperature", "seed")
    needs_ids = False

    def normal_url(self, url: str) -> str:
        return url if urlsplit(url).path else f"{url}/v1beta"

    def headers(self, key: str) -> dict[str, str]:
        return {"x-goog-api-key": key} if key else {}

    def encode(self, request: Generate, fit: Fit | None) -> tuple[str, Body]:
        config: Body = {"maxOutputTokens": self.output_limit(request), **self.sampling(request)}
        if "top_p" in config:
            config["topP"] = config.pop("top_p")
        if "logprobs" not in self.refused:
            config["responseLogprobs"] = True
        if self.options.effort == "none":
            config["thinkingConfig"] = {"thinkingBudget": 0}
        elif LEVELS in self.refused:
            budget = thinking_budget(self.options.effort, self.options.thinking_tokens)
            config["thinkingConfig"] = {"thinkingBudget": budget}
        elif self.options.effort:
            config["thinkingConfig"] = {"thinkingLevel": self.options.effort.upper()}
        if schema := self.schema(prompt := request.prompt):
            config["responseMimeType"] = "application/json"
            config["responseJsonSchema"] = json.loads(schema)
        contents = self.turns(prompt, fit) + [
            {"role": role, "parts": [part for each in group for part in _parts(each)]}
            for role, group in groupby(self.later(prompt), _role)
        ]
        body: Body = {"contents": contents, "generationConfig": config}
        if prompt.tools:
            declarations = list(map(_declaration, offer(prompt.tools).functions))
            body["tools"] = [{"functionDeclarations": declarations}]
        if system := self.system(prompt):
            body["systemInstruction"] = {"parts": [{"text": system}]}
        return f"/models/{quote(self.name.removeprefix('models/'), safe='')}:generateContent", body

    def reconsider(self, error: EndpointError, refused: frozenset[str]) -> EndpointError:
        if self.options.effort and LEVELS not in refused and _NO_LEVELS.search(str(error)):
            return self.do_without(error, LEVELS)
        return super().reconsider(error, refused)

    def turn(self, role: str, parts: Sequence[str | Image]) -> Body:
        content = [{"text": part} if isinstance(part, str) else self.image(part) for part in parts]
        return {"role": "user" if role == "user" else "model", "parts": content}

    def image(self, image: Image) -> Body:
        kind, data = in_base64(image)
        return {"inlineData": {"mimeType": kind, "data": data}}

    def decode(self, body: Any, request: Generate) -> Raw:
        usage = body.get("usageMetadata") or {}
        thoughts = usage.get("thoughtsTokenCount") or 0
        raw = Raw(
            "",
            Finish.BLOCKED,
            prompt_tokens=usage.get("promptTokenCount"),
            output_tokens=(usage.get("candidatesTokenCount") or 0) + thoughts if usage else None,
            thinking_tokens=thoughts,
            cache_read_tokens=usage.get("cachedContentTokenCount"),
        )
        if reason := (body.get("promptFeedback") or {}).get("blockReason"):
            raw.error, raw.blocked_as = f"The prompt was blocked: {reason}.", reason
            return raw
        candidate = body["candidates"][0]
        reason = candidate.get("finishReason")
        if reason == "PUP_LIMITED_DISABLED":
            # Stored as blocked, it would pass for the model's refusal and never be asked again.
            message = "Google has limited this account under its Prohibited Use Policy."
            raise EndpointError(Fault.MISCONFIGURED, f"{message} Use another, or appeal.")
        raw.blocked_as = reason if reason in _FILTERS else None
        parts = (candidate.get("content") or {}).get("parts") or ()
        raw.text = "".join(part.get("text", "") for part in parts if not part.get("thought"))
        raw.thinking = "".join(part.get("text", "") for part in parts if part.get("thought"))
        raw.finish = _FINISHES.get(reason, Finish.STOP)
        called = [part["functionCall"] for part in parts if "functionCall" in part]
        raw.calls = [read_call(each["name"], each.get("args"), each.get("id")) for each in called]
        if reason in _BAD_CALLS and (prompt := request.prompt).tools:
            raw.calls.append(_bad_call(f"{reason} {candidate.get('finishMessage', '')}", prompt))
            parts = [*parts, _UNSIGNED]
        raw.turn = parts if any("thoughtSignature" in part for part in parts) else None
        if not (raw.text or raw.calls) and reason != "STOP" and reason not in _FINISHES:
            raise EndpointError(Fault.TRANSIENT, f"The reply is empty ({reason}).", billed=True)
        chosen = (candidate.get("logprobsResult") or {}).get("chosenCandidates") or ()
        raw.tokens = [each.get("token", "") for each in chosen]
        # The format leaves out a field that is zero.
        raw.logprobs = [each.get("logProbability", 0.0) for each in chosen]
        return raw


def _declaration(function: Body) -> Body:
    about = {"name": function["name"], "description": function["description"]}
    return about | {"parametersJsonSchema": function["parameters"]}


def _bad_call(message: str, prompt: Prompt) -> Call:
    """The model's fault, so it is an answer: a call whose arguments are not JSON."""
    names = {each["name"] for each in offer(prompt.tools).functions}
    named = next((word for word in re.findall(r"[\w-]+", message) if word in names), "")
    return Call(named, message.strip())


def _role(message: Message) -> str:
    return "model" if message.role == ASSISTANT else "user"


def _parts(message: Message) -> Iterator[Body]:
    if message.role == TOOL:
        response = {"error" if message.is_error else "output": message.text}
        yield {"functionResponse": _named(message.calls[0]) | {"response": response}}
        return
    calls = ({"functionCall": _named(call) | {"args": call.parsed}} for call in message.calls)
    if message.raw:
        for part in json.loads(message.raw):
            yield part | next(calls) if "functionCall" in part else part
    elif message.text:
        yield {"text": message.text}
    yield from calls


def _named(call: Call) -> Body:
    return {"name": call.name} | ({"id": call.id} if call.id else {})
