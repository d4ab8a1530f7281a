"""Rulebooks, files, and awkward values to put in them."""

import io

import openpyxl
import pytest
from hypothesis import strategies as st

from rules_app import engine, formats

AWKWARD = [
    *("007", "1.10", "1e3", "-5", "+5", "1,500", "1,5", "1.500", "1 500", "15%", "$5", ".5", "1.23457E+11"),
    *("true", "TRUE", "no", "WAHR", "null", "NULL", "~", "", " ", "-", "–", "x", "[]", "{}", "…", "１２"),
    *("2026-03-04", "03/04/2026", "3/4/26", "4 Mar 2026", 'date("2026-03-04")', "12:30"),
    *("*", "[a", "(a", "1..5"),
    *("> 1", "[1..5)", "a, b", "a，b", "a;b", "not(a)", "[a]", '["a"]', '{"a": 1}', "a: b", "# a", "- a"),
    *("=1+1", "@SUM(A1)", "-1+1", "＝A1", "\t=1", "'=1", "''-", "'a", '="007"', "#N/A", "#REF!", "sep=;"),
    *('"', '""', '"a"', '" a"', '"\\" a\\""', "“a”", "\\", " a", "a ", "a\n", "a\n\nb", "a \n b", "a\r\nb"),
    *("\x01", "\x1a", "\x7f", "\x85", "\u2028", "\ufffe", "\ufeff", "\u200b", "\xa0", "😀", "<a>&amp;"),
    *("_x000D_", "_x005F_x0041_", "x005F_", "(see Long texts, 1)", "退款"),
]
CLASHING = [
    *("id", "ID", "name", "action", "Action", "confirm", "fallback", "stage", "Stage", "description", "when"),
    *("Intent", "params", "params.content", "when.id", "rule.stage", "rule", "total", "Total", "TOTAL"),
    *("a b", "a_b", "a  b", "a.b", "=a", "#N/A", '"a"', "content", "Content", "notes", "ignore", "7", "ｉｄ"),
]
TEXTS = (st.sampled_from(AWKWARD) | st.text(max_size=6) | st.text("01,.-% e\"'\n", max_size=5)).map(
    engine.scrub
)
NAMES = (st.sampled_from(CLASHING) | TEXTS).filter(
    lambda name: name and name == name.strip() and name.isprintable() and name not in ("now", "run")
)
NUMBERS = (
    st.integers(-(10**40), 10**40) | st.decimals(-(10**20), 10**20, places=3) | st.decimals(0, 9, places=25)
)
PLAIN = st.recursive(
    st.none() | st.booleans() | NUMBERS | TEXTS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(TEXTS, inner, max_size=2),
    max_leaves=4,
)

SHOP = engine.build(
    engine.parse_yaml("""
    fields:
      status: {type: enum, values: [paid, shipped, 007], from: context}
      total: {type: number, from: context, optional: true}
      count: {type: integer, from: context}
      vip: {type: boolean, from: context}
      since: {type: date, from: context}
      code: {type: string, from: context}
    actions: {PAY: {level: reversible}}
    rules: []
    """)
)


def read(name, content, base=SHOP, **answers):
    content = content.encode() if isinstance(content, str) else content
    return formats.read(formats.Source(name, content, base, answers))


def rules(name, content, base=SHOP, **answers):
    return read(name, content, base, **answers).document["rules"]


def problems(name, content, base=SHOP, **answers):
    with pytest.raises(engine.InvalidRulebook) as caught:
        read(name, content, base, **answers)
    return [str(problem) for problem in caught.value.problems]


def questions(name, content, base=SHOP, **answers):
    with pytest.raises(formats.Unclear) as caught:
        read(name, content, base, **answers)
    return {question.key: question for question in caught.value.questions}


def again(document, ending, base=None):
    return read(f"book.{ending}", formats.write(document, ending).content, base)


def workbook(*rows, title="Sheet1"):
    book = openpyxl.Workbook()
    book.active.title = title
    for row in rows:
        book.active.append(row)
    return book


def exported(document):
    return openpyxl.load_workbook(io.BytesIO(formats.write(document, "xlsx").content))


def saved(book):
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def cell_under(sheet, header, row):
    return sheet.cell(row, [cell.value for cell in sheet[1]].index(header) + 1)
