"""Loading the examples and the demo, and starting their shops."""

from pathlib import Path
from urllib.parse import urlsplit

from django.db import transaction

from rules_app import engine
from rules_app.assistants.browser.services import open_web_shop
from rules_app.authoring.review.publication import load_rulebook
from rules_app.authoring.transcripts.replays import start_replays
from rules_app.authoring.transcripts.sets import upload_set
from rules_app.examples import DEMO_DESK, EXAMPLES, EXPENSES, Example, start_shop, waiting, web_shop
from rules_app.integrations.connections.services import point_connection
from rules_app.models import Agent, Connection
from rules_app.store.agents import create_agent, fewest_approvals

from .demo import in_real_use, make_history


def open_examples(actor: str) -> None:
    for example in EXAMPLES:
        _open_shop(example, actor)
        _load(example.slug, example.rulebook, actor)
    _load(waiting.SLUG, waiting.RULEBOOK, actor)
    _open_web_shop(actor)


@transaction.atomic
def _open_web_shop(actor: str) -> None:
    is_new = not Agent.objects.filter(slug=web_shop.SLUG).exists()
    _load(web_shop.SLUG, web_shop.RULEBOOK, actor)
    open_web_shop(actor=actor, agent=Agent.objects.get(slug=web_shop.SLUG), is_new=is_new)


def open_demo(actor: str) -> None:
    if not in_real_use():
        _open_shop(DEMO_DESK, actor)
        print("Running two weeks of conversations for the demo history. This happens once.", flush=True)
        make_history(actor)
    elif Connection.objects.filter(name=DEMO_DESK.connection, demo=True).exists():
        _open_shop(DEMO_DESK, actor)
    else:
        print("No demo history was added: this database has requests or agents of its own.", flush=True)


@transaction.atomic
def _load(slug: str, path: Path, actor: str) -> None:
    if Agent.objects.filter(slug=slug).exists():
        return
    rulebook = engine.load(path)
    name = rulebook.catalog.settings.name
    approvals, form = fewest_approvals(), Agent.Requesters.EVERYONE if slug == EXPENSES.slug else ""
    create_agent(actor=actor, slug=slug, name=name, approvals=approvals, takes_requests=form)
    load_rulebook(slug=slug, rulebook=rulebook, actor=actor, origin="the examples", publish=True)
    if (conversations := path.with_name("transcripts.jsonl")).exists():
        _replay(Agent.objects.get(slug=slug), conversations, actor)


def _replay(agent: Agent, conversations: Path, actor: str) -> None:
    with conversations.open("rb") as file:
        kept, _ = upload_set(agent=agent, actor=actor, name="Example conversations", file=file)
    start_replays(transcripts=kept, versions=list(agent.versions.all()), actor=actor)


def _open_shop(example: Example, actor: str) -> None:
    """Start an example's shop, unless someone has pointed its connection at a system of their own."""
    connection = Connection.objects.filter(name=example.connection).first()
    if connection and not connection.demo:
        return
    try:
        server = start_shop(example.make_shop(), urlsplit(connection.base_url).port or 0 if connection else 0)
    except OSError:
        server = start_shop(example.make_shop())
    point_connection(actor=actor, name=example.connection, base_url=server.url)
    Connection.objects.filter(name=example.connection).update(demo=True)
