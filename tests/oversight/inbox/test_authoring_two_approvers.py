from rules_app.authoring.editor.rules import set_cell
from tests.agents import document_of, rule_in, signed_in, words

NO_ROWS = {"rows-TOTAL_FORMS": 0, "rows-INITIAL_FORMS": 0}


def save(author, draft, entry, **data):
    url = draft.url("entry", entry.section, entry.pk)
    return signed_in(author).post(url, {"token": entry.token, **NO_ROWS, **data}, follow=True)


def test_a_rule_gains_two_approvers_by_its_form_and_loses_them_with_its_approval(author, draft):
    page = save(author, draft, rule_in(draft, "R5"), two_approvers="on")
    assert document_of(draft)["rules"][4].items() >= {"approval": True, "approvers": 2}.items()
    assert "yes ×2" in words(page)
    rule = rule_in(draft, "R5")
    set_cell(version=draft, user=author, entry_id=rule.pk, token=rule.token, column="approval", text="")
    assert not document_of(draft)["rules"][4].keys() & {"approval", "approvers"}


def test_a_level_takes_two_approvers_only_with_approval(author, draft):
    level = draft.entries.get(section="levels", name="irreversible")
    given = {"key": "irreversible", "effect": "on", "two_approvers": "on"}
    assert "tick “Approval by staff” as well" in words(save(author, draft, level, **given))
    assert "approval by two people" in words(save(author, draft, level, requires="approval", **given))
    assert "always ×2" in words(signed_in(author).get(draft.url("rules")))
