"""What a user adds to each request: a file's fields and headers, and a template's arguments."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from string import Template
from typing import Annotated

from pydantic import Field, JsonValue

from holist.backends.providers import Body
from holist.core.errors import UsageError
from holist.core.hashing import digest
from holist.data.tomlfile import Strict, read_json, read_toml

_GROUPS = "generationconfig options input samplingparams extrabody text outputconfig".split()
"""Objects in which one format or another keeps its settings."""
_REFUSED = {
    name: reason
    for names, reason in {
        """model models version messages prompt input text contents suffix conversation stream
        previousresponseid cachedcontent streamoptions background echo raw logprobs toplogprobs
        responselogprobs include truncate truncation truncateprompttokens shift""": (
            "It is holist's to set"
        ),
        """maxtokens maxcompletiontokens maxoutputtokens maxnewtokens numpredict npredict""": (
            "The cost cap rests on holist's own limit: use --max-tokens or thinking_tokens="
        ),
        "n ncmpl bestof candidatecount numreturnsequences": "Use --samples",
        "temperature topp": "Use temperature= and top_p=",
        "seed": "Use --seed, from which each sample gets its own",
        "stop stopsequences": "holist applies a scenario's stop strings itself",
        "system systemprompt systeminstruction instructions": "Use system=",
        "tools functions": "Use --tools",
        "responseformat format responseschema responsejsonschema": "Use --schema",
        "websearchoptions searchparameters mcpservers plugins prediction": (
            "It is billed apart from the tokens, where the cost cap cannot see it"
        ),
    }.items()
    for name in names.split()
}
_LEFT_TO_OPTIONS = {
    "effort": "reasoningeffort reasoning thinking think thinkingconfig effort".split(),
    "enable_thinking": ["think"],
    "window": ["numctx"],
}
_OTHER_PRICES = ("servicetier", "speed", "inferencegeo")
_OWN_HEADERS = ("host", "content-type", "content-length", "transfer-encoding")


class _RequestFile(Strict):
    body: Annotated[dict[str, JsonValue], Field(default_factory=dict)]
    headers: Annotated[dict[str, str], Field(default_factory=dict)]


@dataclass(frozen=True)
class Extras:
    body: Body = field(default_factory=dict)
    headers: Mapping[str, str] = field(default_factory=dict)
    """As written, with `${VARIABLE}` for what comes from the environment."""
    template: Body = field(default_factory=dict)

    @property
    def digest(self) -> str:
        """Empty if there are none. A header can change replies, as by choosing a route."""
        parts = [self.body, self.headers, self.template]
        return digest(parts, 16) if any(parts) else ""

    @cached_property
    def size(self) -> int:
        """The most bytes that they could add to a prompt."""
        return sum(len(json.dumps(each)) for each in (self.body, self.template) if each)

    def variables(self) -> dict[str, str]:
        names = (n for text in self.headers.values() for n in Template(text).get_identifiers())
        return {name: os.environ.get(name, "").strip() for name in names}

    def filled_headers(self) -> dict[str, str]:
        values = self.variables()
        for name, value in values.items():
            if not (value and value.isascii() and value.isprintable()):
                raise UsageError(f"A header in request= needs {name}. Set it to a line of ASCII.")
        return {name: Template(text).substitute(values) for name, text in self.headers.items()}


def read_extras(given: Mapping[str, str], template: Body) -> Extras:
    if "request" not in given:
        return Extras(template=template)
    path = Path(given["request"]).expanduser()
    read = {".json": read_json, ".toml": read_toml}.get(path.suffix.lower())
    if not read:
        raise UsageError("request= names a .json or .toml file, with a body and headers.")
    file = read(path, _RequestFile)
    if not (file.body or file.headers):
        raise UsageError(f"{path} has no body and no headers. Write some, or remove request=.")
    for place, name in _settings(file.body):
        if reason := _why_refused(name, given):
            raise UsageError(f"{path}: remove {place} from the body. {reason}.")
    if template and "chat_template_kwargs" in file.body:
        raise UsageError(f"{path}: give a template's arguments here or as options, not both.")
    for name, text in file.headers.items():
        # Neither is quoted, since a secret may have been written in either place.
        if not re.fullmatch(r"[\w-]+", name, re.ASCII) or name.lower() in _OWN_HEADERS:
            own = ", ".join(_OWN_HEADERS)
            raise UsageError(f"{path}: a header's name must be one word, and none of {own}.")
        if not (text.isascii() and text.isprintable() and Template(text).is_valid()):
            raise UsageError(
                f"{path}: {name} must be a line of ASCII, with ${{NAME}} for a variable and $$ "
                "for a dollar sign."
            )
    return Extras(file.body, {k.lower(): v.strip() for k, v in file.headers.items()}, template)


def merged(body: Body, more: Body) -> Body:
    """Objects are merged field by field, and any other value in `more` wins."""
    both = (k for k in more if isinstance(more[k], dict) and isinstance(body.get(k), dict))
    return body | more | {name: merged(body[name], more[name]) for name in both}


def _settings(fields: Body, within: str = "") -> Iterator[tuple[str, str]]:
    """The place of each, and its name with the formats' differences of spelling taken out."""
    for written, value in fields.items():
        name = written.lower().replace("_", "")
        if name in _GROUPS and isinstance(value, dict):
            yield from _settings(value, f"{within}{written}.")
        else:
            yield within + written, name


def _why_refused(name: str, given: Mapping[str, str]) -> str:
    if name in _GROUPS and name not in _REFUSED:
        return "Only an object can be merged with holist's own"
    if name in _OTHER_PRICES and "input_price" not in given:
        return "It changes the price, so it needs input_price= and output_price= on the model"
    rival = next((k for k in given if name in _LEFT_TO_OPTIONS.get(k, ())), None)
    return f"The model's {rival}= sets it" if rival else _REFUSED.get(name, "")
