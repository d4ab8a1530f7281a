from rules_app import engine

BOOK = {
    "fields": {
        "Monthly Salary": {"type": "integer", "from": "context"},
        "Loan.Amount": {"type": "number", "from": "context"},
        "fits": {"type": "boolean", "from": "state", "expr": "`Monthly Salary` * 12 >= `Loan.Amount`"},
    },
    "rules": [{"id": "R1", "when": {"fits": True}, "action": "ACT_RETURN"}],
}


def test_an_expression_reads_any_field_between_backticks():
    rulebook = engine.build(BOOK)
    decided = [rulebook.decide({"Monthly Salary": 10, "Loan": {"Amount": n}}).rule for n in (120, 121)]
    assert decided == ["R1", None]
    assert rulebook.decide({"Loan.Amount": 1}).missing == ["Monthly Salary"]


def test_renaming_such_a_field_updates_the_expression():
    for name, written in {"pay": "pay", "Net pay": "`Net pay`"}.items():
        renamed = engine.rename(engine.build(BOOK).document, "fields", "Monthly Salary", name)
        assert renamed["fields"]["fits"]["expr"] == f"{written} * 12 >= `Loan.Amount`"
