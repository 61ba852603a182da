"""The options of a remote model."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from urllib.parse import urlsplit

from holist.backends.declared import token_price
from holist.backends.providers import Body, Service
from holist.backends.remote.extras import Extras, read_extras
from holist.backends.template_arguments import (
    ENABLE_THINKING,
    template_arguments,
    without_template_arguments,
)
from holist.core.entries import boolean, check_keys, non_negative, whole_number
from holist.core.errors import UsageError
from holist.core.models.endpoint import Limits
from holist.core.models.prices import Price

_COMMON = """base_url api_key_env system thinking_tokens concurrency requests_per_minute
    tokens_per_minute timeout input_price output_price revision images tools structured
    request label""".split()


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
    extras: Extras


def parse_options(
    provider: str,
    service: Service,
    given: Mapping[str, str],
    own: Sequence[str],
    concurrency: int | None,
) -> RemoteOptions:
    """`own` names the options that the provider's function has read."""
    given = {key: value for key, value in given.items() if key not in own}
    if given.keys() & {"api_key", "key", "token"}:
        usual = f"{service.key_variables[0]}, or name another" if service.key_variables else ""
        raise UsageError(
            "A key on the command line would end up in logs. Put it in "
            f"{usual or 'a variable, and name that'} with api_key_env=."
        )
    taken = [ENABLE_THINKING if each == "template" else each for each in service.options]
    known = dict.fromkeys([*_COMMON, *taken, *own])
    check_keys(without_template_arguments(given), known, f"{provider} option")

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
    url = _url(provider, service, given)
    return RemoteOptions(
        url=url,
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
        extras=read_extras(given, _template(provider, service, given, url)),
    )


def _template(provider: str, service: Service, given: Mapping[str, str], url: str) -> Body:
    if not (arguments := template_arguments(given)):
        return {}
    if "template" not in service.options or url == service.url:
        raise UsageError(
            f"{provider} takes no arguments for a chat template. Use effort= for thinking, or put "
            "the provider's own fields in a file named by request=."
        )
    if given.get("chat", "").lower() == "false" or given.get("api") == "responses":
        raise UsageError("A template's arguments go by chat. Remove them, or chat= or api=.")
    if ENABLE_THINKING in arguments and "effort" in given:
        raise UsageError("Give either effort= or enable_thinking=, not both.")
    if service.wire == "ollama" and arguments.keys() != {ENABLE_THINKING}:
        raise UsageError("Of a template's arguments, Ollama takes only enable_thinking=.")
    return arguments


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
    if parts.query.startswith("api-version="):
        raise UsageError(
            f"That address is Azure's. Keep base_url=, and write azure/DEPLOYMENT for {provider}/."
        )
    if parts.username or parts.password or parts.query or parts.fragment:
        raise UsageError(
            "base_url must not hold a password or a query. Put the key in a variable, and name "
            "that with api_key_env=."
        )
    return url.rstrip("/")
