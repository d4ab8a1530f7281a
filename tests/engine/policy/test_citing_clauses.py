import pytest

from rules_app import engine, formats
from tests.engine.policy.books import entry, library


def coverage(document, base=None):
    clauses = engine.Policy(engine.build(document)).coverage(base and engine.build(base))
    return {clause.spec.id: clause for clause in clauses}


def flagged(document, base=None):
    return [name for name, clause in coverage(document, base).items() if clause.needs_review]


def test_every_bad_id_and_citation_is_reported_with_a_hint():
    document = library()
    document["policy"] += [{"id": "C1", "text": "Again."}, {"id": "fines", "text": " "}]
    document["rules"][0]["cites"] = ["C1", "C1"]
    document["tables"]["loan_limit"]["cites"] = ["c3"]
    document["actions"]["ACT_LEND"]["prechecks"][0]["cites"] = ["fine"]
    with pytest.raises(engine.InvalidRulebook) as error:
        engine.build(document)
    assert list(map(str, error.value.problems)) == [
        "clause C1, id: another clause has the id `C1`; change one",
        "clause fines, text: it is empty; write the clause, or remove it",
        "rule R1, cites: it cites `C1` twice; keep one",
        "table loan_limit, cites: unknown clause `c3`; did you mean `C3`?",
        "action ACT_LEND, prechecks.1.cites: unknown clause `fine`; did you mean `fines`?",
    ]
    with pytest.raises(engine.InvalidRulebook, match="unknown clause `C9`"):
        engine.with_rules(engine.build(library()), [{"id": "R1", "action": "ACT_REFUSE", "cites": ["C9"]}])


def test_the_policy_changes_no_behaviour_and_no_overlap_stamp():
    cited, bare = engine.build(library()), engine.build(engine.without_policy(library()))
    assert "cites" not in engine.dump_json(bare.document)
    assert engine.diff(cited, bare).changes == []
    with_it, without = ([f.stamp for f in engine.analyze(book).findings if f.stamp] for book in (cited, bare))
    assert with_it == without != []


def test_only_what_a_decision_can_use_covers_a_clause():
    clauses = coverage(library())
    assert [clause.standing for clause in clauses.values()] == [*["covered"] * 3, "uncovered", "set_aside"]
    assert [name for name, clause in clauses.items() if clause.scenarios] == ["C2"]
    dead = engine.Policy(engine.build(library())).coverage(dead=["R1", "R2", "R3"])
    assert [clause.standing for clause in dead[:3]] == ["uncovered"] * 3


def revised(text, document=None):
    rulebook = engine.build(document or library())
    clauses = engine.revise_policy(
        rulebook.policy, engine.split_policy(text), engine.Policy(rulebook).cited_ids
    )
    return rulebook.document | {"policy": [clause.to_data() for clause in clauses]}


def test_a_revised_policy_keeps_ids_and_flags_what_changed_or_went():
    document = revised(
        "## 4. Loans\n1. Maps stay in the building.\n2. Nobody who owes 10 or more\nin fines may borrow.\n"
        "3. A child may have 4 books on loan, and an adult 8.\n## Renewals\nRenewals are made at the desk."
    )
    assert [clause["id"] for clause in document["policy"]] == ["C6", "C2", "C3", "C1", "C4"]
    assert flagged(document) == ["C3", "C1"]
    assert entry(document, "policy", "C3")["withdrawn"]
    assert "3 books" in entry(document, "policy", "C1")["was"]
    original = "\n".join(f"## {clause['heading']}\n{clause['text']}" for clause in library()["policy"])
    assert flagged(revised(original, document)) == []


def test_clauses_with_the_same_words_are_told_apart_by_heading_and_a_new_heading_is_flagged():
    document = library()
    entry(document, "policy", "C4")["text"] = same = entry(document, "policy", "C3")["text"]
    after = revised(f"## Renewals\n{same}\n## Gifts\n{same}", document)
    assert [c["id"] for c in after["policy"] if not c.get("withdrawn")] == ["C4", "C3"]
    assert flagged(after) == ["C1", "C2", "C3"]


def test_a_clause_that_was_reworded_in_a_file_is_flagged_until_it_is_confirmed():
    document = library()
    entry(document, "policy", "C2")["text"] = "Nobody who owes 5 may borrow."
    assert flagged(document, library()) == ["C2"]
    document["policy"][1] = engine.confirmed(engine.build(document).policy[1]).to_data()
    assert flagged(document, library()) == []


def merged(mine, theirs):
    result = engine.merge_rulebooks(library(), mine, theirs)
    assert not result.open
    return engine.build(result.value).document


def test_two_new_clauses_with_one_id_are_both_kept_with_their_own_citations():
    mine, theirs = library(), library()
    for side, text in ((mine, "Maps stay here."), (theirs, "Dogs wait outside.")):
        side["policy"].append({"id": "C6", "text": text})
        side["actions"]["ACT_LEND"]["prechecks"][0]["cites"].append("C6")
    entry(mine, "rules", "R3")["cites"] = ["C6"]
    document = merged(mine, theirs)
    (cited,) = entry(document, "rules", "R3")["cites"]
    assert entry(document, "policy", cited)["text"] == "Maps stay here."
    assert sorted(document["actions"]["ACT_LEND"]["prechecks"][0]["cites"]) == ["C2", "C6", "C7"]


@pytest.mark.parametrize("change", [list.pop, lambda policy: policy[-1].update(text="Greet nobody.")])
def test_a_clause_that_one_side_cited_while_the_other_changed_it_needs_review(change):
    mine, theirs = library(), library()
    entry(mine, "rules", "R3")["cites"] = ["C5"]
    change(theirs["policy"])
    assert flagged(merged(mine, theirs)) == flagged(merged(theirs, mine)) == ["C5"]


def test_a_csv_that_is_read_with_no_base_leaves_out_its_citations_and_says_so():
    loaded = formats.read(formats.Source("rules.csv", b"id,size,action,cites\nR1,> 3,ACT_REFUSE,C1\n", None))
    assert loaded.rulebook.rules[0].spec.cites == []
    assert any("cite" in note for note in loaded.notes)


@pytest.mark.parametrize("ending", ["yaml", "xlsx", "csv", "dmn"])
def test_every_format_carries_the_policy(ending):
    rulebook = engine.build(
        revised("## Loans\nA child may have 4 books on loan, and an adult 8.\nDo:\n- x\n- y")
    )
    fields = rulebook.document["fields"] | {"loan_limit": {"type": "integer", "from": "context"}}
    rulebook = engine.build(rulebook.document | {"tables": {}, "fields": fields})
    content = formats.write(rulebook.document, ending).content
    source = formats.Source(f"library.{ending}", content, rulebook if ending == "csv" else None)
    assert formats.read(source).rulebook.document == rulebook.document
