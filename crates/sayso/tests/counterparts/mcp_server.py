"""An MCP server on the official SDK. Given a port it serves HTTP there, and otherwise its standard streams."""

import sys
from typing import Annotated, Literal

from mcp.server.mcpserver import Context, Elicit, MCPServer, Resolve
from mcp.server.mcpserver.exceptions import ToolError
from pydantic import BaseModel, Field

server = MCPServer("kitchen")


class Order(BaseModel):
    size: Literal["small", "large"]
    count: int = Field(ge=1)
    to_go: bool = False


def ask_for_order() -> Elicit[Order]:
    return Elicit("What will it be?", Order)


@server.tool()
async def add(a: int, b: int, context: Context) -> int:
    await context.report_progress(1, 1, "adding")
    return a + b


@server.tool()
def burn() -> str:
    raise ToolError("the toast is burnt")


@server.tool()
def take_order(order: Annotated[Order, Resolve(ask_for_order)]) -> str:
    return f"{order.count} {order.size}, to go: {order.to_go}"


@server.tool()
async def extend_menu(context: Context) -> str:
    server.add_tool(lambda: "soup", name="special")
    await context.notify_tools_changed()
    return "extended"


if len(sys.argv) > 1:
    server.run("streamable-http", host="127.0.0.1", port=int(sys.argv[1]))
else:
    server.run()
