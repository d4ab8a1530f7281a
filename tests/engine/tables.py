"""Random tables over every type of cell, and a slow, obvious matcher that shares no code with the engine."""

from decimal import Decimal
from fractions import Fraction

from hypothesis import strategies as st

TYPES = {
    "colour": {"type": "enum", "values": ["red", "no", "007"]},
    "word": {"type": "string"},
    "flag": {"type": "boolean"},
    "count": {"type": "integer"},
    "amount": {"type": "number"},
    "day": {"type": "date"},
}
LITERALS = {
    "intent": ["buy", "sell"],
    "colour": ["red", "no", "007"],
    "word": ["", "a", "> 1", "null"],
    "flag": [True, False],
    "count": [-1, 0, 2, 500, 2**53, 2**53 + 1],
    "amount": [0, Decimal("0.1"), Decimal("0.10000000000000000001"), 0.58, 1, 10**30],
    "day": ["2025-12-31", "2026-01-01", "2026-01-03"],
}
UNLISTED = {
    "word": ["other"],
    "count": [-7, 1, 3, 501, 2.0, 2**53 + 2],
    "amount": [-0.5, 0.0, 1e-120, 0.1, 0.3, Decimal("0.580"), 1.0, 7, 1e30, 10**30 + 1, 1e150],
    "day": ["2000-02-29", "2026-01-02", "2030-01-01"],
}
VALUES = {name: literals + UNLISTED.get(name, []) for name, literals in LITERALS.items()}
LEVELS = {"READ": [], "WRITE": [], "PAY": ["confirmation"]}
REPLIES = {"ACT_RETURN": "matched", "ACT_REFUSE": "refused", "ACT_HANDOFF": "handed_off"}


def comparable(value):
    return value if isinstance(value, str | bool) else Fraction(str(value))


@st.composite
def ranges(draw, name):
    ends = draw(st.lists(st.sampled_from(LITERALS[name]), min_size=1, max_size=2, unique=True))
    lower, upper = draw(st.sampled_from(["gt", "gte"])), draw(st.sampled_from(["lt", "lte"]))
    keys = [lower, upper] if len(ends) == 2 else [draw(st.sampled_from([lower, upper]))]
    return dict(zip(keys, sorted(ends, key=comparable), strict=True))


def cells(name, optional):
    term = st.sampled_from(LITERALS[name] + [None] * optional)
    if name in ("count", "amount", "day"):
        term |= ranges(name)
    listed = term | st.lists(term, min_size=1, max_size=3)
    return listed | listed.map(lambda terms: {"not": terms})


CELLS = {(name, optional): cells(name, optional) for name in LITERALS for optional in (False, True)}


@st.composite
def tables(draw):
    fields = {
        name: TYPES[name]
        | {"from": draw(st.sampled_from(["user", "context", "state"])), "optional": draw(st.booleans())}
        for name in draw(st.lists(st.sampled_from(list(TYPES)), min_size=1, max_size=4, unique=True))
    }
    some_fields = st.lists(st.sampled_from(list(fields)), max_size=1)
    actions = {
        name: {
            "level": name,
            "params": draw(some_fields),
            "shows": draw(some_fields),
            "needs": draw(some_fields),
        }
        for name in LEVELS
    }
    rules = []
    for number in range(draw(st.integers(0, 7))):
        tested = draw(st.lists(st.sampled_from(["intent", *fields]), max_size=3, unique=True))
        when = {name: draw(CELLS[name, name != "intent" and fields[name]["optional"]]) for name in tested}
        extra = draw(st.sampled_from(EXTRAS))
        rules.append({"id": f"R{number}", "when": when, "action": draw(ACTIONS)} | extra)
    return {
        "intents": {"buy": {}, "sell": {}},
        "fields": fields,
        "levels": {name: {"effect": name != "READ", "requires": LEVELS[name]} for name in LEVELS},
        "actions": actions,
        "rules": rules,
    }


ACTIONS = st.sampled_from([*LEVELS, *REPLIES])
EXTRAS = [{}, {}, {}, {"confirm": True}, {"approval": True}, {"params": {"k": 1}}, {"disabled": True}]


@st.composite
def tables_with_facts(draw):
    table = draw(tables())
    inputs = []
    for _ in range(4):
        facts = {}
        for name in ["intent", *table["fields"]]:
            state = draw(st.sampled_from(["given"] * 5 + ["none", "absent"]))
            if state != "absent":
                facts[name] = draw(st.sampled_from(VALUES[name])) if state == "given" else None
        inputs.append(facts)
    return table, inputs


def is_missing(table, facts, name):
    return facts.get(name) is None and not table["fields"].get(name, {}).get("optional")


def accepts(cell, value):
    if isinstance(cell, list):
        return any(accepts(term, value) for term in cell)
    if isinstance(cell, dict) and "not" in cell:
        return value is not None and not accepts(cell["not"], value)
    if cell is None or value is None:
        return cell is value
    if not isinstance(cell, dict):
        return comparable(cell) == comparable(value)
    given = comparable(value)
    return all(
        {"gt": given > end, "gte": given >= end, "lt": given < end, "lte": given <= end}[key]
        for key, end in ((key, comparable(end)) for key, end in cell.items())
    )


def deed(rule):
    """What a rule does: its action, its constants and what it requires."""
    if rule is None:
        return None
    asked = ["confirmation"] * rule.get("confirm", False) + ["approval"] * rule.get("approval", False)
    requires = [] if rule["action"] in REPLIES else [*LEVELS[rule["action"]], *asked]
    return rule["action"], rule.get("params", {}), list(dict.fromkeys(requires))


def obvious_decision(table, facts):
    winner, in_doubt = None, []
    for rule in table["rules"]:
        lacking = {name for name in rule["when"] if is_missing(table, facts, name)}
        hits = [accepts(cell, facts.get(name)) for name, cell in rule["when"].items() if name not in lacking]
        if all(hits) and not rule.get("disabled"):
            if not lacking:
                winner = rule
                break
            in_doubt.append((rule, lacking))
    if rivals := [(rule, lacking) for rule, lacking in in_doubt if deed(rule) != deed(winner)]:
        return waiting(table, rivals[0][0], set().union(*(lacking for _, lacking in rivals)))
    if winner is None:
        return answer(None, "reply", "no_match", params={"content": "Sorry, I can't help with that."})
    name, constants, requires = deed(winner)
    if name in REPLIES:
        return answer(winner["id"], "reply", REPLIES[name], name, constants)
    action = table["actions"][name]
    used = action["params"] + action["shows"] + action["needs"]
    lacking = {field for field in used if is_missing(table, facts, field)}
    if lacking := lacking | {field for field in action["needs"] if facts.get(field) is None}:
        return waiting(table, winner, lacking)
    params = {field: facts[field] for field in action["params"] if facts.get(field) is not None}
    return answer(
        winner["id"], "hold" if requires else "execute", "matched", name, params | constants, requires
    )


def waiting(table, rule, lacking):
    can_ask = any(name == "intent" or table["fields"][name]["from"] == "user" for name in lacking)
    return answer(rule["id"], "ask" if can_ask else "reply", "missing_value", missing=lacking)


def answer(rule, outcome, reason, action=None, params=None, requires=(), missing=()):
    return {
        "rule": rule,
        "outcome": outcome,
        "action": action,
        "params": {key: comparable(value) for key, value in (params or {}).items()},
        "requires": list(requires),
        "reason": reason,
        "missing": set(missing),
    }
