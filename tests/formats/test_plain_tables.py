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
        [7, 0.5, date(2026, 3, 5), False, "van", 2],
    )
    book.active.merge_cells("A1:F1")
    book.active.merge_cells("A3:A4")
    book.active["B3"].number_format = book.active["F3"].number_format = "0%"
    broken = workbook(["code", "carrier"], ["A1", "=1/0"], [7, 12])
    broken.active["A3"].number_format = broken.active["B3"].number_format = "000"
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
    assert ["may add zeros" in problem for problem in found[1:]] == [True, True] * (ending == "xls")


def outputs(content, facts, **answers):
    rulebook = table(content, "out", **answers).rulebook
    return [rulebook.decide(one).params.get("out") for one in facts]


@pytest.mark.parametrize(
    ("low", "high", "values"),
    [
        ("$0-$50", "$50.01+", (50, 51)),
        ("0-999.50", "1,000.00 - 4,999.00", (999, 1000)),
        ("<10%", "10-20%", (0.09, 0.1)),
        ("Under 18", "18 and over", (17, 18)),
        ("up to 5 kg", "over 5kg to 10kg", (5, 10)),
        ("<= 1 day", "> 1 days", (1, 2)),
        ("-10 to -1", "0—5", (-1, 0)),
        ("0-<5", "5 <= x < 9", (4.9, 5)),
        ("1-1, 7", "[2..9]", (7, 2)),
        ("2026-01-01 - 2026-03-31", "after 31 Mar 2026", ("2026-03-31", "2026-04-01")),
        ("0-5", "Any", (5, 6)),
        ("<> gold", "*", ("tin", "gold")),
        ("2026-03", "2026-04", ("2026-03", "2026-04")),
    ],
)
def test_ranges_and_wildcards_are_read_as_people_type_them(low, high, values):
    assert outputs(f'x,out\n"{low}",a\n"{high}",b\n', [{"x": value} for value in values]) == ["a", "b"]


@pytest.mark.parametrize(
    "content",
    [
        "Min x,Max x,out\n0,5,a\n5,,b\n",
        "xMin,xMax,out\n0,5,a\n5,No limit,b\n",
        "Min x,Max x,out\n0 kg,5 kg,a\n6kg,and over,b\n",
        "x,x,out\n>= 0,<= 5,a\n> 5,,b\n",
        "x,out\n(kg),(grade)\n0-5,a\n6-9,b\n\nChecked in March\n",
        "x,out\nkg,\n5,a\n6,b\n",
        "Owner,Ann\nx,out\n5,a\n6,b\n",
    ],
)
def test_a_range_may_take_two_columns_and_remarks_may_surround_the_rows(content):
    assert outputs(content, [{"x": 5}, {"x": 6}, {"x": -1}]) == ["a", "b", None]


@pytest.mark.parametrize(
    ("content", "subject", "facts", "meant", "written"),
    [
        ("t,x,out\nu,<3,a\n,>=3,b\nv,<5,c\n,>=5,d\n", "t", {"t": "v", "x": 9}, "d", "b"),
        ("x from,x to,out\n0,5,a\n", "x from", {"x": 3}, "a", None),
        ("Min spend,out\n100,a\n0,b\n", "Min spend", {"Min spend": 150}, "a", None),
        ("x,out\nu,1\nTotal,1\n", "Total", {"x": "Total"}, None, 1),
        ("x,out\nu,a\nDefault,b\n", "Default", {"x": "v"}, "b", None),
    ],
)
def test_what_has_two_readings_is_asked(content, subject, facts, meant, written):
    key = f"cell:{subject}"
    assert list(questions("a.csv", content, None, **{"column:out": "output"})) == [key]
    assert outputs(content, [facts], **{key: "as-meant"}) == [meant]
    facts = {"x from": 0, "x to": 3} if subject == "x from" else facts
    assert outputs(content, [facts], **{key: "as-written"}) == [written]


@pytest.mark.parametrize(
    ("rows", "subject"),
    [
        ("0-10k,1\n10k-50k,2\n", "0-10k"),
        ("1-6 days,1\n1-2 weeks,2\n", "1-6 days"),
        ("Under 5 GB,1\nOver 5 GB,2\n", "Under 5 GB"),
        ("5 litres or more,1\n", "5 litres or more"),
        ("$0-$50,1\n€51-€99,2\n", "$0-$50"),
        ("01000-09999,1\n", "01000-09999"),
        (",1\nv,2\n", "row 3"),
        ("u,1\nv,2\nu,3\n", "row 4"),
        ("u,1\n\nzone,fee\nv,2\n", "row 4"),
    ],
)
def test_what_is_probably_not_meant_as_written_is_kept_only_on_request(rows, subject):
    key, content = f"cell:{subject}", f"x,out\n{rows}"
    assert list(questions("a.csv", content, None, **{"column:out": "output"})) == [key]
    assert outputs(content, [{"x": rows.partition(",")[0]}], **{key: "as-written"}) == [1]


@pytest.mark.parametrize("ends", ["1 g,5 kg", "$1,€5", "1 GB,5 GB"])
def test_the_two_ends_of_a_range_must_be_in_one_known_unit(ends):
    asked = questions("a.csv", f"Min x,Max x,out\n{ends},a\n", None, **{"column:out": "output"})
    assert list(asked) == ["cell:Min x", "cell:Max x"]


def test_none_is_an_open_end_only_under_a_limit():
    assert outputs("Ship to,out\nNone,a\n5,b\n", [{"Ship to": "5"}]) == ["b"]


def test_a_declared_field_of_text_keeps_what_looks_like_a_range():
    rules = table("code,n,out\n10-20,1-2,a\n", "out", base=SHOP, **{"column:n": "count"}).document["rules"]
    assert rules[0]["when"] == {"code": "10-20", "count": {"gte": 1, "lte": 2}}


def test_the_sheet_with_the_named_outputs_is_the_table():
    book = workbook(["Ask finance", "first"])
    for row in (["x", "fee"], [None, "$"], ["u", 5]):
        (book["Fees"] if "Fees" in book else book.create_sheet("Fees")).append(row)
    assert [rule["params"] for rule in table(saved(book), "fee", name="a.xlsx").document["rules"]] == [
        {"fee": 5}
    ]
