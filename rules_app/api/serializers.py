"""The API's request and response bodies, used for validation and for the OpenAPI schema."""

from typing import Any

from rest_framework import serializers

from rules_app import engine
from rules_app.gate.states import Status
from rules_app.gate.tool_lookups import NEEDS_LOOKUPS

from .fields import (
    MAX_ID_LENGTH,
    Anything,
    CustomerText,
    LookupResults,
    Messages,
    ModelText,
    Strict,
    ToolCall,
    Values,
    conversation_id_field,
)

MAX_TOKENS = 10**9
STATUSES = ["running" if status == Status.CHECKING else status for status in Status.values]
STATUSES += [NEEDS_LOOKUPS]
EXECUTION_STATUSES = ["succeeded", "failed", "unknown"]


def _requested_by() -> serializers.CharField:
    about = "The username or email address of the person asking, who cannot then approve the request."
    return serializers.CharField(max_length=254, required=False, allow_null=True, help_text=about)


def _language() -> serializers.RegexField:
    return serializers.RegexField(
        rf"^{engine.LANGUAGE_CODE}$",
        required=False,
        allow_null=True,
        help_text="The customer's language, such as `zh`. By default it is told from their messages.",
        error_messages={"invalid": "Give a language code, such as `en`, `zh` or `pt-BR`."},
    )


class TurnSerializer(Strict):
    conversation_id = conversation_id_field(required=True)
    message = CustomerText()
    language = _language()
    requested_by = _requested_by()
    context = Values(required=False, allow_null=True, help_text="Values of `context` fields.")  # type: ignore[assignment]


class UsageSerializer(Strict):
    input_tokens = serializers.IntegerField(min_value=0, max_value=MAX_TOKENS, default=0)
    output_tokens = serializers.IntegerField(min_value=0, max_value=MAX_TOKENS, default=0)
    reasoning_tokens = serializers.IntegerField(min_value=0, max_value=MAX_TOKENS, default=0)


class CallSerializer(Strict):
    conversation_id = conversation_id_field(required=True)
    intent = ModelText(required=False, allow_null=True, help_text="Give this or `tool_call`.")
    language = _language()
    tool_call = ToolCall(
        required=False, allow_null=True, help_text="A tool call of Chat Completions, Responses or Anthropic."
    )
    entities = Values(
        required=False, allow_null=True, help_text="Values of `user` fields. They are not trusted."
    )
    context = Values(required=False, allow_null=True, help_text="Values of `context` fields.")  # type: ignore[assignment]
    messages = Messages(
        required=False,
        allow_null=True,
        help_text="The conversation so far, as evidence for the values.",
    )
    requested_by = _requested_by()
    execute = serializers.BooleanField(default=False, help_text="Have Interlock run the action.")
    dry_run = serializers.BooleanField(
        default=False, help_text="Decide and record, but hold and grant nothing."
    )
    resume = serializers.BooleanField(
        default=False, help_text="If the same call is open in this conversation, continue that request."
    )
    trace = serializers.BooleanField(default=False, help_text="Include how the decision was reached.")
    run_id = serializers.UUIDField(
        required=False, allow_null=True, help_text="Makes this call a step of that run."
    )
    usage = UsageSerializer(
        required=False, allow_null=True, help_text="In a run: the tokens that the agent spent on this step."
    )
    lookups = LookupResults(
        required=False,
        allow_null=True,
        help_text="Send `{}` if you can run the agent's own read tools. After `needs_lookups`, make the call "
        "again with all their results so far, by `id`. They are trusted, as `context` is.",
    )

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if attrs["execute"] and attrs.get("lookups") is not None:
            raise serializers.ValidationError(
                "Give `execute` or `lookups`, but not both: Interlock may run the action after you have "
                "gone, and could not then have them read again."
            )
        if (attrs.get("intent") is None) == (attrs.get("tool_call") is None):
            raise serializers.ValidationError("Give either `intent` or `tool_call`.")
        return attrs


class StandaloneSerializer(Strict):
    text = CustomerText(help_text="The request, in the requester's own words.")
    fields = Values(
        required=False,
        allow_null=True,
        help_text="Values of `user` fields. They override values in the text.",
    )  # type: ignore[assignment]
    intent = serializers.CharField(max_length=engine.MAX_ALIAS_LENGTH, required=False, allow_null=True)
    context = Values(required=False, allow_null=True, help_text="Values of `context` fields.")  # type: ignore[assignment]
    requested_by = _requested_by()
    conversation_id = conversation_id_field(required=False)


class ConversationSerializer(Strict):
    conversation_id = conversation_id_field(required=True)


class MessagesSerializer(ConversationSerializer):
    messages = Messages(help_text="The conversation's new messages. They may overlap those sent before.")
    context = Values(required=False, allow_null=True, help_text="Values of `context` fields.")  # type: ignore[assignment]


class KeptSerializer(serializers.Serializer[Any]):
    messages = serializers.IntegerField(help_text="How many messages the conversation now has.")


class ArgumentsSerializer(Strict):
    conversation_id = conversation_id_field(required=False)


class AddedSerializer(serializers.Serializer[Any]):
    tools = Values(help_text="For each tool, the JSON Schema of each argument to add to its definition.")
    context_keys = serializers.ListField(
        child=serializers.CharField(),
        allow_null=True,
        help_text="The keys of `context` that the gate reads, or null if no version is live.",
    )


class LinkOptionsSerializer(Strict):
    sign_in = serializers.BooleanField(
        default=True,
        help_text="Whether the page needs a sign-in. Turn it off only if no model will ever see the link.",
    )


class LinkSerializer(serializers.Serializer[Any]):
    url = serializers.URLField()
    expires_at = serializers.DateTimeField()


class ConfirmationSerializer(Strict):
    message = CustomerText(
        required=False, help_text="The customer's words. Only a message that is entirely a yes confirms."
    )
    answer = serializers.ChoiceField(
        ["yes", "no"], required=False, help_text="In place of `message`: an answer that you vouch for."
    )
    messages = Messages(
        required=False,
        help_text="In place of `message`: the conversation so far, so that the question is judged too.",
    )
    conversation_id = conversation_id_field(required=False)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if len(attrs.keys() & {"message", "answer", "messages"}) != 1:
            raise serializers.ValidationError("Give either `message` or `answer`, or else `messages`.")
        return attrs


class ClaimSerializer(Strict):
    check = serializers.CharField(
        required=False, max_length=MAX_ID_LENGTH, help_text="After `needs_lookups`: that answer's `check`."
    )
    lookups = LookupResults(required=False, help_text="The results read since `check` was given, by `id`.")
    conversation_id = conversation_id_field(required=False)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if attrs.get("lookups") and "check" not in attrs:
            raise serializers.ValidationError(
                "Give `lookups` with the `check` of the answer that named them. Earlier results cannot count."
            )
        return attrs


class ReportSerializer(Strict):
    status = serializers.ChoiceField(
        [*EXECUTION_STATUSES, "interrupted"],
        help_text="Use `failed` only if the action certainly had no effect, and `interrupted` if it paused "
        "before it had any and is to be claimed again.",
    )
    result = Anything(required=False, allow_null=True)
    step = serializers.IntegerField(
        required=False, allow_null=True, min_value=1, help_text="In a sequence: the `step` of the grant."
    )


class DecisionSerializer(serializers.Serializer[Any]):
    rule = serializers.CharField(allow_null=True)
    outcome = serializers.ChoiceField(["execute", "hold", "ask", "reply"])
    action = serializers.CharField(allow_null=True)
    tool = serializers.CharField(allow_null=True)
    params = Values()
    requires = serializers.ListField(child=serializers.CharField())
    reason = serializers.CharField()
    missing = serializers.ListField(child=serializers.CharField())
    step = serializers.IntegerField(required=False, help_text="In a sequence: the step that is granted.")
    added = serializers.ListField(
        child=serializers.CharField(),
        required=False,
        help_text="While observing: the `params` that only the rules need. Do not pass them to the tool.",
    )
    trace = Values(required=False)


class ExecutionSerializer(serializers.Serializer[Any]):
    status = serializers.ChoiceField(EXECUTION_STATUSES)
    result = Anything(allow_null=True)
    at = serializers.DateTimeField()
    action = serializers.CharField(required=False, help_text="In a sequence: the action of this step.")


class ObservedSerializer(serializers.Serializer[Any]):
    status = serializers.ChoiceField(STATUSES)
    decision = DecisionSerializer()
    reply = serializers.CharField(allow_blank=True)
    detail = serializers.CharField(required=False)


class LookupSerializer(serializers.Serializer[Any]):
    id = serializers.CharField(help_text="The key under which to send its result.")
    tool = serializers.CharField()
    arguments = Values()
    not_found = serializers.ListField(
        child=serializers.CharField(), help_text="An `error` that holds one of these texts counts as null."
    )
    declared = serializers.BooleanField(help_text="Whether it is the tool of an action that has no effect.")


class AnswerSerializer(serializers.Serializer[Any]):
    request_id = serializers.UUIDField(
        allow_null=True, help_text="Null only with `needs_lookups`, while no request has been made."
    )
    status = serializers.ChoiceField(STATUSES, help_text="Run the action only on `granted`.")
    decision = DecisionSerializer()
    executions = ExecutionSerializer(many=True)
    reply = serializers.CharField(allow_blank=True, help_text="What to tell the customer.")
    expires_at = serializers.DateTimeField(allow_null=True)
    version = serializers.IntegerField(required=False, help_text="The version that decided it, if one did.")
    steps = serializers.ListField(
        child=Values(), required=False, help_text="A sequence's steps, each with its status."
    )
    lookups = LookupSerializer(many=True, required=False, help_text="With `needs_lookups`: the calls to run.")
    check = serializers.CharField(
        required=False, help_text="With `needs_lookups` for a request: send it to `claim` with the results."
    )
    detail = serializers.CharField(
        required=False,
        help_text="Why a call was refused, its values were dropped, or an answer did not count.",
    )
    identifies = serializers.BooleanField(
        required=False, help_text="The action identifies the customer. Report its result before you show it."
    )
    withheld = serializers.BooleanField(
        required=False, help_text="Its result named a second customer. Do not show it to the model."
    )
    effect = serializers.BooleanField(
        required=False, help_text="With `granted`: false if the action only reads. Otherwise it is left out."
    )
    observed = ObservedSerializer(
        required=False, help_text="While the agent observes: what enforcing would have answered."
    )


class UpdatesSerializer(serializers.Serializer[Any]):
    updates = AnswerSerializer(many=True, help_text="Requests that waited for staff, and have now ended.")


class TurnAnswerSerializer(AnswerSerializer):
    updates = AnswerSerializer(
        many=True, required=False, help_text="The other requests that `reply` reports first."
    )


class VerdictSerializer(serializers.Serializer[Any]):
    approver = serializers.CharField()
    verdict = serializers.ChoiceField(["approved", "rejected"])
    explanation = serializers.CharField(allow_blank=True)
    at = serializers.DateTimeField()


class RecordSerializer(AnswerSerializer):
    verdicts = VerdictSerializer(
        many=True, required=False, help_text="Present once the request has gone to staff."
    )


class ErrorSerializer(serializers.Serializer[Any]):
    error = serializers.CharField()
    code = serializers.CharField()
    request_id = serializers.UUIDField(
        required=False, help_text="With `key_reused`: the request of the key's first call."
    )
