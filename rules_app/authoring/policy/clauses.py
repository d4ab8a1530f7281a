"""The edits to a draft's written policy, and to what cites it."""

from collections import Counter
from collections.abc import Collection
from typing import Any

from rules_app import engine
from rules_app.authoring.editor.edits import Editor, editing
from rules_app.errors import Refused
from rules_app.models import Entry, Version
from rules_app.store.versions import rulebook_of


def set_policy(*, version: Version, user: Any, text: str) -> Counter[str]:
    """Replace the policy. Returns how many clauses are `unchanged`, `reworded`, `new` and `removed`."""
    try:
        passages = engine.split_policy(text)
    except engine.InvalidValue as error:
        raise Refused(f"The policy cannot be used: {error}.") from None
    with editing(version, user) as editor:
        rulebook, entries = (
            rulebook_of(version),
            {e.name: e for e in version.entries.filter(section="policy")},
        )
        cited = engine.Policy(rulebook).cited_ids
        clauses = engine.revise_policy(rulebook.policy, passages, cited, _ids_in_use(version))
        kept = {clause.id for clause in clauses}
        for entry in reversed(entries.values()):
            if entry.name not in kept:
                editor.remove(entry)
        for position, clause in enumerate(clauses):
            if clause.id not in entries:
                editor.insert(_entry(clause), position)
                continue
            entry = editor.get(entries[clause.id].pk, "policy")
            if entry.position != position:
                editor.move(entry, position)
            if entry.data != clause.to_data():
                _put(editor, entry, clause)
        editor.summary = "Revised the policy" if entries else "Added the policy"
    before, after = (
        {one.id: (one.heading, one.text) for one in side if not one.withdrawn}
        for side in (rulebook.policy, clauses)
    )
    return Counter(
        "new"
        if name not in before
        else "removed"
        if name not in after
        else "unchanged"
        if before[name] == after[name]
        else "reworded"
        for name in before | after
    )


def save_clause(
    *,
    version: Version,
    user: Any,
    entry_id: int | None,
    heading: str,
    text: str,
    set_aside: str,
    citers: Collection[engine.Citer],
) -> Entry:
    """Change a clause or, with no `entry_id`, add one after the last that has its heading."""
    with editing(version, user) as editor:
        rulebook = rulebook_of(version)
        if entry_id is None:
            name = next(engine.unused_clause_ids(_ids_in_use(version)))
            clause = engine.ClauseSpec(id=name, heading=heading, text=text, set_aside=set_aside)
            alike = (at for at, other in enumerate(rulebook.policy, 1) if other.heading == heading)
            entry = editor.insert(_entry(clause), max(alike, default=None))
            editor.summary = f"Added {entry.label}"
        else:
            entry = editor.get(entry_id, "policy")
            clause = rulebook.policy[entry.position]
            if (heading, text) != (clause.heading, clause.text):
                is_cited = clause.id in engine.Policy(rulebook).cited_ids
                clause = engine.reworded(clause, heading, text, is_cited=is_cited)
            _put(editor, entry, clause.model_copy(update={"set_aside": set_aside}))
            editor.summary = f"Changed {entry.label}"
        _set_citers(editor, entry.name, citers)
    return entry


def confirm_clause(*, version: Version, user: Any, entry_id: int, token: str) -> str:
    """Record that what cites a clause fits the wording that the user saw."""
    with editing(version, user) as editor:
        entry = editor.get(entry_id, "policy", token)
        clause = rulebook_of(version).policy[entry.position]
        if clause.withdrawn:
            raise Refused("This clause has left the policy. Review what cites it, and then delete it.")
        _put(editor, entry, engine.confirmed(clause))
        editor.summary = f"Confirmed that the rules fit {entry.label}"
    return editor.summary


def delete_clause(*, version: Version, user: Any, entry_id: int, token: str) -> str:
    """Delete a clause. One that is cited is withdrawn first, so that what cites it is flagged for review."""
    with editing(version, user) as editor:
        entry, rulebook = editor.get(entry_id, "policy", token), rulebook_of(version)
        clause = rulebook.policy[entry.position]
        if clause.id in engine.Policy(rulebook).cited_ids and not clause.withdrawn:
            _put(editor, entry, clause.model_copy(update={"withdrawn": True}))
            editor.summary = f"Withdrew {entry.label}"
        else:
            _set_citers(editor, clause.id, ())
            editor.remove(entry)
            editor.summary = f"Deleted {entry.label}"
    return editor.summary


def _set_citers(editor: Editor, clause_id: str, citers: Collection[engine.Citer]) -> None:
    for entry in editor.version.entries.filter(section__in=("rules", "tables", "actions")):
        data = entry.data
        for number, part in enumerate(engine.citing_parts(entry.section, data), 1):
            is_wanted = (
                engine.Citer(entry.section, entry.name, number * (entry.section == "actions")) in citers
            )
            if is_wanted != (clause_id in (cites := part.get("cites", []))):
                part["cites"] = (
                    [*cites, clause_id] if is_wanted else [one for one in cites if one != clause_id]
                )
        if data != entry.data:
            editor.put(entry, entry.name, engine.dump_json(data))


def _ids_in_use(version: Version) -> list[str]:
    """An id is not given out again while any version of the agent has it."""
    entries = Entry.objects.filter(version__agent=version.agent, section="policy")
    return list(entries.order_by().values_list("name", flat=True).distinct())


def _entry(clause: engine.ClauseSpec) -> Entry:
    return Entry(section="policy", name=clause.id, body=engine.dump_json(clause.to_data()))


def _put(editor: Editor, entry: Entry, clause: engine.ClauseSpec) -> None:
    editor.put(entry, clause.id, engine.dump_json(clause.to_data()))
