import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from rules_app.authoring.review.publication import publish_version
from tests.agents import document_of, events, signed_in, words
from tests.engine.policy.books import entry, library
from tests.open_forms import OpenForm

REVISED = """## Loans
Maps stay in the building.

Nobody who owes 10 or more in fines may borrow.

A child may have 4 books on loan, and an adult 8.
"""


def clause_form(client, draft, name):
    return OpenForm(client, draft.url("clause", draft.entries.get(name=name).pk), "heading")


def press(client, draft, route, name):
    target = draft.url(route, draft.entries.get(name=name).pk)
    return OpenForm(client, draft.url("policy"), target).send(follow=True)


def borrow(gate, **context):
    context = {"member": "adult", "loans": 0, "fines": 0} | context
    return gate.decide("borrow", {"book_id": "b1"}, context=context)["request_id"]


def test_each_clause_shows_its_standing_its_rules_its_scenarios_and_its_requests(client, desk, gate):
    for context in ({"fines": 20}, {"fines": 30}, {"loans": 9}, {}):
        borrow(gate, **context)
    page = words(client.get(desk.live.url("policy")))
    assert "All 5 Covered 3 Uncovered 1 Set aside 1" in page
    assert "Covered No scenarios · 1 recent request Rule R1: Too many Value table: Most books" in page
    assert "Covered 1 scenario · 2 recent requests Precheck 1 of “Lend the book”" in page
    assert "Rule R4 not in force" in page
    assert "Set aside No action depends on it." in page
    assert "C1" not in words(client.get(desk.live.url("policy") + "?show=uncovered"))


def test_a_revision_keeps_citations_flags_changes_and_can_be_undone(client, draft):
    page = words(client.post(draft.url("paste-policy"), {"text": REVISED}, follow=True))
    assert "The policy has 3 clauses: 1 unchanged, 1 reworded, 1 new, 3 removed." in page
    assert [clause["id"] for clause in document_of(draft)["policy"]] == ["C6", "C2", "C3", "C4", "C1"]
    assert document_of(draft)["rules"] == library()["rules"]
    assert "3 clauses of the policy have changed" in words(client.get(draft.url("rules")))
    client.post(draft.url("undo"))
    assert document_of(draft) == library()


def test_a_reworded_clause_flags_its_rules_until_someone_confirms_the_words_they_saw(client, draft):
    clause_form(client, draft, "C1").fill(text="A child may have 4 books on loan, and an adult 8.").send()
    review = words(client.get(draft.url("review")))
    assert "may have 3 4 books" in review
    assert "Rule R1: Too many to review Value table: Most books to review" in review
    stale = OpenForm(client, draft.url("policy"), "token")
    clause_form(client, draft, "C1").fill(text="A child may have 5 books.").send()
    assert "Someone changed this" in words(stale.send(follow=True))
    assert "Confirmed that the rules fit clause C1" in words(press(client, draft, "confirm-clause", "C1"))
    assert "to review" not in words(client.get(draft.url("review")))


def test_a_clause_is_cited_and_set_aside_from_its_page(client, draft):
    citers = ["rules/R3", "tables/loan_limit", "actions/ACT_LEND/prechecks/1/fines < 10"]
    clause_form(client, draft, "C4").fill(citers=citers, set_aside="Partly a habit.").send()
    document = document_of(draft)
    assert [rule.get("cites") for rule in document["rules"]] == [["C1"], ["C3"], ["C4"], None]
    assert document["tables"]["loan_limit"]["cites"] == ["C1", "C4"]
    assert document["actions"]["ACT_LEND"]["prechecks"][0]["cites"] == ["C2", "C4"]
    assert entry(document, "policy", "C4") == entry(library(), "policy", "C4") | {
        "set_aside": "Partly a habit."
    }


def test_a_cited_clause_is_withdrawn_before_it_is_deleted_and_its_id_is_not_used_again(client, draft):
    clause = draft.entries.get(name="C3")
    client.post(draft.url("delete-clause", clause.pk), {"token": clause.token})
    assert entry(document_of(draft), "policy", "C3")["withdrawn"]
    press(client, draft, "delete-clause", "C3")
    OpenForm(client, draft.url("new-clause"), "heading").fill(heading="Loans", text="Maps stay.").send()
    assert [clause["id"] for clause in document_of(draft)["policy"]] == ["C1", "C2", "C6", "C4", "C5"]
    assert "cites" not in entry(document_of(draft), "rules", "R2")


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (
            "退款政策\n\n未发货的订单可以全额退款。已发货的订单不能退款。".encode("gbk"),
            "未发货的订单可以全额退款",
        ),
        ("Règle générale.".encode("utf-16"), "Règle générale."),
        (b"%PDF-1.7 text", "That is not a text file"),
        (b" \n", "it has no text"),
    ],
)
def test_a_file_is_read_in_its_encoding_or_refused_with_the_reason(client, draft, content, said):
    file = SimpleUploadedFile("policy.txt", content)
    assert said in words(client.post(draft.url("paste-policy"), {"file": file}, follow=True))


def test_a_published_version_takes_no_policy(client, desk):
    assert "cannot change" in words(client.post(desk.live.url("paste-policy"), {"text": REVISED}))


def test_a_request_quotes_the_clauses_of_the_version_that_decided_it(client, desk, draft, gate):
    fined, full = borrow(gate, fines=20), borrow(gate, loans=9)
    clause_form(client, draft, "C2").fill(text="Fines never matter.").send()
    desk.approvals_needed = 0
    desk.save()
    draft.refresh_from_db()
    publish_version(version=draft, actor="ada", revision=str(draft.revision))

    def quoted(request_id):
        url = reverse("clauses-behind", args=["desk", events(request_id)[0].pk])
        assert url in client.get(reverse("audit-request", args=[request_id])).text
        return words(client.get(url))

    assert quoted(fined).startswith(
        "Nobody who owes 10 or more in fines may borrow. Clause C2 · Loans · Precheck 1"
    )
    assert "other value tables that were read A child may have 3" in quoted(fined)
    assert quoted(full).endswith("Clause C1 · Loans · Rule R1: Too many; Value table: Most books")


def test_the_document_stands_alone_and_keeps_text_as_text(client, draft):
    clause_form(client, draft, "C5").fill(text="<script>alert(1)</script>").send()
    response = client.get(draft.url("policy-document"))
    assert "attachment" in response["Content-Disposition"]
    assert not re.search(r'<script|<link|<form|src=|href="(?!#)', response.text)
    for part in ("<script>alert(1)</script>", "Covered 3 of 5 clauses", "passes Fined", "Borrow a book"):
        assert part in words(response)


def test_reviewers_open_a_version_as_text_and_authors_as_the_table(client, draft, reviewer):
    assert client.get(draft.url("version")).url == draft.url("rules")
    page = words(signed_in(reviewer).get(draft.url("version"), follow=True))
    assert (
        "If At the limit is yes, refuse, saying “You have [Books on loan] books.” Rule R1: Too many clause C1"
        in page
    )
    assert "It runs only if all of these hold: Fines is" in page
