import pytest

from rules_app.authoring.simulator.decisions import simulate
from tests.engine.books import book

FARES = book("""
lookups: {booking: {connection: shop, get: "/bookings/{code}"}}
fields:
  code: {type: string, from: user}
  price: {type: number, from: user}
  fare: {type: number, from: state, expr: "intent == 'book' ? price : booking.price"}
actions: {PAY: {level: reversible, params: [fare]}}
rules: [{id: R1, action: PAY}]
""")


@pytest.mark.parametrize(
    ("intent", "entities", "params", "missing"),
    [
        ("book", {"price": 5, "code": "A"}, {"fare": 5}, []),
        ("book", {}, {}, ["price"]),
        ("change", {}, {}, ["code"]),
        ("change", {"code": "A"}, {}, ["fare"]),
    ],
)
def test_a_run_by_hand_lacks_only_what_the_branch_taken_reads(intent, entities, params, missing):
    run = simulate(None, FARES, {"intent": intent, "entities": entities}, live=False)
    assert (run.evaluation.decision.params, run.evaluation.decision.missing) == (params, missing)
