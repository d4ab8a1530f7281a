import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rules_app import engine


def split(text):
    return [(one.heading, one.text) for one in engine.split_policy(text)]


def test_markdown_is_split_by_headings_paragraphs_and_items_that_stand_alone():
    text = """# Gym rules

Be **kind** to [staff](https://example.com/staff).

## Lockers
Keys:
- A key is lent for one day.
- A lost key costs 15.

A locker is emptied if either is true:
- It is locked overnight
- It smells

Classes
-------
Prices:
* If you are a student:
  * yoga is 4
  * boxing is 6
* A guest pays double.
"""
    assert split(text) == [
        ("Gym rules", "Be kind to staff (https://example.com/staff)."),
        ("Lockers › Keys", "A key is lent for one day."),
        ("Lockers › Keys", "A lost key costs 15."),
        ("Lockers", "A locker is emptied if either is true:\n- It is locked overnight\n- It smells"),
        ("Classes › Prices", "If you are a student:\n- yoga is 4\n- boxing is 6"),
        ("Classes › Prices", "A guest pays double."),
    ]


def test_numbered_text_keeps_its_numbers_and_wrapped_lines_are_joined():
    text = """1. Scope
1.1 This applies to every order that was placed on our website after
the first of March, whether it was paid by card or on account, in full.
Trade customers are not covered.

2. Refunds
2.1 A refund is allowed when:
(a) the item is unused; and
(b) there is a receipt, being either:
(i) paper, or
(ii) an email.
2.2 A refund that is asked for after thirty days costs a fee of about
2.5 percent.
"""
    scope, allowed, fee = split(text.replace("\n", "\r\n"))
    assert scope[0] == "1. Scope"
    assert "website after the first" in scope[1]
    assert scope[1].endswith("in full. Trade customers are not covered.")
    assert allowed[1].endswith("\n(b) there is a receipt, being either:\n  (i) paper, or\n  (ii) an email.")
    assert fee == (
        "2. Refunds",
        "2.2 A refund that is asked for after thirty days costs a fee of about 2.5 percent.",
    )


def test_text_from_a_word_processor_has_a_paragraph_on_each_line():
    text = (
        "Booking\nBook two weeks ahead.\nA manager approves it.\nSickness\n• Call before nine.\n• Stay home."
    )
    assert split(text) == [
        ("Booking", "Book two weeks ahead."),
        ("Booking", "A manager approves it."),
        ("Sickness", "Call before nine."),
        ("Sickness", "Stay home."),
    ]


def test_chinese_articles_and_a_table_stay_whole():
    text = "退款政策\n\n第一条 未发货可以退款。\n第二条 须满足：\n（一）未使用；\n（二）七天内。"
    text += "\n\nFees:\n| A | 5 |\n|-|-|\n| B | 6 |"
    assert [clause for _, clause in split(text)] == [
        "第一条 未发货可以退款。",
        "第二条 须满足：\n（一） 未使用；\n（二） 七天内。",
        "Fees:\n| A | 5 |\n| B | 6 |",
    ]


def test_a_paragraph_that_is_marked_as_a_heading_is_not_repeated_above_each_clause():
    assert split("## " + "word " * 50 + "\nGo on.")[1] == ("", "Go on.")


@pytest.mark.parametrize(
    ("text", "why"),
    [(" \n---\n", "no text"), ("Go on.\n\n" * 1001, "1,001 clauses"), ("a" * 300_001, "longer than")],
    ids=["empty", "many", "long"],
)
def test_a_policy_that_is_empty_or_too_long_is_refused(text, why):
    with pytest.raises(engine.InvalidValue, match=why):
        engine.split_policy(text)


STARTS = ["", "", "- ", "  - ", "1. ", "2.1 ", "(a) ", "(i) ", "## ", "### ", "| ", "\n", "```\n", "---\n"]


@given(
    st.lists(st.tuples(*map(st.sampled_from, (STARTS, "Ww", ["", ".", ":", " and so on" * 4]))), min_size=1)
)
def test_no_word_is_lost_and_no_clause_repeats_one(lines):
    text = "# Title\n" + "\n".join(f"{start}{w}ord{n}{end}" for n, (start, w, end) in enumerate(lines))
    clauses = split(text)
    in_text = re.findall(r"ord(\d+)", " ".join(clause for _, clause in clauses))
    in_headings = re.findall(r"ord(\d+)", " ".join(heading for heading, _ in clauses))
    assert in_text == sorted(set(in_text), key=int)
    assert {*in_text, *in_headings} == set(map(str, range(len(lines))))
