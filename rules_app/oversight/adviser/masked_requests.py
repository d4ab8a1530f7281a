"""A request as the adviser sees it. The adviser reads requests only through this module, which masks them."""

from dataclasses import dataclass
from typing import Any

from audit_app.recording.masks import Mask, token
from audit_app.recording.personal import personal_values
from rules_app import engine, language
from rules_app.gate.case import Case
from rules_app.gate.inherited import whole_mask
from rules_app.gate.sensitive import mask_for
from rules_app.language.text import clip
from rules_app.models import Request
from rules_app.models.adviser import Example
from rules_app.store.versions import rulebook_of

MAX_TEXT = 4000
MAX_VALUE = 500


@dataclass(frozen=True)
class MaskedRequest:
    rule: str
    action: str
    text: str
    facts: dict[str, Any]

    @classmethod
    def of(cls, request: Request) -> "MaskedRequest":
        """Mask a request's sensitive values and customer's id, so that no report or lesson names them."""
        case, catalog = Case.of(request), rulebook_of(request.version).catalog
        mask = _mask(request, case, case.call.message)
        facts = {name: _short(value) for name, value in mask.by_name(case.progress.facts).items()}
        if catalog.subject and case.progress.facts.get(catalog.subject) is not None:
            facts[catalog.subject] = token(case.progress.facts[catalog.subject])
        text = clip(mask.apply(case.call.message), MAX_TEXT)
        return cls(case.decision["rule"] or "", case.decision["action"], *engine.scrub([text, facts]))

    @classmethod
    def of_example(cls, example: Example) -> "MaskedRequest":
        return cls(example.rule, example.action, example.text, example.values)

    @property
    def words(self) -> str:
        """The request's text, followed by any free text in its fields."""
        phrases = [value for value in self.facts.values() if isinstance(value, str) and " " in value]
        return " ".join([self.text, *phrases])

    def to_data(self, length: int = MAX_TEXT) -> dict[str, Any]:
        words = clip(self.text, length)
        return {"action": self.action, "held_by_rule": self.rule, "words": words, "fields": self.facts}


def masked_words(request: Request, words: str) -> str:
    """Mask what a person wrote about a request, since it may repeat the request's sensitive values."""
    mask = _mask(request, Case.of(request), words)
    return str(engine.scrub(clip(mask.apply(words.strip()), MAX_TEXT)))


def _mask(request: Request, case: Case, words: str) -> Mask:
    catalog = rulebook_of(request.version).catalog
    customer = case.progress.facts.get(catalog.subject or "")
    found = [*language.sensitive_matches(catalog, words), *[customer] * isinstance(customer, str)]
    written = Mask(values=[*found, *personal_values(words)])
    facts = case.progress.facts
    return Mask.joined(whole_mask(request, case), mask_for(catalog, facts), written).including(facts)


def _short(value: Any) -> Any:
    text = value if isinstance(value, str) else engine.dump_json(value)
    return value if len(text) <= MAX_VALUE else clip(text, MAX_VALUE)
