"""A reply's Markdown as a tree, which `assets/reply.js` draws.

No HTML is made, and the tree has no place for an address. So tags, links and images stay as the
model wrote them, and a reply can neither run a script nor load anything.
"""

import re
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_block import StateBlock
    from markdown_it.rules_inline import StateInline
    from markdown_it.token import Token

Layout = list[Any]
"""Each node is some text, `[start, end]` for a stretch of the reply, or `[tag, *nodes]`."""

LONGEST = 50_000
"""Characters."""
_DEEPEST = 12
_SPARE_STEPS = 500
_SHORTEST_STRETCH = 10
_RULES = ["backticks", "blockquote", "code", "emphasis", "fence", "heading", "hr", "list", "table"]
_HEADINGS = {"h1": "h4", "h2": "h4", "h3": "h5", "h4": "h5", "h6": "h5"}
_MAY_BE_MARKDOWN = re.compile(
    r"[*`|]|~~|\b_|^(?:  |\t| ?(?:---|[-+>] |#+ |\d+[.)] ))", re.MULTILINE
)
# Markdown would show 2*3*4 as 234, and __init__ as init.
_NOT_EMPHASIS = re.compile(
    r"(?<=[A-Za-z0-9)\]}])\*+(?=[A-Za-z0-9(]|[-$.]\d)|__+|\\[*_`]"
    # A lone star, as in 2*π*r, src/*.py, a.*b and COUNT(*).
    r"|(?:(?<=[\w)|])\*(?=[\w|])|(?<=[/(])\*(?!\w)|\*(?=\.\w)|(?<=\.)\*(?=\S))(?!\*)"
)
# As a bullet or a quote, "+ 3", "- 5" and "> 50%" would lose their signs.
_SIGNED_NUMBER = re.compile(r"\s*(?:[+>] +\$?\d|[-*] +\$?\d[\d.,]*\s*$)")
_UNFENCED_CODE = re.compile(r"[:{]\n(?:  |\t)")


class _TangledError(Exception):
    """Laying the text out would take more work than its length accounts for."""


def layout(text: str) -> Layout | None:
    """None where the text is best shown as it is: it is plain, arithmetic, too long or tangled."""
    if len(text) > LONGEST or not _MAY_BE_MARKDOWN.search(text):
        return None
    try:
        tokens = _parser().parse(text, {"steps": 0})
        return None if _hides_a_sign(tokens, text) else _tree(tokens, text)
    except _TangledError:
        return None


def _hides_a_sign(tokens: "list[Token]", text: str) -> bool:
    lines = re.split(r"\r\n?|\n", text)
    marked = (each.map for each in tokens if each.type in ("list_item_open", "blockquote_open"))
    return any(_SIGNED_NUMBER.match(lines[span[0]]) for span in marked if span)


def _tree(tokens: "list[Token]", text: str) -> Layout | None:
    tree: Layout = []
    branch, read, shown, is_plain = [tree], 0, [], True
    for tag, content in _walk(tokens):
        if tag is None:
            branch.pop()
        elif tag:
            branch[-1].append(node := [tag])
            branch.append(node)
            is_plain &= tag == "p"
            if len(branch) > _DEEPEST:
                raise _TangledError
        elif content:
            shown.append(content)
            # The page has the reply already, so pointing into it keeps a large report small.
            start = text.find(content, read) if len(content) >= _SHORTEST_STRETCH else -1
            read = read if start < 0 else start + len(content)
            branch[-1].append(content if start < 0 else [start, read])
    # Markdown drops some text, such as the cells of a row that is wider than its table.
    return None if is_plain or _letters("".join(shown)) != _letters(text) else tree


def _walk(tokens: "list[Token]") -> Iterator[tuple[str | None, str]]:
    """A tag opens an element, None closes one, and otherwise there is text."""
    for token in tokens:
        if token.type == "inline" and _UNFENCED_CODE.search(token.content):
            yield from _element("samp", token.content)
        elif token.type == "inline":
            yield from _walk(token.children or [])
        elif token.type == "code_inline":
            yield from _element("code", token.content)
        elif token.type in ("fence", "code_block"):
            yield from _element("small", token.info.strip()) if token.info.strip() else ()
            yield from _element("pre", token.content.rstrip("\n"))
        elif token.type == "hr":
            yield from _element("hr", "")
        elif token.nesting > 0:
            yield _HEADINGS.get(token.tag, token.tag), ""
            # A browser would number the items afresh.
            yield from _element("b", token.info + token.markup) if token.info else ()
        else:
            yield (None if token.nesting else ""), token.content


def _element(tag: str, text: str) -> list[tuple[str | None, str]]:
    return [(tag, ""), ("", text), (None, "")]


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", text)


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    # Without the rules for escapes and line breaks, LaTeX and indentation survive.
    parser = MarkdownIt("zero", {"maxNesting": _DEEPEST}).enable([*_RULES, "strikethrough"])
    parser.inline.ruler.before("backticks", "not_emphasis", _keep_as_text)
    parser.block.ruler.before("table", "ration", _ration, {"alt": ["paragraph", "blockquote"]})
    return parser


def _ration(state: "StateBlock", line: int, end: int, silent: bool) -> bool:
    """Runs for each line that is looked at. Some quotes and tables take quadratic work."""
    state.env["steps"] += 1
    if state.env["steps"] + len(state.tokens) > _SPARE_STEPS + len(state.src):
        raise _TangledError
    return False


def _keep_as_text(state: "StateInline", silent: bool) -> bool:
    if found := _NOT_EMPHASIS.match(state.src, state.pos, state.posMax):
        state.pending += "" if silent else found[0].removeprefix("\\")
        state.pos = found.end()
    return bool(found)
