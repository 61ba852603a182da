"""The tools of tools.py, as an MCP server."""

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError

import tools

server = MCPServer("kitchen-shop", version="1.0")
# MCP knows nothing of episodes, so all of them share this.
STATE = {}


def run(tool, *arguments) -> dict:
    """Of an exception, only a ToolError's message reaches the model."""
    try:
        return tool(*arguments)
    except (LookupError, ValueError) as error:
        raise ToolError(str(error)) from error


@server.tool(description=tools.find_order.__doc__)
def find_order(email: str) -> dict:
    return run(tools.find_order, email)


@server.tool(description=tools.get_order.__doc__)
def get_order(order_number: int) -> dict:
    return run(tools.get_order, order_number, STATE)


@server.tool(description=tools.get_product.__doc__)
def get_product(name: str) -> dict:
    return run(tools.get_product, name)


@server.tool(description=tools.cancel_order.__doc__)
def cancel_order(order_number: int) -> dict:
    return run(tools.cancel_order, order_number, STATE)


if __name__ == "__main__":
    server.run()
