"""Prints docs/api.md, from the docstrings of the names in `holist.__all__`."""

import ast
import inspect
import re
import textwrap
from collections.abc import Iterator
from enum import Enum
from itertools import zip_longest

import holist
from holist.api.inputs.keywords import OPTIONS
from holist.report.markdown import table

FIRST = """run show compare gate Results Result Cell Estimate Decision Overview Comparison
    GateResult Check model Output""".split()
DECORATORS = "model scenario metric perturbation strategy provider tool".split()
INTRODUCTION = """# Python reference

`make reference` writes this page from the docstrings. These names, imported from `holist`, are the
whole Python interface. [Notebooks and tests](notebooks.md) shows them in use."""


def signature(name: str, function: object) -> str:
    """Without the options, which have a table of their own."""
    found, listed = inspect.signature(function), [each[0] for each in options(function)]
    parameters = [
        each.replace(annotation=each.empty)
        for each in found.parameters.values()
        if each.name not in listed
    ]
    if listed:
        parameters.append(inspect.Parameter("options", inspect.Parameter.VAR_KEYWORD))
    text = f"holist.{name}{inspect.Signature(parameters)}"
    returned = getattr(found.return_annotation, "__name__", found.return_annotation)
    text = f"@{text}" if name in DECORATORS else f"{text} -> {returned}"
    return "```text\n" + textwrap.fill(text, 100, subsequent_indent="    ") + "\n```"


def options(function: object) -> list[tuple[str, str, str]]:
    """Each one's name, any letter that stands for its value, and its meaning."""
    listing = inspect.getdoc(function).partition(OPTIONS)[2]
    return re.findall(r"^    (\w+)(=\w)?: (.*(?:\n {8}.*)*)", listing, re.MULTILINE)


def cell(text: str) -> str:
    return " ".join(text.split()).replace("|", "\\|")


def function_section(name: str, function: object) -> Iterator[str]:
    if function.__name__ != name and function.__name__ in holist.__all__:
        yield f"Another name for [`{function.__name__}`](#{anchor(function.__name__)})."
        return
    yield signature(name, function)
    yield inspect.getdoc(function).partition(OPTIONS)[0].strip()
    parameters = inspect.signature(function).parameters
    rows = [
        [f"`{each}{letter}`", f"`{cell(type_of(parameters[each]))}`", cell(meaning)]
        for each, letter, meaning in options(function)
    ]
    if rows:
        yield table(["Option", "Type", "Meaning"], rows)


def type_of(parameter: inspect.Parameter) -> str:
    return inspect.formatannotation(parameter.annotation).removesuffix(" | None")


def fields(kind: type) -> Iterator[tuple[str, str, str]]:
    """Python keeps no docstring of a field, so they are read from the source."""
    body = ast.parse(inspect.getsource(kind)).body[0].body
    for node, after in zip_longest(body, body[1:]):
        if isinstance(node, ast.AnnAssign):
            meaning = after.value.value if isinstance(after, ast.Expr) else ""
            yield node.target.id, ast.unparse(node.annotation).replace("'", ""), meaning


def methods(kind: type) -> Iterator[tuple[str, str, str]]:
    """One without a docstring is for holist's own use."""
    for name, member in vars(kind).items():
        if not name.startswith("_") and isinstance(member, property) and member.__doc__:
            yield (
                name,
                inspect.formatannotation(member.fget.__annotations__["return"]),
                member.__doc__,
            )
        elif not name.startswith("_") and inspect.isfunction(member) and member.__doc__:
            arguments = [*inspect.signature(member).parameters.values()][1:]
            bare = inspect.Signature([each.replace(annotation=each.empty) for each in arguments])
            yield f"{name}{bare}", "", member.__doc__


def class_section(kind: type) -> Iterator[str]:
    yield inspect.getdoc(kind)
    if issubclass(kind, Enum):
        yield "It equals one of these strings: " + ", ".join(f"`{each}`" for each in kind) + "."
        return
    own = [each for each in kind.__mro__ if each.__module__.startswith("holist.")]
    found = [each for base in own[::-1] for each in fields(base)]
    found += [each for base in own for each in methods(base)]
    rows = {n: [f"`{n}`", typed and f"`{cell(typed)}`", cell(text)] for n, typed, text in found}
    if rows:
        yield table(["Name", "Type", "Meaning"], rows.values())


def sections() -> Iterator[str]:
    yield INTRODUCTION
    names = [name for name in dict.fromkeys([*FIRST, *holist.__all__]) if name != "__version__"]
    groups = {
        "Functions": [name for name in names if name.islower() and name not in DECORATORS],
        "Decorators": DECORATORS,
        "Types": [name for name in names if not name.islower()],
    }
    yield table(
        ["Kind", "Names"],
        (
            [title, ", ".join(f"[`{name}`](#{anchor(name)})" for name in group)]
            for title, group in groups.items()
        ),
    )
    for title, group in groups.items():
        yield f"## {title}"
        for name in group:
            yield f"### {heading(name)}"
            member = getattr(holist, name)
            yield from function_section(name, member) if name.islower() else class_section(member)


def heading(name: str) -> str:
    """A link ignores case, and must tell `release` from `Release`."""
    return f"holist.{name}" if name.islower() else name


def anchor(name: str) -> str:
    return heading(name).replace(".", "").lower()


if __name__ == "__main__":
    print("\n\n".join(sections()))
