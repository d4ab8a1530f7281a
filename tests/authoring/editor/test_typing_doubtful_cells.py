from uuid import uuid4

import pytest

from rules_app.models import Version
from tests.agents import document_of, rule_in, signed_in, words
from tests.authoring.editor.test_editing_rules import Grid
from tests.authoring.editor.test_entry_forms import as_posted

DOUBTFUL = [("when:total", "> 10, < 50", "`> 10 and < 50`"), ("when:order_id", "not A1001", "`not(A1001)`")]


@pytest.mark.parametrize(("column", "text", "hint"), DOUBTFUL)
def test_a_doubtful_cell_is_neither_saved_nor_pasted(draft, author, column, text, hint):
    grid, before, entry = Grid(draft, author), document_of(draft), rule_in(draft, "R4")
    assert hint in grid.set("R4", column, text).json()["error"]
    block = {"block": text, "columns": column, "rows": f"{entry.pk} {entry.token}"}
    assert hint in grid.client.post(draft.url("edit-rules"), block).json()["error"]
    assert document_of(draft) == before


def test_a_range_may_be_typed_in_words(draft, author):
    assert Grid(draft, author).set("R4", "when:total", "between 10 and 50").status_code == 200
    assert rule_in(draft, "R4").data["when"]["total"] == {"gte": 10, "lte": 50}


def test_several_values_on_one_line_are_asked_about(draft, author):
    client = signed_in(author)

    def save(url, **changes):
        return client.post(url, as_posted(client.get(url)) | changes)

    new, plan = draft.url("new-entry", "fields"), {"key": "plan", "type": "enum", "source": "context"}
    assert "put each on a line of its own" in words(save(new, **plan, values="monthly, annual"))
    assert save(new, **plan, values='"monthly, annual"\nweekly').status_code == 302
    assert save(draft.url("entry", "fields", draft.entries.get(name="plan").pk)).status_code == 302
    assert document_of(draft)["fields"]["plan"]["values"] == ["monthly, annual", "weekly"]
    refused = save(draft.url("new-entry", "intents"), key="cancel", aliases="stop, end")
    assert "put each on a line of its own" in words(refused)


def test_a_stored_version_with_such_a_cell_opens_and_can_be_mended(draft, author):
    entry = rule_in(draft, "R4")
    entry.body = entry.body.replace('{"gt": 500}', '[{"gt": 10}, {"lt": 50}]')
    entry.save()
    Version.objects.filter(pk=draft.pk).update(revision=uuid4())
    grid = Grid(draft, author)
    assert "any of (> 10, < 50)" in words(grid.client.get(draft.url("rules")))
    assert "matches every number" in words(grid.client.get(draft.url("findings")))
    assert grid.set("R4", "name", "Renamed").status_code == 200
    assert grid.set("R4", "when:total", "> 500").status_code == 200
    assert "matches every number" not in words(grid.client.get(draft.url("findings")))
