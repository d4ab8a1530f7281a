"""Analysing one rulebook: invariants, dead rules, overlaps, gaps, scenarios and lints, within one budget."""

from collections import Counter
from collections.abc import Iterable

from ..evaluate.decision import Decision
from ..evaluate.scenarios import ScenarioResult
from ..rulebook import Rulebook
from .budget import DEFAULT_BUDGET, Budget
from .dead_rules import dead_findings, dead_rules
from .examples import Example, simulate
from .findings import Analysis, Finding
from .gaps import gap_findings
from .invariants import expressions_behind, invariant_findings
from .layout import Layout
from .lints import lint_findings
from .overlaps import overlap_findings
from .table_findings import table_findings

MAX_LINTS = 50

_SEVERITIES = ("error", "warning", "note")
_KINDS = (
    "invariant",
    "scenario",
    "dead_rule",
    "dead_row",
    "undecided",
    "mistyped_test",
    "mistyped_value",
    "unknown_key",
    "unknown_value",
    "unconfirmed_action",
    "unsuppliable_param",
    "overlap",
)


def analyze(rulebook: Rulebook, budget: int = DEFAULT_BUDGET) -> Analysis:
    """Analyse a rulebook. A question that `budget` steps cannot settle is reported as `undecided`."""
    steps = Budget(budget)
    omitted: Counter[str] = Counter()
    # Each question gets a fraction of the remaining budget, and returns the steps that it does not use.
    with steps.part(4) as part:
        layout = Layout(rulebook, part)
    with steps.part(2) as part:
        findings, proved = invariant_findings(layout, part)
    with steps.part(4) as part:
        findings += table_findings(rulebook.catalog, set(layout.space.opaque), part)
    with steps.part(2) as part:
        dead, undecided = dead_rules(layout, part)
    live = layout.index.all ^ sum(1 << number for number in dead)
    with steps.part(3) as part:
        findings += dead_findings(layout, dead, undecided, part)
    with steps.part(2) as part:
        overlaps, omitted["overlap"] = overlap_findings(layout, live, part)
    gaps, omitted["gap"] = gap_findings(layout, live, steps)
    results = rulebook.run_scenarios()
    findings += [_failure(rulebook, result) for result in results if not result.passed]
    findings += overlaps + gaps + _capped(lint_findings(layout, live), omitted)
    reached = {_fired(decision) for result in results for decision in result.decisions}
    unreached = [rule.id for rule in layout.rules if rule.id not in reached]
    findings.sort(key=_seriousness)
    return Analysis(
        findings, proved, results, unreached, dict(+omitted), expressions_behind(rulebook, proved)
    )


def dead_rule_ids(rulebook: Rulebook, budget: int = DEFAULT_BUDGET) -> list[str] | None:
    """The ids of the dead rules, without explanations. None if the budget cannot settle every rule."""
    steps = Budget(budget)
    layout = Layout(rulebook, steps)
    dead, undecided = dead_rules(layout, steps)
    return None if undecided else [layout.rules[number].id for number in dead]


def _seriousness(finding: Finding) -> tuple[int, int]:
    return _SEVERITIES.index(finding.severity), (*_KINDS, finding.kind).index(finding.kind)


def _capped(findings: Iterable[Finding], omitted: Counter[str]) -> list[Finding]:
    kept, seen = [], Counter[str]()
    for finding in findings:
        seen[finding.kind] += 1
        if finding.blocks or seen[finding.kind] <= MAX_LINTS:
            kept.append(finding)
        else:
            omitted[finding.kind] += 1
    return kept


def _fired(decision: Decision | None) -> str | None:
    """The id of the rule that fired. A rule that only waits for a value does not count."""
    return decision.rule if decision and not decision.lacks_value else None


def _failure(rulebook: Rulebook, result: ScenarioResult) -> Finding:
    label, decision = result.scenario.label, result.decision
    concerned = [decision.rule if decision else None, result.step.spec.expect.rule]
    ids = {rule.id for rule in rulebook.rules}
    return Finding(
        "scenario",
        "error",
        f"The scenario “{label}” fails: {'; '.join(result.failures)}.",
        "Fix the rules or, if they are right, change what the scenario expects.",
        [id for id in dict.fromkeys(concerned) if id is not None and id in ids],
        _as_facts(rulebook, result),
        subject=label,
    )


def _as_facts(rulebook: Rulebook, result: ScenarioResult) -> Example | None:
    """The scenario's situation as facts, if those facts alone give the same decision."""
    if result.decision is None:
        return None
    facts = rulebook.evaluate(result.step.situation).facts.field_values()
    again = simulate(rulebook, facts)
    return facts if again and again[0] == result.decision else None
