import shutil
import subprocess
from datetime import date
from decimal import Decimal

import pytest

from tests.formats.books import SHOP, problems, questions, read, saved, workbook

PARCELS = "size,area,carrier\n< 3,town,cycle\n>= 3,town,truck\n-,rural,train\n"


def table(content, *outputs, name="a.csv", base=None, **answers):
    return read(name, content, base, **{f"column:{output}": "output" for output in outputs}, **answers)


def test_it_asks_which_columns_are_outputs_and_shows_what_each_holds():
    assert questions("a.csv", PARCELS, None)["output"].choices["carrier"] == "cycle, truck, train"


@pytest.mark.parametrize(
    "content",
    [
        PARCELS,
        "Carriers by size\nValid from,March\n\n" + PARCELS,
        "When,When,Then\n" + PARCELS,
        PARCELS.replace(",", ";").replace("rural", "rural, hills, coast, isles"),
        "U,size,area,carrier\n1,< 3,town,cycle\n2,>= 3,town,truck\n3,,rural,train\n",
        "size,area,carrier,Comment\n0-2,town,cycle,Fast\n3+,town,truck\n,rural,train\n",
    ],
)
def test_the_first_matching_row_returns_its_outputs(content):
    rulebook = table(content, "Carrier").rulebook
    decided = [rulebook.decide({"size": size, "area": area}) for size, area in [(2, "town"), (3, "town")]]
    assert [(one.action, one.params) for one in decided] == [
        ("ACT_RETURN", {"carrier": "cycle"}),
        ("ACT_RETURN", {"carrier": "truck"}),
    ]
    assert rulebook.decide({"area": "rural"}).params == {"carrier": "train"}


def test_rows_are_numbered_and_a_rules_own_keys_may_head_inputs_and_outputs():
    rules = table("Name,stage,Action,Fee\nAnn,new,Approve,5\n\nBob,,Decline,\n", "Action", "Fee").document[
        "rules"
    ]
    assert [(rule["id"], rule["when"], rule["params"]) for rule in rules] == [
        ("R1", {"Name": "Ann", "stage": "new"}, {"Action": "Approve", "Fee": 5}),
        ("R2", {"Name": "Bob"}, {"Action": "Decline"}),
    ]


def test_a_base_lends_its_fields_and_gains_the_others():
    content = "Status,amount,day,owner,fee\n007,> 5,>= 2026-03-01,Ann,1\n"
    loaded = table(content, "fee", base=SHOP, **{"column:amount": "total", "column:owner": "ignore"})
    assert loaded.document["rules"][0]["when"].keys() == {"status", "total", "day"}
    assert loaded.document["fields"] == SHOP.document["fields"] | {"day": {"type": "date", "from": "context"}}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (PARCELS.replace("carrier", "carriers"), "did you mean `carriers`?"),
        ("size,carrier\n", "no rows below its headers"),
        (PARCELS + "Checked by Ann\n", "row 5: it has no output"),
        ("C+,size,carrier\n1,< 3,5\n2,< 9,7\n", "the hit policy C+ ranks or combines rows"),
        ("carrier,Rule 1,Rule 2\nsmall,Y,N\n", "paste it transposed"),
        (
            "RuleTable Post\nCONDITION,ACTION\nsize < $1,go($1)\nSize,carrier\n3,cycle\n",
            "a Drools",
        ),
        (
            "DecisionTable Post\nCondition,,Conclusion\nSize,,carrier\n<,3,cycle\n",
            "an OpenRules",
        ),
        ("Rules void post(Parcel p)\nC1,A1\nSize,carrier\n3,cycle\n", "OpenRules or OpenL"),
    ],
)
def test_what_would_be_misread_is_refused_with_what_to_do(content, message):
    assert message in problems("a.csv", content, None, **{"column:carrier": "output"})[0]


@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice Calc is not installed")
@pytest.mark.slow
@pytest.mark.parametrize("ending", ["xls", "ods"])
def test_xls_and_ods_are_read_as_xlsx_is(ending, tmp_path):
    book = workbook(
        ["Carriers"],
        ["area", "share", "day", "urgent", "carrier", "rebate"],
        ["town", 0.15, date(2026, 3, 4), True, "cycle", 0.1],
        [None, 0.5, date(2026, 3, 5), False, "truck", 2],
    )
    book.active.merge_cells("A1:F1")
    book.active.merge_cells("A3:A4")
    book.active["B3"].number_format = book.active["F3"].number_format = "0%"
    broken = workbook(["code", "carrier"], ["A1", "=1/0"], [7, "cycle"])
    broken.active["A3"].number_format = "000"
    for name, one in {"a.xlsx": book, "b.xlsx": broken}.items():
        (tmp_path / name).write_bytes(saved(one))
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", ending, "a.xlsx", "b.xlsx"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, timeout=300)
    other = table((tmp_path / f"a.{ending}").read_bytes(), "carrier", "rebate", name=f"a.{ending}").document
    assert other == table(saved(book), "carrier", "rebate", name="a.xlsx").document
    when = {"area": "town", "share": Decimal("0.5"), "day": "2026-03-05", "urgent": False}
    assert other["rules"][1]["when"] == when
    found = problems(
        f"b.{ending}", (tmp_path / f"b.{ending}").read_bytes(), None, **{"column:carrier": "output"}
    )
    assert "#DIV/0!" in found[0]
    assert ["may add zeros" in problem for problem in found[1:]] == [True] * (ending == "xls")
