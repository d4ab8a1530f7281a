import pytest

from rules_app import engine
from tests.engine.analysis.books import example

REFUNDS = ["R4", "R5"]
ALL = ["R1", "R2", "R3", "R4", "R5"]


def edit(path, value):
    document = place = example("refund_desk")
    *parents, last = (int(key) if key.isdigit() else key for key in path.split("."))
    for key in parents:
        place = place[key]
    place[last] = value
    return engine.diff(engine.build(example("refund_desk")), engine.build(document))


@pytest.mark.parametrize(
    ("path", "value", "loosens", "rules"),
    [
        ("fields.own_order.expr", "true", True, ["R2", "R3"]),
        ("fields.total.type", "integer", False, REFUNDS),
        ("fields.total.optional", True, True, REFUNDS),
        ("fields.customer_id.from", "user", True, ["R2", "R3"]),
        ("fields.customer_id.subject", False, True, []),
        ("fields.order_id.pattern", "", True, ALL),
        ("fields.order_id.evidence", "none", True, ALL),
        ("fields.note.sensitive", False, True, REFUNDS),
        ("lookups.order.get", "/v2/{order_id}", True, ALL),
        ("actions.ACT_REFUND.run", {"connection": "bank", "post": "/refunds"}, True, REFUNDS),
        ("actions.ACT_REFUND.tool", "pay", True, REFUNDS),
        ("actions.ACT_REFUND.prechecks", [], True, REFUNDS),
        ("actions.ACT_REFUND.level", "reversible", True, REFUNDS),
        ("actions.ACT_REFUND.params", ["order_id", "total"], False, REFUNDS),
        ("actions.ACT_REFUND.shows", ["status"], False, REFUNDS),
        ("actions.ACT_REFUND.needs", ["note"], False, REFUNDS),
        ("actions.ACT_REFUND.exclusive", [], True, REFUNDS),
        ("actions.ACT_REFUND.idempotent", True, True, REFUNDS),
        ("levels.irreversible.requires", [], True, REFUNDS),
        ("levels.irreversible.effect", False, True, REFUNDS),
        ("intents.track.aliases", ["track_order", "where"], True, ["R1", "R2", "R3"]),
        ("intents.cancel", {}, False, []),
        ("timezone", "UTC", False, []),
        ("fallback.clarify", False, False, []),
    ],
)
def test_a_change_to_the_catalog_is_listed_with_the_rules_that_it_touches(path, value, loosens, rules):
    diff = edit(path, value)
    assert not diff.equivalent
    assert [(change.loosens, change.rules) for change in diff.changes if change.kind == "catalog"] == [
        (loosens, rules)
    ]


@pytest.mark.parametrize(
    "path", ["name", "actions.ACT_REFUND.name", "fields.total.description", "rules.0.id"]
)
def test_labels_change_nothing(path):
    assert edit(path, "Other").equivalent


@pytest.mark.parametrize(
    ("path", "value", "kinds"),
    [
        ("invariants", [], ["invariant", "invariant"]),
        ("invariants.0.when", {"total": {"gt": 600}}, ["invariant"]),
        ("invariants.0.requires", ["confirmation"], ["invariant"]),
        ("invariants.0.when", {"total": {"gt": 400}}, []),
        ("invariants.0", {"when": {"total": {"gt": 500}}, "never": ["ACT_REFUND"]}, []),
        ("invariants.1.name", "Renamed", []),
        ("scenarios.0.expect", {"outcome": "ask"}, ["scenario"]),
        ("scenarios.0.name", "Renamed", []),
    ],
)
def test_a_weakened_check_is_listed_apart_and_leaves_the_versions_equivalent(path, value, kinds):
    diff = edit(path, value)
    assert (diff.equivalent, [weakening.kind for weakening in diff.weakened]) == (True, kinds)
