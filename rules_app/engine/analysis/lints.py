"""Lints: things in a rulebook that are probably mistakes, although no input proves it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from ..cel.division import drops_a_fraction
from ..compile.catalog import Catalog
from ..compile.lookback import days_read
from ..compile.rules import fallback_instruction
from ..evaluate.scores import SCAN_INTENT
from ..problems import quote
from ..rulebook import Rulebook
from .behaviour import stops, waiting_behaviour
from .bits import as_key, below, members
from .findings import Finding
from .layout import Layout
from .mistyped_cells import mistyped_tests, mistyped_values
from .phrases import action_title, field_title, heading, listing, title
from .space import with_mask
from .unknown_keys import unknown_name_findings

_ADD_TIME_LIMIT = 'add a test such as `now - h.at < duration("720h")`'


def lint_findings(layout: Layout, live: int) -> Iterator[Finding]:
    yield from mistyped_tests(layout)
    yield from mistyped_values(layout.catalog)
    yield from unknown_name_findings(layout.rulebook)
    yield from _unconfirmed(layout, live)
    yield from _unsuppliable(layout)
    yield from _history_windows(layout.catalog)
    yield from _dropped_fractions(layout.catalog)
    yield from _always_null(layout, live)
    yield from _unhandled_intents(layout, live)
    yield from _unused(layout)
    yield from _mergeable(layout, live)
    yield from _idle_workflow(layout.rulebook)


def _dropped_fractions(catalog: Catalog) -> Iterator[Finding]:
    for name, expression in catalog.all_expressions:
        gives_number = name is not None and catalog.fields[name].type == "number"
        if drops_a_fraction(expression.tree, expression.integers, gives_number=gives_number):
            what = (
                f"The field {field_title(catalog, name)}"
                if name
                else f"The expression {quote(expression.source)}"
            )
            message = f"{what} divides one integer by another, which drops the fraction: `15 / 100` is 0."
            advice = "To keep it, write `15 / 100.0`. To drop it on purpose, write `int(15 / 100)`."
            yield Finding("dropped_fraction", "warning", message, advice, subject=name)


def _unconfirmed(layout: Layout, live: int) -> Iterator[Finding]:
    for rule in (layout.rules[number] for number in members(live)):
        action = rule.instruction.action
        if action.effect and "irreversible" in action.spec.level.lower() and not rule.instruction.requires:
            message = (
                f"{title(rule)} runs {action_title(action)}, which cannot be undone, and nobody confirms it."
            )
            advice = f"Require confirmation or approval, in {rule.id} or for the level {action.spec.level}."
            yield Finding("unconfirmed_action", "warning", message, advice, [rule.id], subject=action.name)


def _unsuppliable(layout: Layout) -> Iterator[Finding]:
    catalog = layout.catalog
    if not (empty := _never_valued(catalog)):
        return
    stuck: dict[tuple[str, str], list[str]] = defaultdict(list)
    for rule in layout.rules:
        for instruction in rule.instructions:
            for name in empty.intersection(instruction.needs):
                stuck[instruction.action.name, name].append(rule.id)
    for (action, name), ids in sorted(stuck.items()):
        root = next(source for source in catalog.closure([name]) if source in empty)
        message = (
            f"{action_title(catalog.actions[action])} needs {field_title(catalog, name)}, "
            f"which no input can supply: {field_title(catalog, root)} is a state field with no expression."
        )
        advice = f"Give {field_title(catalog, root)} an expression, or take it from the user or the context."
        yield Finding(
            "unsuppliable_param", "warning", message, advice, list(dict.fromkeys(ids)), subject=action
        )


def _always_null(layout: Layout, live: int) -> Iterator[Finding]:
    for number in members(live):
        if not all(box := layout.firing(number)):
            rule, name = layout.rules[number], layout.space.axes[box.index(0)].name
            label = field_title(layout.catalog, name)
            message = (
                f"{action_title(rule.instruction.action)} needs {label}, "
                f"but {title(rule)} matches only where it has no value."
            )
            advice = f"Correct the {label} cell of {rule.id}, or choose another action."
            yield Finding(
                "unsuppliable_param", "warning", message, advice, [rule.id], subject=rule.spec.action
            )


def _never_valued(catalog: Catalog) -> set[str]:
    """The names that can never have a value, because they need a `state` field that has no expression."""
    empty: set[str] = set()
    for name in catalog.order:
        spec = catalog.fields.get(name)
        sourceless = spec and spec.source == "state" and name not in catalog.computed and not spec.optional
        if sourceless or not empty.isdisjoint(_always_reads(catalog, name)):
            empty.add(name)
    return empty


def _always_reads(catalog: Catalog, name: str) -> Iterable[str]:
    if table := catalog.tables.get(name):
        return (column for column in table.columns if all(column in row.cells for row in table.enabled))
    return catalog.expressions[name].always_reads if name in catalog.expressions else catalog.reads[name]


def _unhandled_intents(layout: Layout, live: int) -> Iterator[Finding]:
    """Intents that have no rule. A refusal that applies to every intent does not count as one."""
    rules = [layout.rules[number] for number in members(live)]
    if any("intent" not in rule.cells and not (rule.cells and stops(rule.instruction)) for rule in rules):
        return
    cells = {rule.cells["intent"] for rule in rules if "intent" in rule.cells}
    for intent in layout.catalog.intents:
        if not any(cell.matches(intent) for cell in cells):
            advice = "Add a rule for it, unless the fallback is the right answer."
            message = f"The intent “{layout.catalog.intent_label(intent)}” has no rule."
            yield Finding("unhandled_intent", "warning", message, advice, subject=intent)


def _unused(layout: Layout) -> Iterator[Finding]:
    catalog = layout.catalog
    actions = {action.name for rule in layout.rules for action in rule.actions}
    read = {"intent", *fallback_instruction(catalog).needs, *layout.space.places}
    read.update(layout.rulebook.scoring.columns)
    read.update(name for rule in layout.rules for name in rule.reads)
    read.update([catalog.subject] if catalog.subject else [])
    for action in catalog.actions.values():
        read.update(action.needs, action.spoken, *(check.message.reads for check in action.prechecks))
        read.update(*(check.expression.reads for check in action.prechecks))
        read.update(*(wording.reads for wording in catalog.wordings(action.spec.params)))
    read = set(catalog.closure(read))
    # A sensitive field is in use even if nothing reads it: its value is masked wherever it appears.
    masks = [
        n for n, spec in catalog.fields.items() if spec.sensitive and (spec.expr or spec.source != "state")
    ]

    for noun, names, used in (
        ("action", catalog.declared_actions, actions),
        ("field", catalog.fields, read.union(catalog.closure(masks))),
        ("lookup", catalog.lookups, read),
    ):
        yield from (_unused_entry(catalog, noun, name) for name in names if name not in used)


def _unused_entry(catalog: Catalog, noun: str, name: str) -> Finding:
    if noun == "field" and catalog.fields[name].source == "user":
        message = (
            f"The field {field_title(catalog, name)} is accepted as a tool's argument, but nothing reads it."
        )
        advice = (
            "Keep it if a tool call may carry it, as the gate refuses an unknown argument. If not, remove it."
        )
        return Finding("unused_field", "note", message, advice, subject=name)
    message, table = (
        f"{heading(noun, name, catalog)} is never used.",
        name if noun == "field" and name in catalog.tables else None,
    )
    advice = "Use it in a rule, or remove it."
    return Finding(f"unused_{noun}", "warning", message, advice, subject=name, table=table)


def _mergeable(layout: Layout, live: int) -> Iterator[Finding]:
    """Pairs of rules that do the same and differ in one column, with no conflicting rule between them."""
    free = live
    for second in members(live):
        box, twins, near = layout.boxes[second], layout.alike[second] & free & below(second), 0
        for by_mask, mask in zip(layout.index.boxes_by_mask, box, strict=True):
            if not (twins or near):
                break
            same = by_mask[as_key(mask)]
            twins, near = twins & same, near & same | twins ^ (twins & same)
        if near and (finding := _merge(layout, first := near.bit_length() - 1, second, live)):
            free &= ~(1 << first | 1 << second)
            yield finding


def _merge(layout: Layout, first: int, second: int, live: int) -> Finding | None:
    upper, lower = layout.boxes[first], layout.boxes[second]
    place = next(place for place, mask in enumerate(upper) if mask != lower[place])
    axis, both = layout.space.axes[place], upper[place] | lower[place]
    between = live & below(second) & ~below(first) & ~layout.alike[second]
    moved = with_mask(lower, place, both ^ upper[place])
    rules = [layout.rules[first], layout.rules[second]]
    if between & layout.index.meeting(moved) or axis.writable(both, 0) != both:
        return None
    if waiting_behaviour(rules[0]) != waiting_behaviour(rules[1]):
        return None
    label = field_title(layout.catalog, axis.name)
    message = f"{listing(map(title, rules))} do the same and differ only in {label}."
    advice = f"They could be one rule: widen the {label} cell of {rules[0].id}, and delete {rules[1].id}."
    return Finding("mergeable", "note", message, advice, [rule.id for rule in rules])


def _history_windows(catalog: Catalog) -> Iterator[Finding]:
    """Expressions that read `history` with no time limit of their own."""
    days = catalog.settings.history_days
    unlimited = {reader.source: reader for reader in catalog.history_readers if days_read(reader) is None}
    for source, expression in unlimited.items():
        subject = next((name for name, own in catalog.expressions.items() if own is expression), None)
        what = f"The field {field_title(catalog, subject)}" if subject else f"The expression {quote(source)}"
        if not catalog.leaves_time_to_setting(expression):
            message = f"{what} has no fixed time limit, so it reads all of a customer's past actions."
            advice = (
                f"They are kept despite the retention period. If only recent ones count, {_ADD_TIME_LIMIT}."
            )
            yield Finding("history_window", "note", message, advice, subject=subject)
        elif catalog.history_days > days:
            message = f"{what} relies on {days} days of history, but another expression reads further back."
            advice = f"Raise the days of history, or {_ADD_TIME_LIMIT}."
            yield Finding("history_window", "error", message, advice, subject=subject)
        else:
            message = f"{what} does not see actions that are more than {days} days old."
            advice = (
                "If they count too, as for “once per order”, set the days of history back to 31, the default."
            )
            yield Finding("history_window", "note", message, advice, subject=subject)


def _idle_workflow(rulebook: Rulebook) -> Iterator[Finding]:
    """Reasons why a scan could never find anything."""
    scoring, threshold = rulebook.scoring, rulebook.catalog.settings.workflow.threshold
    if not scoring.rows:
        return
    if (most := sum(max(0, row.spec.points) for row in scoring.enabled)) < threshold:
        message = f"No item can reach the threshold of {threshold}: the scoring rows give at most {most}."
        yield Finding("idle_workflow", "warning", message, "Lower the threshold, or give more points.")
    if not scoring.kinds:
        message = "The rulebook has no kind of finding, so a scan asks the model nothing."
        yield Finding("idle_workflow", "warning", message, "Add a kind of finding.")
    if not may_send(rulebook):
        message = (
            f"No rule runs an action for the intent {SCAN_INTENT}, so a scan sends nothing to the model."
        )
        advice = (
            f"Add the intent {SCAN_INTENT}, an action for sending, and a rule that runs it for that intent."
        )
        yield Finding("idle_workflow", "warning", message, advice)


def may_send(rulebook: Rulebook) -> bool:
    """Whether a rule runs an action for the scan intent. If none does, a scan sends nothing to the model."""
    return SCAN_INTENT in (rulebook.catalog.intents or [SCAN_INTENT]) and any(
        rule.applies_to(SCAN_INTENT)
        for rule in rulebook.enabled_rules
        if not rule.instruction.action.built_in
    )
