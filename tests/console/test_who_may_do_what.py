"""Every route, as every kind of visitor. A route that is missing from the table fails."""

import pytest
from django.db import transaction
from django.test import Client
from django.urls import URLResolver, get_resolver, reverse

from audit_app.models.incidents import Incident
from console.models import User
from rules_app.authoring.evaluations.job import start_evaluation
from rules_app.authoring.policy.clauses import set_policy
from rules_app.authoring.versions.drafts import copy_version
from rules_app.integrations.keys.services import create_key
from rules_app.models import (
    Agent,
    ApiKey,
    Backtest,
    Connection,
    Conversation,
    Erasure,
    Pause,
    Provider,
    Scan,
    ScanComparison,
    Screenshot,
    Trial,
)
from rules_app.models.adviser import Example, Lesson, ProposedRule
from rules_app.models.approvals import Referral, Submission
from rules_app.models.encryption import encrypt
from rules_app.models.webhooks import Delivery, Webhook
from tests.agents import events, person, publish, refund_desk, signed_in
from tests.authoring.policy.drafts import drafted
from tests.authoring.transcripts import chats

MEMBERS = {"viewer", "author", "reviewer", "approver", "administrator", "root"}
SIGNED_IN = MEMBERS | {"outsider"}
EVERYONE = SIGNED_IN | {"anonymous", "key", "other key", "read key", "other read key"}
EVERYONE |= {"draft key"}
STAFF = MEMBERS - {"viewer"}
AUTHORS = {"author", "administrator", "root"}
REVIEWERS = {"reviewer", "administrator", "root"}
# Where the thing that they name is gone, these say so on a page, and do not answer 404.
FORGIVING = {"import", "+import", "pick-tools", "+pick-tools", "+entry", "+delete-entry", "+resume"}
FORGIVING |= {"+confirm-clause", "+delete-clause", "request-screenshots", "+stop-watch"}

# Who may, and the routes. One that is only posted to starts with a plus.
TABLE = [
    (EVERYONE, "healthz schema sign-in"),
    (set(), "sso sso-return"),  # They exist only where single sign-on is set up.
    ({"root"}, "status metrics"),
    (SIGNED_IN, "home password audit changes"),
    (
        MEMBERS,
        "agent rules findings simulator +simulator +try-expression matrix review banner download update",
    ),
    (MEMBERS, "entries entry +menus recorded-grid audit-request"),
    (AUTHORS, "+agent +edit-rules +fill-gap +mark-intended +save-scenario +submit +copy +discard +update"),
    (AUTHORS, "+undo +mend-unreached +rename-value +lookup-sample new-entry +new-entry +entry +delete-entry"),
    (REVIEWERS, "+approve +send-back +restore"),
    (AUTHORS | REVIEWERS, "+comment +publish"),
    ({"administrator", "root"}, "agent-settings +agent-settings keys +keys +revoke-key people +people"),
    ({"administrator", "root"}, "privacy +privacy +retention erasure +erasure"),
    ({"root"}, "new-agent +new-agent users +users user +user +reset-password"),
    ({"root"}, "connections new-connection +new-connection connection +connection +delete-connection"),
    (MEMBERS, "chat +chat +chat-send evaluations evaluation unknown-outcomes"),
    (AUTHORS, "+chat-save +learn"),
    (AUTHORS, "import +import"),
    (AUTHORS, "import-tools +import-tools pick-tools +pick-tools"),
    ({"root"}, "new-agent-from-tools +new-agent-from-tools"),
    (AUTHORS | REVIEWERS, "+evaluations +cancel-evaluation"),
    ({"approver", "administrator", "root"}, "+settle handed-off +give-back"),
    ({"root"}, "providers new-provider +new-provider provider +provider +move-provider +delete-provider"),
    (SIGNED_IN, "export-changes export-requests audit-totals export-totals incidents +save-search"),
    (SIGNED_IN, "reconciliation reconciliation-export proof checkpoint public-key bundle"),
    (MEMBERS, "dashboard who-else audit-conversation request-seal"),
    (MEMBERS, "incident incident-report incident-proof incident-export incident-replay"),
    (STAFF, "+gather +incident-findings +incident-note +incident-status +incident-remove"),
    (MEMBERS, "replay replay-panel rule-origin backtest one-backtest rollout canary-figures shadow"),
    (MEMBERS, "observed alerts affected"),
    ({"administrator", "root"}, "+alerts +stop-watch"),
    (AUTHORS, "+draft-observed"),
    (MEMBERS, "version as-text policy policy-document clause clauses-behind"),
    (AUTHORS, "paste-policy +paste-policy new-clause +new-clause +clause +confirm-clause +delete-clause"),
    (MEMBERS, "drafting"),
    (AUTHORS, "draft-rules +draft-rules +cancel-drafting +settle-proposal"),
    ({"administrator", "root"}, "+set-mode"),
    (STAFF, "+start-backtest +cancel-backtest +pause"),
    (AUTHORS | REVIEWERS, "+start-canary +steer-canary +start-shadow +stop-shadow +mark-shadow"),
    (REVIEWERS, "+resume +review-day"),
    ({"root"}, "+verify webhooks new-webhook +new-webhook webhook +webhook +replace-webhook-secret"),
    ({"root"}, "+test-webhook +send-again +delete-webhook new-slack-webhook +new-slack-webhook"),
    ({"root"}, "+test-connection +test-provider +test-environment-provider +test-email"),
    (MEMBERS, "advice adviser lessons lesson examples example"),
    ({"approver", "administrator", "root"}, "+lesson +retire-lesson +example +retire-example +reflect"),
    (AUTHORS, "+accept-proposal +dismiss-proposal"),
    ({"administrator", "root"}, "adviser-settings +adviser-settings"),
    (
        {"approver", "administrator", "root"},
        "agent-inbox inbox-request +inbox-request inbox-standing inbox-facts",
    ),
    (SIGNED_IN, "inbox +inbox-email +dismiss-item my-requests"),
    (MEMBERS, "new-request +new-request"),
    ({"author"}, "my-request +my-request"),
    ({"key"}, "+api-requests +api-updates +api-messages +api-arguments +api-link"),
    (STAFF, "confirmation +confirmation"),
    ({"draft key"}, "api-rulebook +api-drafts +api-tool-drafts"),
    ({"read key"}, "api-versions api-version api-trail api-events api-changes"),
    (MEMBERS, "runs run"),
    ({"administrator", "root"}, "new-run +new-run +answer-run"),
    (AUTHORS | REVIEWERS, "simulate-run +simulate-run +start-comparison comparison +comparison"),
    (STAFF, "+stop-run"),
    ({"key"}, "+api-runs api-run +api-stop-run"),
    ({"key"}, "+api-turns +api-decisions api-request +api-confirm +api-claim +api-executions"),
    (MEMBERS, "screenshot request-screenshots"),
    ({"administrator", "root"}, "browser +browser +remove-from-browser"),
    ({"root"}, "+allow-origin"),
    (MEMBERS, "transcripts transcript-changes transcript-set transcript"),
    (STAFF, "+replay-transcripts +replay-set"),
    (AUTHORS | REVIEWERS, "+transcripts +delete-transcripts"),
    (AUTHORS, "+transcript-scenario"),
    (MEMBERS, "scoring values scans"),
    (AUTHORS, "+scoring +edit-scoring +edit-values +allow-scans"),
    (STAFF, "scan +mark-finding"),
    (AUTHORS | REVIEWERS, "+scans +steer-scan"),
    ({"key"}, "+api-scans api-scan +api-cancel-scan"),
]
ROUTES = {route: allowed for allowed, routes in TABLE for route in routes.split()}


def named_routes(patterns, inherited=()):
    for pattern in patterns:
        arguments = (*inherited, *pattern.pattern.converters)
        if isinstance(pattern, URLResolver):
            yield from named_routes(pattern.url_patterns, arguments)
        else:
            yield pattern.name, arguments


ARGUMENTS = dict(named_routes(get_resolver().url_patterns))


def test_every_route_is_in_the_table():
    assert {route.lstrip("+") for route in ROUTES} | {"sign-out"} == ARGUMENTS.keys()


def visitor(kind, desk):
    if kind.endswith("key"):
        agent = publish(refund_desk(), "other") if "other" in kind else desk
        scope = next((scope for scope in ("read", "draft") if scope in kind), "gate")
        key = create_key(actor="operator", agent=agent, name=kind, scope=scope)
        return Client(headers={"Authorization": f"Bearer {key}"})
    if kind == "outsider":
        return signed_in(person(kind, publish(refund_desk(), "other"), "administrator"))
    if kind == "root":
        return signed_in(person(kind, is_superuser=True))
    return Client() if kind == "anonymous" else signed_in(person(kind, desk, kind))


def things_of(desk, draft, author, gate):
    """One of each thing that an address can name."""
    request_id = gate.refund()["request_id"]
    set_policy(version=draft, user=author, text="Refund what is owed.")
    Referral.objects.create(request_id=request_id, agent=desk, action="ACT_REFUND", needed=1)
    Submission.objects.create(
        request_id=request_id, user=User.objects.filter(username="author").first() or author
    )
    Agent.objects.update(takes_requests="members")
    evaluation = start_evaluation(version=draft, actor="ada", provider="", labelled=[("hi", "chitchat")])
    shop = Connection.objects.get().base_url
    webhook = Webhook.objects.create(name="one", url=shop, secret=encrypt("whsec_AAAA"))
    trials = {
        kind: Trial.objects.create(agent=desk, kind=kind, version=draft, against=desk.live).pk
        for kind in Trial.Kind
    }
    example = Example.objects.create(agent=desk, request_id=request_id, facts="{}")
    values = {
        "example_id": example.pk,
        "lesson_id": Lesson.objects.create(agent=desk, example=example).pk,
        "proposal_id": ProposedRule.objects.create(agent=desk, when="{}", state="superseded").pk,
        "run_id": gate.ok("runs", {"goal": "Refund it", "drive": False})["run_id"],
        "incident_id": Incident.objects.create(agent="desk", title="Refunds").pk,
        "backtest_id": Backtest.objects.create(version=draft).pk,
        "watch_id": desk.watches.create(kind="refusals").pk,
        "pause_id": Pause.objects.create(agent=desk, action="ACT_OTHER").pk,
        "group": Erasure.objects.create(agent=desk, status="done").group,
        "webhook_id": webhook.pk,
        "delivery_id": Delivery.objects.create(webhook=webhook).pk,
        "evaluation_id": evaluation.pk,
        "message_id": evaluation.messages.get().pk,
        "conversation_id": Conversation.objects.earliest("pk").pk,
        "provider_id": Provider.objects.create(name="one", base_url=shop, position=0, enabled=False).pk,
        "scan_id": Scan.objects.create(
            agent=desk, version=desk.live, now=draft.created_at, total=0, encrypted=encrypt({"notes": []})
        ).pk,
        "set_id": chats.keep(desk, chats.refund("one")).pk,
        "line": 1,
        **drafted(draft, author),
        "clause_id": draft.entries.get(section="policy").pk,
        "token": gate.link(request_id),
        "slug": "desk",
        "number": draft.number,
        "section": "fields",
        "entry_id": draft.entries.get(name="status").pk,
        "lookup_id": draft.entries.get(section="lookups").pk,
        "request_id": request_id,
        "upload_id": request_id,
        "event_id": events(request_id)[0].pk,
        "key_id": ApiKey.objects.earliest("pk").pk,
        "connection_id": Connection.objects.get().pk,
        "user_id": author.pk,
    }
    values["comparison_id"] = ScanComparison.objects.create(scan_id=values["scan_id"], times=1).pk
    values["screenshot_id"] = Screenshot.objects.create(
        run_id=values["run_id"], step=1, encrypted=encrypt("")
    ).pk
    return values, trials


def admitted(client, values, trials):
    found = set()
    for route in ROUTES:
        name = route.lstrip("+")
        values["ending"] = "yaml" if name == "download" else "csv"
        values["trial_id"] = trials["canary" if "canary" in name else "shadow"]
        ids = values | ({"entry_id": values["lookup_id"]} if name == "lookup-sample" else {})
        url = reverse(name, kwargs={key: ids[key] for key in ARGUMENTS[name]})
        with transaction.atomic():
            response = client.post(url) if route.startswith("+") else client.get(url)
            transaction.set_rollback(True)
        assert response.status_code != 405, route
        if response.status_code not in (401, 403, 404) and "/sign-in/" not in response.get("Location", ""):
            found.add(route)
    return found


@pytest.mark.parametrize("kind", sorted(EVERYONE))
@pytest.mark.sweep
def test_each_route_admits_exactly_those_that_it_should(desk, draft, author, gate, kind):
    found = admitted(visitor(kind, desk), *things_of(desk, draft, author, gate))
    assert found == {route for route, allowed in ROUTES.items() if kind in allowed}


@pytest.mark.parametrize("kind", ["outsider", "other key", "other read key"])
@pytest.mark.sweep
def test_an_agents_things_cannot_be_reached_under_the_address_of_another(desk, draft, author, gate, kind):
    client, (values, trials) = visitor(kind, desk), things_of(desk, draft, author, gate)
    copy_version(source=Agent.objects.get(slug="other").live, user=author)
    found = admitted(client, values | {"slug": "other"}, trials)
    assert found & {"rules", "+api-decisions", "api-versions"}
    its_own = {"slug", "number", "section", "ending"}
    assert {route for route in found if not its_own >= {*ARGUMENTS[route.lstrip("+")]}} <= FORGIVING


def test_the_routes_that_forgive_a_missing_thing_take_another_agents_for_one(desk, draft, author, gate):
    client, (values, _) = visitor("outsider", desk), things_of(desk, draft, author, gate)
    copy_version(source=Agent.objects.get(slug="other").live, user=author)
    entry = draft.entries.get(section="rules", name="R2")
    upload = desk.uploads.create(user=User.objects.get(username="outsider"), name="ours.json", content=b"{}")
    values |= {"slug": "other", "section": "rules", "entry_id": entry.pk, "upload_id": upload.pk}
    for route in FORGIVING:
        name = route.lstrip("+")
        url = reverse(name, kwargs={key: values[key] for key in ARGUMENTS[name]})
        send = client.post if route.startswith("+") else client.get
        page = send(url, {"token": entry.token}, follow=True).text
        assert "ours.json" not in page, route
    assert desk.watches.exists()
    assert desk.pauses.exists() and desk.uploads.exists() and draft.entries.filter(pk=entry.pk).exists()
