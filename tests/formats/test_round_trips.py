import csv
import io
import shutil
import subprocess
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rules_app import engine, examples, formats
from rules_app.formats.sheets.layout import settings_columns
from rules_app.formats.sheets.layout import tables as sheets
from tests.agents import refund_desk
from tests.effort import cases
from tests.engine.tables import tables
from tests.formats.books import AWKWARD, CLASHING, NAMES, NUMBERS, PLAIN, TEXTS, again, exported, read
from tests.formats.tools.definitions import function, imported, record
from tests.formats.value_tables import books_with_value_tables

EXAMPLES = sorted(Path(examples.__file__).parent.glob("*/rulebook.yaml"))
RETAIL = next(path for path in EXAMPLES if path.parent.name == "retail")
thorough = cases(25)


def assert_survives(document, endings=("xlsx", "csv", "yaml", "json")):
    rulebook = engine.build(document)
    for ending in endings:
        back = again(rulebook.document, ending, rulebook if ending == "csv" else None).rulebook
        assert back.document == rulebook.document, ending
        assert back.digest == rulebook.digest, ending
        assert engine.diff(rulebook, back).equivalent, ending


@st.composite
def awkward_books(draw):
    values = {"string": TEXTS, "number": NUMBERS, "boolean": st.booleans(), "date": st.dates().map(str)}
    words = draw(st.lists(TEXTS, min_size=1, max_size=3, unique=True))
    values["enum"] = st.sampled_from(words)
    types = draw(st.dictionaries(NAMES, st.sampled_from(list(values)), max_size=4))
    when = st.fixed_dictionaries(
        {},
        optional={
            name: st.lists(values[kind] | st.none(), min_size=1, max_size=2).flatmap(
                lambda terms: st.sampled_from([terms, {"not": terms}])
            )
            for name, kind in types.items()
        },
    )
    action, level = draw(NAMES), draw(NAMES)
    rule = st.fixed_dictionaries(
        {"action": st.sampled_from([action, "ACT_RETURN"]), "when": when},
        optional={
            **dict.fromkeys(("name", "description", "stage"), TEXTS),
            "params": st.dictionaries(NAMES.filter(lambda name: name != "content"), PLAIN, max_size=2),
            "overrides": st.lists(
                st.fixed_dictionaries({"rule": NAMES, "reason": TEXTS, "stamp": TEXTS}), max_size=1
            ),
        },
    )
    case = st.fixed_dictionaries(
        {"given": st.fixed_dictionaries({}, optional={"state": st.fixed_dictionaries({"thing": PLAIN})})}
        | {
            "expect": st.fixed_dictionaries(
                {"rule": st.none() | NAMES}, optional={"missing": st.lists(NAMES, max_size=2)}
            )
        }
    )
    scenario = st.tuples(
        TEXTS, case | st.fixed_dictionaries({"turns": st.lists(case, min_size=1, max_size=2)})
    )
    return {
        "name": draw(TEXTS),
        "intents": {draw(NAMES): {"examples": draw(st.lists(TEXTS, max_size=3))}},
        "lookups": {"thing": {"description": draw(TEXTS), "sample": draw(PLAIN)}},
        "fields": {
            name: {"type": kind, "from": "context", "optional": True, "values": words * (kind == "enum")}
            for name, kind in types.items()
        },
        "levels": {level: {"effect": False}},
        "actions": {action: {"level": level, "params": list(types), "name": draw(TEXTS)}},
        "rules": [{"id": name} | one for name, one in draw(st.dictionaries(NAMES, rule, max_size=3)).items()],
        "invariants": [{"name": draw(TEXTS), "when": draw(when), "never": [action]}],
        "scenarios": [{"name": name} | rest for name, rest in draw(st.lists(scenario, max_size=3))],
    }


@thorough
@given(tables())
def test_any_table_survives_every_format(table):
    assert_survives(table)


@thorough
@given(awkward_books())
def test_any_text_name_and_number_survive_every_format(document):
    assert_survives(document)


@thorough
@given(books_with_value_tables())
def test_any_value_table_label_and_clause_survive_every_format(document):
    assert_survives(document, formats.FORMATS)


def awkward_table():
    rows = [
        {"name": text, "when": {f"word{n % 90}": text}, "action": action, "params": {key: text}}
        for action, key in (("ACT_RETURN", "k"), ("ACT_RETURN", "content"), ("ACT_REFUSE", "content"))
        for n, text in enumerate(AWKWARD)
        if action == "ACT_RETURN" or not text.startswith("{")
    ]
    rows = [row for row in rows if not row["params"].get("content", "").startswith("{")]
    rows += [{"when": {name: 1}, "action": "ACT_RETURN", "params": {name: "a"}} for name in CLASHING]
    return {"rules": [{"id": f"R{n}", "stage": "s"} | row for n, row in enumerate(rows)]}


@pytest.mark.parametrize("ending", ["csv", "xlsx"])
def test_a_bare_table_comes_back_bare_with_the_same_types(ending):
    loaded = read("bare.json", engine.dump_json(awkward_table()), None)
    back = again(loaded.document, ending)
    assert back.rulebook.document == loaded.rulebook.document
    assert back.rulebook.decide({"unheard of": 1}).reason == "missing_value"


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.parent.name)
def test_each_example_survives_every_format(path):
    assert_survives(engine.load(path).document)


def test_long_texts_and_the_rarer_keys_survive():
    document, long = refund_desk(), " 😀" * 40_000
    document["description"] = document["rules"][0]["name"] = long
    document["rules"][2] |= {"approvers": 2, "approval": True, "params": {"content": ["a"], "n": 10**60}}
    document["workflow"] = {"threshold": -3}
    document["scoring"] = [{"id": "S1", "when": {"customer_id": "c1"}, "points": -2}]
    document["finding_kinds"] = {"promise": {"instruction": "A promise.", "written_by": "me"}}
    document["fields"]["lines"] = {
        "type": "list",
        "from": "context",
        "items": {"type": "object", "properties": {"no": {"type": "enum", "values": ["007"]}}},
    }
    document["scenarios"][0]["name"] = "\x10"
    document["scenarios"][0]["expect"] |= {"params": {}, "requires": [], "action": None}
    assert_survives(document)
    cells = [
        cell for sheet in exported(engine.build(document).document) for row in sheet.values for cell in row
    ]
    assert max(len(cell.encode("utf-16-le")) for cell in cells if cell) <= 2 * 32_767


def test_every_key_of_the_document_has_a_sheet_or_a_column():
    assert set(sheets()) == {*engine.NAMED_SECTIONS, *engine.LISTED_SECTIONS}
    parts = [(engine.Settings, {path[0] for path in settings_columns()})]
    for key, table in sheets().items():
        carried = {path[0] for path in table.columns} | {child.key for child in table.children}
        carried |= {"rows"} if key == "tables" else set()
        parts.append((engine.SECTION_SPECS[key], carried))
    for model, carried in parts:
        assert {field.alias or name for name, field in model.model_fields.items()} <= carried


def test_exported_text_is_never_a_formula():
    document = engine.build(awkward_table()).document
    assert {
        cell.data_type for sheet in exported(document) for row in sheet for cell in row if cell.value
    } == {"s"}
    text = formats.write(document, "csv").content.decode("utf-8-sig")
    cells = {cell.lstrip() for row in csv.reader(io.StringIO(text, newline="")) for cell in row}
    assert {cell for cell in cells if cell.startswith(tuple("=+-@＝"))} == {"-5"}


def test_a_workbook_has_frozen_headers_drop_downs_and_a_row_for_each_entry():
    book = exported(engine.load(RETAIL).document)
    assert {sheet.freeze_panes[1:] for sheet in book if sheet.sheet_state == "visible"} == {"2"}
    assert [row[0] for row in book["Actions"].values][1:] == list(engine.load(RETAIL).document["actions"])
    action = next(cell for cell in book["Rules"][1] if cell.value == "action").offset(1)
    (offer,) = [one for one in book["Rules"].data_validations.dataValidation if action.coordinate in one]
    title, span = offer.formula1.split("!")
    assert {"ACT_CANCEL_ORDER", "ACT_REFUSE"} < {cell.value for (cell,) in book[title][span]}


def test_a_csv_says_what_it_leaves_out():
    (note,) = formats.write(engine.build(refund_desk()).document, "csv").notes
    assert "settings, intents, lookups, fields, levels, actions, invariants, scenarios" in note
    assert formats.write({"format": 1, "rules": []}, "csv").notes == []


@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice Calc is not installed")
@pytest.mark.slow
def test_workbooks_survive_being_saved_again_by_libreoffice(tmp_path):
    books = {"retail.xlsx": engine.load(RETAIL), "awkward.xlsx": engine.build(awkward_table())}
    for name, rulebook in books.items():
        (tmp_path / name).write_bytes(formats.write(rulebook.document, "xlsx").content)
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", "xlsx", "--outdir", "again", *books]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, timeout=300)
    for name, rulebook in books.items():
        assert read(name, (tmp_path / "again" / name).read_bytes(), None).document == rulebook.document


def test_what_the_tool_import_writes_survives():
    tool = function(
        "x" * 120,
        ["owner"],
        owner={"type": ["string", "null"]},
        until={"anyOf": [{"enum": ["today"]}, {"type": "integer"}]},
        cents={"type": "integer"},
        parts={"items": record(cents={"type": "integer"}) | {"additionalProperties": True}},
    )
    rulebook = imported([tool]).rulebook
    assert_survives(rulebook.document)
    assert again(rulebook.document, "dmn").rulebook.digest == rulebook.digest


def test_a_file_too_large_to_be_read_back_is_written_with_a_note(monkeypatch):
    document = engine.build({"rules": []}).document
    assert not formats.write(document, "json").notes
    monkeypatch.setattr(engine, "MAX_FILE_BYTES", 10)
    assert "cannot read it back" in formats.write(document, "json").notes[0]
