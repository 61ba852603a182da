"""Real MCP servers, written with the official SDK, over standard input and output."""

import json
import shlex
import sys
from pathlib import Path

import pytest

from holist.core import errors
from holist.core.errors import UsageError
from holist.toolboxes.opening import open_toolbox

mcp_server = pytest.importorskip("holist.toolboxes.mcp_server")

SHOP = '''
import os, sys, time
from mcp import types
from mcp.server.mcpserver import Image, MCPServer
from mcp.server.mcpserver.exceptions import ToolError

server = MCPServer("shop", version="1.0")
print("Not part of the protocol.", flush=True)
print("Starting.", file=sys.stderr)

@server.tool()
def price(item: str, count: int = 1) -> float:
    """Gives a price."""
    if item != "tea":
        raise ToolError("Not sold here.")
    return float(os.environ["TEA"]) * count

@server.tool()
def photo():
    link = types.ResourceLink(type="resource_link", name="menu", uri="file:///menu.pdf")
    return ["Here.", Image(data=b"x", format="png"), link]

@server.tool()
def stock() -> types.CallToolResult:
    return types.CallToolResult(content=[], structured_content={"thé": 3})

@server.tool()
async def hang():
    time.sleep(600)

@server.tool()
def die():
    print("Out of memory.", file=sys.stderr, flush=True)
    os._exit(1)

server.run()
'''
# By hand, since it is quick to start, and speaks the protocol's older form as most servers do.
PAGED = """
import json, sys
pages = json.load(open(sys.argv[1].partition("=")[2]))
for line in sys.stdin:
    asked = json.loads(line)
    answer = {"error": {"code": -32601, "message": "No such method."}}
    if asked["method"] == "initialize":
        info = {"name": "paged", "version": open("version").read()}
        answer = {"result": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}},
                             "serverInfo": info}}
    if asked["method"] == "tools/list":
        names, after = pages[int((asked.get("params") or {}).get("cursor") or 0)]
        tools = [{"name": name, "inputSchema": {"type": "object"}} for name in names]
        answer = {"result": {"tools": tools, "nextCursor": after}}
    if "id" in asked:
        print(json.dumps({"jsonrpc": "2.0", "id": asked["id"], **answer}), flush=True)
"""


def serving(*words):
    return "mcp:" + shlex.join([sys.executable, *map(str, words)])


def paged(pages, version="1", source=PAGED):
    Path("paged.py").write_text(source)
    Path("pages.json").write_text(json.dumps(pages))
    Path("version").write_text(version)
    return open_toolbox(serving("-S", "paged.py", "--pages=pages.json"))


def test_a_server_made_with_the_sdk(monkeypatch, capfd):
    monkeypatch.setenv("TEA", "2.5")
    Path("my shop.py").write_text(SHOP)
    toolbox = open_toolbox(serving("my shop.py"))
    assert [each.name for each in toolbox.tools] == ["price", "photo", "stock", "hang", "die"]
    assert toolbox.tools[0].description == "Gives a price."
    assert json.loads(toolbox.tools[0].parameters)["required"] == ["item"]

    def call(name, timeout=60, **arguments):
        toolbox.start()
        result = toolbox.call(name, arguments, "{}", timeout)
        return result.text, result.is_error

    try:
        assert call("price", item="tea", count=2) == ("5.0", False)
        text, is_error = call("price", item="cake")
        assert is_error
        assert "Not sold here." in text
        assert call("stock") == ('{"thé": 3}', False)
        assert call("photo")[0].splitlines() == [
            "Here.",
            "[Image (image/png), which cannot be shown.]",
            "[A link to menu: file:///menu.pdf]",
        ]
        assert call("hang", timeout=0.2) == ("The tool was stopped: it took over 0.2 s.", True)
        last_words = "The server stopped. Its standard error ends:\n  Out of memory."
        assert call("die") == (last_words, True)
    finally:
        toolbox.close()
    assert capfd.readouterr() == ("", "")


def test_pages_are_followed_and_a_protocol_error_is_a_result():
    toolbox = paged([[["a", "b"], "1"], [[], "2"], [["c"], None]])
    assert [each.name for each in toolbox.tools] == ["a", "b", "c"]
    assert json.loads(toolbox.tools[0].parameters) == {"type": "object", "properties": {}}
    toolbox.start()
    result = toolbox.call("a", {}, "{}", 60)
    toolbox.close()
    assert (result.text, result.is_error) == ("No such method.", True)


def test_the_identity_follows_the_version_the_tools_and_the_files_named():
    pages = [[["a"], None]]
    first = paged(pages)
    assert paged(pages).identity == first.identity
    others = [paged([*pages, "unread"]), paged(pages, source=PAGED + "#"), paged(pages, "2")]
    assert len({each.identity for each in [first, *others]}) == 4
    with pytest.raises(UsageError, match="changed during the run"):
        first.start()


@pytest.mark.parametrize(
    ("pages", "said"),
    [([[[], None]], "it has none"), ([[["a"], "0"]], "two named a"), ([[[], "0"]], "over 5 pages")],
)
def test_a_list_that_cannot_be_used_is_refused(pages, said, monkeypatch):
    monkeypatch.setattr(mcp_server, "_MOST_PAGES", 5)
    with pytest.raises(UsageError, match=said):
        paged(pages)


@pytest.mark.parametrize(
    ("spec", "said"),
    [
        ("mcp: ", "Give the server's command"),
        ("mcp:python 'x", "no closing quotation"),
        ("mcp:no-such-program", "There is no program 'no-such-program'"),
        (serving("-c", "import absent"), r"(?s)stopped before.*No module named 'absent'$"),
    ],
)
def test_a_server_that_cannot_start_is_refused(spec, said):
    with pytest.raises(UsageError, match=said):
        open_toolbox(spec)


def test_a_server_that_never_answers_is_refused(monkeypatch):
    monkeypatch.setattr(mcp_server, "START_SECONDS", 0.2)
    with pytest.raises(UsageError, match=r"did not list its tools within 0\.2 s"):
        open_toolbox("mcp:sleep 600")


def test_the_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(errors._EXTRA_MODULES, "mcp", ("not_installed",))
    with pytest.raises(UsageError, match=r'pip install "holist\[mcp\]"'):
        open_toolbox("mcp:server")
