from rules_app import engine
from rules_app.authoring.review.summary import summarize
from tests.engine.analysis.books import example, rule_named


def summary_after(name, edit):
    document = example(name)
    edit(document)
    return summarize(engine.diff(engine.build(example(name)), engine.build(document)))


def test_a_line_leaves_out_the_conditions_that_every_refund_has():
    def raise_the_limit(document):
        rule_named(document, "Large refund")["when"]["total"] = {"gt": 800}

    (line,) = summary_after("refund_desk", raise_the_limit).outcomes
    assert (
        line.sentence == "“Refund an order” no longer needs approval when Total is over 500 but at most 800."
    )


def test_one_change_in_several_cases_is_said_once_with_what_they_share():
    def lengthen_the_window(document):
        document["tables"]["may_cancel"]["rows"][0]["when"]["hours_since_booking"] = {"lte": 48}

    _, line = summary_after("airline", lengthen_the_window).outcomes
    assert line.sentence.startswith("The agent now runs “Cancel the reservation” after confirmation when")
    assert "Hours since booking is over 24 but at most 48" in line.sentence
    assert [len(conditions) for _, conditions in line.cases] == [1, 1]


def test_other_words_and_definitions_stand_apart_from_what_customers_get():
    def edit(document):
        document["rules"][1]["params"]["content"] = "No."
        document["fields"]["own_order"]["expr"] = "true"

    summary = summary_after("refund_desk", edit)
    assert [len(part) for part in (summary.outcomes, summary.replies, summary.definitions)] == [0, 1, 1]
