"""From what `--tools` names to a toolbox."""

from holist.core.agents import Toolbox
from holist.core.errors import UsageError, missing_extra
from holist.toolboxes.python_file import PythonToolbox

MCP = "mcp:"


def open_toolbox(spec: str) -> Toolbox:
    """`spec` is FILE.py or mcp:COMMAND. Either is run for a moment, to list its tools."""
    if not spec.startswith(MCP):
        return PythonToolbox(spec)
    if advice := missing_extra("mcp"):
        raise UsageError(f"--tools mcp:COMMAND {advice}")
    from holist.toolboxes.mcp_server import McpToolbox

    return McpToolbox(spec.removeprefix(MCP))
