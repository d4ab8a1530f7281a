"""A free-standing request: one text with optional fields, decided in the same way as a turn."""

from dataclasses import replace
from typing import Any

from audit_app.recording.masks import EventParts, Mask
from rules_app import engine, language
from rules_app.gate.answers import Answer
from rules_app.gate.arguments import of_other_tools
from rules_app.gate.decisions import Call
from rules_app.integrations.providers.services import configured_model
from rules_app.language.languages import language_of
from rules_app.store.versions import rulebook_of

from .flow import decide_or_ask, today_in
from .interpretation import Interpretation, guessed_in, inferred_in
from .memory import Memory
from .turns import LiveBackend


class BadField(engine.InvalidInput):
    """The intent or a field that the caller gave is invalid. Invalid context raises the base class."""


def submit_request(call: Call, text: str, *, intent: str | None, fields: dict[str, Any]) -> Answer:
    """Decides a request. `intent` and `fields` override whatever is understood from `text`.

    Raises `BadField` or `InvalidInput`.
    """
    rulebook = rulebook_of(call.version)
    catalog = rulebook.catalog
    rulebook.facts(engine.Situation(context=call.context))
    intent, fields = _intent(catalog, intent), _checked(catalog, fields)
    model = configured_model()
    dialogue = language.Dialogue(today=today_in(catalog))
    understanding = language.understand(rulebook, text, dialogue, model)
    if intent:
        understanding = replace(understanding, intent=intent, confidence=1.0, failure="")
    if understanding.intent and (unused := of_other_tools(rulebook, understanding.intent, fields)):
        why = f"a {engine.quote(understanding.intent)} request does not use it, so leave it empty"
        raise BadField(f"fields.{min(unused)}", why)
    dropped = {name: why for name, why in understanding.dropped.items() if name not in fields}
    quotes = {name: quote for name, quote in understanding.quotes.items() if name not in fields}
    explicit = {*fields, *(["intent"] if intent else [])}
    inferred = [
        name for name in inferred_in(rulebook, understanding, [text], dialogue) if name not in explicit
    ]
    guessed = guessed_in(rulebook, understanding, text)
    interpretation = Interpretation(
        replace(understanding, dropped=dropped, quotes=quotes),
        understanding.entities | fields,
        inferred=inferred,
        carried=[name for name in guessed if name not in explicit],
    )
    secrets = [
        found[name]
        for found in (understanding.entities, understanding.quotes)
        for name in found
        if catalog.fields[name].sensitive
    ]
    parts = EventParts({"filled_in": sorted(fields), "intent_known": bool(intent)}, {"message": text})
    mask = Mask(values=[*secrets, *language.sensitive_matches(catalog, text)])
    call = replace(call.recording(parts), mask=mask)
    memory = Memory(language=language_of(text))
    backend = LiveBackend(call, catalog, memory, text, model)
    return decide_or_ask(backend, rulebook, interpretation, spoken=memory.language)


def _intent(catalog: engine.Catalog, named: str | None) -> str | None:
    """The intent that was named or, if none was, the rulebook's only intent."""
    if not named:
        return next(iter(catalog.intents)) if len(catalog.intents) == 1 else None
    if catalog.intents and named not in catalog.aliases:
        raise BadField("intent", engine.unknown("intent", named, catalog.aliases))
    return catalog.aliases.get(named, named)


def _checked(catalog: engine.Catalog, fields: dict[str, Any]) -> dict[str, Any]:
    specs = catalog.user_fields
    checked: dict[str, Any] = {}
    for name, value in fields.items():
        if name not in specs:
            raise BadField("fields", engine.unknown("field", name, specs))
        try:
            checked |= {} if value is None else {name: engine.check_value(specs[name], value)}
        except engine.InvalidValue as error:
            raise BadField(f"fields.{name}", str(error)) from None
    return checked
