"""HELM's requests and results as holist's, without the figures that only look like measurements."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import accumulate, product, takewhile

from holist.core.adaptation import Method
from holist.core.models.messages import Message
from holist.core.models.requests import (
    Finish,
    Fit,
    Generate,
    Prompt,
    Reply,
    Score,
    Window,
)
from holist.importing.base import Exchange, prompt_around
from holist.importing.helm.files import HelmRun, Json

SCORES_OPTIONS = (Method.SEPARATE, Method.CALIBRATED)
_MOSTLY = 0.95
_BYTES = "bytes:"
_MOST_SENTENCES = 4


class Translator:
    def __init__(self, run: HelmRun, method: Method) -> None:
        self._method = method
        states = run.all_states()
        self.real_logprobs = _real_logprobs(states, method)
        results = [state["result"] for state in states if state["result"].get("request_time")]
        self._first: Json = min(results, key=lambda r: r.get("request_datetime") or 0, default={})

    def exchanges(self, states: Sequence[Json], scores: Mapping[str, float]) -> list[Exchange]:
        for state in states:
            if not (state["result"]["success"] and state["result"]["completions"]):
                return [(Generate(_prompt(state), 0), _unanswered(state["result"]))]
        if self._method is Method.LANGUAGE_MODELING:
            return list(map(self._window, states))
        if self._method in SCORES_OPTIONS:
            return self._options(states, scores)
        return [each for state in states for each in self._generated(state, scores)]

    def _reply(self, state: Json) -> Reply:
        latency = self._latency(state["result"])
        return Reply(latency=latency, fit=Fit(0) if state.get("prompt_truncated") else None)

    def _scored(self, state: Json, context: int) -> Reply:
        tokens = _tokens(state)
        logprobs = _logprobs(tokens[context:])
        return replace(
            self._reply(state), logprobs=logprobs, prompt_tokens=len(tokens), output_tokens=0
        )

    def _latency(self, result: Json) -> float | None:
        """The first request loads the model, and those that begin meanwhile wait for it."""
        if not result.get("request_time") or result.get("batch_size") or result is self._first:
            return None
        if began := self._first.get("request_datetime"):
            # HELM keeps starting times in whole seconds.
            loaded = began + math.floor(self._first["request_time"])
            if (result.get("request_datetime") or 0) < loaded:
                return None
        return float(result["request_time"])

    def _generated(self, state: Json, scores: Mapping[str, float]) -> list[Exchange]:
        asked, prompt = state["request"], _prompt(state)
        limit, stop = asked["max_tokens"], tuple(asked["stop_sequences"])
        completions = sorted(state["result"]["completions"], key=lambda each: -each["logprob"])
        size = scores.get("num_prompt_tokens")
        exchanges: list[Exchange] = []
        for seed, completion in enumerate(completions):
            tokens = completion["tokens"]
            spelling = tuple(token["text"] for token in tokens)
            # A local model's tokens run on past the stop at which its text was cut.
            spelt = "".join(spelling)
            stopped = any(each in spelt for each in stop)
            reason = (completion.get("finish_reason") or {}).get("reason")
            ran_out = reason == "length" if reason else len(tokens) >= limit
            usable = self.real_logprobs and spelt.startswith(completion["text"])
            reply = replace(
                self._reply(state),
                text=completion["text"],
                finish=Finish.LENGTH if ran_out and not stopped else Finish.STOP,
                thinking=(completion.get("thinking") or {}).get("text") or "",
                tokens=spelling if usable else (),
                logprobs=_logprobs(tokens) if usable else None,
                prompt_tokens=None if size is None else round(size),
                output_tokens=len(tokens) if tokens or not completion["text"] else None,
            )
            if len(completions) > 1:
                # The time is that of all the samples together.
                reply = replace(reply, latency=None)
            exchanges.append((Generate(prompt, limit, asked["temperature"], stop, seed), reply))
        return exchanges

    def _window(self, state: Json) -> Exchange:
        tokens, context = _tokens(state), state["num_conditioning_tokens"]
        text = b"".join(_bytes(token["text"]) for token in tokens[context:])
        # HELM keeps no token ids. A stray byte becomes one character, so the size is kept.
        spelt = text.decode(errors="surrogateescape").encode(errors="replace").decode()
        return Window((), context, spelt), self._scored(state, context)

    def _options(self, states: Sequence[Json], scores: Mapping[str, float]) -> list[Exchange]:
        exchanges: list[Exchange] = []
        for mode in ("original", "calibration"):
            rivals = [each for each in states if each.get("request_mode", "original") == mode]
            rivals.sort(key=lambda state: state["reference_index"])
            context = _context_tokens(rivals) if rivals else 0
            for state in rivals:
                option = _option(state)
                before = state["request"]["prompt"].removesuffix(option)
                exchanges.append((Score(Prompt(before), option), self._scored(state, context)))
        if not states[0]["instance"]["input"]["text"] and "max_prob" in scores:
            return _with_helms_lengths(exchanges, scores["max_prob"])
        return exchanges


def _real_logprobs(states: Sequence[Json], method: Method) -> bool:
    """HELM's local client reads them after scaling by the temperature, which makes every greedy
    token certain, and its chat clients write 0 where the provider gives none."""
    generates = method not in (*SCORES_OPTIONS, Method.LANGUAGE_MODELING)
    if generates and any(state["request"]["temperature"] not in (0, 1) for state in states):
        return False
    completions = (each for state in states for each in state["result"]["completions"])
    zeros = [token["logprob"] == 0 for each in completions for token in each["tokens"]]
    return sum(zeros) < _MOSTLY * len(zeros)


def _prompt(state: Json) -> Prompt:
    request = state["request"]
    if messages := request.get("messages"):
        *history, last = (Message(each["role"], each["content"]) for each in messages)
        return Prompt(last.text, chat=True, history=tuple(history))
    text = request["prompt"] or text_of(request.get("multimodal_prompt"))
    return prompt_around(state["instance"]["input"]["text"], text)


def text_of(multimedia: Json | None) -> str:
    objects = (multimedia or {}).get("media_objects", ())
    return "\n".join(each.get("text") or f"[{each['content_type']}]" for each in objects)


def _unanswered(result: Json) -> Reply:
    """HELM carries on after a filter's refusal, which it marks as not fatal."""
    blocked = (result.get("error_flags") or {}).get("is_fatal") is False
    error = result.get("error") or "HELM got no reply."
    return Reply(finish=Finish.BLOCKED if blocked else Finish.FAILED, error=error)


def _tokens(state: Json) -> list[Json]:
    tokens: list[Json] = state["result"]["completions"][0]["tokens"]
    return tokens


def _logprobs(tokens: Sequence[Json]) -> tuple[float, ...]:
    return tuple(float(token["logprob"]) for token in tokens)


def _bytes(token: str) -> bytes:
    if token.startswith(_BYTES):
        return token.removeprefix(_BYTES).encode().decode("unicode_escape").encode("latin-1")
    return token.encode(errors="replace")


def _option(state: Json) -> str:
    text: str = state["instance"]["references"][state["reference_index"]]["output"]["text"]
    return f" {text}" if state["request"]["prompt"].endswith(f" {text}") else text


def _context_tokens(rivals: Sequence[Json]) -> int:
    """How many tokens come before the option. One that its tokens spell tells for them all."""
    spellings = [[token["text"] for token in _tokens(state)] for state in rivals]
    for state, spelling in zip(rivals, spellings, strict=True):
        endings = list(accumulate(reversed(spelling), lambda after, token: token + after))
        if _option(state) in endings:
            return len(spelling) - 1 - endings.index(_option(state))
    shared = takewhile(lambda tokens: len(set(tokens)) == 1, zip(*spellings, strict=False))
    return min(len(list(shared)), min(map(len, spellings)) - 1)


def _with_helms_lengths(exchanges: list[Exchange], max_prob: float) -> list[Exchange]:
    """HELM divides a whole sentence by its length after a space, which it does not record. It is
    within a few tokens of the length without one, and the recorded probability tells which."""
    sentences = [reply.logprobs or () for _, reply in exchanges]
    if len(sentences) > _MOST_SENTENCES:
        return exchanges

    def error(counts: Sequence[int]) -> float:
        means = [sum(each[-n:]) / n for each, n in zip(sentences, counts, strict=True)]
        return round(abs(1 / sum(math.exp(mean - max(means)) for mean in means) - max_prob), 9)

    nearby = [[max(len(each) + step, 1) for step in (0, -1, 1, -2, 2, -3)] for each in sentences]
    pairs = zip(exchanges, min(product(*nearby), key=error), strict=True)
    return [(request, replace(reply, spaced_tokens=count)) for (request, reply), count in pairs]
