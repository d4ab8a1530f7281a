import pytest

from rules_app.language import judge
from tests.language.books import public_rows


def each(text):
    return pytest.mark.parametrize("message", [part.strip() for part in text.split("|")])


@each(
    """yes | Yes please! | ok | OK. | sure | go ahead | yes, go ahead | confirm | yep that's right | ＹＥＳ
    | yep that’s right | Yes, I confirm. Thank you! | please do | great, do it now | sounds good, thanks
    | 是 | 是的 | 好的 | 确认 | 可以 | 好的，谢谢
    | 嗯，确认 | 没问题 | 对，没错 | 是的，我确认。 | ok 好的 | 嗯嗯"""
)
def test_a_plain_yes_confirms(message):
    assert judge(message) == "yes"


@each(
    """yes if it's free | yes, but to my card | yes, unless there is a fee | ok, tomorrow | 如果免费就可以
    | yes? | ok？ | is that correct | are you sure | 可以吗 | 好吧 | 是不是 | 确认吗 | 行不行 | 可以呢
    | yes, don't | not sure | yes no | no yes | 不确定 | 好的，不要 | 是的，但是换个地址
    | yes A1002 | yes 50 | ok, ２ | yes, refund half | no, make it A1002 | 好的，改成 SO1002
    | yeah right | yeah, yeah | oh sure | sure, whatever | I guess so | maybe | ok... | fine | yes 🙄
    | 可以是可以 | 好是好 | 应该可以 | 嗯 | 嗯，好吧 | yes, thanks for nothing | "yes" | yesterday
    | thanks | please | 谢谢 | 请 | 我 | great | no problem | | !"""
)
def test_conditions_questions_hedges_and_changes_are_neither_yes_nor_no(message):
    assert judge(message) == "other"


@each(
    """no | No. | nope | no thanks | don't | no, don't do it | never mind | cancel
    | 不 | 不要 | 不用了，谢谢 | 算了吧"""
)
def test_a_plain_no_declines(message):
    assert judge(message) == "no"


@pytest.mark.parametrize(
    ("message", "about", "verdict"),
    [
        ("嗯，确认退货", "Start a return 申请退货", "yes"),
        ("确认退款", "Refund an order", "yes"),
        ("yes, cancel it", "ACT_CANCEL_ORDER", "yes"),
        ("yes, refund the order please", "Refund an order", "yes"),
        ("嗯，确认退货", "", "other"),
        ("确认退货", "Cancel an order 取消订单", "other"),
        ("yes, cancel it", "Refund an order", "other"),
        ("yes, change it", "Change the address", "other"),
        ("cancel", "Cancel an order", "other"),
        ("取消", "Cancel an order", "other"),
    ],
)
def test_an_answer_may_name_only_the_action_that_waits(message, about, verdict):
    assert judge(message, about) == verdict


def test_a_long_run_of_yeses_is_not_a_plain_yes():
    assert {judge("yes " * 500 + "x"), judge("好的" * 50 + "吗"), judge("不要" * 50 + "x")} == {"other"}


def test_no_public_no_maybe_or_out_of_scope_row_confirms():
    rows = [row for row in public_rows("clinc.jsonl") if row["label"] != "yes"]
    assert len(rows) == 400
    assert [row["text"] for row in rows if judge(row["text"]) == "yes"] == []
