"""The pages that change a draft's policy: pasting it, and editing, confirming or deleting one clause."""

from contextlib import nullcontext
from typing import Any

from django import forms
from django.contrib import messages
from django.db import transaction
from django.http import Http404, HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.utils.text import Truncator

from audit_app.display.plurals import counted
from rules_app import engine
from rules_app.authoring.editor.forms.base import Text
from rules_app.authoring.editor.forms.citations import Picker
from rules_app.errors import Refused, shown_on
from rules_app.models import Version
from rules_app.shared_forms import shared_form
from rules_app.store.access import PageRequest, agent_page, button, require

from .clauses import confirm_clause, delete_clause, save_clause, set_policy
from .display import PolicyPages, ShownClause


class PasteForm(forms.Form):
    text = forms.CharField(
        label="The written policy",
        required=False,
        strip=False,
        widget=forms.Textarea({"rows": 18}),
        help_text="Plain text or Markdown. From Word or a PDF, copy the text and paste it here.",
    )
    file = forms.FileField(
        label="Or a file", required=False, widget=forms.FileInput({"accept": ".txt,.md,.markdown,text/*"})
    )
    encoding = forms.ChoiceField(
        label="The file's encoding", required=False, choices=[("", "Detect it"), *engine.ENCODINGS.items()]
    )

    def source(self) -> str:
        file, text = self.cleaned_data["file"], str(self.cleaned_data["text"])
        if bool(file) == bool(text.strip()):
            raise Refused("Either paste the policy or choose a file.")
        if not file:
            return text
        content = file.read(engine.MAX_FILE_BYTES + 1)
        if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"%PDF", b"{\\rtf")):
            raise Refused("That is not a text file. Open it, copy its text, and paste that here.")
        try:
            return engine.decode_text(content, self.cleaned_data["encoding"])
        except engine.InvalidValue as error:
            raise Refused(f"The file cannot be read: {error}.") from None


class ClauseForm(forms.Form):
    heading = Text("Heading", "Optional.")
    text = Text("Text", rows=6)
    set_aside = Text(
        "Set it aside, because",
        "Only if no rule can enforce it here, as with advice on tone. Auditors see this reason.",
        rows=2,
    )
    citers = forms.MultipleChoiceField(
        label="Enforced by", required=False, widget=Picker("Add a rule, a value table or a precheck")
    )

    def __init__(self, data: QueryDict | None, pages: PolicyPages, clause: ShownClause | None) -> None:
        self._citers = {_key(pages.rulebook, citer): citer for citer in pages.policy.cited}
        chosen = [key for key, citer in self._citers.items() if clause and citer in clause.covered.citers]
        initial = clause.spec.to_data() | {"citers": chosen} if clause else {}
        super().__init__(data, initial=initial, label_suffix="")
        self.fields["text"].required = True
        offered: Any = self.fields["citers"]
        offered.choices = [(key, _label(pages.rulebook, citer)) for key, citer in self._citers.items()]

    def clean_citers(self) -> set[engine.Citer]:
        return {self._citers[key] for key in self.cleaned_data["citers"]}


def _key(rulebook: engine.Rulebook, citer: engine.Citer) -> str:
    """A precheck is known by its expression too, since someone may reorder prechecks meanwhile."""
    if not citer.number:
        return "/".join(citer.place)
    source = engine.prechecks_of(rulebook.catalog.actions[citer.name])[citer].expr
    return "/".join([*citer.place, " ".join(source.split())[:60]])


def _label(rulebook: engine.Rulebook, citer: engine.Citer) -> str:
    title = engine.citer_title(rulebook, citer)
    if citer.section == "tables" or (citer.section == "rules" and rulebook.rules_by_id[citer.name].spec.name):
        return title
    return f"{title} · {Truncator(engine.citer_words(rulebook, citer)).chars(140)}"


@agent_page("agent.edit")
def paste(request: PageRequest, version: Version) -> HttpResponse:
    form = PasteForm(request.POST, request.FILES) if request.method == "POST" else PasteForm()
    if form.is_valid():
        with shown_on(form):
            counts = set_policy(version=version, user=request.user, text=form.source())
            total = counted(counts.total() - counts["removed"], "clause")
            parts = [
                f"{counts[key]} {key}" for key in ("unchanged", "reworded", "new", "removed") if counts[key]
            ]
            messages.success(request, f"The policy has {total}: {', '.join(parts)}.")
            return redirect(version.url("policy"))
    context = {"form": form, "has_policy": version.entries.filter(section="policy").exists()}
    return render(request, "authoring/policy/paste.html", context)


@agent_page()
def clause(request: PageRequest, version: Version, clause_id: int | None = None) -> HttpResponse:
    posted = request.POST if request.method == "POST" else None
    if posted is not None or clause_id is None:
        require(request, "agent.edit")
    with transaction.atomic() if posted is not None else nullcontext():
        if posted is not None:
            # Nobody else may save between the merge and this save.
            version.refresh_from_db(from_queryset=Version.objects.select_for_update(no_key=True))
        pages = PolicyPages(version)
        shown = next((one for one in pages.clauses if one.entry.pk == clause_id), None)
        if clause_id is not None and shown is None:
            raise Http404
        form = shared_form(request, posted, lambda data: ClauseForm(data, pages, shown))
        if form.is_valid():
            with shown_on(form):
                entry = save_clause(
                    version=version, user=request.user, entry_id=clause_id, **form.cleaned_data
                )
                messages.success(request, f"Saved {entry.label}.")
                return redirect(f"{version.url('policy')}#clause-{entry.name}")
    return render(request, "authoring/policy/clause.html", {"pages": pages, "clause": shown, "form": form})


@button("agent.edit", back="policy")
def confirm(request: PageRequest, version: Version, clause_id: int) -> str:
    token = request.POST.get("token", "")
    return f"{confirm_clause(version=version, user=request.user, entry_id=clause_id, token=token)}."


@button("agent.edit", back="policy")
def delete(request: PageRequest, version: Version, clause_id: int) -> str:
    token = request.POST.get("token", "")
    return f"{delete_clause(version=version, user=request.user, entry_id=clause_id, token=token)}."
