"""The pages for uploading a rulebook, and for previewing it before it becomes a draft."""

from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.core.files.uploadedfile import UploadedFile
from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.http import urlencode
from django.utils.text import slugify

from rules_app import engine, formats
from rules_app.authoring.grid.compared import compared_grid
from rules_app.authoring.versions.differences import edits_beside_the_grid, moved_rules
from rules_app.authoring.versions.drafts import blank_rulebook
from rules_app.authoring.versions.merges import REST
from rules_app.errors import flashed
from rules_app.models import Agent, Upload, Version
from rules_app.store.access import PageRequest, agent_page
from rules_app.store.agents import create_agent, give_to_creator, has_one_user
from rules_app.store.versions import rulebook_of

from .previews import AS_IT_IS, Proposal, propose
from .uploads import draft_from_upload

MAX_PROBLEMS_SHOWN = 200
_COLUMN_ROLES = {
    "input": "An input",
    "output": "An output",
    "id": "The rule's id",
    "name": "The rule's name",
    "description": "The rule's description",
    "ignore": "Nothing: leave it out",
}


class RulebookFile(forms.FileField):
    """A file field whose cleaned value is a `formats.Source`."""

    def clean(self, data: Any, initial: Any = None) -> formats.Source | None:
        file: UploadedFile[Any] | None = super().clean(data, initial)
        if file and (file.size or 0) > engine.MAX_FILE_BYTES:
            raise forms.ValidationError(f"It is larger than {engine.MAX_FILE_BYTES // 1_000_000} MB.")
        return formats.Source(str(file.name), file.read()) if file else None


class BaseVersion(forms.ModelChoiceField):  # type: ignore[type-arg]
    """A choice among the live version and the open ones."""

    def offer(self, agent: Agent) -> None:
        current = agent.versions.filter(Q(status__in=Version.OPEN) | Q(pk=agent.live_id))
        self.queryset = current.order_by("-number")
        self.initial = agent.live or self.queryset.first()

    def label_from_instance(self, version: Version) -> str:
        status = version.get_status_display().lower() if version.is_open else "live"
        return f"Version {version.number} ({status})"


class UploadForm(forms.Form):
    file = RulebookFile(
        label="Rulebook file",
        help_text="A spreadsheet, CSV, YAML, JSON, DMN or GoRules file. You see a preview first.",
    )
    base = BaseVersion(
        Version.objects.none(),
        required=False,
        empty_label="None",
        label="Base version",
        help_text="A download is merged with it. Any other file replaces it, keeping parts the file lacks.",
    )

    def __init__(self, agent: Agent, *arguments: Any) -> None:
        super().__init__(*arguments)
        base = self.fields["base"]
        assert isinstance(base, BaseVersion)
        base.offer(agent)


@agent_page("agent.edit")
def preview(request: PageRequest, agent: Agent, upload_id: UUID) -> HttpResponse:
    """Shows an upload's questions, problems, conflicts or preview. A POST makes the draft.

    The user's answers and merge choices are kept in the query string.
    """
    upload = agent.uploads.filter(pk=upload_id, user=request.user).first()
    if upload is None:
        messages.info(request, "That upload has become a draft, or has been cleared after a day.")
        return redirect("agent", agent.slug)
    answers = {key: str(answer) for key, answer in request.GET.items() if answer}
    context: dict[str, Any] = {"upload": upload, "answers": answers, **_encodings(upload, answers)}
    try:
        proposal = propose(upload, answers)
    except formats.Unclear as unclear:
        asked = {question.key for question in unclear.questions}
        context["answers"] = {key: answer for key, answer in answers.items() if key not in asked}
        context |= {"questions": unclear.questions, "roles": _COLUMN_ROLES}
        return render(request, "authoring/imports/questions.html", context)
    except engine.InvalidRulebook as error:
        context |= {"problems": error.problems[:MAX_PROBLEMS_SHOWN], "count": len(error.problems)}
        form = UploadForm(agent)
        form.initial["base"] = upload.base_id
        return render(request, "authoring/imports/problems.html", context | {"form": form})
    choices = _choices(proposal, answers)
    others = {key: answer for key, answer in answers.items() if key not in choices}
    if "choosing" in request.POST:
        chosen = _choices(proposal, request.POST.dict())
        if chosen != choices and "only_preview" not in request.POST:
            messages.info(
                request, "Your choices have changed the preview. Look it over, then make the draft."
            )
        if chosen != choices or "only_preview" in request.POST:
            return redirect(f"{request.path}?{urlencode(others | chosen)}")
    if request.method == "POST":
        with flashed(request):
            seen = {"previewed": request.POST.get("digest", ""), "over": request.POST.get("over", "")}
            return redirect(draft_from_upload(upload=upload, proposal=proposal, **seen))
        return redirect(request.get_full_path())
    context |= _merging(proposal, others)
    if proposal.rulebook is None:
        return render(request, "authoring/imports/clashes.html", context)
    return render(
        request, "authoring/imports/preview.html", context | _comparison(upload, proposal, proposal.rulebook)
    )


def _encodings(upload: Upload, answers: dict[str, str]) -> dict[str, Any]:
    """Returns the encoding menu. A workbook, an ASCII file or a generated document has none."""
    content = bytes(upload.content)
    is_workbook = content.startswith(formats.WORKBOOK_STARTS)
    if is_workbook or content.isascii() or formats.ending_of(upload.name) != upload.ending:
        return {}
    used, readings = formats.encodings_for(formats.Source(upload.name, content, answers=answers))
    return {"encoding": used, "encodings": readings}


def _choices(proposal: Proposal, sent: dict[str, Any]) -> dict[str, str]:
    """Picks the merge choices out of the submitted values."""
    merges = [*proposal.merges, *filter(None, [proposal.replacing])]
    names = {REST, *(difference.id for merge in merges for difference in merge.merged.differences)}
    return {name: str(choice) for name, choice in sent.items() if name in names}


def _merging(proposal: Proposal, answers: dict[str, str]) -> dict[str, Any]:
    return {
        "proposal": proposal,
        "merges": [merge for merge in proposal.merges if merge.needs_showing],
        "undone": proposal.replacing.rows(proposal.undone) if proposal.replacing else [],
        "answers": {key: answer for key, answer in answers.items() if key != AS_IT_IS},
        "as_it_is": AS_IT_IS in answers,
    }


def _comparison(upload: Upload, proposal: Proposal, new: engine.Rulebook) -> dict[str, Any]:
    old = rulebook_of(proposal.target) if proposal.target else blank_rulebook()
    return {
        "rulebook": new,
        "notes": [*upload.notes.splitlines(), *proposal.notes],
        "diff": engine.diff(old, new),
        "grid": compared_grid(old, new, moved_rules(old.document, new.document)),
        "edits": edits_beside_the_grid(old.document, new.document),
        "analysis": engine.analyze(new),
    }


class NewAgentForm(forms.Form):
    name = forms.CharField(max_length=100, help_text="Such as “Refund desk”.")
    slug = forms.SlugField(
        label="Short name",
        max_length=50,
        required=False,
        help_text="Its name in API addresses. It cannot change. Left empty, it is made from the name.",
    )
    file = RulebookFile(
        label="Rulebook file", required=False, help_text="Optional. Without one, the agent starts empty."
    )
    unreviewed = forms.BooleanField(
        label="Publish without review while I am the only user",
        required=False,
        initial=True,
        help_text="This is logged.",
    )

    loaded: formats.Loaded | None = None

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        if not has_one_user():
            del self.fields["unreviewed"]

    def create_agent(self, user: Any) -> Agent:
        data = self.cleaned_data
        approvals = 0 if data.get("unreviewed") else 1
        agent = create_agent(actor=user.username, slug=data["slug"], name=data["name"], approvals=approvals)
        give_to_creator(agent=agent, user=user)
        return agent

    def clean_file(self) -> formats.Source | None:
        """A file that raises questions is let through: the preview asks them."""
        source: formats.Source | None = self.cleaned_data["file"]
        try:
            self.loaded = formats.read(source) if source else None
        except formats.Unclear:
            pass
        except engine.InvalidRulebook as error:
            listed = [str(problem) for problem in error.problems[:MAX_PROBLEMS_SHOWN]]
            more = len(error.problems) - len(listed)
            raise forms.ValidationError([*listed, *[f"and {more} more"] * bool(more)]) from None
        return source

    def clean_slug(self) -> str:
        if slug := self.cleaned_data["slug"] or slugify(self.cleaned_data.get("name", "-"))[:50]:
            return str(slug)
        raise forms.ValidationError("Give a slug of Latin letters, digits and hyphens.")
