"""Starting to draft rules, and the job that asks the model about one clause after another."""

from collections.abc import Collection
from typing import Any

from django.db import transaction
from django.db.models import Q

from audit_app.display.plurals import counted
from rules_app import engine, language
from rules_app.authoring.editor.edits import lock_open
from rules_app.errors import Refused
from rules_app.integrations.providers.services import endpoints
from rules_app.models import DraftedClause, Drafting, ProposedEntry, Version
from rules_app.store.jobs.queue import enqueue
from rules_app.store.jobs.slices import run_slice
from rules_app.store.versions import record_on, rulebook_of

from .prompt import question_for, read_answer
from .proposals import Proposal, Verdict, judge, with_proposals

MAX_ROUNDS = 3
MAX_CLAUSES = 40
_SOURCES = {"user": "The customer says it", "context": "The calling program gives it"}


@transaction.atomic
def start_drafting(*, version: Version, user: Any, provider: str, clause_ids: Collection[str]) -> Drafting:
    lock_open(version)
    rulebook = rulebook_of(version)
    clauses = [clause for clause in rulebook.policy if clause.id in clause_ids and not clause.withdrawn]
    if not 0 < len(clauses) <= MAX_CLAUSES:
        raise Refused(f"Choose from 1 to {MAX_CLAUSES} clauses.")
    if version.draftings.filter(status__in=Drafting.OPEN).exists():
        raise Refused("Rules are being drafted for this version already. Wait for that, or cancel it.")
    drafting = Drafting.objects.create(
        version=version,
        rulebook=engine.dump_json(rulebook.document | {"scenarios": []}),
        provider=provider,
        started_by=user.username,
        total=len(clauses),
    )
    DraftedClause.objects.bulk_create(
        DraftedClause(drafting=drafting, name=one.id, text=one.text) for one in clauses
    )
    record_on(
        version, user.username, f"Asked {provider} to draft rules for {counted(len(clauses), 'clause')}"
    )
    enqueue("draft-rules", drafting.pk)
    return drafting


def draft_some(drafting_id: str) -> float | None:
    """The job: asks the model for one slice of time."""
    return run_slice(Drafting.objects.filter(pk=int(drafting_id)).select_related("version"), _ask_next)


def _ask_next(drafting: Drafting) -> None:
    clause = drafting.clauses.filter(done=False).first()
    chosen = [endpoint for endpoint in endpoints() if endpoint.name == drafting.provider]
    if clause is None:
        drafting.end(Drafting.Status.DONE)
    elif not drafting.version.is_open:
        drafting.end(Drafting.Status.FAILED, "The version is no longer a draft.")
    elif not chosen:
        drafting.end(Drafting.Status.FAILED, "Its provider is no longer in use.")
    else:
        _ask(drafting, clause, chosen)


def _ask(drafting: Drafting, clause: DraftedClause, chosen: list[language.Endpoint]) -> None:
    """One round. The model sees its proposals for earlier clauses as a part of the rulebook."""
    earlier = map(Proposal.of, ProposedEntry.objects.filter(clause__drafting=drafting))
    rulebook = engine.build(with_proposals(engine.build(engine.parse_json(drafting.rulebook)), list(earlier)))
    model = language.Model(chosen, language.JOB_SECONDS)
    outcome = model.ask(question_for(rulebook, clause))
    kinds = ("input_tokens", "output_tokens", "reasoning_tokens")
    tokens = drafting.tokens + sum(attempt[kind] or 0 for attempt in model.attempts for kind in kinds)
    if outcome.value is None and not outcome.malformed:
        drafting.end(
            Drafting.Status.FAILED, f"The provider does not answer: {outcome.failure}", tokens=tokens
        )
        return
    clause.rounds, clause.answer = clause.rounds + 1, outcome.value or ""
    verdict = _judged(rulebook, clause, clause.answer)[1] if outcome.value else Verdict([outcome.failure])
    clause.faults = verdict.faults + verdict.findings
    clause.usable = clause.usable if verdict.faults else clause.answer
    clause.done = not clause.faults or clause.rounds >= MAX_ROUNDS
    rows = _conclude(rulebook, clause) if clause.done and clause.usable else []
    with transaction.atomic():
        progress = {
            "questions": drafting.questions + 1,
            "done": drafting.done + clause.done,
            "tokens": tokens,
        }
        if drafting.advance(Q(questions=drafting.questions), **progress):
            clause.save()
            ProposedEntry.objects.bulk_create(rows)


def _judged(rulebook: engine.Rulebook, clause: DraftedClause, answer: str) -> tuple[list[Proposal], Verdict]:
    try:
        proposals, _ = read_answer(answer, clause.name)
    except engine.InvalidValue as error:
        return [], Verdict([str(error)])
    return proposals, judge(rulebook, proposals)


def _conclude(rulebook: engine.Rulebook, clause: DraftedClause) -> list[ProposedEntry]:
    """Fill in the clause's results from its usable answer, and return that answer's proposals."""
    proposals, verdict = _judged(rulebook, clause, clause.usable)
    clause.note = read_answer(clause.usable, clause.name)[1]
    clause.faults, clause.findings, clause.effects = [], verdict.findings, verdict.effects
    return [_row(verdict.rulebook, clause, one) for one in proposals if verdict.rulebook]


def _row(rulebook: engine.Rulebook, clause: DraftedClause, proposal: Proposal) -> ProposedEntry:
    catalog, name, words = rulebook.catalog, proposal.name, ""
    reads: Collection[str] = [name]
    if proposal.section == "fields":
        spec = catalog.fields[name]
        words = _SOURCES.get(spec.source) or engine.sentence_of(catalog, spec.expr) or spec.expr
    elif proposal.section == "scenarios":
        given = proposal.data.get("given", {})
        reads = [key for part in ("entities", "context", "facts", "dropped") for key in given.get(part) or ()]
    else:
        words = engine.citer_words(rulebook, engine.Citer(proposal.section, name))
        reads = rulebook.rules_by_id[name].reads if proposal.section == "rules" else reads
    return ProposedEntry(
        clause=clause,
        section=proposal.section,
        name=name,
        body=engine.dump_json(proposal.data),
        above=proposal.above,
        words=words,
        reads=catalog.closure(reads),
    )
