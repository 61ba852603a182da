"""The options of a remote model."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import urlsplit

from holist.backends.declared import token_price
from holist.core.entries import boolean, check_keys, non_negative, whole_number
from holist.core.errors import UsageError
from holist.core.models.endpoint import Limits
from holist.core.models.prices import Price

_COMMON = """base_url api_key_env system thinking_tokens concurrency requests_per_minute
    tokens_per_minute timeout input_price output_price revision images tools structured
    label""".split()


@dataclass(frozen=True)
class Service:
    """All that tells one provider from another, apart from its wire format."""

    url: str = ""
    """Empty for a server that users run themselves."""
    url_variable: str = ""
    key_variables: tuple[str, ...] = ()
    options: tuple[str, ...] = ()
    """Those that it takes beside the common ones."""
    thinkers: str = ""
    """A pattern for the names of models that think unless told not to."""
    price_list: str = ""
    """Its name in genai-prices."""
    open_weights: bool = False
    scores_text: bool = False
    concurrency: int = 128
    neutral: tuple[tuple[str, float], ...] = ()
    """Settings that turn off the truncation and penalties that its sampler has by default."""


@dataclass(frozen=True)
class RemoteOptions:
    url: str
    key_variables: tuple[str, ...]
    limits: Limits
    chat: bool
    system: str
    thinking_tokens: int | None
    effort: str
    window: int | None
    revision: str | None
    price: Price | None
    images: bool | None
    """Whether it sees images. None leaves that to the server."""
    tools: bool | None
    """The same for tools."""
    structured: bool
    """Whether it is asked for structured output, where there is a schema."""
    api: str
    """Which of OpenAI's interfaces it is asked by. Empty leaves that to each request."""


def parse_options(
    provider: str, service: Service, given: Mapping[str, str], concurrency: int | None
) -> RemoteOptions:
    if given.keys() & {"api_key", "key", "token"}:
        raise UsageError(
            "A key on the command line would end up in logs. Put it in "
            f"{service.key_variables[0]}, or name another variable with api_key_env=."
        )
    check_keys(given, [*_COMMON, *service.options], f"{provider} option")

    def number(key: str, minimum: int = 1) -> int | None:
        return whole_number(key, given[key], minimum) if key in given else None

    def switch(key: str) -> bool | None:
        return boolean(key, given[key]) if key in given else None

    chat = boolean("chat", given.get("chat", "true"))
    if given.get("system") and not chat:
        raise UsageError("system= needs a chat model. Remove it, or chat=false.")
    if (api := given.get("api", "")) not in ("", "chat", "responses"):
        raise UsageError(f"api must be chat or responses, not '{api}'.")
    if api and not chat:
        raise UsageError("api= needs a chat model. Remove it, or chat=false.")
    timeout = non_negative("timeout", given["timeout"]) if "timeout" in given else None
    if timeout == 0:
        raise UsageError("timeout must be more than 0 seconds.")
    named = given.get("api_key_env")
    ceilings = [ceiling for ceiling in (concurrency, number("concurrency")) if ceiling]
    return RemoteOptions(
        url=_url(provider, service, given),
        key_variables=(named,) if named else service.key_variables,
        limits=Limits(
            min(ceilings, default=service.concurrency),
            number("requests_per_minute"),
            number("tokens_per_minute"),
            timeout,
        ),
        chat=chat,
        system=given.get("system", ""),
        thinking_tokens=number("thinking_tokens", minimum=0),
        effort=given.get("effort", ""),
        window=number("window"),
        revision=given.get("revision"),
        price=token_price(given),
        images=switch("images"),
        tools=switch("tools"),
        structured=switch("structured") is not False,
        api=api,
    )


def _url(provider: str, service: Service, given: Mapping[str, str]) -> str:
    url = given.get("base_url") or os.environ.get(service.url_variable) or service.url
    if not url:
        raise UsageError(
            f"A {provider} model needs its server's address: add ,base_url=http://HOST:PORT"
        )
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    # The address is not quoted, since it may hold a secret.
    if not usable:
        raise UsageError("base_url must be an address such as http://127.0.0.1:8000/v1.")
    if parts.username or parts.password or parts.query or parts.fragment:
        raise UsageError(
            "base_url must not hold a password or a query. Put the key in a variable, and name "
            "that with api_key_env=."
        )
    return url.rstrip("/")
