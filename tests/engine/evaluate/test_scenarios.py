import pytest

from tests.engine.books import DESK, book, problems

SMALL_REFUND = "{rule: R5, outcome: hold, action: ACT_REFUND, params: {order_id: A1001}}"


def failures(old, new):
    return book(DESK.replace(old, new)).run_scenarios()[0].failures


def test_only_the_expected_keys_and_parameters_are_compared():
    assert [result.passed for result in book(DESK).run_scenarios()] == [True, True, True]


@pytest.mark.parametrize(
    ("expect", "found"),
    [
        ("{params: {total: 20.00, note: null}, requires: [confirmation]}", []),
        ("{outcome: execute}", ["expected outcome `execute`, but got `hold`"]),
        ("{rule: null}", ["expected rule none, but got `R5`"]),
        ("{requires: []}", ["expected requires none, but got `confirmation`"]),
        ("{params: {total: 21}}", ["expected parameter total `21`, but got `20`"]),
    ],
)
def test_a_failure_says_what_was_expected_and_what_came(expect, found):
    assert failures(SMALL_REFUND, expect) == found


def test_a_failure_for_want_of_a_value_says_why():
    assert failures("total: 20, ", "")[-1] == "total has no value: there is no key `total`"


def test_a_scenario_with_an_invalid_input_fails():
    (failure,) = failures("intent: refund\n", "intent: refnd\n")
    assert failure.startswith("intent: unknown value `refnd`")


def test_a_value_of_the_wrong_type_may_be_the_point_of_a_scenario():
    assert failures("{order_id: A1001}\n", "{order_id: [A1001]}\n")[-1].startswith("order_id was dropped")


def test_a_number_for_a_text_field_is_refused_because_yaml_would_turn_it_into_text():
    scenario = {"given": {"facts": {"code": 1001}}, "expect": {"rule": None}}
    (problem,) = problems(
        {"rules": [{"id": "R1", "when": {"code": "1001"}, "action": "X"}], "scenarios": [scenario]}
    )
    assert "code takes text" in problem
