from rules_app.store.versions import behaviour_of
from tests.agents import document_of
from tests.engine.policy.books import entry, library
from tests.open_forms import OpenForm


def form_of(client, draft, section, name):
    return OpenForm(
        client, draft.url("entry", section, draft.entries.get(section=section, name=name).pk), "token"
    )


def test_a_form_that_is_saved_as_it_stands_keeps_its_citations(client, draft):
    for section, name in (("rules", "R1"), ("tables", "loan_limit"), ("actions", "ACT_LEND")):
        assert form_of(client, draft, section, name).send().status_code == 302
    assert document_of(draft) == library()


def test_a_rule_a_table_and_a_precheck_cite_from_their_forms_and_behave_as_before(client, draft):
    form_of(client, draft, "rules", "R3").fill(cites=["C2", "C4"]).send()
    form_of(client, draft, "actions", "ACT_LEND").fill(rows__0__cites=["C1"]).send()
    form_of(client, draft, "tables", "loan_limit").fill(cites=None).send()
    document = document_of(draft)
    assert "cites" not in document["tables"]["loan_limit"]
    assert entry(document, "rules", "R3")["cites"] == ["C2", "C4"]
    assert document["actions"]["ACT_LEND"]["prechecks"][0]["cites"] == ["C1"]
    draft.refresh_from_db()
    assert behaviour_of(draft) == behaviour_of(draft.base)
