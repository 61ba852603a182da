"""Reading the Python that a reply gives, in fences or among prose."""

import keyword
import re
import textwrap
from collections.abc import Sequence

_FENCE = re.compile(
    r"^([ \t]*+)(?:[^\n]*?(?<!`)(?=`{3,8}(?i:py)))?(`{3,8}|~{3,8})[ \t]*+([^\s`]*+)[^\n`]*+\n"
    r"(.*?)(?:^[ \t]*+\2|\2$|\Z)",
    re.MULTILINE | re.DOTALL,
)
_PYTHON = ("python", "python3", "py")
_STRING = r"(?s:\"\"\".*?(?:\"\"\"|\Z)|'''.*?(?:'''|\Z))"
_KEYWORD = f"(?:{'|'.join(keyword.kwlist)}|match|print)"
_ASSIGNS = r"\*?[\w.]++(?: *+, *+\*?[\w.]*+)*+(?:: [\w\[\], ]++)? *+(?:[-+*/|%&^<>]{0,2}=|\[)"
_PROSE = re.compile(
    rf"{_STRING}|^(?P<prose>(?!{_KEYWORD}\b|{_ASSIGNS}|[\w.]++\(|[a-z_][\w.]*+ \(|.*,$)"
    r"(?:[^\W\d]|\*|- |\d+\. |`|>>>).*)",
    re.MULTILINE,
)
_STATEMENT = re.compile(rf"{_STRING}|^(?P<begins>[\w@])", re.MULTILINE)
_DEFINES = re.compile(
    r"(?:def|class) (\w+)|(?:from [\w.]+ )?import ([^#]+)|(\w++)(?:: [^=\n]++| *+)=(?!=)"
)
_NAME = re.compile(r"\w+")
_ASSIGNED = re.compile(r"\b(\w++) *+=(?!=)")


def fenced_python(reply: str) -> list[str]:
    """The blocks marked as Python, or else those with no language. The last may be unclosed."""
    blocks = [
        (language.lower(), "\n".join(line.removeprefix(indent) for line in code.split("\n")))
        for indent, _, language, code in _FENCE.findall(reply)
        if code.strip()
    ]
    marked = [code for language, code in blocks if language in _PYTHON]
    return marked or [code for language, code in blocks if not language]


def completed_function(prompt: str, reply: str, name: str) -> tuple[str, str]:
    """A preamble and a source. The reply may go on from the prompt, or write the function anew."""
    defines = re.compile(rf"^def {re.escape(name)}\(", re.MULTILINE).search
    blocks, unfenced = fenced_python(reply), reply.partition("```")[0]
    runs = _between_prose(unfenced)
    for pieces in (blocks, runs):
        if whole := [position for position, piece in enumerate(pieces) if defines(piece)]:
            # The prompt may hold imports and helpers that the reply takes for granted.
            return prompt, _with_what_it_needs(pieces, whole[-1], prompt)
    if unfenced.lstrip("\n").startswith((" ", "\t")):
        return "", prompt + runs[0]
    if blocks:
        return "", prompt + textwrap.indent(textwrap.dedent(blocks[0]), "    ")
    return "", f"{prompt}    {unfenced.strip()}"


def whole_program(reply: str) -> str:
    """The last block that defines or reads something, since a later one may only show its use."""
    unfenced = reply.partition("```")[0].strip()
    pieces = (blocks := fenced_python(reply)) or _between_prose(unfenced)
    solves = re.compile(r"\b(?:def|input|stdin|open)\b").search
    if solutions := [position for position, piece in enumerate(pieces) if solves(piece)]:
        return _with_what_it_needs(pieces, solutions[-1])
    return blocks[-1] if blocks else unfenced


def _between_prose(text: str) -> list[str]:
    prose = [match.span() for match in _PROSE.finditer(text) if match["prose"]]
    starts, ends = [0, *(end for _, end in prose)], [*(start for start, _ in prose), len(text)]
    return [text[start:end] for start, end in zip(starts, ends, strict=True)]


def _with_what_it_needs(pieces: Sequence[str], chosen: int, prompt: str = "") -> str:
    """A piece after the imports, helpers and constants that it takes from the others.

    Nothing else of theirs is run: it may be a draft, or an example that fails.
    """
    code = pieces[chosen]
    has = {name for each in _statements(f"{prompt}\n{code}") for name in _defined(each)}
    has.update(_ASSIGNED.findall(code))
    others = [each for piece in pieces[:chosen] for each in _statements(piece)]
    later = [each for piece in pieces[chosen + 1 :] for each in _statements(piece)]
    others += [each for each in later if not _ASSIGNED.match(each)]
    where = {name: at for at, each in enumerate(others) for name in _defined(each)}
    needed, wanted = set[int](), [*_NAME.findall(code), "*"]
    while wanted:
        name = wanted.pop()
        if name in where and name not in has and where[name] not in needed:
            needed.add(where[name])
            wanted += _NAME.findall(others[where[name]])
    return "".join(f"{others[at].rstrip()}\n" for at in sorted(needed)) + code


def _statements(code: str) -> list[str]:
    """Those at the top level, each with its decorators."""
    lines = [match.start() for match in _STATEMENT.finditer(code) if match["begins"]]
    starts = [at for n, at in enumerate(lines) if not n or code[lines[n - 1]] != "@"]
    return [code[start:end] for start, end in zip(starts, [*starts[1:], None], strict=False)]


def _defined(statement: str) -> list[str]:
    match = _DEFINES.match(re.sub(r"\A(?:@.*\n)+", "", statement))
    return re.findall(r"\w+|\*", match[match.lastindex or 0]) if match else []
