import html
import re
from unittest.mock import patch

from django.db import connection
from django.test.utils import CaptureQueriesContext

from console.models import User
from rules_app.authoring.rollout.pauses import pause
from rules_app.integrations.keys.services import create_key
from rules_app.models import Agent
from rules_app.store.agents import create_agent
from tests.agents import Gate, person, publish, refund_desk, signed_in, words
from tests.audit.lists import ids_on
from tests.oversight.inbox.steps import large_refund, reject


def test_an_agent_s_week_counts_what_was_stopped_and_links_to_it(desk, gate):
    root = person("root", is_superuser=True)
    reject(large_refund(gate), root)
    gate.refund("A1003", conversation="not delivered")
    gate.refund("A1003", conversation="a trial", dry_run=True)
    Agent.objects.update(observing=True)
    gate.refund("A1002", conversation="watched")
    client = signed_in(root)
    page = client.get("/")
    assert "Observing, not enforcing Version 1" in words(page)
    assert "3 requests in 7 days 1 matched no rule 1 rejected by staff 1 would wait for" in words(page)
    figures = re.findall(r'href="([^"]+)" data-requests="(\d+)"', page.text)
    assert len(figures) == 4
    for href, count in figures:
        assert len(ids_on(client.get(html.unescape(href)))) == int(count)


def test_more_agents_cost_no_more_queries_and_no_rulebook_is_compiled(db):
    root = person("root", is_superuser=True)
    client, queries = signed_in(root), []
    for slugs in (["a"], ["b", "c", "d"]):
        for slug in slugs:
            pause(agent=publish(refund_desk(), slug), actor="root", action="ACT_REFUND")
            create_agent(actor="root", slug=f"new-{slug}", name="New")
        client.get("/")
        with CaptureQueriesContext(connection) as made, patch("rules_app.store.versions._published") as read:
            assert client.get("/").status_code == 200
        assert not read.called
        queries.append(len(made))
    assert queries[0] == queries[1]


def test_the_next_steps_follow_an_agent_to_its_first_call(db, shop):
    client = signed_in(person("root", is_superuser=True))

    def done():
        return re.findall(r'<strong>([^<]+)</strong> <span class="badge passed">', client.get("/").text)

    assert "Next steps to a first gated call Create an agent" in words(client.get("/"))
    publish(refund_desk(), "refund-desk")
    assert "first gated call from your own agent Create an agent" in words(client.get("/"))
    client.post("/new-agent/", {"name": "Desk", "unreviewed": "on"})
    assert "Next steps to a first gated call for Desk" in words(client.get("/"))
    assert done() == []
    desk = publish(refund_desk())
    assert done() == ["Write the rules", "Publish them"]
    create_key(actor="root", agent=desk, name="reader", scope="read")
    assert "Create an API key" not in done()
    gate = Gate(desk)
    gate.refund(dry_run=True)
    assert "Create an API key" in done()
    gate.refund()
    assert "first gated call" not in words(client.get("/")) + words(client.get("/agents/desk/"))


def test_an_agent_that_observes_is_not_told_to_publish(db):
    client = signed_in(person("root", is_superuser=True))
    create_agent(actor="root", slug="desk", name="Desk")
    assert "Publish a version first" in words(client.get("/agents/desk/keys/"))
    Agent.objects.update(observing=True)
    for path in ("/", "/agents/desk/keys/"):
        assert "Publish" not in words(client.get(path))


def test_someone_who_may_create_agents_administers_only_their_own(desk):
    root, kim = signed_in(person("root", is_superuser=True)), person("kim")
    client = signed_in(kim)
    assert client.get("/new-agent/").status_code == 403
    root.post(f"/users/{kim.pk}/", {"creates_agents": "on", "is_active": "on"})
    assert "New agent" in words(client.get("/"))
    assert client.post("/new-agent/", {"name": "Returns"}, follow=True).status_code == 200
    tools = '[{"name": "wrap_gift", "inputSchema": {"type": "object", "properties": {}}}]'
    assert client.post("/new-agent/tools/", {"name": "Gifts", "text": tools}, follow=True).status_code == 200
    assert "already an agent" in words(client.post("/new-agent/", {"name": "Mine", "slug": "desk"}))
    roles = User.objects.get(pk=kim.pk).roles_by_agent
    assert roles == {"returns": {"administrator"}, "gifts": {"administrator"}}
    assert [client.get(path).status_code for path in ("/users/", "/connections/")] == [403, 403]
