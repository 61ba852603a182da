"""Replies' Markdown, as the tree that both pages draw."""

import json
import random
import re

import pytest
from markdown_it import MarkdownIt

from holist.report.replies.layout import LONGEST, layout

ESSAY = """## A plan for the migration

First **copy the tables 😀 that never change**, and then *check every row* with `sha256sum`.

- Stop the writers before the copy begins.
  - Tell the support team an hour ahead.
- Start them again when the totals agree.

> Never migrate on a Friday afternoon.

| Step | Minutes |
|---|---|
| Copy the static tables | 40 |

---

```
def total(rows):
    return sum(row.amount for row in rows)
```
"""


def as_html(text):
    """Text is not escaped, so a test that minds the difference looks at `tags`."""

    def draw(node):
        if isinstance(node, str):
            return node
        if isinstance(node[0], int):
            return text[node[0] : node[1]]
        return f"<{node[0]}>{''.join(map(draw, node[1:]))}</{node[0]}>"

    return "".join(map(draw, layout(text)))


def tags(nodes):
    elements = [node for node in nodes if isinstance(node, list) and isinstance(node[0], str)]
    return {tag for node in elements for tag in [node[0], *tags(node[1:])]}


def test_it_agrees_with_the_librarys_own_html():
    def plain(html):
        html = re.sub(r"</?p>|</hr>|\n(?=<)|\n$|(?<=<pre>)<code>|</code>(?=</pre>)", "", html)
        return html.replace("h2>", "h4>").replace("<hr />", "<hr>")

    assert plain(as_html(ESSAY)) == plain(MarkdownIt().enable("table").render(ESSAY))


def test_the_reply_is_not_repeated():
    text = "\n\n".join(f"**Point {n}.** " + "It goes on for some time. " * 10 for n in range(20))
    assert len(json.dumps(layout(text))) < len(text) / 5


@pytest.mark.parametrize(
    "written",
    [
        "<script>alert(1)</script> <img src=x onerror=alert(1)> &lt; &#x202e;",
        "[a](javascript:alert(1)) ![b](picture.png) <data:text/html,x> [c]: d",
        "5*3=15 and 2*4=8, (a+b)*(c+d), x**2 + y**2, 2*-3*$4, 2 * 3 * 4",
        "2*π*r, x²*y²*z, |x|*|y|*|z|, ٢*٣*٤",
        "src/*.py and tests/*.py, *.csv or *.tsv/*.json",
        "SELECT COUNT(*), MAX(*), a.*, b.* where ^a.*b.*c$ or (.*)-(.*)",
        r"__init__ and snake_case_name, \(a_1 + b_1\) \\ \[x\]",
    ],
)
def test_markup_links_and_sums_stay_as_written(written):
    assert as_html(f"**So** {written}") == f"<p><strong>So</strong> {written}</p>"
    assert tags(layout(f"**So** {written}")) == {"p", "strong"}


@pytest.mark.parametrize("text", ["(*so*)", "*So.* Then", "**So.**,", "a/**b**", "这是**重点**了"])
def test_emphasis_beside_punctuation_is_still_emphasis(text):
    assert "*" not in as_html(text)


def test_items_keep_their_numbers():
    assert re.findall("<b>(.*?)</b>", as_html("7. a\n7. b\n2. c")) == ["7.", "7.", "2."]


def test_code_without_a_fence_keeps_its_signs_and_indentation():
    code = "def f(*args, **options):\n    return _a_ * g(*args)"
    assert as_html(f"الحل:\n\n{code}") == f"<p>الحل:</p><p><samp>{code}</samp></p>"


SHOWN_AS_IT_IS = {
    "plain": "Paris, I think.\n\nOr Lyon.",
    "a number": " 42.",
    "a cell would be lost": "| a |\n|---|\n| 1 | 2 |",
    "too long": "**a** " * LONGEST,
    "nested quotes": "> " * 5000 + "a",
    "nested lists": "- " * 5000 + "a",
    "nested emphasis": "*" * 2000 + "a" + "*" * 2000,
    "quotes that are scanned again and again": "> # a\nb\n" * 500,
    "tables of cells that are not there": "|a" * 100 + "\n" + "|-" * 100 + "\n" + "a\n" * 100,
}


@pytest.mark.parametrize("case", SHOWN_AS_IT_IS)
def test_what_is_shown_as_it_is(case):
    assert layout(SHOWN_AS_IT_IS[case]) is None


def test_no_word_is_lost_and_no_other_tag_is_made():
    pieces = [*"*_`|>#-\\\t\0 ", "\n", "\r\n", "\n\n", "```", "~~", "1. ", "|-|\n", "<a>", "😀"]
    allowed = "p h4 h5 ul ol li b em strong s code pre samp small blockquote hr"
    chance, laid_out = random.Random(0), 0
    for _ in range(500):
        words = [f"w{n}d" if chance.random() < 0.3 else chance.choice(pieces) for n in range(40)]
        if tree := layout(text := "".join(words)):
            laid_out += 1
            assert tags(tree) <= {*allowed.split(), "table", "thead", "tbody", "tr", "th", "td"}
            assert re.findall(r"w\d+d", as_html(text)) == re.findall(r"w\d+d", text)
    assert laid_out > 100


@pytest.mark.parametrize(
    "text", ["**Sum:**\n12\n+ 3\n= 15", "12\n* 3\n= 36", "It is\r\n- 5", "> 50% of *cases*"]
)
def test_a_sign_is_not_taken_for_a_bullet_or_a_quote(text):
    assert layout(text) is None
    assert layout(f"- 5 apples\n\n```\n{text}\n```")[0][0] == "ul"
