"""Each provider's replies and errors, as its documentation gives them."""

import json
from dataclasses import dataclass

from holist.backends.registry import PROVIDERS
from holist.backends.remote import services

LOGPROB = -0.25
SERVICES = {
    name: each.service("org/m")
    for name, each in PROVIDERS.items()
    if each.service and each.service.__module__ == services.__name__
}
"""The providers that need only an address and a key."""


@dataclass
class Said:
    """A reply, apart from any format. `finish` is stop, length or blocked.

    Each of `calls` is `(name, arguments)` or `(name, arguments, id)`. The arguments are a dict, or
    text as the model wrote it. Log-probabilities cover only the text, as OpenAI's do, unless
    `markup` gives what the model wrote for its calls.
    """

    text: str | None = None
    finish: str = "stop"
    thinking: str = ""
    hidden_thinking: int = 0
    logprobs: bool = True
    prompt_tokens: int = 20
    cached_tokens: int = 0
    output_tokens: int = 3
    calls: tuple | list = ()
    markup: str = ""

    @property
    def tokens(self):
        return list((self.text or "") + self.markup) if self.logprobs else []

    def each_call(self, as_text):
        for place, (name, arguments, *given) in enumerate(self.calls):
            if as_text != isinstance(arguments, str):
                arguments = json.dumps(arguments) if as_text else json.loads(arguments)
            yield name, arguments, given[0] if given else f"call_{place}"


def _entries(said):
    return [
        {"token": token, "logprob": LOGPROB, "bytes": list(token.encode(errors="replace"))}
        | {"top_logprobs": []}
        for token in said.tokens
    ]


def _openai(said, kind, choice):
    finish = "content_filter" if said.finish == "blocked" else said.finish
    finish = "tool_calls" if said.calls and finish == "stop" else finish
    usage = {
        "prompt_tokens": said.prompt_tokens,
        "completion_tokens": said.output_tokens,
        "total_tokens": said.prompt_tokens + said.output_tokens,
        "prompt_tokens_details": {"cached_tokens": said.cached_tokens},
        "completion_tokens_details": {"reasoning_tokens": said.hidden_thinking},
    }
    choices = [{"index": 0, "finish_reason": finish, **choice}]
    heading = {"id": "c", "object": kind, "created": 1, "model": "m"}
    return heading | {"choices": choices, "usage": usage}


def chat(said):
    message = {"role": "assistant", "content": said.text}
    message |= {"reasoning_content": said.thinking} if said.thinking else {}
    if said.calls:
        message["tool_calls"] = [
            {"id": id, "type": "function", "function": {"name": name, "arguments": arguments}}
            for name, arguments, id in said.each_call(as_text=True)
        ]
    logprobs = {"content": _entries(said)} if said.tokens else None
    return _openai(said, "chat.completion", {"message": message, "logprobs": logprobs})


def responses(said):
    output = []
    if said.thinking or said.hidden_thinking:
        summary = [{"type": "summary_text", "text": said.thinking}] if said.thinking else []
        output += [{"type": "reasoning", "id": "rs", "summary": summary, "encrypted_content": "e"}]
    if said.text:
        part = {"type": "output_text", "text": said.text, "annotations": []}
        message = {"type": "message", "id": "msg", "role": "assistant", "status": "completed"}
        output += [message | {"content": [part | {"logprobs": _entries(said)}]}]
    output += [
        {"type": "function_call", "id": f"fc_{id}", "call_id": id, "name": name, "arguments": text}
        for name, text, id in said.each_call(as_text=True)
    ]
    reason = {"length": "max_output_tokens", "blocked": "content_filter"}.get(said.finish)
    return {
        "id": "resp",
        "object": "response",
        "created_at": 1,
        "model": "m",
        "error": None,
        "status": "incomplete" if reason else "completed",
        "incomplete_details": reason and {"reason": reason},
        "output": output,
        "parallel_tool_calls": True,
        "tool_choice": "auto",
        "tools": [],
        "usage": {
            "input_tokens": said.prompt_tokens,
            "input_tokens_details": {"cached_tokens": said.cached_tokens, "cache_write_tokens": 0},
            "output_tokens": said.output_tokens,
            "output_tokens_details": {"reasoning_tokens": said.hidden_thinking},
            "total_tokens": said.prompt_tokens + said.output_tokens,
        },
    }


def completion(said):
    logprobs = [LOGPROB] * len(said.tokens)
    scores = {"tokens": said.tokens, "token_logprobs": logprobs} if said.tokens else None
    return _openai(said, "text_completion", {"text": said.text or "", "logprobs": scores})


def anthropic(said):
    thinking = [{"type": "thinking", "thinking": said.thinking, "signature": "s"}]
    thinks = said.thinking or said.hidden_thinking
    text = [{"type": "text", "text": said.text}]
    reasons = {"stop": "end_turn", "length": "max_tokens", "blocked": "refusal"}
    reasons["stop"] = "tool_use" if said.calls else "end_turn"
    calls = [
        {"type": "tool_use", "id": id, "name": name, "input": arguments}
        for name, arguments, id in said.each_call(as_text=False)
    ]
    return {
        "id": "msg",
        "type": "message",
        "role": "assistant",
        "model": "m",
        "content": (thinking if thinks else []) + (text if said.text else []) + calls,
        "stop_reason": reasons[said.finish],
        "usage": {
            "input_tokens": said.prompt_tokens - said.cached_tokens,
            "cache_read_input_tokens": said.cached_tokens,
            "output_tokens": said.output_tokens,
        },
    }


def google(said):
    parts = [{"text": said.thinking, "thought": True}] if said.thinking else []
    written = [{"text": said.text}] if said.text else []
    calls = [
        {"functionCall": {"name": name, "args": arguments} | ({"id": id} if id else {})}
        for name, arguments, id in said.each_call(as_text=False)
    ]
    if said.thinking and (calls or written):
        (calls or written)[0]["thoughtSignature"] = "c2lnbmVk"
    reasons = {"stop": "STOP", "length": "MAX_TOKENS", "blocked": "SAFETY"}
    candidate = {
        "content": {"role": "model", "parts": parts + written + calls},
        "finishReason": reasons[said.finish],
        "logprobsResult": {
            "chosenCandidates": [{"token": t, "logProbability": LOGPROB} for t in said.tokens]
        },
    }
    usage = {
        "promptTokenCount": said.prompt_tokens,
        "cachedContentTokenCount": said.cached_tokens,
        "candidatesTokenCount": said.output_tokens - said.hidden_thinking,
        "thoughtsTokenCount": said.hidden_thinking,
    }
    return {"candidates": [candidate], "usageMetadata": usage}


def ollama(said):
    message = {"role": "assistant", "content": said.text or "", "thinking": said.thinking}
    if said.calls:
        message["tool_calls"] = [
            {"id": id, "function": {"name": name, "arguments": arguments}}
            for name, arguments, id in said.each_call(as_text=False)
        ]
    return {
        "message": message,
        "response": said.text or "",
        "done": True,
        "done_reason": said.finish,
        "logprobs": _entries(said),
        "prompt_eval_count": said.prompt_tokens,
        "eval_count": said.output_tokens,
    }


def replicate(said):
    metrics = {"input_token_count": said.prompt_tokens, "output_token_count": said.output_tokens}
    return {"status": "succeeded", "output": list(said.text or ""), "metrics": metrics}


def openai_error(message, code=None, kind="invalid_request_error"):
    return {"error": {"message": message, "type": kind, "param": None, "code": code}}


def anthropic_error(message, kind="invalid_request_error", **fields):
    return {"type": "error", "error": {"type": kind, "message": message, **fields}}


def google_error(code, status, message, *details):
    return {"error": {"code": code, "status": status, "message": message, "details": details}}
