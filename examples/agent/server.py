"""The tools of tools.py, as an MCP server."""

from mcp.server.mcpserver import MCPServer

import tools

server = MCPServer("kitchen-shop", version="1.0")
# MCP knows nothing of episodes, so all of them share this.
STATE = {}

server.tool()(tools.find_order)


@server.tool(description=tools.get_order.__doc__)
def get_order(order_number: int) -> dict:
    return tools.get_order(order_number, STATE)


server.tool()(tools.get_product)


@server.tool(description=tools.cancel_order.__doc__)
def cancel_order(order_number: int) -> dict:
    return tools.cancel_order(order_number, STATE)


if __name__ == "__main__":
    server.run()
