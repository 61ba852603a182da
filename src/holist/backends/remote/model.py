"""What all remote models share: an identity, and the steps of one exchange."""

import re
import ssl
import time
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar

from holist.backends.providers import Body, Service
from holist.backends.registry import ModelSpec
from holist.backends.remote import sight, tool_checks
from holist.backends.remote.budgets import LEVELS, budget_note
from holist.backends.remote.calls import bytes_beside_text, later_turns
from holist.backends.remote.credentials import Credentials
from holist.backends.remote.extras import merged
from holist.backends.remote.faults import classify
from holist.backends.remote.http import Http, UntrustedError
from holist.backends.remote.options import RemoteOptions
from holist.backends.remote.prices import list_prices
from holist.backends.remote.probes import Probes
from holist.backends.remote.raw import Raw
from holist.backends.remote.refusals import IN_AN_ERROR, refusal_notes, refuses
from holist.backends.remote.replies import as_reply, told_by, well_formed
from holist.backends.remote.schemas import schema_notes
from holist.backends.template_arguments import ENABLE_THINKING
from holist.core.hashing import digest
from holist.core.models.backend import Capabilities, ModelInfo
from holist.core.models.endpoint import THINKING_TOKENS, Ask, Endpoint, EndpointError, Fault
from holist.core.models.images import Image
from holist.core.models.messages import SYSTEM, Message
from holist.core.models.requests import Finish, Fit, Generate, Prompt, Reply, Score
from holist.data.certificates import trusted_context
from holist.data.image_files import data_url
from holist.text.completions import split_completion

_BYTES_FOR_A_TEMPLATE = 32
"""What a chat template may add to each message."""


class RemoteModel(Endpoint):
    optional: tuple[str, ...] = ()
    """The parameters that can be done without."""
    blind: ClassVar[str] = ""
    """Why this wire format cannot carry images."""
    toolless: ClassVar[str] = ""
    """Why it cannot carry tools. It then cannot carry a schema either."""
    needs_ids: ClassVar[bool] = True
    """Whether a result can name its call only by an id."""

    def __init__(self, spec: ModelSpec, service: Service, options: RemoteOptions) -> None:
        self.name, self.service, self.options = spec.name, service, options
        self.limits, self.refused = options.limits, set()
        self.url = self.normal_url(options.url)
        self._credentials = Credentials(spec.label, self.url, service, options)
        self._http: Http | None = None
        self.usual_name = service.model or spec.name
        named = service.thinkers and re.search(service.thinkers, self.usual_name)
        thinks = options.extras.template.get(ENABLE_THINKING, options.effort or named)
        usual = THINKING_TOKENS if thinks and options.effort != "none" else 0
        self.thinking_is_set = options.thinking_tokens is not None
        self.thinking_tokens = usual if options.thinking_tokens is None else options.thinking_tokens
        self._first_allowance = self.thinking_tokens
        if re.search(service.unlimited_thinkers, self.usual_name):
            self.output_margin = THINKING_TOKENS

        prices = [options.price] if options.price else None
        if not prices and service.price_list:
            elsewhere = self.url if self.url != service.url else ""
            prices = list_prices(service.price_list, self.usual_name, elsewhere)
        self.billed = bool(service.url or prices)
        own_server = not service.url or not self.url.startswith("https:")
        # The check of images is not counted against a cap, so it is only for unpriced servers.
        unknown = options.images is None and self.url != service.url and not prices
        may_drop_tools = options.tools is None and self.url != service.url
        hides_thinking = service.opens_thinking and options.chat
        self._probes = Probes(self._exchange, unknown, may_drop_tools, hides_thinking)
        where = [spec.provider, spec.name, self.url, options.revision]
        how = [options.chat, options.system, self.thinking_tokens, options.effort, options.window]
        how += filter(None, [options.api, options.extras.digest])
        if options.thinking_tokens == usual:
            # The usual allowance may rise, and one that is set may not.
            self.first_identity = digest([*where, *how])
            how.append("set")
        self.info = ModelInfo(
            label=spec.label,
            name=f"{spec.provider}/{spec.name}",
            revision=options.revision,
            identity=digest([*where, *how]),
            capabilities=Capabilities(
                chat=options.chat,
                scores_text=service.scores_text,
                scores_documents=False,
                batches=own_server,
                scores_labels=not options.chat,
                blind=self._why_blind(),
                follows_schemas=options.chat and options.structured and not self.toolless,
            ),
            access=self._access(),
            prices=prices,
            request_digest=options.extras.digest,
        )

    def normal_url(self, url: str) -> str:
        return url

    def headers(self, key: str) -> dict[str, str]:
        return {"Authorization": f"Bearer {key}"} if key else {}

    @abstractmethod
    def encode(self, request: Generate, fit: Fit | None) -> tuple[str, Body]:
        """The path and the body to post."""

    @abstractmethod
    def decode(self, body: Any, request: Generate) -> Raw:
        """May assume that the body is well formed: what it raises otherwise is caught."""

    @property
    def http(self) -> Http:
        if self._http is None:
            headers = self._credentials.fixed_headers(self.headers)
            self._http = Http(self.url, headers, self._credentials, self._trusted)
        return self._http

    @cached_property
    def _trusted(self) -> ssl.SSLContext | None:
        return trusted_context() if self.url.lower().startswith("https:") else None

    def check_key(self) -> None:
        # A bad bundle is refused here, and a good one is not loaded within a request's latency.
        _ = self._trusted
        self._credentials.check()

    def to_send(self, request: Generate, fit: Fit | None) -> tuple[str, Body]:
        """What `encode` gives, with the user's fields and in the provider's own variant."""
        path, body = self.encode(request, fit)
        if own := self.options.extras.body:
            body = merged(body, own)
        return self.service.route(path, body) if self.service.route else (path, body)

    def why_no_tools(self) -> str:
        if self.options.tools is False:
            return "it was given tools=false. Leave it out of this run."
        if not self.options.chat:
            return "tools cannot be sent with chat=false. Remove that option."
        return self.toolless

    async def ask(self, ask: Ask) -> Reply:
        assert isinstance(ask.request, Generate)
        await self._probes.before(ask.request)
        if not self._probes.may_follow(ask.request.prompt):
            return await self._exchange(ask)
        started = time.perf_counter()
        reply = replace(await self._exchange(ask), latency=time.perf_counter() - started)
        return await self._probes.after(ask.request, reply, self.prompt_bytes)

    async def _exchange(self, ask: Ask) -> Reply:
        assert isinstance(ask.request, Generate)
        refused = frozenset(self.refused)
        try:
            body = await self.send(*self.to_send(ask.request, ask.fit))
        except EndpointError as error:
            return self.reply_in(error, ask, refused)
        return self.reply(ask, body, refused)

    def reply_in(
        self, error: EndpointError, ask: Ask, refused: frozenset[str], batched: bool = False
    ) -> Reply:
        """Raises the error, as diagnosed, unless it tells what the model wrote."""
        if reply := told_by(error, self, ask, batched):
            return reply
        raise self.diagnose(error, ask, refused) from None

    async def send(self, path: str, body: Body) -> Any:
        return await self.http.post(path, body)

    def diagnose(self, error: EndpointError, ask: Ask, refused: frozenset[str]) -> EndpointError:
        return tool_checks.refusal(error, ask.request.prompt) or self.reconsider(error, refused)

    def reconsider(self, error: EndpointError, refused: frozenset[str]) -> EndpointError:
        """Drops a parameter that the error turns down. `refused` is what the request lacked."""
        if isinstance(error, UntrustedError):
            return error
        if refusal := sight.refusal_of_images(error):
            return refusal
        message = str(error)
        for name in self.optional:
            if name not in refused and refuses(error, IN_AN_ERROR[name]):
                return self.do_without(error, name)
        if any(refuses(error, rf"\b{re.escape(name)}\b") for name in self.options.extras.body):
            return EndpointError(Fault.MISCONFIGURED, f"{message.rstrip('.')}. Check request=.")
        if refuses(error, r"parameter|argument|\bfield|effort|thinking|max_\w*tokens|top_?p"):
            error.fault = Fault.MISCONFIGURED
        if error.fault is Fault.MISCONFIGURED:
            about_key = error.status in (401, 403) or re.search("API.key", message, re.IGNORECASE)
            fix = self._credentials.source if about_key else "the model's name and options"
            return EndpointError(error.fault, f"{message.rstrip('.')}. Check {fix}.")
        return error

    def do_without(self, error: EndpointError, *names: str) -> EndpointError:
        self.refused.update(names)
        return EndpointError(Fault.ADAPTED, str(error))

    def reply(self, ask: Ask, body: Any, refused: frozenset[str], batched: bool = False) -> Reply:
        assert isinstance(ask.request, Generate)
        if isinstance(body, dict) and body.get("error"):
            return self.reply_in(classify(200, body), ask, refused, batched)
        prompt = ask.request.prompt
        with well_formed():
            raw = self.decode(body, ask.request)
            # The text may have come in pieces, in none of which the key could be seen.
            raw.text = self._credentials.without_key(raw.text)
            completion = split_completion(raw.text, ask.request.stop)
            stopped_early = completion.still_thinking and raw.finish is Finish.STOP
            if stopped_early and self.stops(ask.request, refused):
                self.refused.add("stop")
                raise EndpointError(Fault.ADAPTED, "A stop ended the thinking.", billed=True)
            notes = [*self._served_by(body), *self._notes(ask.request, raw, refused)]
            sent = self.schema(prompt)
            if prompt.preamble.schema:
                notes += schema_notes(sent, sent and self.unenforced(sent), raw, completion.answer)
            return as_reply(ask, raw, completion, notes, self.options.chat, bool(sent), batched)

    def schema(self, prompt: Prompt) -> str:
        """The one to send. Servers of open models apply it to the whole reply, calls and all."""
        hosted = self.url == self.service.url and not self.service.open_weights
        return prompt.preamble.schema if hosted or not prompt.tools else ""

    def unenforced(self, schema: str) -> str:
        """A note, if the provider is known not to hold replies to all of the schema."""
        return ""

    def stops(self, request: Generate, refused: frozenset[str] | set[str]) -> list[str]:
        """Those for the server. It would fire them inside thinking, and a chat model needs none."""
        unwanted = self.options.chat or self._first_allowance or "stop" in refused
        return [] if unwanted else list(request.stop[:4])

    def sampling(self, request: Generate, seed: bool = True) -> Body:
        settings: Body = {"temperature": request.temperature, **dict(self.service.neutral)}
        if request.top_p is not None:
            settings["top_p"] = request.top_p
        if seed and request.temperature:
            settings["seed"] = request.seed % 2**31
        return {name: value for name, value in settings.items() if name not in self.refused}

    def system(self, prompt: Prompt) -> str:
        earlier = [each.text for each in prompt.history if each.role == SYSTEM]
        return "\n\n".join(filter(None, [self.options.system, prompt.system, *earlier]))

    def turns(self, prompt: Prompt, fit: Fit | None) -> list[Body]:
        """The conversation, without its system text."""
        turns = prompt.turns(prompt.text(fit))
        return [self.turn(role, parts) for role, parts in turns if role != "system"]

    def later(self, prompt: Prompt) -> list[Message]:
        return list(later_turns(prompt, self.needs_ids)) if prompt.later else []

    def turn(self, role: str, parts: Sequence[str | Image]) -> Body:
        if len(parts) == 1 and isinstance(parts[0], str):
            return {"role": role, "content": parts[0]}
        content = [
            {"type": "text", "text": part} if isinstance(part, str) else self.image(part)
            for part in parts
        ]
        return {"role": role, "content": content}

    def image(self, image: Image) -> Body:
        return {"type": "image_url", "image_url": {"url": data_url(image)}}

    def messages(self, prompt: Prompt, fit: Fit | None) -> list[Body]:
        system = self.system(prompt)
        opening = [{"role": "system", "content": system}] if system else []
        return opening + self.turns(prompt, fit)

    def plain_text(self, prompt: Prompt, fit: Fit | None, system: bool = True) -> str:
        """For a route that has no roles."""
        earlier = [f"{each.role}: {each.text}" for each in prompt.history if each.role != SYSTEM]
        before = filter(None, [self.system(prompt) if system else "", *earlier])
        return "\n\n".join([*before, prompt.text(fit)])

    def checks(self, request: Generate | Score) -> Sequence[Generate]:
        return self._probes.possible(request.prompt)

    def take_checked(self) -> Sequence[Reply]:
        return self._probes.take_replies()

    def prompt_bytes(self, request: Generate | Score) -> int:
        text = self.plain_text(request.prompt, None)
        text += request.continuation if isinstance(request, Score) else ""
        framing = _BYTES_FOR_A_TEMPLATE * (len(request.prompt.history) + 1)
        framing += self.options.extras.size
        return len(text.encode(errors="replace")) + framing + bytes_beside_text(request.prompt)

    def image_tokens(self, request: Generate | Score, at_most: bool = False) -> int:
        return sum(sight.tokens_for(i, self.usual_name, at_most) for i in request.prompt.images)

    async def close(self) -> None:
        if self._http:
            await self._http.close()
            self._http = None

    def _notes(self, request: Generate, raw: Raw, refused: frozenset[str]) -> Iterator[str]:
        yield from refusal_notes(refused)
        if LEVELS in refused:
            yield budget_note(self.options.effort, self.options.thinking_tokens)
        if raw.blocked_as:
            yield f"The provider blocked replies as {raw.blocked_as!s:.100}."
        if self.thinking_tokens > self._first_allowance:
            yield f"The model was seen to think, and given {THINKING_TOKENS:,} tokens more."
        if request.limit == self.least_limit:
            yield f"Its thinking needed more room, so the limit rose to {self.least_limit:,}."

    def _served_by(self, body: Body) -> list[str]:
        """A name may stand for one snapshot today and another tomorrow."""
        served = body.get("modelVersion") or body.get("model")
        differs = isinstance(served, str) and served and served != self.name
        return [f"The server answered as {served!s:.100}."] if differs else []

    def _why_blind(self) -> str:
        if self.options.images is False:
            return "this model was given images=false"
        return self.blind if self.options.chat else "images cannot be sent with chat=false"

    def _access(self) -> str | None:
        if self.service.open_weights:
            return "open"
        return "limited" if self.url == self.service.url else None
