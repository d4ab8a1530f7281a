"""An async LangGraph agent behind the refund desk's gate. See ../integrating.md for how to run it."""

import asyncio
import os
import sys
from uuid import uuid4

from langchain_core.runnables import RunnableConfig
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import tools_condition

from console.client import AsyncClient, AsyncGuard


@tool
def track_order(order_id: str) -> dict:
    """Find where an order is."""
    return {"order_id": order_id, "status": "on its way"}


@tool
async def refund_order(order_id: str, total: float | None = None) -> dict:
    """Refund an order. Leave the total out: it is read from the order."""
    print(f"[refunded {total} for {order_id}]")
    return {"refunded": total}


def build(client: AsyncClient):
    tools = [track_order, refund_order]
    model, guard = (
        ChatOpenAI(model=os.environ["INTERLOCK_MODEL"]).bind_tools(tools),
        AsyncGuard(client, tools),
    )

    async def think(state: MessagesState) -> dict:
        return {"messages": [await model.ainvoke(state["messages"])]}

    async def act(state: MessagesState, config: RunnableConfig) -> dict:
        """This stands where `ToolNode(tools)` did."""
        messages, given = state["messages"], config["configurable"]
        results = await guard.run(
            messages[-1].tool_calls + messages[-1].invalid_tool_calls,
            messages,
            conversation_id=given["thread_id"],
            context={"customer_id": given["customer_id"]},
        )
        return {"messages": results}

    graph = StateGraph(MessagesState).add_node("model", think).add_node("tools", act)
    graph.add_edge(START, "model").add_conditional_edges("model", tools_condition).add_edge("tools", "model")
    return graph.compile(checkpointer=InMemorySaver())


async def main() -> None:
    url = os.environ.get("INTERLOCK_URL", "http://127.0.0.1:8000")
    async with AsyncClient(url, "refund-desk", os.environ["INTERLOCK_KEY"]) as client:
        agent, config = build(client), {"configurable": {"thread_id": str(uuid4()), "customer_id": "c1"}}
        while line := await asyncio.to_thread(sys.stdin.readline):
            state = await agent.ainvoke({"messages": [("user", line.strip())]}, config)
            print(state["messages"][-1].text)


if __name__ == "__main__":
    asyncio.run(main())
