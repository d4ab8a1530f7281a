"""An installation that people have used all over, with marked hostile text in all that they can fill.

No address is hostile: connections, models and webhooks stay on the test's own servers.
"""

import json
from urllib.parse import urljoin, urlsplit
from uuid import uuid4

from django.contrib.messages import ERROR, get_messages
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import resolve, reverse

from audit_app.models.incidents import Incident
from audit_app.sealing.batches import seal_events
from audit_app.search.indexer import catch_up
from rules_app import engine, formats
from rules_app.authoring.editor.forms import FORMS
from rules_app.authoring.editor.listings import LISTINGS
from rules_app.integrations.keys.services import create_key
from rules_app.models import Connection, Conversation, ProposedEntry, Provider, ScanComparison, Screenshot
from rules_app.models.adviser import Example, Lesson
from rules_app.models.encryption import encrypt
from rules_app.models.webhooks import Delivery, Webhook
from tests.agents import PASSWORD, Gate, connect, events, person, publish, refund_desk, run_jobs, signed_in
from tests.agents import words as words_on
from tests.assistants.runs.library import PLAN, call
from tests.assistants.scans import scans
from tests.authoring.transcripts import chats
from tests.console.test_who_may_do_what import ARGUMENTS
from tests.formats.tools.definitions import TEXT, function
from tests.fuzzing.markup import Page
from tests.language.model_server import understood, words
from tests.oversight.adviser.cases import said, wisely

# It would be a formula, leave an attribute or a box, and open an element.
MARKUP = "=1+1\"'></textarea><x-evil evil=1>"
# It would reverse what follows, hide, colour a terminal, and start a header.
CONTROLS = "\u202e\u200b\x1b[1m\r\nEvil: 1"


class Story:
    """`before_posting(client, url, data)` is called while each post is still valid."""

    def __init__(self, shop_server, model, before_posting=lambda *_: None):
        self.shop_server, self.model, self.before_posting = shop_server, model, before_posting
        self.labels, self.answers, self.ids = set(), [], {"slug": "desk", "ending": "csv"}
        self.root = person(self.name("user"), is_superuser=True, email="root@example.com")
        self.client, self.other = signed_in(self.root), signed_in(person("rex", is_superuser=True))

    def name(self, label):
        """For what must be printable."""
        self.labels.add(label)
        return f"{MARKUP}zq{label}zq"

    def text(self, label):
        return self.name(label) + CONTROLS

    def file(self, label, ending, content):
        return SimpleUploadedFile(f"{self.name(label).split('/')[1]}\u202e.{ending}", content.encode())

    def url(self, route, **ids):
        return reverse(route, kwargs={key: (self.ids | ids)[key] for key in ARGUMENTS[route]})

    def post(self, route, data=(), *, on=None, by=None, status=302, **ids):
        """With what its form holds, on its own page or the route `on`. It keeps the ids that it leads to."""
        client, url = by or self.client, self.url(route, **ids)
        page = self.url(on or route, **ids)
        forms = Page(client.get(page).text).forms
        held = [form.values for form in forms if urlsplit(urljoin(page, form.target)).path == url]
        data = {key: value for key, value in max(held, key=len, default={}).items() if key} | dict(data)
        data.pop("csrfmiddlewaretoken", None)
        self.before_posting(client, url, data)
        response = client.post(url, data)
        errors = [str(one) for one in get_messages(response.wsgi_request) if one.level == ERROR]
        assert (response.status_code, errors) == (status, []), errors or words_on(response)
        if status == 302:
            self.ids |= resolve(urlsplit(response.url).path).kwargs
            response = client.get(response.url, follow=True)
        self.answers.append((route, response))
        return response

    def tell(self):
        for part in (
            *(self.setting_up, self.importing, self.editing, self.citing, self.simulating, self.replaying),
            *(self.reviewing, self.serving, self.approving, self.running, self.scanning),
            self.investigating,
        ):
            part()
        run_jobs()
        catch_up(["desk"])
        seal_events()
        return self

    def rulebook(self):
        text, name, book, workflow = self.text, self.name, refund_desk(), scans.document()
        for section in ("intents", "fields", "levels", "actions"):
            book[section] |= workflow[section]
        book |= {key: workflow[key] for key in ("workflow", "scoring", "finding_kinds")}
        book |= {"name": text("book"), "description": text("bookabout")}
        book["intents"]["refund"] |= {"description": text("intentabout"), "aliases": [name("alias")]}
        book["intents"]["refund"]["examples"].append(text("example"))
        book["intents"] |= {name("intent"): {}, "staff": {}}
        book["lookups"]["order"]["description"] = text("lookupabout")
        book["fields"]["order_id"] |= {"description": text("fieldabout"), "ask": text("ask")}
        book["fields"]["status"]["values"].append(name("enum"))
        book["fields"] |= {
            "why": {"type": "string", "from": "user", "optional": True, "evidence": "none"},
            name("field"): {"type": "string", "from": "context", "optional": True},
            "label": {"type": "string", "from": "state", "expr": f"order.label + {json.dumps(name('expr'))}"},
        }
        book["levels"][name("level")] = book["levels"]["irreversible"] | {"description": text("levelabout")}
        book["actions"]["ACT_TRACK"]["reword"] = True
        refund = book["actions"]["ACT_REFUND"]
        refund |= {"name": text("action"), "description": text("actionabout"), "level": name("level")}
        refund |= {"tool": name("tool"), "params": [*refund["params"], "why"], "shows": ["label"]}
        refund["say"] = {"confirm": text("confirm") + " {why}", "done": text("done")}
        refund["prechecks"][0]["message"] = text("precheck")
        book["rules"][3] |= {"id": name("rule"), "name": text("rulename"), "description": text("ruleabout")}
        book["rules"][3] |= {"params": {name("constant"): text("constantvalue")}, "stage": name("stage")}
        book["rules"] += [
            {"id": "R6", "when": {"intent": name("intent"), "why": text("cell")}, "action": "ACT_REFUSE"},
            {"id": "R7", "when": {"intent": "staff"}, "action": "ACT_HANDOFF"},
            {"id": "R8", "when": {"intent": "scan"}, "action": "ACT_EXTRACT"},
        ]
        book["rules"][1]["params"]["content"] = text("content")
        book["fallback"]["content"] = text("fallback")
        book["invariants"][0] |= {"name": name("invariant")}
        book["invariants"][1]["never"] = ["ACT_REFUND"]
        book["scenarios"][0]["name"] = name("scenario")
        book["tables"] = {"fee": {"label": text("table"), "type": "number", "value": 5}}
        book["scoring"][0]["name"] = text("score")
        book["finding_kinds"]["promise"] |= {"name": text("kind"), "instruction": text("instruction")}
        return book

    def setting_up(self):
        text, name, shop = self.text, self.name, self.shop_server
        for order in shop.shop.data["orders"].values():
            order |= {"customer_id": text("customer"), "label": text("lookup"), text("lookupkey"): 1}
        connect("shop", shop.url)
        self.agent = publish(self.rulebook())
        self.gate = Gate(self.agent)
        self.reader = create_key(actor="operator", agent=self.agent, name="reader", scope="read")
        self.pusher = create_key(actor="operator", agent=self.agent, name="pusher", scope="draft")
        self.post("agent-settings", {"name": text("agent"), "takes_requests": "members"})
        self.post("users", {"username": "bea", "email": "bea@example.com"}, status=200)
        self.ids["user_id"] = person(text("member"), self.agent, "approver", email="a@example.com").pk
        self.post("user", {"email": '"=<x-evil>"@example.com'})
        self.post("people", {"user": self.ids["user_id"], "roles": ["approver", "viewer"]})
        self.post("keys", {"name": text("key")}, status=200)
        self.post("new-connection", {"name": "other", "base_url": shop.url, "secret": "Bearer hush"})
        model = {"name": name("provider"), "model": name("model"), "retention": text("retention")}
        self.post("new-provider", model | {"base_url": self.model.url, "secret": "sk-hush", "enabled": "on"})
        webhook = {"name": text("webhook"), "url": f"{shop.url}/hook", "events": ["approval.needed"]}
        self.post("new-webhook", webhook, status=200)
        self.post("allow-origin", {"origin": shop.url})
        self.post("browser", {"name": "card", "value": "hush hush hush", "origins": [shop.url]})
        criteria = {"approval_criteria": text("approvable"), "rejection_criteria": text("rejectable")}
        self.post("adviser-settings", criteria)
        self.post("retention", {"days": 400})
        self.ids |= {
            "connection_id": Connection.objects.latest("pk").pk,
            "provider_id": Provider.objects.get().pk,
            "webhook_id": Webhook.objects.get().pk,
            "key_id": self.agent.keys.latest("pk").pk,
        }
        self.answers.append(("test-webhook", self.client.post(self.url("test-webhook"), follow=True)))
        self.ids["delivery_id"] = Delivery.objects.latest("pk").pk

    def importing(self):
        self.post("new-agent", {"name": self.text("newagent"), "slug": "second"})
        self.ids["slug"] = "desk"
        tool = function(self.name("toolname"), **{self.name("argument"): TEXT})
        tool["function"]["description"] = self.text("toolabout")
        self.post("import-tools", {"definitions": self.file("toolfile", "json", json.dumps([tool]))})
        self.tools_id = self.ids["upload_id"]
        self.post("pick-tools")
        self.post("agent", {"file": self.file("badfile", "csv", f"id,action\nR1,{self.name('badcell')}")})
        book = self.rulebook()
        book["rules"][3]["when"]["total"] = {"gt": 400}
        book["rules"][4]["name"] = self.text("changed")
        self.post("agent", {"file": self.file("file", "json", engine.dump_json(book))})
        kept = self.ids["upload_id"]
        self.post("agent", {"file": self.file("file", "json", engine.dump_json(book))})
        self.post("import")
        self.ids["upload_id"] = kept
        self.draft = self.agent.versions.get(number=self.ids["number"])

    def editing(self):
        entries = self.draft.entries
        for route, section, name in (("edit-rules", "rules", "R6"), ("edit-scoring", "scoring", "S2")):
            row = entries.get(section=section, name=name)
            edit = {"operation": "set", "entry": row.pk, "token": row.token, "column": "name"}
            self.post(route, edit | {"text": self.text(f"typed{section}")}, status=200)
        row = entries.get(name="R7")
        block = {"block": self.name("pasted"), "columns": "name", "rows": f"{row.pk} {row.token}"}
        self.post("edit-rules", block, status=200)
        self.post("new-entry", {"key": "other", "description": self.text("newentry")}, section="intents")
        for section in FORMS:
            rows = entries.filter(section=section)
            self.post("entry", section=section, entry_id=(rows.filter(name="ACT_REFUND") or rows)[0].pk)
        renaming = {"old": "cancelled", "new": self.name("renamed")}
        self.post("rename-value", renaming, entry_id=entries.get(name="status").pk)
        choices = {
            "kind": "compare",
            "if0": "name:order_id",
            "if0.with": "text",
            "if0.with.text": self.text("menu"),
        }
        self.post(
            "menus", {f"menu:{key}": value for key, value in choices.items()} | {"source": ""}, status=200
        )
        pasted = {"way": "paste", "answer": json.dumps({"note": "Ring twice"})}
        self.post("lookup-sample", pasted, entry_id=entries.get(section="lookups", name="order").pk)
        self.post("scoring", {"threshold": 11})
        self.post("fill-gap", {"when": json.dumps({"intent": "other", "why": self.text("gap")})})
        self.post("undo")

    def citing(self):
        self.post("paste-policy", {"text": f"# Policy\n## {self.name('heading')}\n{self.name('clause')}."})
        self.ids["clause_id"] = self.draft.entries.get(section="policy").pk
        self.post("clause", {"citers": [f"rules/{self.name('rule')}"], "set_aside": self.text("aside")})
        self.post("clause", {"text": self.text("reworded")})
        entry = json.dumps({"label": self.text("proposed"), "type": "number", "value": 1})
        proposal = {"kind": "table", "name": "limit", "entry": entry}
        self.model.script(words(json.dumps({"proposals": [proposal], "note": self.text("modelnote")})))
        self.post("draft-rules", {"clause_ids": ["C1"]})
        run_jobs()
        self.ids["proposed_id"] = ProposedEntry.objects.get().pk
        self.post("settle-proposal", {"accept": ""}, on="drafting")

    def simulating(self):
        given = {"intent": "refund", "field:order_id": "A1002", "field:why": self.text("given"), "run": "1"}
        given |= {"mode": "live", "field:customer_id": self.name("stranger")}
        run = self.post("simulator", given, status=200).context["saveable"]
        self.post("save-scenario", {"run": run, "name": self.name("saved")}, status=200)
        self.post(
            "try-expression", {"source": f"{json.dumps(self.text('tried'))} + order.status"}, status=200
        )
        self.model.script(understood("refund", order_id="A1002", why=self.text("understood")))
        chat = given | {"message": f"{self.text('chat')} A1002", "use_model": "on", "status": "succeeded"}
        state = self.post("chat-send", chat | {"result": "a: 1", "beside": 1}, status=200).context["state"]
        self.post("chat-save", {"chat": state, "name": "A chat"}, status=200)
        self.post(
            "evaluations",
            {
                "provider": self.name("provider"),
                "text": json.dumps({"text": self.text("labelled"), "intent": "track"}),
            },
        )
        run_jobs()
        self.post("learn", message_id=self.draft.evaluations.get().messages.get().pk, status=200)

    def reviewing(self):
        self.post("comment", {"text": self.text("comment"), "rule": self.name("rule")}, on="review")
        self.post("submit", {"text": self.text("submitted")}, on="review")
        self.post("send-back", {"text": self.text("sentback")}, on="review", by=self.other)
        self.post("submit", {"text": self.text("note")}, on="review")
        self.post("approve", on="review", by=self.other)
        self.post("start-shadow")

    def call(self, intent, order, **more):
        text = self.text
        context = {"customer_id": text("customer"), self.name("field"): text("context")}
        entities = {"order_id": order, "why": text("entity"), "note": "a private note"}
        messages = [{"role": "user", "content": f"{text('transcript')} {order} a private note"}]
        more = {"conversation": text("conversation"), "context": context, "messages": messages} | more
        return self.gate.decide(intent, entities, **more)

    def serving(self):
        text, gate = self.text, self.gate
        self.model.script(understood("track", order_id="A1001"), phrasing=[words(text("phrased"))])
        gate.say(f"{text('message')} A1001", customer=text("customer"), conversation=text("conversation"))
        gate.decide(text("unknownintent"))
        called = {"name": "track_order", "arguments": {text("unknownargument"): 1}}
        gate.ok("decisions", {"conversation_id": "c", "tool_call": {"function": called}})
        gate.report(gate.confirm(self.call("refund", "A1001")), result={text("resultkey"): text("result")})
        unknown = gate.report(gate.confirm(self.call("refund", "A1004")), "unknown")
        self.post("settle", {"outcome": "failed", "note": text("settled")}, request_id=unknown["request_id"])
        gate.report(gate.confirm(self.call("refund", "A1004")), "unknown")
        held = self.call("refund", "A1006")["request_id"]
        gate.ok(f"requests/{held}/confirm", {"message": text("reply")})
        self.ids["token"] = gate.link(held)
        self.call("staff", "A1001", conversation=text("handedoff"))
        self.ids["conversation_id"] = Conversation.objects.latest("pk").pk

    def approving(self):
        def advising(body):
            if "report" in json.loads(body["messages"][-1]["content"]):
                return said(answer="approve", explanation=self.text("advice"))
            return wisely(body)

        self.model.script(advising, phrasing=[])
        first, second = (
            self.gate.confirm(
                self.call("refund", "A1002", conversation=name, requested_by=self.text("asker"))
            )
            for name in "ab"
        )
        run_jobs()
        verdict = {"answer": "reject", "explanation": self.text("verdict"), "saw_advice": "1"}
        self.post("inbox-request", verdict, request_id=first["request_id"])
        run_jobs()
        self.ids |= {"example_id": Example.objects.get().pk, "lesson_id": Lesson.objects.get().pk}
        self.post("lesson", {"text": self.text("lesson")})
        self.post("example", {"explanation": self.text("explanation")})
        self.model.script(understood("refund", order_id="A1002"), phrasing=[words("")])
        self.post("new-request", {"text": f"{self.text('request')} A1002", "token": uuid4()})
        self.mine_id = self.ids["request_id"]
        self.ids |= {"request_id": second["request_id"], "event_id": events(second["request_id"])[0].pk}

    def running(self):
        def driving(body):
            if "You are the planner" in body["messages"][0]["content"]:
                return words(json.dumps(PLAN | {"reasoning": self.text("plan")}))
            actions = [call("track", order_id="A1001", why=self.text("step"))]
            return said(last_step="worked", next_goal=self.text("nextgoal"), actions=actions)

        self.model.script(driving, phrasing=[])
        given = {"goal": f"{self.text('goal')} A1001", "max_steps": 2, "field:customer_id": "c1"}
        self.post("simulate-run", given)
        self.post("new-run", given)
        run_jobs()
        self.ids["screenshot_id"] = Screenshot.objects.create(
            run_id=self.ids["run_id"], step=1, encrypted=encrypt("")
        ).pk

    def scanning(self):
        text = self.text
        message = {
            "author": text("author"),
            "at": "2026-03-12T08:40:00Z",
            "text": f"I'll {text('said')}",
        }
        item = {"id": self.name("item"), "title": text("title"), "messages": [message]}
        chats = {"items": [item], "me": text("author")}
        finding = {"item": 1, "kind": "promise", "quote": message["text"], "summary": text("summary")}
        self.model.script(said(findings=[finding]))
        export = "25/03/2024, 21:05 - Robin: Hello\n"
        files = [self.file("chats", "json", json.dumps(chats)), self.file("export", "txt", export)]
        self.labels.remove("chats")
        self.post("scans", {"chats": files})
        run_jobs()
        scan = self.agent.scans.get()
        self.post("mark-finding", {"finding_id": scan.findings.get().pk, "right": "true"})
        self.post("start-comparison", {"times": 1})
        self.ids["comparison_id"] = ScanComparison.objects.get().pk

    def replaying(self):
        text = self.text
        said = chats.refund(text("chatid"), says=f"{text('chatsaid')} A1001")
        said["messages"] += chats.call(text("chattool"), {text("chatkey"): 1}, text("chatresult"))
        for name in ("Deleted", text("chatset")):
            file = SimpleUploadedFile("chats.jsonl", chats.lines(said))
            self.post("transcripts", {"name": name, "file": file})
            if name == "Deleted":
                self.post("delete-transcripts", on="transcript-set")
        self.post("replay-transcripts", on="transcript-changes")
        run_jobs()
        self.post("replay-set", on="transcript-set")
        self.post("transcript-scenario", {"call": 1}, on="transcript", line=1)

    def investigating(self):
        text = self.text
        catch_up(["desk"])
        self.post("gather", {"add": "1", "title": text("incident"), "query": "agent=desk"})
        findings = {"cause": Incident.Cause.values[0], "cause_words": text("cause")}
        self.post("incident-findings", findings, on="incident")
        self.post("incident-note", {"text": text("incidentnote")})
        self.post("alerts", {"kind": "refusals"})
        self.ids["watch_id"] = self.agent.watches.get().pk
        self.post("save-search", {"name": text("saved"), "query": "agent=desk"}, on="audit")
        self.post("start-backtest", {"days": 7})
        self.ids["backtest_id"] = self.draft.backtests.get().pk
        self.post("audit", {"q": text("search")}, status=200)
        run_jobs()
        self.shadow_id = self.ids["trial_id"]
        comparison = self.agent.trials.get().comparisons.filter(result="different").first()
        self.post("mark-shadow", {"comparison_id": comparison.pk, "right": "yes"})
        self.post("stop-shadow")
        self.post("start-canary", {"share": 50}, on="review")
        self.ids["trial_id"] = self.agent.trials.latest("pk").pk
        self.post("steer-canary", {"step": "adjust"}, on="rollout")
        self.post("pause", {"action": "ACT_TRACK", "reason": text("pause")})
        self.ids["pause_id"] = self.agent.pauses.get().pk
        self.post("privacy", {"customer": text("customer"), "named": self.name("named")})
        self.post("verify")
        passwords = dict.fromkeys(("new_password1", "new_password2"), "another long one")
        self.post("password", passwords | {"old_password": PASSWORD})

    def urls(self, route):
        """A route's addresses: one for each section, ending and version."""
        special = {
            "pick-tools": [{"upload_id": self.tools_id}],
            "my-request": [{"request_id": self.mine_id}],
            "shadow": [{"trial_id": self.shadow_id}],
            "download": [{"ending": ending} for ending in formats.FORMATS],
            "entries": [{"section": section} for section in LISTINGS],
            "new-entry": [{"section": section} for section in engine.NAMED_SECTIONS],
            "entry": [
                {"section": one.section, "entry_id": one.pk}
                for one in self.draft.entries.all()
                if "zq" in one.name + one.body
            ],
        }
        endings = [{}, {"ending": "jsonl"}] if "ending" in ARGUMENTS[route] else [{}]
        return [self.url(route, **ids) for ids in special.get(route, endings)]
