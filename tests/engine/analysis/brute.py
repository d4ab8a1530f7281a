"""Random small rulebooks, and the slow, obvious way to answer questions about them."""

from decimal import Decimal
from itertools import product

from hypothesis import strategies as st

from rules_app import engine
from tests.effort import cases

thorough = cases(150)

HUGE = 10**40
FINE = "0." + "1" * 40


def fine(digits):
    return Decimal(FINE + digits)


# For each kind of field: its declaration, the values that cells may name, and inputs from every class
# that such cells can tell apart.
KINDS = {
    "flag": ({"type": "boolean"}, [True, False], [True, False]),
    "status": ({"type": "enum", "values": ["a", "b", "c"]}, ["a", "b", "c"], ["a", "b", "c"]),
    "text": ({"type": "string"}, ["x", "other", ""], ["x", "other", "", "unlisted"]),
    "intent": (None, ["refund", "track"], ["refund", "track", "unlisted"]),
    "code": ({"type": "string", "pattern": "[AB]1"}, ["A1", "B1"], ["A1", "B1"]),
    "count": ({"type": "integer"}, [-1, 0, 1, 3], [-2, -1, 0, 1, 2, 3, 4]),
    "total": ({"type": "number"}, [0, 1, Decimal("1.5")], [-1, 0, 0.5, 1, 1.2, 1.5, 2]),
    "huge": ({"type": "integer"}, [HUGE, HUGE + 1, HUGE + 3], [HUGE + n for n in range(-1, 5)]),
    "rate": ({"type": "number"}, [fine("1"), fine("2")], [0, fine("1"), fine("15"), fine("2"), 1]),
    "day": (
        {"type": "date"},
        ["2024-02-28", "2024-03-01", "2024-03-02", "9999-12-31"],
        ["2024-02-27", "2024-02-28", "2024-02-29", "2024-03-01", "2024-03-02", "2025-01-01", "9999-12-31"],
    ),
}
ACTIONS = {
    "ACT_PAY": {"level": "reversible", "params": ["order_id"]},
    "ACT_SHIP": {"level": "irreversible"},
    "ACT_LOOK": {"level": "none"},
}
DEEDS = [
    {"action": "ACT_PAY"},
    {"action": "ACT_PAY", "approval": True},
    {"action": "ACT_SHIP"},
    {"action": "ACT_SHIP", "confirm": True},
    {"action": "ACT_LOOK"},
    {"action": "ACT_LOOK", "stage": "looked"},
    {"action": "ACT_REFUSE"},
    {"action": "ACT_SEND_MESSAGE", "params": {"content": "Hello."}},
]


@st.composite
def columns(draw, kinds=tuple(KINDS)):
    """Field names, each with whether it is optional."""
    names = draw(st.lists(st.sampled_from(kinds), min_size=1, max_size=3, unique=True))
    return {name: name != "intent" and draw(st.booleans()) for name in names}


@st.composite
def terms(draw, name, optional):
    spec, named, _ = KINDS[name]
    if optional and draw(st.integers(0, 4)) == 0:
        return None
    if not spec or spec["type"] not in ("integer", "number", "date") or draw(st.integers(0, 3)) == 0:
        return draw(st.sampled_from(named))
    low, high = sorted(draw(st.lists(st.sampled_from(named), min_size=2, max_size=2, unique=True)))
    ends = [{draw(st.sampled_from(["gt", "gte"])): low}, {draw(st.sampled_from(["lt", "lte"])): high}]
    return draw(st.sampled_from([*ends, ends[0] | ends[1], {"gt": high}, {"lt": low}]))


@st.composite
def conditions(draw, fields):
    when = {}
    for name, optional in fields.items():
        if draw(st.integers(0, 2)):
            listed = draw(st.lists(terms(name, optional), min_size=1, max_size=2))
            when[name] = {"not": listed} if draw(st.integers(0, 3)) == 0 else listed
    return when


@st.composite
def rows(draw, fields):
    disabled = {"disabled": True} if draw(st.integers(0, 11)) == 11 else {}
    return {"when": draw(conditions(fields)), **draw(st.sampled_from(DEEDS)), **disabled}


def book(fields, rules, **more):
    declared = {
        name: {**KINDS[name][0], "from": "context", "optional": optional}
        for name, optional in fields.items()
        if name != "intent"
    }
    return engine.build(
        {
            "fields": {**declared, "order_id": {"type": "string", "from": "user", "pattern": "A[0-9]{4}"}},
            "actions": ACTIONS,
            "rules": [{"id": f"R{number}", **rule} for number, rule in enumerate(rules, 1)],
            **more,
        }
    )


@st.composite
def tables(draw):
    fields = draw(columns())
    return fields, draw(st.lists(rows(fields), min_size=1, max_size=8))


def inputs(fields):
    choices = [KINDS[name][2] + [None] * optional for name, optional in fields.items()]
    exact = [[Decimal(str(v)) if isinstance(v, float) else v for v in values] for values in choices]
    return [dict(zip(fields, values, strict=True), order_id="A0001") for values in product(*exact)]


def matches(cells, facts):
    return all(cell.matches(facts[name]) for name, cell in cells.items())


def matching(rulebook, facts):
    return [rule for rule in rulebook.rules if not rule.spec.disabled and matches(rule.cells, facts)]


def region(fields, when):
    """The cells of `when`, compiled as a new rule's would be."""
    return book(fields, [{"when": when, "action": "ACT_LOOK"}]).rules[0].cells


def happens(rulebook, facts):
    evaluation = rulebook.evaluate(engine.Situation(facts=facts))
    parts = {key: getattr(evaluation.decision, key) for key in ("outcome", "action", "params", "requires")}
    return parts | {"stage": evaluation.stage or None}


def through_json(example):
    return engine.parse_json(engine.dump_json(example))


def of_kind(analysis, kind):
    return [finding for finding in analysis.findings if finding.kind == kind]
