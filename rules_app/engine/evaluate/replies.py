"""Wording what the customer is told when a rule fires."""

from typing import Any

from ..compile.actions import Action
from ..compile.catalog import Catalog
from ..compile.display import could_bury, could_mislead, in_lines, in_words, safely
from ..compile.rules import Instruction
from ..compile.templates import CLOSING_QUOTE
from .decision import Decision
from .facts import Facts

_DEFAULT_REPLIES = {
    "ACT_REFUSE": "Sorry, I can't do that.",
    "ACT_HANDOFF": "I'm passing you to a member of our team.",
}


def reply_to(decision: Decision, instruction: Instruction, facts: Facts) -> str:
    """What to tell the customer when a rule fires: its message, or the confirmation question."""
    action, catalog, language = instruction.action, facts.catalog, facts.situation.language
    if action.built_in and instruction.content and instruction.content.is_translated:
        return instruction.content.render(facts.values, language)
    if action.built_in:
        default = _DEFAULT_REPLIES.get(action.name, "")
        return str(decision.params["content"]) if instruction.content else default
    if "confirmation" not in decision.requires:
        return ""
    if "confirm" not in action.say:
        what = ", then ".join(step.label for step in action.steps) or action.label
        shown = {name: value for name in action.shows if (value := facts.values.get(name)) is not None}
        details = _details(_sent(decision, action, catalog) | shown, catalog)
        details = f".{details}" if details.startswith("\n") else f"{details}. "
        return f"Please confirm: {what}{details}Shall I go ahead?"
    # The customer must see every value that a model took from their words before they agree to send it.
    template = action.say["confirm"]
    values, reads = facts.values | decision.params, template.reads_in(language)
    covered, sent = catalog.from_user_behind(("intent", *reads)), _sent(decision, action, catalog)
    unsaid = {
        name: sent[name]
        for name in action.spec.params
        if name in sent and name not in covered and name in catalog.user_fields
    }
    suspect = [name for name in covered if _is_suspect(values.get(name))]
    untrusted = {name for name in reads if not catalog.behind(name).isdisjoint(suspect)} if suspect else ()
    # Long text moves to the end, so that the values which follow it stay in sight.
    moved = {name: values[name] for name in reads[:-1] if name in untrusted and could_bury(values.get(name))}
    question = template.render_question(values | dict.fromkeys(moved, "…"), language, untrusted)
    return question + _details(unsaid | moved, catalog).rstrip()


def _is_suspect(value: Any) -> bool:
    """Whether a model's value holds text that could mislead or close a quotation."""
    if isinstance(value, str):
        return could_mislead(value) or bool(CLOSING_QUOTE.search(value))
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return any(map(_is_suspect, inner))


def _sent(decision: Decision, action: Action, catalog: Catalog) -> dict[str, Any]:
    """The parameters to ask about: those that have a value, and the nulls that clear one."""
    return {
        name: value
        for name, value in decision.params.items()
        if name not in action.handles
        and (value is not None or (name in catalog.fields and catalog.fields[name].nullable))
    }


def _details(values: dict[str, Any], catalog: Catalog) -> str:
    """Values in brackets or, if any is an object or holds one, on a line each.

    They are labelled by the tool's argument names, which read better than field names. Text that could
    mislead is quoted and comes last, so that a file's content can neither imitate nor bury its path.
    """
    if not values:
        return ""
    labels = {name: catalog.fields[name].argument for name in values.keys() & catalog.fields.keys()}
    given = [
        ((labels.get(name) or name).replace("_", " "), "none" if value is None else value)
        for name, value in sorted(values.items(), key=lambda item: could_mislead(item[1]))
    ]
    if any(isinstance(value, dict) or in_words(value).startswith("\n") for _, value in given):
        return "\n" + "".join(in_lines({label: value})[1:] for label, value in given)
    said = [f"{label}: {in_words(safely(value))}" for label, value in given]
    return f" ({'; '.join(said)})"
