from rules_app.store.versions import PerRevision
from tests.agents import publish, refund_desk


def test_many_agents_do_not_push_out_each_others_live_versions(db):
    live, compiled = [publish(refund_desk(), slug).live for slug in "abc"], []
    cached = PerRevision(compiled.append, size=1, per_agent=1)
    for version in live * 2:
        cached(version)
    assert compiled == live
