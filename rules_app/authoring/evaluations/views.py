from typing import Any

from django import forms
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from rules_app import engine
from rules_app.errors import Refused, shown_on
from rules_app.integrations.providers.services import endpoints
from rules_app.models import EvaluatedMessage, Version
from rules_app.store.access import PageRequest, agent_page, paginate, require
from rules_app.store.versions import excerpt

from .job import start_evaluation
from .labelled_messages import read_labelled
from .results import add_example, confusions, gauges, misses, with_figures


class EvaluationForm(forms.Form):
    provider = forms.ChoiceField(label="Understood by", required=False)
    text = forms.CharField(
        label="Labelled messages",
        required=False,
        widget=forms.Textarea({"rows": 8, "placeholder": "I want my money back, refund"}),
        help_text="One on each line: the message, a comma or a tab, then its intent (or the word none).",
    )
    file = forms.FileField(
        label="Or a file", required=False, help_text="CSV or JSON Lines, with text and intent."
    )

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        provider: Any = self.fields["provider"]
        provider.choices = [
            *((endpoint.name, f"{endpoint.name} ({endpoint.model})") for endpoint in endpoints()),
            ("", "The built-in classifier"),
        ]
        provider.initial = provider.choices[0][0]

    def source(self) -> str:
        file, text = self.cleaned_data["file"], str(self.cleaned_data["text"])
        if file and text:
            raise Refused("Give either typed messages or a file, not both.")
        try:
            return engine.decode_text(file.read(engine.MAX_FILE_BYTES + 1)) if file else text
        except engine.InvalidValue as error:
            raise Refused(f"The file cannot be read: {error}.") from None


@agent_page()
def evaluations(request: PageRequest, version: Version) -> HttpResponse:
    form = EvaluationForm()
    if request.method == "POST":
        require(request, "agent.read_live_state")
        form = EvaluationForm(request.POST, request.FILES)
    if form.is_valid():
        with shown_on(form):
            labelled = read_labelled(form.source(), excerpt(version).catalog)
            provider = form.cleaned_data["provider"]
            started = start_evaluation(
                version=version, actor=request.user.username, provider=provider, labelled=labelled
            )
            return redirect(version.url("evaluation", started.pk))
    listed = [(row, gauges(row)) for row in with_figures(version.evaluations.order_by("-pk"))[:30]]
    return render(request, "authoring/evaluations/list.html", {"form": form, "evaluations": listed})


@agent_page()
def evaluation(request: PageRequest, version: Version, evaluation_id: int) -> HttpResponse:
    found = get_object_or_404(with_figures(version.evaluations.all()), pk=evaluation_id)
    catalog = excerpt(version).catalog
    examples = {name: spec.examples for name, spec in catalog.intents.items()}
    page = paginate(request, misses(found), 100)
    context = {
        "evaluation": found,
        "intents": {name: catalog.intent_label(name) for name in catalog.intents},
        "gauges": gauges(found),
        "confusions": confusions(found),
        "page": page,
        "misses": [(miss, " ".join(miss.text.split()) in examples.get(miss.expected, ())) for miss in page],
    }
    template = "authoring/evaluations/results.html" if request.htmx else "authoring/evaluations/page.html"
    return render(request, template, context)


@require_POST
@agent_page("agent.read_live_state")
def cancel(request: PageRequest, version: Version, evaluation_id: int) -> HttpResponse:
    found = get_object_or_404(version.evaluations, pk=evaluation_id)
    found.cancel(request.user.username)
    return redirect(version.url("evaluation", found.pk))


@require_POST
@agent_page("agent.edit")
def learn(request: PageRequest, version: Version, message_id: int) -> HttpResponse:
    message = get_object_or_404(EvaluatedMessage, pk=message_id, evaluation__version=version)
    try:
        add_example(version=version, user=request.user, message=message)
    except Refused as refusal:
        return render(request, "authoring/evaluations/learnt.html", {"refusal": refusal})
    response = render(request, "authoring/evaluations/learnt.html")
    response["HX-Trigger"] = "edited"
    return response
