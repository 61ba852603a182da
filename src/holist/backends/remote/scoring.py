"""vLLM and SGLang, which also give the log-probabilities of a prompt's own tokens."""

import codecs
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from holist.backends.providers import Body
from holist.backends.remote.extras import merged
from holist.backends.remote.model import RemoteModel
from holist.backends.remote.openai import OpenAIModel
from holist.backends.remote.raw import Raw, is_logprob
from holist.backends.remote.replies import well_formed
from holist.core.models.endpoint import Ask, EndpointError, Fault
from holist.core.models.requests import Fit, Generate, Reply, Score

_WITHOUT_TEMPLATE = "Options were scored as plain text, without the model's chat template."
_TEMPERED = (
    "SGLang's log-probabilities are those after the temperature, which moves confidence, unless "
    "the server was started with SGLANG_RETURN_ORIGINAL_LOGPROB=1."
)
_TOKENS_AS_TEXT = {"return_tokens_as_token_ids": False}
"""A vLLM server can be started so that it writes each token as `token_id:123`."""


class Token(NamedTuple):
    text: str
    logprob: float | None
    id: int | None = None


class ScoringModel(OpenAIModel):
    @abstractmethod
    async def echo(self, text: str) -> list[Token]:
        """The text as the server tokenises it. The first token has no log-probability."""

    async def ask(self, ask: Ask) -> Reply:
        request = ask.request
        if not isinstance(request, Score):
            return await super().ask(ask)
        if request.prompt.images:
            raise EndpointError(Fault.REJECTED, "The server cannot score text after an image.")
        context = self.plain_text(request.prompt, None)
        whole = context + request.continuation + ("\n" if request.complete else "")
        context = context.rstrip(" ")
        try:
            with well_formed():
                tokens = await self.echo(whole)
                start = _start_by_text(tokens, whole[len(context) :]) if context else 1
                if start is None:
                    start = _shared(await self.echo(context), tokens)
        except EndpointError as error:
            # Scoring has no parameter that it could do without.
            raise RemoteModel.reconsider(self, error, frozenset(self.optional)) from None
        scored = tokens[max(start, 1) :]
        if not scored or not all(is_logprob(token.logprob) for token in scored):
            raise EndpointError(Fault.REJECTED, "The server did not score the text's tokens.")
        return Reply(
            logprobs=tuple(min(token.logprob or 0.0, 0.0) for token in scored),
            prompt_tokens=len(tokens),
            output_tokens=0,
            notes=(_WITHOUT_TEMPLATE,) if self.options.chat else (),
        )


class VllmModel(ScoringModel):
    def encode(self, request: Generate, fit: Fit | None) -> tuple[str, Body]:
        path, body = super().encode(request, fit)
        return path, body | _TOKENS_AS_TEXT

    async def echo(self, text: str) -> list[Token]:
        body = {"model": self.name, "prompt": text, "echo": True, "logprobs": 1, "max_tokens": 0}
        body = merged(body | {"temperature": 0} | _TOKENS_AS_TEXT, self.options.extras.body)
        reply = await self.http.post("/completions", body)
        logprobs = reply["choices"][0]["logprobs"]
        pairs = zip(logprobs["tokens"], logprobs["token_logprobs"], strict=True)
        return [Token(*pair) for pair in pairs][: reply["usage"]["prompt_tokens"]]


class SglangModel(ScoringModel):
    _base_name: str | None = None

    def decode(self, body: Any, request: Generate) -> Raw:
        raw = super().decode(body, request)
        raw.tokens = _as_in_text(raw.tokens, raw.text)
        return raw

    async def echo(self, text: str) -> list[Token]:
        body = {
            "text": text,
            "sampling_params": {"max_new_tokens": 0, "temperature": 0},
            "return_logprob": True,
            "logprob_start_len": 0,
            "return_text_in_logprobs": True,
        }
        if adapter := await self._adapter():
            body["lora_path"] = adapter
        # The native route is beside /v1, not under it.
        reply = await self.http.post("/../generate", merged(body, self.options.extras.body))
        listed = reply["meta_info"]["input_token_logprobs"]
        return [Token(piece or "", logprob, number) for logprob, number, piece in listed]

    async def _adapter(self) -> str:
        """Only the routes under /v1 read BASE:ADAPTER. The base's own name may hold a colon."""
        if ":" not in self.name:
            return ""
        if self._base_name is None:
            self._base_name = (await self.http.get("/models"))["data"][0]["id"]
        if f"{self.name}:".startswith(f"{self._base_name}:"):
            return self.name[len(self._base_name) + 1 :]
        return self.name.partition(":")[2]

    def _notes(self, request: Generate, raw: Raw, refused: frozenset[str]) -> Iterator[str]:
        yield from super()._notes(request, raw, refused)
        if raw.logprobs and request.temperature not in (0, 1):
            yield _TEMPERED


def _as_in_text(tokens: Sequence[str], text: str) -> Sequence[str]:
    """SGLang decodes each token alone. A SentencePiece token then loses its leading space, and on
    the completions route, part of a character is written as Latin-1."""
    if "".join(tokens).startswith(text):
        return tokens
    whole, position, pieces = text.encode(errors="replace"), 0, []
    decode = codecs.getincrementaldecoder("utf-8")("replace").decode
    for token in tokens:
        if position == len(whole):
            break
        alone = token.encode(errors="replace")
        forms = filter(None, (alone, b" " + alone, token.encode("latin-1", "replace")))
        form = next((each for each in forms if whole.startswith(each, position)), None)
        if form is None and token:
            return tokens
        position += len(form or b"")
        pieces.append(decode(form or b""))
    return [*pieces, *tokens[len(pieces) :]]


def _start_by_text(tokens: list[Token], ending: str) -> int | None:
    """Where the tokens that spell the ending start. One that spans the join is among them.

    None if their texts cannot tell, as when a token holds part of a character.
    """
    spelt = ""
    for position in reversed(range(len(tokens))):
        spelt = tokens[position].text + spelt
        if len(spelt) >= len(ending):
            return position if ending.isascii() and spelt.endswith(ending) else None
    return None


def _shared(context: list[Token], whole: list[Token]) -> int:
    pairs = enumerate(zip(context, whole, strict=False))
    return next((i for i, (a, b) in pairs if (a.text, a.id) != (b.text, b.id)), len(context))
