"""Every table that may hold a customer's data, and how erasure and retention treat it.

A new model goes into `STORES` or `IMPERSONAL`. A test fails until it has.
"""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.apps import apps
from django.db.models import OuterRef, QuerySet, Subquery
from django.db.models.functions import Coalesce

from rules_app.assistants.runs.journal import Task
from rules_app.assistants.runs.lifecycle import forget_runs
from rules_app.gate.late_masks import index_again
from rules_app.models.encryption import decrypt
from rules_app.oversight.adviser.removal import forget_examples

from .traces import Traces

Rows = QuerySet[Any]


def _delete(rows: Rows) -> object:
    return rows.delete()


@dataclass(frozen=True)
class Store:
    """One table. `model` is a label such as `rules_app.Comment`, and `name` is what reports call its rows.

    agent    The lookup from a row to its agent's slug, or a function from the slug to the agent's rows.
    request  The lookup from a row to a request's id. The row is removed when that request is.
    age      A time column. Retention removes the rows that are older than its limit.
    texts    Text or JSON columns in which an erasure looks for the customer's values.
    data     The same, for text columns that hold JSON.
    encrypted  The same, for columns written by `encrypt`.
    whole    A row that holds such a value is removed. Otherwise the value becomes `[erased]`.
    whose    Says whether a row is the customer's own. Such a row is removed even without `whole`.
    remove   How rows are removed, where deleting them is not enough, as with files beside them.
    changed  Called on the rows after values in them have become `[erased]`.
    along    Other models whose rows go when these do, by cascade or by `remove`.
    """

    model: str
    name: str
    agent: str | Callable[[str], Rows]
    request: str = ""
    age: str = ""
    texts: tuple[str, ...] = ()
    data: tuple[str, ...] = ()
    encrypted: tuple[str, ...] = ()
    whole: bool = False
    whose: Callable[[Any, Traces], bool] | None = None
    remove: Callable[[Rows], object] = _delete
    changed: Callable[[Rows], object] | None = None
    along: tuple[str, ...] = ()

    def rows(self, slug: str) -> Rows:
        if isinstance(self.agent, str):
            return _all(self.model).filter(**{self.agent: slug})
        return self.agent(slug)

    def rows_of(self, requests: Collection[UUID]) -> Rows:
        return _all(self.model).filter(**{f"{self.request}__in": requests})


def _all(model: str) -> Rows:
    rows: Rows = apps.get_model(model)._default_manager.all()
    return rows


def _replies(slug: str) -> Rows:
    """Each reply looks up its agent. With IN or EXISTS, every batch would read all the agent's requests."""
    agents: list[Any] = [
        Subquery(_all(f"rules_app.{name}").filter(pk=OuterRef("request_id")).values("agent__slug"))
        for name in ("Request", "Run")
    ]
    replies: Rows = _all("rules_app.StoredReply").alias(slug=Coalesce(*agents)).filter(slug=slug)
    return replies


def _empty_replies(replies: Rows) -> object:
    """Empties stored replies but keeps their keys, so that a retry is refused and not run again."""
    return replies.update(fingerprint="", encrypted="")


def _remove_runs(runs: Rows) -> None:
    _empty_replies(_all("rules_app.StoredReply").filter(request_id__in=runs.values("pk")))
    forget_runs(runs)


def _is_their_run(run: Any, traces: Traces) -> bool:
    task = Task.of(run)
    return traces.owns(task.context) or traces.is_the_id(task.conversation_id)


def _deliveries(slug: str) -> Rows:
    return _all("rules_app.Delivery").filter(body__contains=f'"agent": "{slug}"')


_BY_VERSION = "version__agent__slug"

STORES = (
    Store(
        "rules_app.StoredReply",
        "answers kept for retries",
        _replies,
        request="request_id",
        encrypted=("encrypted",),
        remove=_empty_replies,
    ),
    Store(
        "rules_app.Original",
        "inputs kept for replay",
        "request__agent__slug",
        request="request",
        encrypted=("encrypted",),
    ),
    Store(
        "rules_app.Transcript",
        "messages kept for callers",
        "conversation__agent__slug",
        request="conversation__requests",
        age="at",
        encrypted=("encrypted",),
        whose=lambda transcript, traces: traces.is_the_id(decrypt(transcript.encrypted).get("customer")),
    ),
    Store(
        "rules_app.Example",
        "the adviser's examples",
        "agent__slug",
        request="request_id",
        age="decided_at",
        texts=("text", "explanation"),
        data=("facts",),
        whose=lambda example, traces: traces.owns(example.values),
        remove=forget_examples,
        changed=index_again,
        along=("rules_app.Embedding", "rules_app.Precedent"),
    ),
    Store("rules_app.Lesson", "the adviser's lessons", "agent__slug", texts=("text",)),
    Store(
        "rules_app.Advice",
        "the adviser's recommendations",
        "request__agent__slug",
        request="request",
        texts=("explanation", "report"),
    ),
    Store(
        "rules_app.Referral",
        "requests referred to staff",
        "agent__slug",
        request="request",
        along=("rules_app.Ignored",),
    ),
    Store(
        "rules_app.Verdict",
        "approvers' explanations",
        "referral__agent__slug",
        request="referral__request",
        encrypted=("encrypted",),
    ),
    Store("rules_app.Submission", "requests made by form", "request__agent__slug", request="request"),
    Store("rules_app.ProposedRule", "proposed rules", "agent__slug", texts=("when", "obstacle"), whole=True),
    Store(
        "rules_app.Adviser",
        "the adviser's criteria",
        "agent__slug",
        texts=("approval_criteria", "rejection_criteria"),
    ),
    Store(
        "rules_app.Run",
        "runs",
        "agent__slug",
        request="requests",
        age="ended_at",
        encrypted=("encrypted",),
        whose=_is_their_run,
        remove=_remove_runs,
        along=("rules_app.Browser", "rules_app.BrowserCommand", "rules_app.Screenshot"),
    ),
    Store(
        "rules_app.RunStep",
        "steps of runs",
        "run__agent__slug",
        encrypted=("encrypted",),
    ),
    Store("rules_app.Scan", "scans", "agent__slug", request="id", age="started_at", encrypted=("encrypted",)),
    Store("rules_app.ScanFinding", "findings of scans", "scan__agent__slug", encrypted=("encrypted",)),
    Store(
        "rules_app.ScanComparison", "comparisons with an agent", "scan__agent__slug", texts=("note", "rounds")
    ),
    Store(
        "rules_app.TranscriptSet",
        "names of uploaded transcripts",
        "agent__slug",
        age="uploaded_at",
        texts=("name",),
        along=("rules_app.TranscriptReplay", "rules_app.CallVerdict"),
    ),
    Store("rules_app.Delivery", "webhook deliveries", _deliveries, texts=("body",), whole=True),
    Store("rules_app.Comparison", "shadow comparisons", "trial__agent__slug", texts=("change",)),
    Store("rules_app.Trial", "reasons for ending a trial", "agent__slug", texts=("ending",)),
    Store("rules_app.Pause", "reasons for a pause", "agent__slug", texts=("reason",)),
    Store(
        "rules_app.BacktestGroup",
        "backtest results",
        f"backtest__{_BY_VERSION}",
        texts=("before", "after", "note"),
    ),
    Store("audit_app.Selection", "titles of selections", "agent", texts=("title",)),
    Store(
        "audit_app.SavedSearch",
        "saved searches",
        lambda slug: _all("audit_app.SavedSearch").filter(agent__in=(slug, "")),
        texts=("name",),
        data=("sought",),
        whole=True,
    ),
    Store("audit_app.Note", "notes on incidents", "incident__agent", texts=("text",)),
    Store("rules_app.Comment", "review comments", _BY_VERSION, texts=("text",)),
    Store("rules_app.Version", "notes on versions", "agent__slug", texts=("note",)),
    Store("rules_app.Edit", "undo steps of drafts", _BY_VERSION, texts=("summary", "steps"), whole=True),
    Store("rules_app.Push", "copies of pushed rulebooks", _BY_VERSION, texts=("document",), whole=True),
    Store("rules_app.Drafting", "rules drafted by a model", _BY_VERSION, texts=("rulebook",), whole=True),
    Store("rules_app.Download", "copies of downloaded drafts", _BY_VERSION, texts=("document",), whole=True),
    Store(
        "rules_app.EvaluatedMessage",
        "messages in evaluations",
        f"evaluation__{_BY_VERSION}",
        texts=("text", "problem"),
    ),
)

# A `Store` cannot describe these, so they have their own code in this package.
HANDLED = {
    "audit_app": "Event RequestSummary Term Tally Incident",
    "rules_app": "Request Conversation Ticket Lock Job Erasure HistoryGap Upload ScanItem UploadedTranscript",
}

# An erasure never changes a rulebook. Its report names the versions that hold a value.
REPORTED = {"rules_app": "DraftedClause Entry Evaluation ProposedEntry"}

# These hold nothing about a customer: settings, staff, counts, hashes and the ids of requests.
IMPERSONAL = {
    "audit_app": "Batch Gathered Leaf Selected Unsealed Verification",
    "console": "KnownKey Membership Submission User",
    "rules_app": """
        Agent ApiKey Approval Backtest Chore Connection Courier Process Provider Retention ReviewedDay
        Alert Watch Webhook
        BrowserOrigin BrowserSecret Unsubscribed
    """,
}
