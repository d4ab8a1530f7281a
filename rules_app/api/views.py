"""The gate's routes: turns, decisions, confirmations, claims and reports."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, cast
from uuid import UUID

from django.conf import settings
from django.urls import reverse
from django.utils import timezone
from drf_spectacular.utils import extend_schema
from rest_framework.exceptions import ValidationError
from rest_framework.request import Request as ApiRequest
from rest_framework.response import Response
from rest_framework.serializers import Serializer

from rules_app.assistants.conversations import consent
from rules_app.assistants.conversations.kept_messages import with_kept_messages
from rules_app.assistants.conversations.repeated_calls import resume_call, was_confirmed_by
from rules_app.assistants.conversations.results import fetch_results
from rules_app.assistants.conversations.standalone import BadField, submit_request
from rules_app.assistants.conversations.turns import finish_turn, take_turn
from rules_app.assistants.conversations.veto import veto
from rules_app.assistants.runs.outside_agents import take_outside_step
from rules_app.gate import holds
from rules_app.gate.added_arguments import schemas_by_tool
from rules_app.gate.answers import Answer, masked_answer
from rules_app.gate.case import Case
from rules_app.gate.controls import NoLongerObserving, version_if_any
from rules_app.gate.decisions import Call, decide_call
from rules_app.gate.idempotency import in_one_transaction
from rules_app.gate.keys import conversation_key
from rules_app.gate.links import issue_link
from rules_app.gate.observation import Proposed
from rules_app.gate.reports import report_execution, report_interruption
from rules_app.gate.screen import (
    Exchange,
    Proposal,
    context_names,
    from_tool_call,
    texts_in,
    under_field_names,
    why_asked,
    with_evidence,
)
from rules_app.gate.states import expire
from rules_app.gate.tool_lookups import LookupsNeeded, ToolResults, asking_for
from rules_app.language.languages import language_after
from rules_app.language.messages import is_responses_item, tool_name
from rules_app.models import Request
from rules_app.oversight.inbox.display import masked_verdicts
from rules_app.store.versions import rulebook_of

from . import serializers as shapes
from .base_views import ERRORS, IDEMPOTENCY_KEY, OF_A_ROUND, GateView, Handler

_RESPONSES = {200: shapes.AnswerSerializer} | ERRORS


def _post(
    operation: str,
    body: type[Serializer[Any]] | None,
    returns: type[Serializer[Any]] = shapes.AnswerSerializer,
) -> Callable[[Handler], Handler]:
    responses = _RESPONSES | {200: returns}
    return extend_schema(operation, [IDEMPOTENCY_KEY], request=body, responses=responses, tags=["gate"])


class Turns(GateView):
    """Take a customer's message through understanding, the table and any action, to the reply."""

    @_post("turn", shapes.TurnSerializer, shapes.TurnAnswerSerializer)
    def post(self, request: ApiRequest, slug: str) -> Response:
        body = self.body(shapes.TurnSerializer)
        message, language = body["message"], body.get("language") or ""
        return self.request_once(
            body, lambda call: take_turn(replace(call, runner="either"), message, language)
        )

    def finish(self, call: Call, made: Request, body: dict[str, Any]) -> Answer:
        return finish_turn(call, made, body["message"])


class Decisions(GateView):
    """Decide a call that an agent proposes."""

    @property
    def uses_responses(self) -> bool:
        """Whether the caller uses the Responses API, and so may have only the conversation's new messages."""
        sent = cast(dict[str, Any], self.request.data)
        return any(map(is_responses_item, [sent.get("tool_call") or {}, *sent["messages"]]))

    @_post("decide", shapes.CallSerializer)
    def post(self, request: ApiRequest, slug: str) -> Response:
        try:
            return self.decide(self.body(shapes.CallSerializer))
        except NoLongerObserving:
            self.key.agent.refresh_from_db()
            return self.decide(self.body(shapes.CallSerializer))

    def observing(self, body: dict[str, Any], tool: str) -> dict[str, Any]:
        """What `Call` is told if the agent observes. What the console itself runs is always enforced."""
        if not self.key.agent.observing or body["execute"] or body["dry_run"]:
            return {}
        if function := (body.get("tool_call") or {}).get("function"):
            proposed = Proposed.of_tool_call(tool, function["arguments"] or "", body.get("messages"))
            return {"observed": proposed, "is_unreadable": proposed is None}
        entities = body.get("entities") or {}
        return {"observed": Proposed(tool, entities, is_tool_call=False, messages=body.get("messages"))}

    def decide(self, body: dict[str, Any]) -> Response:
        entities = body.get("entities") or {}
        version = version_if_any(self.key.agent, body["conversation_id"])
        rulebook = rulebook_of(version)
        catalog = rulebook.catalog
        if function := (body.get("tool_call") or {}).get("function"):
            name = tool_name(function, catalog.aliases)
            proposal = from_tool_call(name, function["arguments"] or "", entities)
        else:
            proposal = Proposal(body["intent"], entities)
        proposal = under_field_names(proposal, catalog)
        if body.get("messages") is not None and self.uses_responses:
            is_replay = (
                partial(was_confirmed_by, version, body["conversation_id"], proposal) if version else None
            )
            body["messages"] = self.whole_conversation(body, is_replay)
        if body.get("messages") is not None:
            proposal = with_evidence(proposal, catalog, *texts_in(body["messages"]), now=timezone.now())
            proposal = replace(proposal, exchange=Exchange.last_of(body["messages"]))
        if rulebook.is_translated:
            proposal = replace(proposal, language=body.get("language") or language_after(proposal.said))
        how = {
            "runner": "console" if body["execute"] else "caller",
            "dry_run": body["dry_run"],
            "trace": body["trace"],
            **self.observing(body, proposal.intent),
            "tool_results": None if body.get("lookups") is None else ToolResults(body["lookups"]),
        }
        run = self.find_run(body["run_id"]) if body.get("run_id") else None

        def explain(decided: Answer) -> Answer:
            why = why_asked(proposal, catalog, decided["decision"]["missing"])
            return decided | {"detail": why} if why else decided

        def decide_or_resume(plain: Call) -> Answer:
            call = replace(plain, **how, run=run, veto=veto, explain=explain)
            return (
                resume_call(call, proposal, body.get("messages") or [], decide)
                if body["resume"]
                else decide(call)
            )

        def decide(call: Call) -> Answer:
            try:
                if run:
                    return explain(take_outside_step(run, call, proposal, body.get("usage")))
                return decide_call(call, proposal)
            except LookupsNeeded as needed:
                return asking_for(needed)

        return self.request_once(body, decide_or_resume, takes_claim=not run)


class Requests(GateView):
    """Make a free-standing request, such as an expense claim: a text with optional fields."""

    @_post("submit_request", shapes.StandaloneSerializer)
    def post(self, request: ApiRequest, slug: str) -> Response:
        body = self.body(shapes.StandaloneSerializer)
        text, intent, fields = body["text"], body.get("intent"), body.get("fields") or {}
        try:
            return self.request_once(
                body,
                lambda call: submit_request(
                    replace(call, runner="either"), text, intent=intent, fields=fields
                ),
            )
        except BadField as error:
            raise ValidationError({error.field: error.message}) from None


class Messages(GateView):
    """Keep messages that led to no call, for a caller that sends only a conversation's new messages."""

    @_post("keep_messages", shapes.MessagesSerializer, shapes.KeptSerializer)
    def post(self, request: ApiRequest, slug: str) -> Response:
        return Response({"messages": len(self.whole_conversation(self.body(shapes.MessagesSerializer)))})


class Arguments(GateView):
    """The arguments that rules need and tools do not take. Add them to the schemas that the model sees."""

    @_post("added_arguments", shapes.ArgumentsSerializer, shapes.AddedSerializer)
    def post(self, request: ApiRequest, slug: str) -> Response:
        agent, conversation_id = self.key.agent, self.body(shapes.ArgumentsSerializer).get("conversation_id")
        version = version_if_any(agent, conversation_id) if conversation_id else agent.live
        if version is None:
            return Response({"tools": {}, "context_keys": None})
        rulebook = rulebook_of(version)
        return Response({"tools": schemas_by_tool(rulebook), "context_keys": context_names(rulebook.catalog)})


class Updates(GateView):
    """Fetch the results of a conversation's requests that waited for staff. Each is returned once."""

    @_post("updates", shapes.ConversationSerializer, shapes.UpdatesSerializer)
    def post(self, request: ApiRequest, slug: str) -> Response:
        conversation_id = self.body(shapes.ConversationSerializer)["conversation_id"]
        return self.respond_once(lambda _: {"updates": fetch_results(self.key.agent, conversation_id)})


class Confirm(GateView):
    """Give the customer's answer to a confirmation. A yes checks the request again and grants it."""

    @_post("confirm", shapes.ConfirmationSerializer)
    def post(self, request: ApiRequest, slug: str, request_id: UUID) -> Response:
        found, body = self.find(request_id), self.body(shapes.ConfirmationSerializer)
        caller, conversation_id = str(self.key), body.get("conversation_id")

        def confirm(_: UUID) -> Answer:
            if "messages" in body:
                if (
                    conversation_id is None
                    or conversation_key(found.agent_id, conversation_id) == found.conversation_id
                ):
                    body["messages"] = with_kept_messages(found, body["messages"])
                judgement = consent.judge_exchange(found, Exchange.last_of(body["messages"]))
                return consent.settle(found, judgement, caller, conversation_id)
            if body.get("message"):
                return consent.settle_message(found, body["message"], caller, conversation_id)
            reply = holds.Reply(body["answer"], body.get("message"))
            return holds.confirm(
                request_id=request_id, caller=caller, reply=reply, conversation_id=conversation_id
            )

        return self.respond_once(confirm, about=request_id)


class ConfirmationLink(GateView):
    """Get a signed link to a page on which a person confirms or declines the request."""

    @_post("link", shapes.LinkOptionsSerializer, shapes.LinkSerializer)
    def post(self, request: ApiRequest, slug: str, request_id: UUID) -> Response:
        self.find(request_id)
        needs_sign_in = self.body(shapes.LinkOptionsSerializer)["sign_in"]
        token, expires_at = issue_link(request_id=request_id, needs_sign_in=needs_sign_in)
        path = reverse("confirmation", args=[token])
        url = settings.INTERLOCK_URL + path if settings.INTERLOCK_URL else request.build_absolute_uri(path)
        return Response({"url": url, "expires_at": expires_at and expires_at.isoformat()})


class Claim(GateView):
    """Check a `ready` request again and grant it."""

    @_post("claim", shapes.ClaimSerializer)
    def post(self, request: ApiRequest, slug: str, request_id: UUID) -> Response:
        claimed = self.find(request_id)
        # A claim needs no body, so only one with a key that it knows is read.
        known = (*OF_A_ROUND, "conversation_id")
        has_body = isinstance(request.data, dict) and not request.data.keys().isdisjoint(known)
        body = self.body(shapes.ClaimSerializer) if has_body else {}
        if conversation_id := body.pop("conversation_id", None):
            holds.require_same_customer(claimed, self.key.agent, conversation_id)
        return self.respond_once(lambda _: holds.release(request_id, **body), about=request_id)


class Executions(GateView):
    """Report the outcome of a granted action."""

    @_post("report", shapes.ReportSerializer)
    def post(self, request: ApiRequest, slug: str, request_id: UUID) -> Response:
        self.find(request_id)
        body = self.body(shapes.ReportSerializer)
        caller, status, step = str(self.key), body["status"], body.get("step") or 0

        def report(_: UUID) -> Answer:
            if status == "interrupted":
                return report_interruption(request_id=request_id, caller=caller, step=step)
            return report_execution(
                request_id=request_id, caller=caller, status=status, result=body.get("result"), step=step
            )

        return self.respond_once(report, about=request_id, claiming=partial(in_one_transaction, report))


class RequestRecord(GateView):
    """A request's decision with its executions. Sensitive values are masked."""

    @extend_schema("get_request", responses=_RESPONSES | {200: shapes.RecordSerializer}, tags=["gate"])
    def get(self, request: ApiRequest, slug: str, request_id: UUID) -> Response:
        expire(Request.objects.filter(pk=request_id, agent=self.key.agent))
        found = self.find(request_id)
        case = Case.of(found)
        verdicts = {"verdicts": masked_verdicts(found, case)} if case.progress.referred else {}
        return Response(masked_answer(found, case) | verdicts)
