"""Sensitive values that no field of a decision holds: those in a person's words, and those given earlier."""

from collections.abc import Mapping
from typing import Any

from audit_app.masking import Mask
from rules_app import engine, language
from rules_app.models import Conversation
from rules_app.models.encryption import decrypt

# How many of a conversation's last requests pass their sensitive values on, and how many values at most.
PASSING_ON, MOST_PASSED_ON = 3, 200


def learnt_from(catalog: engine.Catalog, theirs: Mapping[str, Any]) -> list[str]:
    """What fits a sensitive field's pattern in the words that a person wrote for one step."""
    written = [*map(theirs.get, ("message", "note", "explanation")), *theirs.get("entities", {}).values()]
    texts = (text for text in written if isinstance(text, str))
    return [value for text in texts for value in language.sensitive_matches(catalog, text)]


def given_earlier(catalog: engine.Catalog, conversation: Conversation, context: Mapping[str, Any]) -> Mask:
    """The sensitive values of the requests before this one, unless those were another customer's."""
    if not any(spec.sensitive for spec in catalog.fields.values()):
        return Mask()
    subject, values = catalog.subject or "", list[Any]()
    for sealed in conversation.requests.order_by("-created_at").values_list("sealed", flat=True)[:PASSING_ON]:
        case = decrypt(sealed)
        whose = case["context"].get(subject)
        if None not in (whose, context.get(subject)) and whose != context[subject]:
            break
        values = [*case["sensitive_values"], *values]
    return Mask(values=Mask(values=values).values[-MOST_PASSED_ON:])
