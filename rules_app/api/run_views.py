"""The routes that start, read and stop a run."""

from typing import Any
from uuid import UUID

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request as ApiRequest
from rest_framework.response import Response

from rules_app.assistants.runs.lifecycle import start_run, stop_run
from rules_app.assistants.runs.limits import LIMITS
from rules_app.assistants.runs.reports import report_on
from rules_app.gate.answers import Answer
from rules_app.models import Run

from .base_views import ERRORS, IDEMPOTENCY_KEY, GateView
from .fields import CustomerText, Strict, Values, conversation_id_field


def _limit(name: str) -> serializers.IntegerField:
    limit = LIMITS[name]
    return serializers.IntegerField(
        min_value=1, max_value=limit.most, default=limit.default, help_text=limit.about
    )


class NewRunSerializer(Strict):
    goal = CustomerText()
    context = Values(required=False, allow_null=True, help_text="Values of `context` fields.")  # type: ignore[assignment]
    drive = serializers.BooleanField(default=True, help_text="If false, your own agent takes the steps.")
    conversation_id = conversation_id_field(required=False)
    max_steps = _limit("max_steps")
    max_tokens = _limit("max_tokens")
    max_seconds = _limit("max_seconds")
    max_repeats = _limit("max_repeats")


class RunSerializer(serializers.Serializer[Any]):
    run_id = serializers.UUIDField()
    status = serializers.ChoiceField(["running", "waiting", "ended"])
    ending = serializers.ChoiceField(Run.Ending.values, allow_null=True)
    detail = serializers.CharField(allow_blank=True)
    waiting = Values(
        allow_null=True, help_text="The `request_id`, `status` and `reply` of the request that is waiting."
    )
    result = Values(allow_null=True, help_text="The values that the run finished with.")
    limits = Values()
    usage = Values()
    steps = serializers.ListField(child=Values())
    read = serializers.ListField(child=Values())
    unread = serializers.ListField(child=Values())


_ANSWERS: dict[str, Any] = {"responses": {200: RunSerializer} | ERRORS, "tags": ["runs"]}


class Runs(GateView):
    """Start a run: a task of many steps, each of whose actions goes through the gate."""

    @extend_schema("start_run", [IDEMPOTENCY_KEY], request=NewRunSerializer, **_ANSWERS)
    def post(self, request: ApiRequest, slug: str) -> Response:
        body = self.body(NewRunSerializer)

        def work(run_id: UUID) -> Answer:
            run = Run.objects.filter(pk=run_id).first() or start_run(
                agent=self.key.agent,
                actor=str(self.key),
                goal=body["goal"],
                context=body.get("context") or {},
                limits=body,
                driven=body["drive"],
                conversation_id=body.get("conversation_id", ""),
                run_id=run_id,
            )
            return report_on(run).answer()

        return self.respond_once(work)


class RunRecord(GateView):
    """A run's steps so far, the request that it is waiting for, and how it ended."""

    @extend_schema("get_run", **_ANSWERS)
    def get(self, request: ApiRequest, slug: str, run_id: UUID) -> Response:
        return Response(report_on(self.find_run(run_id)).answer())


class Stop(GateView):
    """Stop a run. Waiting requests are cancelled, and actions that were already sent are not undone."""

    @extend_schema("stop_run", [IDEMPOTENCY_KEY], request=None, **_ANSWERS)
    def post(self, request: ApiRequest, slug: str, run_id: UUID) -> Response:
        run = self.find_run(run_id)

        def work(_: UUID) -> Answer:
            stop_run(run=run, actor=str(self.key))
            return report_on(run).answer()

        return self.respond_once(work)
