"""The parts of a rulebook that DMN cannot express, stored as JSON in one extension element.

The element repeats nothing from the table, so it never overrides an edit made in another tool.
"""

import re
from typing import Any
from xml.etree.ElementTree import Element

from pydantic import BaseModel, ConfigDict, ValidationError

from rules_app.engine import InvalidValue, dump_json, parse_json

NAMESPACE = "urn:interlock:rulebook:1"
DECISION_ID = "interlock_decision"
# Ends the id of the row that makes a sum 0, where DMN would give null.
ZERO_ROW = "_zero"
ACTION_KEYS = ("action", "confirm", "approval", "approvers", "fallback", "stage")

_NOT_XML = re.compile("[^\t\n\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


class _Part(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, defer_build=True)


class RuleNotes(_Part):
    """What a row cannot hold of a rule.

    `element` is the row's id. A disabled rule has no row, and is stored whole. `params` lists the rule's
    parameters, to tell one whose value is null from one that the rule does not have.
    """

    element: str = ""
    rule: dict[str, Any]
    params: list[str] = []


class TableNotes(_Part):
    """What a decision cannot hold of a value table. `element` is the decision's id."""

    element: str
    table: dict[str, Any]
    rows: list[RuleNotes] = []


class Extension(_Part):
    """The extension's content. `inputs` and `outputs` map respelt FEEL names back to the rulebook's."""

    rulebook: dict[str, Any]
    fields: dict[str, dict[str, Any]] = {}
    intents: dict[str, dict[str, Any]] = {}
    rules: list[RuleNotes] = []
    tables: dict[str, TableNotes] = {}
    inputs: dict[str, str] = {}
    outputs: dict[str, str] = {}
    has_actions: bool = False

    def to_text(self) -> str:
        text = dump_json(self.model_dump(exclude_defaults=True))
        return _NOT_XML.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def read_extension(root: Element) -> Extension | None:
    text = root.findtext(f"extensionElements/{{{NAMESPACE}}}rulebook")
    try:
        return None if text is None else Extension.model_validate(parse_json(text))
    except (InvalidValue, ValidationError):
        raise InvalidValue(
            "its Interlock extension element is damaged; export it again, or remove the element"
        ) from None


def as_xml_text(text: str) -> str:
    """Returns text as it would be read back from XML, which cannot hold control characters."""
    return _NOT_XML.sub(" ", text).strip()
