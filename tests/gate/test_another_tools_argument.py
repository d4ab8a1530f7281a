import pytest

from rules_app import engine
from tests.agents import Gate, publish

TEXT = {"type": "string", "from": "user", "optional": True}
AIRLINE = {
    "intents": {"cancel": {"aliases": ["cancel_reservation"]}, "change": {}, "complain": {}},
    "fields": {
        "reservation_id": TEXT,
        "flight_number": TEXT,
        "reason": TEXT,
        "pin": TEXT,
        "name": TEXT,
        "unused": TEXT,
        "customer_id": {"type": "string", "from": "context"},
        "insured": {"type": "boolean", "from": "state", "expr": "reason == 'health'"},
        "fee": {"type": "number", "from": "state", "expr": "50"},
    },
    "actions": {
        "ACT_CANCEL": {
            "level": "irreversible",
            "params": ["reservation_id"],
            "prechecks": [{"expr": "pin != 'wrong'"}],
            "say": {"done": "Goodbye, {name}."},
        },
        "ACT_CHANGE": {"level": "irreversible", "params": ["reservation_id", "flight_number", "fee"]},
    },
    "rules": [
        {"id": "R1", "when": {"intent": "cancel", "insured": [True, False]}, "action": "ACT_CANCEL"},
        {"id": "R2", "when": {"intent": "change"}, "action": "ACT_CHANGE", "params": {"cabin": "economy"}},
        {"id": "R3", "when": {"intent": "complain"}, "action": "ACT_HANDOFF"},
    ],
}


@pytest.fixture
def call(db):
    gate = Gate(publish(AIRLINE))

    def call(tool, **arguments):
        function = {"name": tool, "arguments": {"reservation_id": "ZF1"} | arguments}
        return gate.ok("decisions", {"conversation_id": "c", "tool_call": {"function": function}})

    return call


@pytest.mark.parametrize("argument", ["flight_number", "flight_numbr", "fee", "cabin"])
def test_it_is_refused_and_only_this_tools_arguments_are_suggested(call, argument):
    answer = call("cancel_reservation", **{argument: "HAT1"})
    assert (answer["status"], answer["decision"]["reason"]) == ("replied", "refused")
    assert answer["detail"] == (
        f"unknown argument `{argument}`; choose from `reservation_id`, `reason`, `pin`, `name`"
    )


def test_what_the_tools_rules_read_is_accepted_and_so_is_what_narrows_nothing(call):
    read = {"reason": "health", "pin": "1", "name": "Mia"}
    harmless = {"flight_number": None, "unused": "x", "customer_id": "c9", "insured": True}
    assert call("cancel_reservation", **read, **harmless)["status"] == "awaiting_confirmation"
    assert call("change", flight_number="HAT1", cabin="first", fee=0)["status"] == "awaiting_confirmation"


def test_an_intent_that_only_speaks_takes_any_known_argument(call):
    assert call("complain", flight_number="HAT1")["decision"]["reason"] == "handed_off"


@pytest.mark.parametrize(
    ("expression", "reads"),
    [
        ("intent == 'change' ? flight_number != null : true", False),
        ("intent in ['cancel', 'complain'] || flight_number != null", False),
        ("changing && flight_number != null", False),
        ("!changing && flight_number != null", True),
        ("intent != 'cancel' || flight_number != null", True),
        ("reason == 'health' ? flight_number != null : true", True),
    ],
)
def test_an_expression_that_tools_share_reads_only_the_branches_that_this_one_can_take(expression, reads):
    shared = {"changing": "intent == 'change'", "insured": expression}
    fields = {name: {"type": "boolean", "from": "state", "expr": text} for name, text in shared.items()}
    rulebook = engine.build(AIRLINE | {"fields": AIRLINE["fields"] | fields})
    assert ("flight_number" in rulebook.reads_for("cancel").names) == reads
