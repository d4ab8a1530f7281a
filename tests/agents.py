"""Agents, people and callers for the tests that need a database."""

import html
import re
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from datetime import timedelta
from threading import Barrier

from django.apps import apps
from django.db import connection
from django.test import Client
from django.utils import timezone

from audit_app.models import Event
from console.models import Membership, User
from rules_app import engine
from rules_app.authoring.review.publication import load_rulebook
from rules_app.examples import REFUND_DESK
from rules_app.integrations.connections.services import point_connection
from rules_app.integrations.keys.services import create_key
from rules_app.models import Agent, Job, Request, Version
from rules_app.store.versions import rulebook_of
from rules_app.worker.runner import run_job

PASSWORD = "correct horse battery"
_REFUND_DESK = engine.load(REFUND_DESK.rulebook).document


def refund_desk():
    return deepcopy(_REFUND_DESK)


def publish(document, slug="desk"):
    load_rulebook(slug=slug, rulebook=engine.build(document), actor="operator", origin="a test", publish=True)
    return Agent.objects.get(slug=slug)


def connect(name, url, **more):
    return point_connection(actor="operator", name=name, base_url=url, **more)


def person(username, agent=None, *roles, **flags):
    user = User.objects.create_user(username, password=PASSWORD, **flags)
    Membership.objects.bulk_create(Membership(user=user, agent=agent, role=role) for role in roles)
    return user


def signed_in(user):
    client = Client()
    client.force_login(user, "console.accounts.permissions.RoleBackend")
    return client


def words(response):
    """A page's text, as a person reads it."""
    text = re.sub(r"<[^>]+>", " ", response.content.decode().replace("<wbr>", ""))
    return " ".join(html.unescape(text).split())


def database_dump():
    return repr([list(model.objects.values()) for model in apps.get_models()])


def document_of(version):
    return rulebook_of(Version.objects.get(pk=version.pk)).document


def rule_in(version, rule_id):
    return version.entries.get(section="rules", name=rule_id)


def events(request_id):
    return list(Event.objects.filter(request_id=request_id).order_by("pk"))


def last_change():
    return Event.objects.filter(kind="change").latest("pk").data


def run_out_of_time(request_id):
    Request.objects.filter(pk=request_id).update(expires_at=timezone.now() - timedelta(seconds=1))


def run_jobs():
    """Every job, however far off, until none is left or they only wait."""
    for _ in range(10):
        Job.objects.exclude(due_at=None).update(due_at=timezone.now())
        for job in Job.objects.all():
            run_job(job.pk)


def at_once(count, work):
    """`work(number)` in as many threads, each with its own database connection."""
    start = Barrier(count)

    def run(number):
        try:
            start.wait()
            return work(number)
        finally:
            connection.close()

    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(run, range(count)))


class Gate:
    """A program that calls one agent's API."""

    def __init__(self, agent):
        self.key = create_key(actor="operator", agent=agent, name="tests")
        self.base = f"/api/v1/agents/{agent.slug}/"

    def send(self, route, body=None, once=None):
        headers = {"Authorization": f"Bearer {self.key}"} | ({"Idempotency-Key": once} if once else {})
        if body is None:
            return Client().get(self.base + route, headers=headers)
        text = body if isinstance(body, str | bytes) else engine.dump_json(body)
        return Client().post(self.base + route, text, "application/json", headers=headers)

    def ok(self, route, body=None, once=None):
        response = self.send(route, body, once)
        assert response.status_code == 200, response.content
        return engine.parse_json(response.content)

    def decide(self, intent, entities=None, *, customer="c1", conversation="chat", once=None, **more):
        body = {"conversation_id": conversation, "intent": intent, "entities": entities or {}}
        return self.ok("decisions", body | {"context": {"customer_id": customer}} | more, once)

    def say(self, message, *, customer="c1", conversation="chat", once=None):
        body = {"conversation_id": conversation, "message": message, "context": {"customer_id": customer}}
        return self.ok("turns", body, once)

    def refund(self, order="A1001", **more):
        return self.decide("refund", {"order_id": order}, **more)

    def confirm(self, held, answer="yes", once=None):
        return self.ok(f"requests/{held['request_id']}/confirm", {"answer": answer}, once)

    def link(self, request_id):
        """The token of a hold's confirmation page."""
        return self.ok(f"requests/{request_id}/link", {})["url"].split("/")[-2]

    def claim(self, held):
        return self.ok(f"requests/{held['request_id']}/claim", {})

    def report(self, held, status="succeeded", result=None):
        return self.ok(f"requests/{held['request_id']}/executions", {"status": status, "result": result})

    def get(self, held):
        return self.ok(f"requests/{held['request_id']}")
