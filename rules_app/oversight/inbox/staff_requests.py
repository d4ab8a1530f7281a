"""Free-standing requests that a signed-in user sends by form."""

from typing import Any
from uuid import UUID, uuid4

from django import forms
from django.db.models import Q, QuerySet

from audit_app.recording.masks import EventParts
from rules_app import engine
from rules_app.assistants.conversations.standalone import BadField, submit_request
from rules_app.errors import Refused
from rules_app.gate.answers import Answer, answer
from rules_app.gate.case import Case
from rules_app.gate.decisions import Call
from rules_app.gate.idempotency import once
from rules_app.gate.states import Conflict
from rules_app.models import Agent, Request
from rules_app.models.approvals import Submission
from rules_app.store.versions import rulebook_of

FIELD = "field:"
MAX_TEXT = 4000


def agents_taking_requests(user: Any) -> QuerySet[Agent]:
    members = Q(takes_requests=Agent.Requesters.MEMBERS, slug__in=user.agents_with("agent.view"))
    agents = Agent.objects.filter(members | Q(takes_requests=Agent.Requesters.EVERYONE), live__isnull=False)
    return agents.select_related("live").order_by("name")


class RequestForm(forms.Form):
    """A text, and an input for each `user` field. `token` stops a second click making a second request."""

    text = forms.CharField(
        label="What do you need, and why?", max_length=MAX_TEXT, widget=forms.Textarea({"rows": 3})
    )
    token = forms.UUIDField(initial=uuid4, widget=forms.HiddenInput)

    def __init__(self, data: Any, catalog: engine.Catalog) -> None:
        super().__init__(data, label_suffix="")
        self.catalog = catalog
        if len(catalog.intents) > 1:
            kinds = {"": "Work it out from my text"} | {
                name: catalog.intent_label(name) for name in catalog.intents
            }
            self.fields["intent"] = forms.ChoiceField(label="Kind of request", choices=kinds, required=False)
        for name, spec in catalog.user_fields.items():
            if field := _input(spec):
                field.label, field.help_text = catalog.label_of(name), spec.description
                self.fields[FIELD + name] = field

    def values(self) -> dict[str, Any]:
        given = {
            name.removeprefix(FIELD): v for name, v in self.cleaned_data.items() if name.startswith(FIELD)
        }
        return {name: value for name, value in given.items() if value not in (None, "", [])}


def submit_form(*, agent: Agent, user: Any, form: RequestForm) -> Answer:
    """Send the form through the gate.

    If the subject field comes from `context`, it is set to the username. Other context fields have no value.
    """
    data, fields = form.cleaned_data, form.values()
    text, conversation = engine.scrub(data["text"]).replace("\r\n", "\n"), f"form-{data['token']}"

    def work(request_id: UUID) -> Answer:
        if made := Request.objects.filter(pk=request_id).first():
            result = answer(made, Case.of(made))
        else:
            call = Call(
                agent, caller_for(user), request_id, conversation, {}, "unattended", requester=user.username
            )
            catalog = rulebook_of(call.version).catalog
            if catalog.subject and catalog.fields[catalog.subject].source == "context":
                call.context[catalog.subject] = user.username
            call = call.recording(EventParts({"submitted_by": user.username}))
            result = submit_request(call, text, intent=data.get("intent"), fields=fields)
        Submission.objects.get_or_create(request_id=request_id, user=user)
        return result

    try:
        return once(agent, f"form {user.pk} {data['token']}", [text, data.get("intent"), fields], work)[0]
    except BadField as error:
        label = form.catalog.label_of(error.field.removeprefix("fields."))
        raise Refused(f"{label}: {error.message}") from None
    except engine.InvalidInput as error:
        raise Refused(f"This agent cannot take your username as its {error}") from None
    except Conflict as error:
        reused = "You have sent this form already. Send it again to make another request."
        raise Refused(reused if error.code == "key_reused" else str(error)) from None


def caller_for(user: Any) -> str:
    return f"the form, by {user.username}"


class _Lines(forms.CharField):
    widget = forms.Textarea({"rows": 2, "placeholder": "One per line"})

    def clean(self, value: Any) -> list[str]:
        return [line.strip() for line in super().clean(value).splitlines() if line.strip()]


class _Day(forms.DateField):
    widget = forms.DateInput({"type": "date"})

    def clean(self, value: Any) -> str | None:
        day = super().clean(value)
        return day.isoformat() if day else None


def _input(spec: engine.TypeSpec) -> forms.Field | None:
    """The form field for a type. None for a structure, whose value can only be read from the text."""
    match spec.type:
        case "enum":
            return forms.ChoiceField(choices=[(value, value) for value in ("", *spec.values)], required=False)
        case "boolean":
            choices = [("", ""), ("yes", "yes"), ("no", "no")]
            return forms.TypedChoiceField(choices=choices, coerce=lambda word: word == "yes", required=False)
        case "number":
            return forms.DecimalField(required=False, max_digits=30)
        case "integer":
            return forms.IntegerField(required=False)
        case "date":
            return _Day(required=False)
        case "string":
            return forms.CharField(required=False, max_length=MAX_TEXT)
    is_texts = spec.items is not None and spec.items.type in ("string", "enum", "date")
    return _Lines(required=False, max_length=MAX_TEXT) if is_texts else None
