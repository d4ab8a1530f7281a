from copy import deepcopy
from datetime import timedelta
from decimal import Decimal

import pytest
from django.utils import timezone

from rules_app import engine
from tests.agents import Gate, database_dump, publish
from tests.formats.tools.definitions import SHOP_API, TEXT, WHOLE, function, imported, record

LINE = record(
    ["why"], sku=TEXT | {"pattern": "^S[0-9]$"}, count=WHOLE | {"minimum": 1}, why=TEXT | {"maxLength": 5}
)
ODD = {
    "intent": TEXT,
    "ship-to": TEXT,
    "2fa": WHOLE | {"enum": [1, 2]},
    "type": TEXT | {"minLength": 1},
    "备注": TEXT,
}
TOOLS = [
    function(
        "return_items",
        ["rate"],
        id=TEXT,
        lines={"items": LINE, "minItems": 1},
        rate={"type": "number", "maximum": 1},
    ),
    function(
        "close_ticket", ["limit"], id=WHOLE, note={"type": ["string", "null"]}, limit=WHOLE | {"default": 5}
    ),
    function("odd.names", **ODD),
    function("sign_in", **{"the-password": TEXT}),
]
LINES = [{"sku": "S1", "count": 2}, {"sku": "S2", "count": 1, "why": "torn"}]

pytestmark = pytest.mark.django_db


@pytest.fixture
def gate():
    return Gate(publish(imported(TOOLS).rulebook.document))


def call(gate, name, arguments, **more):
    tool_call = {
        "id": "c",
        "type": "function",
        "function": {"name": name, "arguments": engine.dump_json(arguments)},
    }
    return gate.ok("decisions", {"conversation_id": "chat", "tool_call": tool_call, **more})


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("return_items", {"id": "A1", "lines": LINES}),
        ("return_items", {"id": "A1", "lines": LINES, "rate": Decimal("0.5")}),
        ("close_ticket", {"id": 7, "note": None}),
        ("close_ticket", {"id": 7, "note": "done", "limit": 1}),
        ("odd.names", {"intent": "sign_in", "ship-to": "home", "2fa": 2, "type": "x", "备注": "快"}),
    ],
)
def test_a_call_is_held_and_then_granted_with_exactly_the_tools_own_arguments(gate, name, arguments):
    held = call(gate, name, arguments)
    assert held["status"] == "awaiting_confirmation"
    granted = gate.confirm(held)
    assert (granted["status"], granted["decision"]["tool"]) == ("granted", name)
    assert granted["decision"]["params"] == gate.get(held)["decision"]["params"] == arguments


@pytest.mark.parametrize(
    "line",
    [
        {"sku": "S1", "count": "2"},
        {"sku": "X1", "count": 2},
        {"sku": "S1"},
        {"sku": "S1", "count": 2, "free": True},
        "S1",
    ],
)
def test_a_nested_value_of_the_wrong_shape_is_never_held(gate, line):
    answer = call(gate, "return_items", {"id": "A1", "lines": [LINES[0], line]})
    assert (answer["status"], answer["decision"]["missing"]) == ("asked", ["lines"])
    assert answer["detail"].startswith("`lines`: ")


@pytest.mark.parametrize(
    ("more", "words"),
    [
        ({"lines": []}, "lines must list at least 1"),
        ({"lines": [{"sku": "S1", "count": 0}]}, "lines[].count must be at least 1"),
        ({"lines": [{"sku": "S1", "count": 1, "why": "too long"}]}, "a length of at most 5"),
        ({"rate": Decimal("1.01")}, "rate must be at most 1"),
    ],
)
def test_a_value_beyond_a_limit_fails_a_precheck_that_says_so(gate, more, words):
    answer = call(gate, "return_items", {"id": "A1", "lines": LINES} | more)
    assert answer["decision"]["reason"] == "precheck_failed" and words in answer["reply"]


def test_the_customer_is_asked_in_the_tools_own_words(gate):
    assert call(gate, "close_ticket", {})["reply"] == "Could you tell me the id?"
    assert "Close ticket (id: 7)" in call(gate, "close_ticket", {"id": 7})["reply"]


def test_one_name_has_each_tools_own_type(gate):
    assert call(gate, "close_ticket", {"id": "A1", "note": None})["status"] == "asked"
    assert call(gate, "return_items", {"id": 7, "lines": LINES})["status"] == "asked"
    assert "given twice" in call(gate, "close_ticket", {"id": 7, "close_ticket_id": 8})["detail"]


def test_a_value_needs_evidence_in_the_conversation_and_a_page_size_does_not(gate):
    messages = [{"role": "user", "content": "Close it"}, {"role": "tool", "content": '{"ticket": 7}'}]
    assert call(gate, "close_ticket", {"id": 8}, messages=messages)["status"] == "asked"
    assert (
        call(gate, "close_ticket", {"id": 7, "limit": 50}, messages=messages)["status"]
        == "awaiting_confirmation"
    )


def test_a_secret_is_granted_whole_and_recorded_masked(gate):
    granted = gate.confirm(call(gate, "sign_in", {"the-password": "open sesame"}))
    assert granted["decision"]["params"] == {"the-password": "open sesame"}
    assert "open sesame" not in database_dump() + str(gate.get(granted))


def test_a_hold_is_stale_once_its_argument_has_another_name(gate):
    held = call(gate, "close_ticket", {"id": 7})
    document = deepcopy(imported(TOOLS).rulebook.document)
    document["fields"]["close_ticket_id"]["argument"] = "ticket"
    publish(document)
    assert gate.confirm(held)["status"] == "stale"


def test_the_console_sends_each_argument_of_an_operation_in_its_own_place(desk, shop, monkeypatch):
    received, answer = [], shop.answer
    monkeypatch.setattr(shop, "answer", lambda request: received.append(request) or answer(request))
    gate = Gate(publish(imported(SHOP_API, connection="shop").rulebook.document, "api"))
    gate.confirm(call(gate, "refundOrder", {"order-id": "A/1", "notify": True, "amount": 5}, execute=True))
    gate.confirm(call(gate, "get_orders_order_id", {"order-id": "A1", "filter[lang]": "no"}, execute=True))
    assert [(one.method, one.path, one.body) for one in received] == [
        ("POST", "/orders/A%2F1/refunds?notify=true", {"amount": 5, "note": None}),
        ("GET", "/orders/A1?filter%5Blang%5D=no", None),
    ]


def test_a_choice_needs_no_evidence_at_any_depth_and_other_parts_are_named_when_they_lack_it():
    address = record(city=TEXT, country={"enum": ["US", "DE"]}, flat={"type": "boolean"})
    tool = function("ship", to=address, extras={"type": "array", "items": {"enum": ["WRAP", "SIGN"]}})
    gate = Gate(publish(imported([tool]).rulebook.document))
    sent = {"to": {"city": "Boston", "country": "US", "flat": False}, "extras": ["WRAP"]}
    said = [{"role": "user", "content": "Send it to Boston"}]
    assert call(gate, "ship", sent, messages=said)["status"] == "awaiting_confirmation"
    sent["to"]["city"] = "Paris"
    asked = call(gate, "ship", sent, messages=said)
    assert asked["status"] == "asked" and asked["detail"].startswith(
        "`to`: its `city` is not in the customer's"
    )


def test_a_null_that_clears_a_value_is_confirmed_and_granted_and_is_another_call_than_none():
    tool = function("set_owner", ["owner"], parcel=TEXT, owner={"type": ["string", "null"]})
    gate = Gate(publish(imported([tool]).rulebook.document))
    said = [{"role": "user", "content": "Take the owner off P1"}]
    kept, cleared = (
        call(gate, "set_owner", arguments, messages=said, resume=True)
        for arguments in ({"parcel": "P1"}, {"parcel": "P1", "owner": None})
    )
    assert "owner: none" in cleared["reply"] and "owner:" not in kept["reply"]
    assert gate.confirm(cleared)["decision"]["params"] == {"parcel": "P1", "owner": None}


def test_a_read_needs_no_evidence_though_it_shares_its_field_with_a_write():
    tools = [function("look", order_id=TEXT), function("refund", order_id=TEXT)]
    document = deepcopy(imported(tools, levels={"look": "none"}).rulebook.document)
    gate, said = Gate(publish(document)), [{"role": "user", "content": "My last order"}]
    assert call(gate, "look", {"order_id": "A1"}, messages=said)["status"] == "granted"
    assert call(gate, "refund", {"order_id": "A1"}, messages=said)["status"] == "asked"
    del document["actions"]["ACT_LOOK"]["free_reads"]
    publish(document)
    assert call(gate, "look", {"order_id": "A1"}, messages=said)["status"] == "asked"


def test_tools_with_long_names_are_called_by_them():
    names = ["list_" + "every_parcel_" * 9 + end for end in ("in", "out")]
    gate = Gate(publish(imported([function(name, depot=TEXT) for name in names]).rulebook.document))
    for name in names:
        assert gate.confirm(call(gate, name, {"depot": "D1"}))["decision"]["tool"] == name


def test_the_gate_knows_what_day_it_is():
    gate = Gate(publish(imported([function("pick_up", day=TEXT)]).rulebook.document))
    said, today = [{"role": "user", "content": "Today or tomorrow"}], timezone.now().date()
    answers = (call(gate, "pick_up", {"day": str(today + timedelta(n))}, messages=said) for n in (1, 5))
    assert [answer["status"] for answer in answers] == ["awaiting_confirmation", "asked"]
