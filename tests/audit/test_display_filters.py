from decimal import Decimal

import pytest
from django.template import Context, Template

from audit_app.display.filters import amount
from audit_app.display.labels import Labels

FIRST_THREE = '{% for name in names|slice:":3" %}{{ name }}{{ forloop|separator:names }} {% endfor %}'


@pytest.mark.parametrize(
    ("names", "shown"),
    [("a", "a. "), ("abc", "a, b, c. "), ("abcd", "a, b, c ")],
)
def test_a_list_ends_its_sentence_unless_it_is_cut_short(names, shown):
    assert Template(FIRST_THREE).render(Context({"names": list(names)})) == shown


@pytest.mark.parametrize(
    ("value", "currency", "shown"),
    [
        (40, None, "40.00"),
        (Decimal("1250.5"), "USD", "1,250.50 USD"),
        (Decimal("1E+3"), "", "1,000.00"),
        (Decimal("-0.12500"), None, "-0.125"),
        (Decimal("1" * 31 + ".01"), None, "1" + ",111" * 10 + ".01"),
        (1e-7, None, "0.0000001"),
        ("1200.0", "JPY", "1,200 JPY"),
        ("007", None, "007"),
        ("[masked]", "USD", "[masked]"),
        (True, None, "true"),
        (None, "USD", ""),
    ],
)
def test_an_amount_has_one_format_and_is_never_rounded(value, currency, shown):
    assert amount(value, currency) == shown


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("Changed rule R4: ACT_PAY", "Changed rule R4 “Large”: “Pay”"),
        ("Rule R4, “Renamed”, matches: “ACT_PAY” runs", "Rule R4, “Renamed”, matches: “Pay” runs"),
        ("R4 has no total, order_id or ACT_GONE", "R4 has no total, “Order” or ACT_GONE"),
    ],
)
def test_a_sentence_of_the_console_gets_labels_for_its_ids(text, shown):
    fields = {"order_id": "Order", "total": "Sum"}
    assert Labels(rules={"R4": "Large"}, actions={"ACT_PAY": "Pay"}, fields=fields).in_text(text) == shown
