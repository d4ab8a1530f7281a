"""What the routes share: the key, a checked body, and answering a call only once."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Any, TypeVar, cast
from uuid import UUID

from drf_spectacular.utils import OpenApiParameter
from rest_framework.exceptions import NotFound, ValidationError
from rest_framework.response import Response
from rest_framework.serializers import Serializer
from rest_framework.views import APIView

from audit_app import sql
from rules_app import engine
from rules_app.assistants.conversations.kept_messages import keep_messages
from rules_app.gate.answers import Answer, answer
from rules_app.gate.case import Case
from rules_app.gate.commit import find_conversation
from rules_app.gate.controls import version_if_any
from rules_app.gate.decisions import Call
from rules_app.gate.idempotency import Claim, once
from rules_app.health import current_request
from rules_app.language.transcripts import IsReplay, with_call
from rules_app.models import ApiKey, Request, Run
from rules_app.store.versions import rulebook_of

from . import serializers as shapes
from .bodies import OnlyJSON

Handler = TypeVar("Handler", bound=Callable[..., Response])

ERRORS = dict.fromkeys((400, 401, 403, 404, 409, 413, 415, 429, 503), shapes.ErrorSerializer)
# These change from one round of lookups to the next, while the call and its idempotency key stay the same.
OF_A_ROUND = ("lookups", "check")
IDEMPOTENCY_KEY = OpenApiParameter(
    "Idempotency-Key", location="header", description="Repeating a call under its key repeats its answer."
)


@cache
def _checker(shape: type[Serializer[Any]]) -> Serializer[Any]:
    """A shared serializer. Building one costs more than validating a body, which leaves no state in it."""
    return shape()


class KeyView(APIView):
    scope: ApiKey.Scope
    content_negotiation_class = OnlyJSON

    @property
    def key(self) -> ApiKey:
        return cast(ApiKey, self.request.auth)


class GateView(KeyView):
    scope = ApiKey.Scope.GATE

    @property
    def idempotency_key(self) -> str | None:
        return self.request.META.get("HTTP_IDEMPOTENCY_KEY")

    def body(self, shape: type[Serializer[Any]]) -> dict[str, Any]:
        if self.request.data is None:
            raise ValidationError({"non_field_errors": ["Expected an object."]})
        return dict(_checker(shape).run_validation(self.request.data))

    def find(self, request_id: UUID) -> Request:
        if found := sql.select(Request, id=request_id, agent=self.key.agent_id):
            return found[0]
        raise NotFound("This agent has no request with this id.")

    def find_run(self, run_id: UUID) -> Run:
        try:
            return self.key.agent.runs.get(pk=run_id, draft=None)
        except Run.DoesNotExist:
            raise NotFound("This agent has no run with this id.") from None

    def flattened(self, context: dict[str, Any], conversation_id: str) -> dict[str, Any]:
        """While the agent observes, a context that does not fit is left for the table to find fault with."""
        structures = rulebook_of(version_if_any(self.key.agent, conversation_id)).catalog.structures
        try:
            return structures.flatten(context)
        except engine.InvalidInput:
            if not self.key.agent.observing:
                raise
            return context

    def whole_conversation(
        self, body: dict[str, Any], is_replay: IsReplay | None = None
    ) -> list[dict[str, Any]]:
        """Keep the body's `messages`, and return them with those that were kept before."""
        catalog = rulebook_of(version_if_any(self.key.agent, body["conversation_id"])).catalog
        context = self.flattened(body.get("context") or {}, body["conversation_id"])
        return keep_messages(
            agent=self.key.agent,
            conversation_id=body["conversation_id"],
            customer=context.get(catalog.subject or ""),
            messages=with_call(body["messages"], body.get("tool_call")),
            dry_run=body.get("dry_run", False),
            is_replay=is_replay,
        )

    def respond_once(
        self,
        work: Callable[[UUID], Answer],
        *,
        about: UUID | None = None,
        again: Callable[[UUID], Answer] | None = None,
        claiming: Callable[[Claim], Answer] | None = None,
    ) -> Response:
        key = self.idempotency_key
        if key is not None and not 0 < len(key) <= 255:
            raise ValidationError({"Idempotency-Key": "Expected 1 to 255 characters."})
        sent = self.request.data
        if isinstance(sent, dict) and not sent.keys().isdisjoint(OF_A_ROUND):
            sent = {name: value for name, value in sent.items() if name not in OF_A_ROUND}
        call = [self.request.path, sent]
        result, replayed = once(self.key.agent, key, call, work, about=about, again=again, claiming=claiming)
        return Response(result, headers={"Idempotent-Replayed": "true"} if replayed else None)

    def request_once(
        self, body: dict[str, Any], make: Callable[[Call], Answer], *, takes_claim: bool = False
    ) -> Response:
        """Answer a call that makes a request. If an earlier try made it and then crashed, `finish` that.

        `takes_claim` says that `make` sees to `Call.claim`.
        """

        def call_for(request_id: UUID, claim: Claim | None = None) -> Call:
            current_request.set(str(request_id))
            agent, conversation_id = self.key.agent, body.get("conversation_id") or f"request-{request_id}"
            call = Call(
                agent,
                str(self.key),
                request_id,
                conversation_id,
                body.get("context") or {},
                requester=body.get("requested_by"),
                claim=claim,
                already_read=find_conversation(agent, conversation_id, unless=claim.in_use)
                if claim
                else None,
            )
            if any(isinstance(value, dict) for value in call.context.values()):
                return replace(call, context=self.flattened(call.context, call.conversation_id))
            return call

        def again(request_id: UUID) -> Answer:
            call, made = call_for(request_id), sql.select(Request, id=request_id)
            return self.finish(call, made[0], body) if made else make(call)

        def claiming(claim: Claim) -> Answer:
            return make(call_for(claim.request_id, claim))

        return self.respond_once(
            lambda request_id: make(call_for(request_id)),
            again=again,
            claiming=claiming if takes_claim else None,
        )

    def finish(self, call: Call, made: Request, body: dict[str, Any]) -> Answer:
        return answer(made, Case.of(made))
