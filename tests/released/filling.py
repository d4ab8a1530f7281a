"""Rows for the tables that the story leaves empty, each made by the product itself."""

from contextlib import contextmanager
from datetime import timedelta
from decimal import Decimal
from unittest.mock import patch

from django.apps import apps
from django.db.models import QuerySet
from django.test import Client
from django.utils import timezone

from rules_app import engine
from rules_app.assistants.browser.services import allow_origin
from rules_app.authoring.rollout.canaries import roll_back_canary
from rules_app.authoring.rollout.shadows import review_day, start_shadow
from rules_app.authoring.versions.downloads import export_version
from rules_app.authoring.versions.drafts import copy_version
from rules_app.examples import web_shop
from rules_app.examples.web_shop.shop import WebShop
from rules_app.integrations.connections.services import save_connection
from rules_app.integrations.keys.services import create_key
from rules_app.models import BrowserCommand, Connection, Process, Ticket
from rules_app.oversight.adviser.proposals import propose
from rules_app.oversight.adviser.services import configure
from rules_app.oversight.alerts.watches import set_watch
from rules_app.oversight.alerts.watching import check_watches
from rules_app.oversight.inbox.mail import set_mail
from rules_app.oversight.inbox.verdicts import set_ignored
from rules_app.worker.chores import start_chores
from rules_app.worker.heartbeat import beat
from tests.agents import PASSWORD, Gate, person, publish, refund_desk, run_jobs, signed_in
from tests.authoring.versions.steps import change, step
from tests.language.model_server import understood, words
from tests.oversight.adviser.cases import advice_on, claims, corrected, decide, hold, wisely

# Django makes them, and the product never writes to them.
UNUSED = {"console.User_groups", "console.User_user_permissions"}


@contextmanager
def never_deleted(model):
    """Its rows last for one call, so only a process that is killed leaves them behind."""
    delete = QuerySet.delete
    with patch.object(QuerySet, "delete", lambda rows: (0, {}) if rows.model is model else delete(rows)):
        yield


def teach_the_adviser(model):
    agent = publish(claims(), "claims")
    model.script(wisely, phrasing=[])
    configure(agent=agent, actor="operator", values={"embedding_model": "small"})
    corrected(agent, "Gifts need a receipt.", category="gifts", words="flowers for a client")
    for number in range(14):
        decide(hold(agent, 20 + number, employee=f"emp-{number}", words="lunch"), "approve")
    run_jobs()
    propose(str(agent.pk))
    advice_on(waiting := hold(agent, words="dinner with the team"))
    approver = person("ivy", agent, "approver", email="ivy@example.com")
    set_ignored(referral=waiting.referral, user=approver, ignored=True)
    set_mail(user=approver, wanted=False)


def review_a_shadow_and_edit_a_draft(shop_server):
    agent = publish(refund_desk(), "shadowed")
    author, reviewer = person("ada", agent, "author"), person("ray", agent, "reviewer")
    change(draft := copy_version(source=agent.live, user=author), author, "R4", "when:total", "> 400")
    trial = start_shadow(version=draft, actor="ada")
    Gate(agent).decide("track", {"order_id": "A1003"})
    trial.comparisons.update(day=(yesterday := timezone.localdate() - timedelta(days=1)))
    review_day(trial=trial, user=reviewer, day=yesterday)
    change(copy_version(source=agent.live, user=author), author, "R4", "when:total", "> 300")
    restricted = Connection(name="restricted")
    save_connection(actor="operator", connection=restricted, base_url=shop_server.url, agents=[agent])
    with never_deleted(Ticket):
        Gate(agent).say("hello")


def push_a_draft_and_download_it():
    agent = publish(refund_desk(), "pushed")
    author, gate = person("pam", agent, "author"), Gate(agent)
    said = [{"role": "user", "content": "hello"}]
    gate.ok("messages", {"conversation_id": "chat", "messages": said, "context": {"customer_id": "c1"}})
    gate.key = create_key(actor="operator", agent=agent, name="ci", scope="draft", authors=[author])
    pushed = gate.ok("drafts", {"rulebook": refund_desk() | {"name": "Pushed"}})
    export_version(agent.versions.get(number=pushed["version"]), "yaml", author)


def dismiss_an_alert_and_a_rollback(shop):
    shop.data["orders"]["A3001"] = {"customer_id": "c1", "status": "paid", "total": 20, "refunded": False}
    agent = publish(refund_desk(), "watched")
    author, reviewer = person("wes", agent, "author"), person("win", agent, "reviewer")
    set_watch(agent=agent, actor="wes", kind="sum", emailed=[author], summed=("", "total"), limit=Decimal(1))
    gate = Gate(agent)
    gate.report(gate.confirm(gate.refund("A3001")))
    run_jobs()
    check_watches()
    change(draft := copy_version(source=agent.live, user=author), author, "R4", "when:total", "> 400")
    step("submit", draft, author), step("approve", draft, reviewer)
    step("start-canary", draft, author, share=10, most_failures=10, most_fallbacks=50, least_requests=20)
    roll_back_canary(trial=(trial := agent.trials.get()), actor="wes")
    for item in (f"alerts {agent.alerts.get().pk}", f"rollbacks {trial.pk}"):
        signed_in(author).post("/inbox/dismiss/", {"item": item, "csrfmiddlewaretoken": "x" * 64})


def open_a_browser():
    agent = publish(engine.load(web_shop.RULEBOOK).document, "shopper")
    gate = Gate(agent)
    with WebShop() as shop, never_deleted(BrowserCommand):
        allow_origin(actor="operator", agent=agent, origin=shop.url)
        run = gate.ok("runs", {"goal": "Buy tea", "drive": False, "conversation_id": "chat"})
        opened = gate.decide("open", {"url": shop.url}, run_id=run["run_id"], execute=True)
    assert opened["status"] == "succeeded"


def fill_the_rest(shop_server, model):
    teach_the_adviser(model)
    model.script(understood("chitchat"), phrasing=[words("")])
    review_a_shadow_and_edit_a_draft(shop_server)
    push_a_draft_and_download_it()
    dismiss_an_alert_and_a_rollback(shop_server.shop)
    open_a_browser()
    for password in (PASSWORD, "a wrong password"):
        Client().post("/sign-in/", {"username": "ivy", "password": password})
    with patch("socket.gethostname", return_value="console"):
        beat(Process.Role.SERVER)
    start_chores()


def empty_tables():
    models = [
        model
        for app in ("console", "rules_app", "audit_app")
        for model in apps.get_app_config(app).get_models(include_auto_created=True)
    ]
    return {model._meta.label for model in models if not model._base_manager.exists()} - UNUSED
