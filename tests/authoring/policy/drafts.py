"""A finished drafting, for the tests that visit every page."""

from rules_app.authoring.policy.drafting.job import start_drafting


def drafted(draft, user):
    drafting = start_drafting(version=draft, user=user, provider="one", clause_ids=["C1"])
    drafting.end("done")
    drafting.clauses.update(done=True)
    body = '{"id": "N1", "when": {"intent": "refund"}, "action": "ACT_REFUSE"}'
    proposal = drafting.clauses.get().proposals.create(section="rules", name="N1", body=body, words="Refuse.")
    return {"drafting_id": drafting.pk, "proposed_id": proposal.pk}
