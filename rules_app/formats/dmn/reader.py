"""Reads a DMN file as a rulebook that makes the same decisions."""

from uuid import UUID
from xml.etree.ElementTree import Element

from rules_app.engine import InvalidValue, quote

from ..exchange import Imported, Source, read_mark
from ..text import text_of
from .document import document_of
from .elements import name_of, parse_definitions
from .extension import DECISION_ID, Extension, read_extension
from .logic import choose, label_of, required_by
from .model import Model, modelled
from .requirements import Requirements
from .writer import extension_of


def read(source: Source) -> Imported:
    """Reads a model. The answer `decision` names the decision to import, with those that it requires."""
    notes: list[str] = []
    root = parse_definitions(text_of(source, notes))
    owner, extension, mark = choose(root, source), None, None
    # The mark and the extension describe the table that was exported, not one that was drawn beside it.
    if owner.get("id") == DECISION_ID:
        mark = read_mark(root.get("id"))
        extension = read_extension(root) or _dropped_extension(source, mark, owner)
    imported = {owner, *required_by(root, owner)}
    if others := [quote(label_of(other)) for other in root.findall("decision") if other not in imported]:
        notes.append(f"This is the result of {quote(label_of(owner))}. Left out: {', '.join(others[:20])}.")

    def build(model: Model) -> Imported:
        table = Requirements(root, model, source.answers, extension).read(owner)
        if table.policy == "PRIORITY":
            model.notes.append(
                "The rules are sorted by their outputs' priority. Their ids keep their row numbers."
            )
        return Imported(document_of(model, table, extension), [*notes, *model.notes], mark=mark)

    return modelled(build, extension.fields if extension else ())


def _dropped_extension(source: Source, mark: UUID | None, owner: Element) -> Extension | None:
    """Rebuilds the extension of a download from which another tool has removed it.

    Without the extension, the table's actions would be imported as plain values that it returns.
    """
    if origin := mark and source.origin_of(mark):
        return extension_of(origin)
    if source.base and "action" in map(name_of, owner.findall("decisionTable/output")):
        raise InvalidValue(
            "another tool has removed its Interlock extension element, which held its fields and actions; "
            "upload it to the agent that it was downloaded from, or copy the element back from the export. "
            "To import a table that only returns values, give its decision another id"
        )
    return None
