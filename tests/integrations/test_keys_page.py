import ast
import html
import json
import re
import shlex
from pathlib import Path

import pytest
from django.test import Client

from rules_app import engine
from rules_app.api.urls import urlpatterns
from rules_app.examples import EXAMPLES
from rules_app.models import Agent, ApiKey
from tests.agents import person, publish, refund_desk, signed_in


def page_of(agent, **form):
    response = signed_in(person("root", is_superuser=True)).post(f"/agents/{agent.slug}/keys/", form)
    blocks = re.findall(r'<pre id="(\w+)">(.*?)</pre>', response.content.decode(), re.DOTALL)
    return {name: html.unescape(text) for name, text in blocks}


def send(command):
    _, url, *options = shlex.split(command.replace("\\\n", ""))
    headers = {"Authorization": options[1].removeprefix("Authorization: ")}
    if "-d" not in options:
        return Client().get(url, headers=headers)
    return Client().post(url, options[-1], "application/json", headers=headers)


def test_the_curl_line_is_a_dry_run_of_the_agents_own_first_intent(desk):
    answer = send(page_of(desk, name="bot")["curl"]).json()
    assert (answer["status"], answer["decision"]["rule"]) == ("dry_run", "R5")
    assert ApiKey.objects.get().scope == "gate"


@pytest.mark.django_db
@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example.slug)
def test_every_example_gets_a_call_that_works_and_code_that_parses(example):
    page = page_of(publish(engine.load(example.rulebook).document), name="bot")
    answer = send(page["curl"]).json()
    assert (answer["status"], answer.get("detail")) == ("dry_run", None)
    ast.parse(page["snippet"])


def test_the_lines_for_an_mcp_client_have_the_new_key_and_the_agents_context(desk):
    page = page_of(desk, name="editor")
    assert json.loads(page["mcp"])["mcpServers"]["desk"] == {
        "command": "interlock",
        "args": ["mcp", "--agent", "desk", "--context", "customer_id=VALUE", "--", "COMMAND", "ARGUMENTS"],
        "env": {"INTERLOCK_URL": "http://testserver", "INTERLOCK_KEY": page["secret"]},
    }


def test_a_read_key_goes_only_into_the_line_that_takes_one(desk):
    page = page_of(desk, name="warehouse", scope="read")
    assert page["secret"] not in page["curl"] + page["snippet"] + page["mcp"]
    assert send(page["reading"]).json() == {"results": [], "next_cursor": None}


def test_odd_names_stay_text_in_the_shell_and_in_python(desk):
    odd, document = """it's "$(odd)" </pre>""", refund_desk()
    document["intents"] = {odd: {}} | document["intents"]
    document["fields"] |= {
        "class": {"type": "enum", "values": [odd], "from": "context"},
        "shop": {"type": "string", "pattern": "S[0-9]+", "from": "context"},
    }
    document["actions"]["ACT_TRACK"]["tool"] = odd
    page = page_of(publish(document), name="bot")
    body = engine.parse_json(shlex.split(page["curl"])[-1])
    assert (body["intent"], body["context"]) == (odd, {"customer_id": "c1", "class": odd})
    assert send(page["curl"]).status_code == 200
    texts = {node.value for node in ast.walk(ast.parse(page["snippet"])) if isinstance(node, ast.Constant)}
    assert {odd, "refund_order", "class", "shop", "customer_id", "desk"} <= texts


@pytest.mark.django_db
def test_an_agent_with_no_live_version_still_has_its_page():
    page = page_of(Agent.objects.create(slug="new", name="New"))
    assert "$INTERLOCK_KEY" in page["curl"]
    ast.parse(page["snippet"])


def test_the_manual_names_every_route_of_the_api():
    manual = re.sub(r"{\w+}", "{}", (Path(__file__).parents[2] / "docs/gate.md").read_text())
    routes = [re.sub(r"<.*?>", "{}", str(one.pattern)) for one in urlpatterns]
    assert [route for route in routes if not re.search(rf"`(GET|POST) {re.escape(route)}`", manual)] == []


def test_the_command_makes_gate_keys_unless_it_is_given_a_scope(install, tmp_path):
    (rulebook := tmp_path / "rules.yaml").write_text("rules: [{id: R1, action: ACT_REFUSE}]")
    install.output("load", rulebook, "--agent", "desk")
    for flags in ([], ["--scope", "read"]):
        install.output("key", "create", "--agent", "desk", *flags)
    assert install.count("apikey WHERE scope = 'read'") == install.count("apikey WHERE scope = 'gate'") == 1


def test_a_live_agents_page_leads_to_its_snippet(desk):
    page = signed_in(person("root", is_superuser=True)).get(f"/agents/{desk.slug}/").content.decode()
    assert f'<a href="/agents/{desk.slug}/keys/">Connect your agent</a>' in page
