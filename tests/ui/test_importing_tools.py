import json

from playwright.sync_api import expect

from rules_app.models import Version
from tests.agents import document_of, person
from tests.formats.tools.definitions import TEXT, record
from tests.ui.pages import follow, press, row, sign_in

TOOLS = [
    {"name": "get_order", "inputSchema": record(order_id=TEXT), "annotations": {"readOnlyHint": True}},
    {"name": "refund_order", "inputSchema": record(order_id=TEXT, email=TEXT | {"format": "email"})},
    {"name": "drop_tables", "inputSchema": record()},
]


def test_a_new_agent_is_made_from_pasted_tools(live_server, new_page):
    person("root", is_superuser=True)
    page = sign_in(new_page(), f"{live_server.url}/new-agent/", "root")
    follow(page, "start from its tool definitions")
    page.get_by_label("Name", exact=True).fill("Shop")
    page.get_by_label("Paste the definitions").fill(json.dumps({"tools": TOOLS}))
    press(page, "Create agent")
    expect(page.get_by_text("It says that it is read-only.")).to_be_visible()
    expect(page.get_by_label("Level of get_order")).to_have_value("")
    example = page.get_by_label("Example of what get_order returns")
    expect(example).to_be_hidden()
    page.get_by_label("Level of get_order").select_option("none")
    example.fill('{"status": "delivered"}')
    page.get_by_role("checkbox", name="All MCP tools").uncheck()
    expect(page.get_by_text("0 of 3 ticked.")).to_be_visible()
    page.get_by_role("checkbox", name="All MCP tools").check()
    page.get_by_role("checkbox", name="drop_tables").uncheck()
    expect(page.get_by_text("2 of 3 ticked.")).to_be_visible()
    press(page, "Preview the draft")
    expect(page.get_by_text("its format, `email`, is not checked")).to_be_visible()
    expect(page.get_by_text("Rules can test `order_found`, `order_status`.")).to_be_visible()
    press(page, "Make a draft")
    expect(row(page, "R2")).to_contain_text("Refund order")
    actions = document_of(Version.objects.get())["actions"].values()
    assert {one["tool"]: one["level"] for one in actions} == {
        "get_order": "none",
        "refund_order": "irreversible",
    }
