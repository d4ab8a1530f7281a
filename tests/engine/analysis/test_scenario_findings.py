from rules_app import engine
from tests.engine.analysis.books import table

RULES = [({"a": True}, "ACT_A"), ({"a": False}, "ACT_B"), ({}, "ACT_C", {"disabled": True})]


def test_a_failing_scenario_blocks_and_its_example_gives_the_same_decision():
    rulebook = table(
        *RULES, scenarios=[{"name": "S", "given": {"facts": {"a": False}}, "expect": {"rule": "R1"}}]
    )
    (finding,) = engine.analyze(rulebook).blocking
    assert (finding.kind, finding.subject, finding.rules) == ("scenario", "S", ["R2", "R1"])
    assert rulebook.decide(finding.example).rule == "R2"


def test_a_rule_that_only_waits_in_a_scenario_is_not_reached():
    scenarios = [{"given": {"facts": {"a": False}}, "expect": {"rule": "R2"}}, {"expect": {"rule": "R1"}}]
    analysis = engine.analyze(table(*RULES, scenarios=scenarios))
    assert (analysis.blocking, analysis.unreached) == ([], ["R1"])
