"""Gemini's generateContent."""

from collections.abc import Sequence
from typing import Any
from urllib.parse import quote, urlsplit

from holist.backends.remote.model import Body, Raw, RemoteModel
from holist.core.models.endpoint import EndpointError, Fault
from holist.core.models.images import Image
from holist.core.models.requests import Finish, Fit, Generate, Prompt
from holist.data.image_files import in_base64

_FILTERS = ("SAFETY", "RECITATION", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII")
_FINISHES = {"MAX_TOKENS": Finish.LENGTH, "CONTINUATION": Finish.LENGTH} | dict.fromkeys(
    _FILTERS, Finish.BLOCKED
)


class GoogleModel(RemoteModel):
    optional = ("logprobs", "temperature", "seed")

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
        elif self.options.effort:
            config["thinkingConfig"] = {"thinkingLevel": self.options.effort.upper()}
        body: Body = {"contents": self.turns(request.prompt, fit), "generationConfig": config}
        if system := self.system(request.prompt):
            body["systemInstruction"] = {"parts": [{"text": system}]}
        return f"/models/{quote(self.name.removeprefix('models/'), safe='')}:generateContent", body

    def turn(self, role: str, parts: Sequence[str | Image]) -> Body:
        content = [{"text": part} if isinstance(part, str) else self.image(part) for part in parts]
        return {"role": "user" if role == "user" else "model", "parts": content}

    def image(self, image: Image) -> Body:
        kind, data = in_base64(image)
        return {"inlineData": {"mimeType": kind, "data": data}}

    def decode(self, body: Any, prompt: Prompt) -> Raw:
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
            raw.error = f"The prompt was blocked: {reason}."
            return raw
        candidate = body["candidates"][0]
        reason = candidate.get("finishReason")
        parts = (candidate.get("content") or {}).get("parts") or ()
        raw.text = "".join(part.get("text", "") for part in parts if not part.get("thought"))
        raw.thinking = "".join(part.get("text", "") for part in parts if part.get("thought"))
        raw.finish = _FINISHES.get(reason, Finish.STOP)
        if not raw.text and reason != "STOP" and reason not in _FINISHES:
            raise EndpointError(Fault.TRANSIENT, f"The reply is empty ({reason}).", billed=True)
        chosen = (candidate.get("logprobsResult") or {}).get("chosenCandidates") or ()
        raw.tokens = [each.get("token", "") for each in chosen]
        # The format leaves out a field that is zero.
        raw.logprobs = [each.get("logProbability", 0.0) for each in chosen]
        return raw
