"""vLLM and SGLang, which also give the log-probabilities of a prompt's own tokens."""

from abc import abstractmethod
from typing import NamedTuple

from holist.backends.remote.extras import merged
from holist.backends.remote.model import RemoteModel
from holist.backends.remote.openai import OpenAIModel
from holist.backends.remote.raw import is_logprob
from holist.backends.remote.replies import well_formed
from holist.core.models.endpoint import Ask, EndpointError, Fault
from holist.core.models.requests import Reply, Score

_WITHOUT_TEMPLATE = "Options were scored as plain text, without the model's chat template."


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
    async def echo(self, text: str) -> list[Token]:
        body = {"model": self.name, "prompt": text, "echo": True, "logprobs": 1, "max_tokens": 0}
        body = merged(body | {"temperature": 0}, self.options.extras.body)
        reply = await self.http.post("/completions", body)
        logprobs = reply["choices"][0]["logprobs"]
        pairs = zip(logprobs["tokens"], logprobs["token_logprobs"], strict=True)
        return [Token(*pair) for pair in pairs][: reply["usage"]["prompt_tokens"]]


class SglangModel(ScoringModel):
    async def echo(self, text: str) -> list[Token]:
        body = {
            "text": text,
            "sampling_params": {"max_new_tokens": 0, "temperature": 0},
            "return_logprob": True,
            "logprob_start_len": 0,
            "return_text_in_logprobs": True,
        }
        # The native route is beside /v1, not under it.
        reply = await self.http.post("/../generate", merged(body, self.options.extras.body))
        listed = reply["meta_info"]["input_token_logprobs"]
        return [Token(piece or "", logprob, number) for logprob, number, piece in listed]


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
