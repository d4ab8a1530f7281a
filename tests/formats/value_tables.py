"""Rulebooks with value tables, labels and clauses."""

from hypothesis import strategies as st

from rules_app import engine
from tests.formats.books import NAMES, NUMBERS, PLAIN, TEXTS

BAGS = engine.build(
    engine.parse_yaml("""
    fields:
      membership: {type: enum, values: [regular, gold], from: context}
      kg: {type: number, from: context}
    tables:
      bag_fee: {type: number, value: 50, label: Fee for a bag}
      free_bags:
        type: integer
        rows: [{when: {membership: gold}, value: 3}, {value: 1}]
      surcharge:
        type: number
        combine: sum
        rows: [{when: {kg: {gt: 23}}, value: 20}, {when: {kg: {gt: 32}, free_bags: {lt: 3}}, value: 45.5}]
    rules:
      - {id: R1, when: {surcharge: {gt: 50}}, action: ACT_RETURN, params: {desk: oversize}}
      - {id: R2, when: {surcharge: 0, bag_fee: {lte: 50}}, action: ACT_RETURN, params: {desk: kiosk}}
      - {id: R3, action: ACT_RETURN, params: {desk: counter}}
    """)
)
_VALUES = {
    "string": TEXTS,
    "enum": st.sampled_from(["007", "a, b", "null"]),
    "boolean": st.booleans(),
    "integer": st.integers(-(10**20), 10**20),
    "number": NUMBERS,
    "date": st.dates().map(str),
}
_COMBINES = {"integer": ["sum", "least"], "number": ["sum", "greatest"], "date": ["least"]}
_NAMES = (NAMES | st.sampled_from(["value", "Value", "sheet", "disabled", "x" * 60, "x" * 61])).filter(
    lambda name: name not in ("intent", "history", "conversation")
)


def _typed(kind):
    return {"type": kind, "values": ["007", "a, b", "null"] * (kind == "enum")}


def _cells(kinds):
    terms = {name: st.lists(_VALUES[kind], min_size=1, max_size=2) for name, kind in kinds.items()}
    return st.fixed_dictionaries(
        {}, optional={name: each | each.map(lambda some: {"not": some}) for name, each in terms.items()}
    )


@st.composite
def books_with_value_tables(draw):
    names = draw(st.lists(_NAMES, min_size=3, max_size=5, unique=True))
    kinds = {name: draw(st.sampled_from(list(_VALUES))) for name in names[:2]}
    clause = draw(NAMES)
    words = {"label": TEXTS, "description": TEXTS}
    fields = {
        name: _typed(kind) | {"from": "context", "optional": draw(st.booleans()), "label": draw(TEXTS)}
        for name, kind in kinds.items()
    }
    tables = {}
    for name in names[2:]:
        kind, optional = draw(st.sampled_from(list(_VALUES))), draw(st.booleans())
        combine = draw(st.sampled_from(["first", "first", "count", "list", *_COMBINES.get(kind, ())]))
        value = _VALUES[kind] | st.none() if optional and combine == "first" else _VALUES[kind]
        row = st.fixed_dictionaries(
            {"value": value},
            optional={"when": _cells(kinds), "name": TEXTS, "description": TEXTS, "disabled": st.booleans()},
        )
        rows = draw(st.lists(row, max_size=3))
        if rows and draw(st.booleans()):
            rows[-1]["id"] = draw(NAMES)
        tables[name] = _typed(kind) | {"optional": optional, "combine": combine, "rows": rows}
        tables[name] |= draw(st.fixed_dictionaries({}, optional=words | {"cites": st.just([clause])}))
        if combine != "list":
            kinds[name] = "integer" if combine == "count" else kind
    return {
        "intents": {"ask": {"label": draw(TEXTS)}},
        "lookups": {"the_thing": {"sample": draw(PLAIN)}},
        "fields": fields,
        "tables": tables,
        "actions": {"PAY": {"level": "none", "prechecks": [{"expr": "true", "cites": [clause]}]}},
        "rules": [{"id": "R1", "when": draw(_cells(kinds)), "action": "PAY", "cites": [clause]}],
        "policy": [{"id": clause, "heading": draw(TEXTS), "text": "A " + draw(TEXTS)}],
    }
