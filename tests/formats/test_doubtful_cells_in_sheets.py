import pytest

from console.cli import main
from rules_app import engine
from tests.formats.books import again, cell_under, exported, questions, read, rules, saved

DOUBTFUL = {
    "rules": [
        {"id": "R1", "when": {"total": [{"gt": 10}, {"lt": 50}], "code": "not M1"}, "action": "ACT_REFUSE"},
        {"id": "R2", "when": {"code": "any"}, "action": "ACT_HANDOFF"},
    ]
}


def sheet(*cells):
    return "id,x,action\n" + "".join(f'R{row},"{cell}",ACT_REFUSE\n' for row, cell in enumerate(cells, 1))


@pytest.mark.parametrize(
    ("text", "data"),
    [
        (">= 10 and <= 50", {"gte": 10, "lte": 50}),
        ("Between $10 and $50", {"gte": 10, "lte": 50}),
        ("not(between 10 and 50)", {"not": [{"gte": 10, "lte": 50}]}),
        ("< 10 or > 50", [{"lt": 10}, {"gt": 50}]),
        ("between 1 Mar 2026 and 14.03.2026", {"gte": "2026-03-01", "lte": "2026-03-14"}),
        ("salt and pepper", "salt and pepper"),
    ],
)
def test_a_range_in_words_needs_no_declared_field(text, data):
    assert rules("a.csv", sheet(text), None)[0]["when"] == {"x": data}


@pytest.mark.parametrize("text", ["> 10, < 50", "> 10; < 50", "> 10\n< 50", "＞10，＜50"])
def test_a_list_that_matches_every_number_is_not_imported(text):
    (question,) = questions("a.csv", sheet(text), None).values()
    assert "row 2, column B" in str(question.problem)
    assert "`> 10 and < 50`" in question.problem.message


def test_each_doubtful_text_is_asked_about_and_can_be_kept(tmp_path, capsys):
    source, target = tmp_path / "a.csv", tmp_path / "a.yaml"
    source.write_text(sheet("not M1", "any"))
    command = ["convert", str(source), str(target), "--cell", "not M1=as-written"]
    assert main(command) == 2
    assert "--cell any=as-written" in capsys.readouterr().err
    assert main([*command, "--cell", "any=as-written"]) == 0
    assert [rule["when"]["x"] for rule in engine.load(target).document["rules"]] == ["not M1", "any"]


@pytest.mark.parametrize(
    ("text", "when"),
    [("> 10, < 50", {"x": {"gt": 10, "lt": 50}}), ("not M1", {"x": {"not": ["M1"]}}), ("any", None)],
)
def test_a_doubtful_cell_can_be_read_as_it_was_probably_meant(text, when):
    assert next(iter(questions("a.csv", sheet(text), None)[f"cell:{text}"].choices)) == "as-meant"
    assert rules("a.csv", sheet(text), None, **{f"cell:{text}": "as-meant"})[0].get("when") == when


@pytest.mark.parametrize("ending", ["csv", "xlsx", "yaml", "dmn"])
def test_a_stored_doubtful_cell_comes_back_from_an_export(ending):
    rulebook = engine.build(DOUBTFUL)
    assert again(rulebook.document, ending).document["rules"] == rulebook.document["rules"]


def test_a_workbook_is_asked_about_unless_the_first_release_exported_it():
    book = exported(engine.build(DOUBTFUL).document)
    cell_under(book["Rules"], "total", 2).value = "> 10, < 50"
    cell_under(book["Rules"], "code", 3).value = "any"
    assert list(questions("a.xlsx", saved(book), None)) == ["cell:> 10, < 50", "cell:any"]
    (newer_line,) = (row[0] for row in book["How to edit"] if row[0].value.startswith("Both ends"))
    book["How to edit"].delete_rows(newer_line.row)
    assert read("a.xlsx", saved(book), None).rulebook.digest == engine.build(DOUBTFUL).digest
