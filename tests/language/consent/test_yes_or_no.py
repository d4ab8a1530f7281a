import pytest

from rules_app.language.consent.yes_or_no import judge, leans_yes, withdraws
from tests.language.books import public_rows


def each(text):
    return pytest.mark.parametrize("message", [part.strip() for part in text.split("|")])


@each(
    """yes | Yes please! | ok | OK. | sure | go ahead | yes, go ahead | confirm | yep that's right | ＹＥＳ
    | yep that’s right | Yes, I confirm. Thank you! | please do | great, do it now | sounds good, thanks
    | 是 | 是的 | 好的 | 确认 | 可以 | 好的，谢谢
    | 嗯，确认 | 没问题 | 对，没错 | 是的，我确认。 | ok 好的 | 嗯嗯 | great | okay then | perfect"""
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
    | thanks | please | 谢谢 | 请 | 我 | no problem | | !"""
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
        ("yes, change it", "Change the address", "yes"),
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
    labels = ("", "Start a return 申请退货", "Cancel an order 取消订单", "Book a table")
    assert [row["text"] for row in rows for about in labels if judge(row["text"], about) == "yes"] == []


RETURN, CANCEL, BOOK = "Start a return 申请退货", "Cancel an order 取消订单", "Book a table"


def cases(messages):
    rows = [(part.strip(), about) for about, text in messages.items() for part in text.split("|")]
    return pytest.mark.parametrize(("message", "about"), rows)


@cases(
    {
        RETURN: """是的，退货 | 确认退回 | 是的是的 | 行的 | 好的，帮我退了吧 | yes I want to return it
        | yes, proceed with the return | yes go on | Yes :)""",
        CANCEL: "是的，取消 | 确认取消订单",
        BOOK: "yes, book it | yes, book the table please",
        "Freeze a card 冻结卡片": "yes, freeze my card | 好的，冻结吧",
    }
)
def test_a_yes_may_use_the_words_of_the_label(message, about):
    assert (judge(message, about), leans_yes(message, about)) == ("yes", False)


@cases(
    {
        RETURN: """退货 | 嗯，退货 | 是的，不退 | 好的，退吗 | 是的，取消 | 好的，退一半 | yes :(
        | yes, return it if it's free | yes, return the other order | return it""",
        BOOK: "yes, table it | yes, book 6 | yes, don't book it",
        "Cancel a return": "yes, return it",
    }
)
def test_the_words_of_the_label_confirm_nothing_else(message, about):
    assert judge(message, about) == "other"


@cases(
    {
        "": "fine | cool then | 嗯 | 好吧 | 那就这样吧",
        "Change the address 修改收货地址": "change it | 改吧",
        CANCEL: "取消吧 | cancel it",
    }
)
def test_agreeing_words_lean_yes_and_do_not_confirm(message, about):
    assert (judge(message, about), leans_yes(message, about)) == ("other", True)


@cases(
    {RETURN: "| thanks | no | not fine | fine? | fine if free | fine 20 | ok A1002 | 取消吧 | 好吗 | 不好"}
)
def test_a_doubt_or_a_value_does_not_lean_yes(message, about):
    assert not leans_yes(message, about)


@cases(
    {
        "Refund": """no | stop | never mind | no, cancel that | don't refund A7001 | 不要退款了 | 算了
        | 算了，不退了 | 不要退款A7001 | I don't want a refund any more""",
        CANCEL: "no, cancel that | don't cancel it | 别取消",
    }
)
def test_calling_the_request_off_withdraws_it(message, about):
    assert withdraws(message, about)


@cases(
    {
        "Refund": """| yes | ok | no, A7002 | don't refund A7001, refund A7002 | no, make it 6 | 不对，是A7002
        | never mind, where is my order | 算了，我要换货 | don't book it | 不要A7001要A7002""",
        CANCEL: "cancel it | 取消吧",
    }
)
def test_another_request_or_a_new_value_is_no_withdrawal(message, about):
    assert not withdraws(message, about)
