"""The register of providers, and the hook by which holist's own and plugins' join it."""

import inspect
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

from holist.core.errors import UsageError

REMOTE = "holist.backends.remote.connect"
Body = dict[str, Any]
Signer = Callable[[str, str, bytes], Mapping[str, str]]
"""From a request's method, address and body to the headers that authorise it."""


@dataclass(frozen=True, kw_only=True)
class Service:
    """How one provider's model is reached."""

    wire: str = "openai"
    """The format of its requests and replies."""
    url: str = ""
    """Its address. Empty for a server that users run themselves."""
    url_variable: str = ""
    """The environment variable that may hold another address."""
    key_variables: tuple[str, ...] = ()
    """The environment variables that may hold the key."""
    key_header: str = ""
    """Where the key goes, if not where the format has it. `Authorization` makes it a bearer's."""
    sign: Signer | None = None
    """Used where no key is set. It is called for each request, on one thread, and may block."""
    how_to_sign_in: str = "Sign in"
    route: Callable[[str, Body], tuple[str, Body]] | None = None
    """Changes the format's path and body, where the provider wants them otherwise."""
    options: tuple[str, ...] = ()
    """Which of `effort`, `chat`, `api` and `template` its models take."""
    model: str = ""
    """The model's usual name, where it is asked for by another, such as a deployment's."""
    thinkers: str = ""
    """A pattern for the names of models that think unless told not to."""
    unlimited_thinkers: str = "(?i)grok"
    """A pattern for the names of models whose thinking is not held to the output limit."""
    opens_thinking: bool = False
    """A template may open the thinking, and the server pass it on with no opening marker."""
    thinking_tag: str = ""
    """The element in which it puts the thinking before a reply's text, if not `think`."""
    price_list: str = ""
    """The provider's name in the genai-prices package."""
    open_weights: bool = False
    like_openai: bool = False
    """It has all of OpenAI's own interface, where most servers have only the older parts."""
    scores_text: bool = False
    batches: bool = False
    concurrency: int = 128
    neutral: tuple[tuple[str, float], ...] = ()
    """Settings that turn off the truncation and penalties that its sampler has by default."""


@dataclass(frozen=True)
class Provider:
    description: str
    example: str
    module: str
    """Imported on first use. Its `connect(spec, concurrency)` gives the backend."""
    service: Callable[..., Service] | None = None


PROVIDERS = {
    "hf": Provider(
        "A local model from the Hugging Face hub or a folder.",
        "hf/openai-community/gpt2",
        "holist.backends.hf.backend",
    ),
    "py": Provider(
        "A Python function, such as a whole application, marked with @holist.model.",
        "py/app.py:answer",
        "holist.backends.function",
    ),
}
_F = TypeVar("_F", bound=Callable[..., Service])


def provider(example: str) -> Callable[[_F], _F]:
    """Marks a function from a model's name to the `Service` that answers it.

    `example` is one of its models, as `provider/name`, and gives the provider its name. The
    function's other parameters are options of its models, and are given as text.
    """
    named = re.match(r"([a-z][a-z0-9_-]*)/.", example) if isinstance(example, str) else None
    if not named:
        raise UsageError('Name one of its models, as in @holist.provider("acme/large").')

    def register(function: _F) -> _F:
        taken = PROVIDERS.get(named[1])
        if taken and (not taken.service or taken.service.__module__.startswith("holist.")):
            raise UsageError(f"holist already has a provider named {named[1]}. Rename yours.")
        description = (inspect.getdoc(function) or "A plugin's provider.").partition("\n")[0]
        PROVIDERS[named[1]] = Provider(description, example, REMOTE, function)
        return function

    return register
