"""What DMN cannot say of a rulebook, kept as JSON in one extension element.

It holds nothing that the table does, so an edit to the table can never lose to it.
"""

import re
from typing import Any
from xml.etree.ElementTree import Element

from pydantic import BaseModel, ConfigDict, ValidationError

from rules_app.engine import InvalidValue, dump_json, parse_json

NAMESPACE = "urn:interlock:rulebook:1"
DECISION_ID = "interlock_decision"
ACTION_KEYS = ("action", "confirm", "approval", "approvers", "fallback", "stage")

_NOT_XML = re.compile("[^\t\n\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


class _Part(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, defer_build=True)


class RuleNotes(_Part):
    """`element` is the id of its row. A disabled rule has none, and is kept whole.

    `params` lists its keys, which tells a null that it returns from an output that it lacks.
    """

    element: str = ""
    rule: dict[str, Any]
    params: list[str] = []


class Extension(_Part):
    """`inputs` and `outputs` give our names for the columns that FEEL knows by others."""

    rulebook: dict[str, Any]
    fields: dict[str, dict[str, Any]] = {}
    intents: dict[str, dict[str, Any]] = {}
    rules: list[RuleNotes] = []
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
    """Words for people, as they come back from XML."""
    return _NOT_XML.sub(" ", text).strip()
