"""A console with something on every page, and the addresses of all those pages."""

from itertools import count
from uuid import uuid4

from django.test import override_settings
from django.urls import URLResolver, get_resolver, reverse

from audit_app.incidents.services import add_note, add_requests, open_incident
from audit_app.models import RequestSummary
from audit_app.sealing.batches import seal_events
from audit_app.sealing.verification import verify_record
from rules_app import engine
from rules_app.assistants.browser.services import allow_origin, save_secret
from rules_app.authoring.editor.entries import save_entry
from rules_app.authoring.editor.listings import LISTINGS
from rules_app.authoring.editor.rules import copy_rule, set_cell
from rules_app.authoring.evaluations.job import start_evaluation
from rules_app.authoring.policy.clauses import set_policy
from rules_app.authoring.replay.backtests import start_backtest
from rules_app.authoring.review import services as review
from rules_app.authoring.rollout.canaries import roll_back_canary, start_canary
from rules_app.authoring.rollout.shadows import start_shadow, stop_shadow
from rules_app.authoring.transcripts.replays import start_replays
from rules_app.authoring.versions.drafts import copy_version
from rules_app.integrations.webhooks.services import save_webhook
from rules_app.models import Agent, Connection, Provider, Request, Run, ScanComparison, Upload
from rules_app.models.adviser import Example, Lesson
from rules_app.models.webhooks import Delivery, Webhook
from rules_app.oversight.inbox.verdicts import give_verdict
from rules_app.oversight.privacy.erasures import look_for
from tests.agents import Gate, connect, events, person, publish, refund_desk, rule_in, run_jobs, signed_in
from tests.assistants.runs.library import call, following
from tests.assistants.scans import scans
from tests.authoring.policy.drafts import drafted
from tests.authoring.transcripts import chats
from tests.formats.pages import upload
from tests.language.model_server import ModelServer

LIMITS = {"share": 1, "most_failures": 100, "most_fallbacks": 100, "least_requests": 1000}
# They are not for a person's eyes, or not there without single sign-on.
UNSEEN = ("api-", "sso", "schema", "healthz", "metrics", "screenshot")


def named_routes(patterns=None, inherited=()):
    """Each route's name, with the names of its arguments."""
    for pattern in get_resolver().url_patterns if patterns is None else patterns:
        arguments = (*inherited, *pattern.pattern.converters)
        if isinstance(pattern, URLResolver):
            yield from named_routes(pattern.url_patterns, arguments)
        else:
            yield pattern.name, arguments


def _answer(body):
    if "<item" in body["messages"][0]["content"]:
        return scans.finds(scans.PROMISE, scans.INVENTED)
    return following(call("track", order_id="A1003"), call("finish", summary="It is on its way."))(body)


class Showroom:
    """Each `add_rows` makes every list longer. `shop_server` must be a refund desk's."""

    def __init__(self, shop_server):
        self.shop, self.url, self._numbers = shop_server.shop, shop_server.url, count(2000)
        connect("shop", self.url)
        document = refund_desk()
        document["intents"]["complain"] = {"examples": ["let me speak to a person"]}
        document["rules"].insert(0, {"id": "R9", "when": {"intent": "complain"}, "action": "ACT_HANDOFF"})
        self.desk, self.waiting = publish(document), publish(scans.document(), "waiting")
        Agent.objects.filter(slug="desk").update(takes_requests="members")
        self.desk.refresh_from_db()
        self.root = person("root", is_superuser=True)
        self.client = signed_in(self.root)
        self.draft = copy_version(source=self.desk.live, user=self.root)
        self._set(self.draft, "> 700")
        self.incident = open_incident(actor="root", agent="desk", title="Refunds went out too easily")
        self.webhook = self._webhook("pager")
        only_posted_to = dict.fromkeys(
            ("key_id", "conversation_id", "pause_id", "proposal_id", "message_id", "watch_id"), 1
        )
        self.values = {"slug": "desk", "number": self.draft.number, "delivery_id": uuid4()} | only_posted_to
        set_policy(version=self.draft, user=self.root, text="Refunds\nA large refund needs approval.")
        self.values["clause_id"] = self.draft.entries.get(section="policy").pk
        self.values |= drafted(self.draft, self.root)

    def add_rows(self):
        number = next(self._numbers)
        colleague = person(f"colleague-{number}", self.desk, "author", "reviewer", "approver")
        self._add_settings(number)
        self._add_versions(colleague)
        self._add_requests(colleague)
        self._add_work()
        add_requests(
            actor="root", incident=self.incident, requests=RequestSummary.objects.filter(agent="desk")
        )
        add_note(actor=colleague.username, incident=self.incident, text="Finance has been told.")
        open_incident(actor="root", agent="desk", title=f"Incident {number}")
        seal_events()
        verify_record(actor="root")

    def addresses(self):
        """By route, for all that may answer a GET with a page or a part of one."""
        found = {}
        for name, arguments in named_routes():
            if not name.startswith(UNSEEN):
                values = self._values_for(name)
                found[name] = reverse(name, kwargs={key: values[key] for key in arguments})
        for section in (*LISTINGS, "settings", "rules"):
            found[f"entries {section}"] = self.draft.url("entries", section)
            if entry := self.draft.entries.filter(section=section).first():
                found[f"entry {section}"] = self.draft.url("entry", section, entry.pk)
        found["simulator with a result"] = f"{found['simulator']}?scenario=1"
        found["download"] = f"{self.draft.url('download', 'csv')}?ask"
        return {name: url for name, url in found.items() if self.client.get(url).status_code != 405}

    def pages(self):
        """The addresses of whole pages: no fragments, downloads or redirects."""
        answers = {url: self.client.get(url) for url in self.addresses().values()}
        shown = {url: one for url, one in answers.items() if "Content-Disposition" not in one}
        return [url for url, one in shown.items() if one.getvalue().startswith(b"<!doctype html>")]

    def _values_for(self, route):
        special = {
            "shadow": {"trial_id": self.desk.trials.filter(kind="shadow").latest("pk").pk},
            "my-request": {"request_id": Request.objects.filter(submission__isnull=False).first().pk},
            "pick-tools": {"upload_id": self.tools},
        }
        if route.startswith("inbox-") or route == "advice":
            return self.values | {"request_id": self.held}
        if route in ("scans", "scan", "comparison", "scoring"):
            return self.values | {"slug": "waiting", "number": 1}
        return self.values | special.get(route, {})

    def _add_settings(self, number):
        publish(refund_desk(), f"desk-{number}")
        connect(f"shop-{number}", self.url)
        allow_origin(actor="root", agent=self.desk, origin=(origin := f"http://127.0.0.1:{number}"))
        save_secret(actor="root", agent=self.desk, name=f"code_{number}", value="a sesame", origins=[origin])
        provider = Provider.objects.create(
            name=f"model-{number}", base_url=self.url, position=number, enabled=False
        )
        self._webhook(f"hook-{number}")
        Delivery.objects.create(webhook=self.webhook, event="webhook.test")
        self.values |= {
            "provider_id": provider.pk,
            "connection_id": Connection.objects.get(name="shop").pk,
            "webhook_id": self.webhook.pk,
            "user_id": self.root.pk,
            "incident_id": self.incident.pk,
            "ending": "csv",
        }

    def _webhook(self, name):
        webhook = Webhook()
        save_webhook(
            actor="root", webhook=webhook, name=name, url=self.url, events=["approval.needed"], enabled=False
        )
        return webhook

    def _set(self, version, text):
        rule = rule_in(version, "R4")
        set_cell(
            version=version,
            user=self.root,
            entry_id=rule.pk,
            token=rule.token,
            column="when:total",
            text=text,
        )

    def _add_versions(self, colleague):
        self.desk.refresh_from_db()
        if self.desk.canary:
            roll_back_canary(trial=self.desk.canary, actor="root")
            stop_shadow(trial=self.desk.shadow, actor="root")
        canary, shadow, waiting = (
            copy_version(source=self.desk.live, user=user) for user in (self.root, self.root, colleague)
        )
        self._set(canary, "> 450")
        self._set(shadow, "> 10")
        review.submit(version=waiting, user=colleague, note="Please have a look.")
        review.submit(version=canary, user=self.root, note="A little stricter.")
        review.approve(version=canary, user=colleague, revision=str(canary.revision))
        start_canary(version=canary, actor="root", revision=str(canary.revision), limits=LIMITS)
        start_shadow(version=shadow, actor="root")
        self.desk.refresh_from_db()
        who = {"version": self.draft, "user": self.root}
        copy_rule(**who, entry_id=rule_in(self.draft, "R5").pk)
        field = save_entry(
            **who, section="fields", name=f"note_{colleague.pk}", data={"type": "string", "from": "context"}
        )
        review.comment(version=self.draft, user=colleague, rule="R4", text="Has finance agreed?")
        upload(self.client, "rules.json", engine.dump_json(refund_desk()), self.desk.live)
        self.values |= {
            "section": "fields",
            "entry_id": field.pk,
            "trial_id": self.desk.canary_id,
            "upload_id": Upload.objects.latest("at").pk,
        }
        tools = '[{"name": "wrap_gift", "inputSchema": {"type": "object", "properties": {}}}]'
        self.client.post("/agents/desk/tools/", {"text": tools, "base": self.desk.live_id})
        self.tools = Upload.objects.latest("at").pk

    def _order(self, total):
        order = f"A{next(self._numbers)}"
        self.shop.data["orders"][order] = self.shop.data["orders"]["A1002"] | {"total": total}
        return order

    def _refund(self, gate, total):
        order = self._order(total)
        return gate.confirm(gate.refund(order, conversation=order))

    def _add_requests(self, colleague):
        gate = Gate(self.desk)
        gate.say(f"please refund {self._order(30)}")
        refunded = gate.say("yes")["request_id"]
        self.values.setdefault("request_id", refunded)
        self.values["token"] = gate.link(gate.refund(conversation=str(uuid4()))["request_id"])
        gate.report(self._refund(gate, 40), "unknown")
        gate.decide("complain", conversation=str(uuid4()))
        for answer in ("approve", "reject"):
            held = self._refund(gate, 900)["request_id"]
            give_verdict(request_id=held, user=colleague, answer=answer, explanation="I saw the photo.")
        self.held = self._refund(gate, 800)["request_id"]
        Agent.objects.filter(slug="desk").update(observing=True)
        gate.report(gate.refund(self._order(50), conversation="observed"))
        gate.report(gate.decide(f"tool_{next(self._numbers)}", {"a": 1}, conversation="observed"))
        Agent.objects.filter(slug="desk").update(observing=False)
        form = {"text": "It broke", "token": uuid4(), "intent": "refund", "field:order_id": "A1001"}
        self.client.post("/my-requests/new/desk/", form)
        run_jobs()
        example = Example.objects.latest("pk")
        self.values |= {
            "event_id": events(refunded)[0].pk,
            "example_id": example.pk,
            "lesson_id": Lesson.objects.create(agent=self.desk, example=example, text="Ask for a photo.").pk,
            "group": look_for(actor="root", agents=[self.desk], customer="c1", named=[]),
        }

    def _add_work(self):
        labelled = [("where is my order A1003", "track"), ("hello there", "refund")]
        name = f"Week {next(self._numbers)}"
        kept = chats.keep(self.desk, chats.refund("small"), chats.refund("large", total=600), name=name)
        start_replays(transcripts=kept, versions=[self.draft, self.desk.live], actor="root")
        self.values |= {
            "set_id": kept.pk,
            "line": 2,
            "evaluation_id": start_evaluation(
                version=self.draft, actor="root", provider="", labelled=labelled
            ).pk,
            "backtest_id": start_backtest(version=self.draft, actor="root", days=None).pk,
        }
        run_jobs()
        with ModelServer() as model:
            model.script(_answer, phrasing=[])
            with override_settings(INTERLOCK_MODEL={"base_url": model.url, "api_key": "sk", "model": "m"}):
                goal = {"goal": "Find out where A1003 is", "context": {"customer_id": "c1"}}
                self.values["run_id"] = Gate(self.desk).ok("runs", goal)["run_id"]
                scan = self.client.post("/agents/waiting/scans/", {"example": "", "provider": "environment"})
                run_jobs()
                if not ScanComparison.objects.exists():
                    self.client.post(f"{scan['Location']}compare/", {"times": 1})
                while Run.objects.filter(ended_at=None).exists():
                    run_jobs()
                run_jobs()
        comparison = ScanComparison.objects.get()
        self.values |= {"comparison_id": comparison.pk, "scan_id": comparison.scan_id}
