"""The lists of a version's intents, fields and other entries."""

from collections.abc import Callable
from dataclasses import dataclass

from audit_app.display.plurals import counted
from rules_app import engine
from rules_app.authoring.grid.columns import SOURCES
from rules_app.models import Entry
from rules_app.store.versions import rulebook_of

from .forms.field import TYPES
from .forms.simple import WRITERS
from .scenario_words import expected_words, intent_words

Line = list[str | engine.Level | None]


@dataclass(frozen=True)
class Listing:
    noun: str
    about: str
    headings: tuple[str, ...]
    line: Callable[[Entry, engine.Catalog], Line]


def title_of(entry: Entry, catalog: engine.Catalog) -> str:
    labels = {"intents": catalog.intent_label, "fields": catalog.label_of, "actions": catalog.action_label}
    labels["tables"] = catalog.label_of
    labels |= dict.fromkeys(("lookups", "levels"), engine.readable)
    if entry.section in labels:
        return labels[entry.section](entry.name)
    return entry.name or entry.data.get("name") or entry.label


def _intent(entry: Entry, catalog: engine.Catalog) -> Line:
    spec = catalog.intents[entry.name]
    return [spec.description, ", ".join(spec.aliases), str(len(spec.examples))]


def _field(entry: Entry, catalog: engine.Catalog) -> Line:
    spec = catalog.fields[entry.name]
    words = {"optional": "optional", "sensitive": "sensitive", "subject": "identifies the customer"}
    flags = [word for flag, word in words.items() if getattr(spec, flag)]
    kind = ", ".join(spec.values) or dict(TYPES)[spec.type]
    meaning = engine.sentence_of(catalog, spec.expr) or spec.description or spec.expr
    return [kind, ", ".join([SOURCES[spec.source].capitalize(), *flags]), meaning]


def _lookup(entry: Entry, catalog: engine.Catalog) -> Line:
    spec = catalog.lookups[entry.name].spec
    sample = "None yet" if spec.sample is None else "Yes"
    if spec.tool and not spec.connection:
        arguments = ", ".join(f"{name}: {engine.show_value(value)}" for name, value in spec.arguments.items())
        return ["The agent's own tool", f"{spec.tool}({arguments})", spec.description, sample]
    return [spec.connection, f"POST {spec.post}" if spec.post else spec.get, spec.description, sample]


def _level(entry: Entry, catalog: engine.Catalog) -> Line:
    spec = catalog.levels[entry.name]
    badge = engine.Level(entry.name, engine.level_tone(spec.effect, spec.requires))
    needs = " and ".join(engine.demands(spec.requires, spec.approvers)) or "Nothing"
    return [badge, "Changes something" if spec.effect else "Only reads", needs]


def _action(entry: Entry, catalog: engine.Catalog) -> Line:
    action = catalog.actions[entry.name]
    return [
        engine.level_of(action),
        ", then ".join(map(catalog.action_label, action.spec.steps))
        or ", ".join(map(catalog.label_of, action.spec.params)),
        str(len(action.prechecks) or ""),
    ]


def _invariant(entry: Entry, catalog: engine.Catalog) -> Line:
    data = entry.data
    when = " and ".join(
        engine.condition_words(catalog, name, engine.cell_from_data(catalog.fields[name], cell))
        for name, cell in data.get("when", {}).items()
    )
    if "never" in data:
        must_hold = "Never: " + ", ".join(map(catalog.action_label, data["never"]))
    else:
        must_hold = f"{catalog.action_label(data['action'])} needs {' and '.join(data['requires'])}"
    return [when or "Always", must_hold]


def _scenario(entry: Entry, catalog: engine.Catalog) -> Line:
    if turns := entry.data.get("turns"):
        intents = dict.fromkeys(intent_words(turn, catalog) for turn in turns)
        return [", ".join(filter(None, intents)), f"A conversation, with {counted(len(turns), 'decision')}"]
    return [intent_words(entry.data, catalog), expected_words(entry.data, rulebook_of(entry.version))]


def _finding_kind(entry: Entry, catalog: engine.Catalog) -> Line:
    return [entry.data["instruction"], WRITERS[entry.data["written_by"]]]


LISTINGS = {
    "intents": Listing(
        "intent",
        "What a customer can want. A tool call's name is an intent.",
        ("Meaning", "Other names", "Examples"),
        _intent,
    ),
    "fields": Listing(
        "field",
        "The values that rules test and actions send. Each can be a column.",
        ("Holds", "From", "Meaning"),
        _field,
    ),
    "tables": Listing("constant or table", "", (), lambda entry, catalog: []),
    "lookups": Listing(
        "lookup",
        "Data that is read from your systems for each decision. Fields take their values from it.",
        ("Read through", "Call", "Meaning", "Sample"),
        _lookup,
    ),
    "actions": Listing(
        "action",
        "What rules can do, besides sending a message, refusing, handing off and returning values.",
        ("Level", "Sends, or its steps", "Prechecks"),
        _action,
    ),
    "levels": Listing(
        "level",
        "Classes of actions. A level says whether its actions always need confirmation or approval.",
        ("Shown as", "Effect", "Always needs"),
        _level,
    ),
    "invariants": Listing(
        "invariant",
        "Statements that must hold for every possible request. A broken one blocks publishing.",
        ("When", "Must hold"),
        _invariant,
    ),
    "scenarios": Listing(
        "scenario",
        "Saved examples, each with its expected decision. A failing one blocks publishing.",
        ("Intent", "Expects"),
        _scenario,
    ),
    "finding_kinds": Listing(
        "kind of finding",
        "What the model looks for in the chats that a scan selects.",
        ("The model looks for", "Written by"),
        _finding_kind,
    ),
}
