"""What users name things by: words, paths, marked functions and models."""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Protocol

from holist.core.errors import UsageError

Location = str | os.PathLike[str]
Name = Location | Callable[..., Any]
"""A name, a path, or a function that one of holist's decorators has marked."""
Names = Name | Sequence[Name]


class Frame(Protocol):
    """A pandas, Polars or Arrow table."""

    @property
    def columns(self) -> Any: ...


Table = Frame | Sequence[Mapping[str, Any]]
Target = Name | Table | Mapping[str, Table]
"""A mapping gives each of its tables a name."""
Targets = Target | Sequence[Target]

REGISTER_AGAIN = "holist_register"
_SECRET_OPTION = re.compile(r",\s*(?:api_?key|key|token|password|secret)=[^,]*")
_URL_AS_VALUE = r"\w+\s*=\s*[\w+.:-]*//[^,]*"
_WORD_WITH_HOST_PATH_OR_QUERY = r"[^\s,]*(?:\w[.:]\w|/|\?[^\s,]+=)[^\s,]*"
_ADDRESS = re.compile(rf"(?<![^\s,])(?:{_URL_AS_VALUE}|{_WORD_WITH_HOST_PATH_OR_QUERY})")
_LOGIN_OR_QUERY = re.compile(r"(?<=//)[^/@]*@|\?(?!api-version=[\w-]+$)\W*\w.*")


def names_of(names: Names | None) -> list[str]:
    several = [] if names is None else _several(names)
    functions = {each: _name_of(each) for each in several if callable(each)}
    if len(set(functions.values())) < len(functions):
        raise UsageError("Two of the functions have one name. Set a different __name__ on each.")
    return [functions[each] if callable(each) else os.fspath(each) for each in several]


def model_names(models: Names | None) -> list[str]:
    given = [] if models is None else [each for each in _several(models) if each is not None]
    pairs = zip(given, names_of(given), strict=True)
    return [f"py/{name}" if callable(each) else name for each, name in pairs]


def without_credentials(model: str) -> str:
    """A model's name and options, less any key, and any login or query in an address."""
    keyless = _SECRET_OPTION.sub("", model)
    return _ADDRESS.sub(lambda address: _LOGIN_OR_QUERY.sub("", address[0]), keyless)


def names_a_file(text: str) -> bool:
    """Where either will do: one word, or a name that ends as a text file's does, is a file."""
    one_word = text.isascii() and len(text.split()) == 1
    return "\n" not in text and (one_word or text.lower().endswith((".txt", ".md")))


def _several(names: Names) -> Sequence[Name]:
    return names if isinstance(names, Sequence) and not isinstance(names, str) else [names]


def _name_of(function: Callable[..., Any]) -> str:
    if not hasattr(function, REGISTER_AGAIN):
        raise UsageError(f"{function!r} needs one of holist's decorators, such as @holist.model.")
    getattr(function, REGISTER_AGAIN)()
    return function.__name__
