"""Loading a rulebook: parse and compile a document, or list everything that is wrong with it."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from .compile.catalog import Catalog
from .compile.citations import check_policy
from .compile.definitions import compile_catalog
from .compile.inference import complete
from .compile.lookups import check_only_reads, check_posts
from .compile.rules import Rule, compile_invariant, compile_rule
from .compile.scenarios import compile_scenario
from .compile.scoring import compile_scoring
from .evaluate.scores import Scoring
from .parse.document import (
    LISTED_SECTIONS,
    NAMED_SECTIONS,
    ClauseSpec,
    FindingKindSpec,
    InvariantSpec,
    RuleSpec,
    ScenarioSpec,
    ScoreRowSpec,
    Settings,
    Spec,
)
from .parse.entries import keys_of, numbered, parse_entry, parse_listed, parse_section
from .parse.files import MAX_FILE_BYTES, read_document
from .parse.plain import dump_json
from .problems import InvalidRulebook, Problem, Problems, quote, unknown
from .rulebook import Rulebook

# The key that says where a downloaded file came from. It is not part of the rulebook or of its digest.
MARK_KEY = "downloaded_from"
_KEYS = (*keys_of(Settings), *NAMED_SECTIONS, *LISTED_SECTIONS)


def load(path: str | PathLike[str]) -> Rulebook:
    """Read a YAML or JSON rulebook. Raises `InvalidRulebook` with every problem in it."""
    with Path(path).open("rb") as file:
        return build(read_document(file.read(MAX_FILE_BYTES + 1), str(path)))


def build(document: object, earlier: Catalog | None = None) -> Rulebook:
    """Compile a rulebook from its data. Raises `InvalidRulebook` with every problem in it.

    Its `rules` may include ones that were compiled with the catalog `earlier`. Of those, only what the
    changes since can affect is compiled again.
    """
    if not isinstance(document, dict):
        found = "an empty file" if document is None else quote(document)
        raise InvalidRulebook([Problem((), f"expected a map with `rules` in it, not {found}")])
    problems = Problems()
    for key in document:
        if key not in _KEYS and key != MARK_KEY:
            problems.add((), unknown("key", key, _KEYS))
    if document.get("rules") is None:
        problems.add((), "the key `rules` is required; add it, with a list of rules")
    open_ended = "fields" not in document
    policy = [spec for _, spec in parse_listed(ClauseSpec, "policy", document, problems)]
    catalog = replace(compile_catalog(complete(document, problems), problems), policy=policy)
    if earlier and _for_rules(earlier) == _for_rules(catalog):
        catalog = replace(catalog, actions=earlier.actions)
    rules = _rules(document, catalog, earlier, problems)
    _check_lookups(catalog, rules, problems)
    effects = ((one.spec.run, one.title) for one in catalog.actions.values() if one.effect and one.spec.run)
    check_posts(catalog.lookups.items(), effects, problems)
    invariants = [
        compile_invariant(spec, label, catalog, problems)
        for label, spec in parse_listed(InvariantSpec, "invariants", document, problems)
    ]
    scenarios = [
        compile_scenario(spec, label, catalog, problems, open_ended=open_ended)
        for label, spec in parse_listed(ScenarioSpec, "scenarios", document, problems)
    ]
    score_rows, finding_kinds = compile_scoring(
        [spec for _, spec in parse_listed(ScoreRowSpec, "scoring", document, problems)],
        parse_section(FindingKindSpec, "finding_kinds", document, problems),
        catalog,
        problems,
    )
    check_policy(catalog, rules, problems)
    problems.raise_if_any()
    scoring = Scoring(score_rows, kinds=finding_kinds)
    return Rulebook(catalog, rules, invariants, scenarios, scoring, open_ended=open_ended)


def with_rules(rulebook: Rulebook, rules: Iterable[Rule | dict[str, Any]], *, whole: bool = True) -> Rulebook:
    """A copy of the rulebook with other rules, each either compiled by it already or given as data.

    Unless they are the `whole` table, they cannot tell whether a lookup's tool has an effect.
    """
    problems, catalog = Problems(), rulebook.catalog
    table = _rules({"rules": list(rules)}, catalog, catalog, problems)
    if whole:
        _check_lookups(catalog, table, problems)
    check_policy(catalog, table, problems)
    problems.raise_if_any()
    others = rulebook.invariants, rulebook.scenarios, rulebook.scoring
    return Rulebook(catalog, table, *others, open_ended=rulebook.open_ended)


def _check_lookups(catalog: Catalog, rules: list[Rule], problems: Problems) -> None:
    if catalog.calls_tools:
        check_only_reads(catalog.lookups.items(), _tools_with_effects(catalog, rules), problems)


def _tools_with_effects(catalog: Catalog, rules: list[Rule]) -> Iterator[tuple[str, str]]:
    """Each name under which an agent may call an action that has an effect, with that action's title.

    The rules may answer a read with another tool's effect, such as a hand-off. So an intent counts if its
    action has no tool of its own, or if no rule for it only reads.
    """
    names = [(one.spec.tool or one.name, one) for one in catalog.actions.values()]
    reached = [
        (intent, action)
        for rule in rules
        if "intent" in rule.cells
        for intent in rule.cells["intent"].terms
        for action in rule.actions
        if rule.applies_to(intent) and not action.built_in
    ]
    reads = {name for name, action in (*names, *reached) if not action.effect}
    names += [
        (intent, action)
        for intent, action in reached
        if not (action.spec.tool and (intent in reads or action.spec.hands_off))
    ]
    titles = {name: action.title for name, action in names if action.effect}
    yield from titles.items()
    yield from ((alias, titles[intent]) for alias, intent in catalog.aliases.items() if intent in titles)


def _for_rules(catalog: Catalog) -> str:
    """All of a catalog that its compiled actions and rules depend on. It is text, so that order counts."""
    actions = {name: action.written or action.spec for name, action in catalog.actions.items()}
    sections: list[Mapping[str, Spec]] = [catalog.fields, catalog.levels, actions]
    specs = [{name: spec.to_data() for name, spec in section.items()} for section in sections]
    return dump_json([specs, catalog.reads, catalog.settings.timezone])


def _rules(
    document: dict[str, Any], catalog: Catalog, earlier: Catalog | None, problems: Problems
) -> list[Rule]:
    """Each well-formed rule. One compiled with `earlier` is kept whole if that has the very same actions."""
    before, is_same = (earlier.fields, earlier.actions is catalog.actions) if earlier else ({}, False)
    unchanged = {name for name, spec in before.items() if catalog.fields.get(name) == spec}
    rules, seen = list[Rule](), set[str]()
    for number, data in numbered("rules", document, problems):
        old = data if isinstance(data, Rule) else None
        if (spec := old.spec if old else parse_entry(RuleSpec, "rules", number, data, problems)[1]) is None:
            continue
        if spec.id in seen:
            problems.add(("rules", spec.id, "id"), f"another rule has the id {quote(spec.id)}; change one")
        seen.add(spec.id)
        if old and is_same:
            rules.append(old)
        else:
            known = {name: cell for name, cell in old.cells.items() if name in unchanged} if old else None
            rules += filter(None, [compile_rule(spec, catalog, problems, known)])
    return rules
