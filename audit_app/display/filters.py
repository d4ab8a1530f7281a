"""Template filters that show recorded data as text for people."""

import re
from collections.abc import Iterator, Mapping, Sized
from datetime import datetime
from decimal import Decimal
from typing import Any

from babel.numbers import get_currency_precision
from django import template
from django.utils import dateformat, timezone
from django.utils.html import escape
from django.utils.safestring import SafeString, mark_safe

from audit_app.models import RequestSummary
from audit_app.recording.masks import MASKED
from audit_app.search.choices import OUTCOMES, REASONS, VERDICTS
from audit_app.search.flags import Flag

from .labels import Labels

register = template.Library()

# A path, with its old and its new text.
Line = tuple[str, str | None, str | None]

_COMPARISONS = {"gt": ">", "gte": ">=", "lt": "<", "lte": "<="}
_NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?")
_STATUS_QUALIFIERS = {
    Flag.HALF_DONE: "half done",
    Flag.PAUSED_HOLD: "paused",
    Flag.REPORTED_DONE: "reported as done",
}


@register.filter
def plain(value: Any) -> str:
    if isinstance(value, dict):
        if value and value.keys() <= _COMPARISONS.keys():
            return " and ".join(f"{_COMPARISONS[key]} {plain(bound)}" for key, bound in value.items())
        return "(" + ", ".join(f"{key}: {plain(item)}" for key, item in value.items()) + ")"
    if isinstance(value, list):
        return ", ".join(map(plain, value)) or "none"
    if value is None or isinstance(value, bool):
        return "null" if value is None else str(value).lower()
    return format(value, "f") if isinstance(value, Decimal) else str(value)


@register.filter
def amount(value: Any, currency: str | None = None) -> str:
    """Format an amount as `1,250.00` or `1,250.00 USD`, never rounded. Other values stay as they are.

    In a table, give the cell and its heading the class `figure`.
    """
    text = plain(Decimal(repr(value)) if isinstance(value, float) else value)
    if not _NUMBER.fullmatch(text):
        return "" if value is None else text
    whole, _, decimals = format(Decimal(text), ",f").partition(".")
    decimals = decimals.rstrip("0").ljust(get_currency_precision(str(currency or "").upper()), "0")
    return " ".join(filter(None, [f"{whole}.{decimals}".rstrip("."), str(currency or "")]))


@register.filter
def moment(at: datetime | None, pattern: str = "j M Y, H:i") -> str:
    """Format a time in the site's zone, with the zone's name at that time, such as GMT or BST.

    Django's own `e` gives nothing in the hour that the clocks repeat, where it is needed most.
    """
    if not at:
        return ""
    local = timezone.localtime(at)
    return f"{dateformat.format(local, pattern)} {local.tzname()}"


@register.filter
def label(name: Any, labels: Mapping[str, str]) -> str:
    """Look up an id in one part of a version's `Labels`. What the version does not have stays as it is."""
    return labels.get(str(name)) or str(name or "")


@register.filter
def field_label(name: str, labels: Labels) -> str:
    return labels.of_field(name)


@register.filter
def in_labels(text: Any, labels: Labels) -> str:
    return labels.in_text(str(text or ""))


@register.filter
def by_label(values: Any, labels: Labels) -> Any:
    """Key fields' values by their labels, and format amounts. Fields that share a label keep their ids."""
    if not isinstance(values, dict):
        return values
    names = [labels.of_field(name) for name in values]
    return {
        name if names.count(words) > 1 else words: amount(value) or value if name in labels.amounts else value
        for words, (name, value) in zip(names, values.items(), strict=True)
    }


@register.filter
def without_tokens(value: Any) -> str:
    """A value as text, with the hash of each masked part left out."""
    return MASKED.sub("[masked]", plain(value))


@register.filter
def flattened(value: Any) -> list[tuple[str, str]]:
    """Flatten nested data into pairs of a dotted path and its text."""
    return list(_flatten(value, ()))


@register.simple_tag
def differences(before: Any, after: Any, labels: Labels | None = None) -> list[Line]:
    """Return each path whose text differs, with its old and new text. None means absent on that side."""
    old, new = (dict(flattened(side)) if side is not None else {} for side in (before, after))
    lines = [(path, old.get(path), new.get(path)) for path in old | new if old.get(path) != new.get(path)]
    lines = [_imported(*line[1:]) if line[0] == "imported" else line for line in lines]
    return [_labelled(line, labels) for line in lines] if labels else lines


def _labelled(line: Line, labels: Labels) -> Line:
    """Name a rule's cell by its field's label, and its action and intents by theirs."""
    path, old, new = line
    words = {"action": labels.actions, "fallback": labels.actions, "when.intent": labels.intents}.get(
        path, {}
    )
    old, new = (text and ", ".join(words.get(one, one) for one in text.split(", ")) for text in (old, new))
    return labels.of_field(path.removeprefix("when.")) if path.startswith("when.") else path, old, new


def _imported(old: str | None, new: str | None) -> Line:
    """Describe a change of an imported tool in words, because its stored hashes tell a reader nothing."""
    return "tool's definition", old and "as imported before", new and "as imported now"


@register.filter
def model_calls(data: dict[str, Any]) -> list[dict[str, Any]]:
    """Join each model call's figures with its text. An event stores them apart, since the text is masked."""
    pairs = zip(data.get("model_calls", ()), data.get("model_words", ()), strict=True)
    return [figures | {"raw": raw, "problem": problem} for figures, (raw, problem) in pairs]


@register.filter
def may_investigate(user: Any, agent_slug: str) -> bool:
    return bool(user.has_perm("agent.investigate", agent_slug))


@register.filter
def spaced(name: str) -> str:
    return str(name).replace("_", " ")


@register.filter
def outcome_words(outcome: str) -> str:
    return OUTCOMES.get(outcome, outcome)


@register.filter
def reason_words(reason: str) -> str:
    return REASONS.get(reason, reason)


@register.filter
def verdict_words(verdict: str) -> str:
    return VERDICTS.get(verdict, (verdict, ""))[0]


@register.filter
def verdict_tone(verdict: str) -> str:
    return VERDICTS.get(verdict, (verdict, ""))[1]


@register.filter
def arguments_words(pairs: list[tuple[str, str]]) -> str:
    words = ", ".join(f"{label}: {text}" for label, text in pairs)
    return without_tokens(words) or "No arguments"


@register.filter
def level_words(level: str) -> str:
    """Return a level's label. Beside an action, "none" would read as if there were no action."""
    return "no effect" if level == "none" else level


@register.filter
def status_words(row: RequestSummary) -> str:
    """Return a request's status, followed by any flag that changes its meaning, such as "half done"."""
    qualifiers = [words for flag, words in _STATUS_QUALIFIERS.items() if row.flags & flag]
    return ", ".join([spaced(row.status), *qualifiers, *["only observed"] * bool(row.observed)])


@register.filter
def with_code(message: str) -> SafeString:
    """Escape the text, and format names between backticks as code."""
    return mark_safe(re.sub(r"`([^`]+)`", r"<code>\1</code>", escape(message)))


@register.filter
def breakable(text: object) -> SafeString:
    """Escape the text, and let long names wrap at their underscores."""
    return mark_safe(escape(text).replace("_", "_<wbr>"))


def _flatten(value: Any, path: tuple[str, ...]) -> Iterator[tuple[str, str]]:
    is_cell = len(path) == 2 and path[0] == "when"
    if isinstance(value, dict) and value and not is_cell:
        for key, item in value.items():
            yield from _flatten(item, (*path, key))
    elif isinstance(value, list) and not is_cell and any(isinstance(item, dict | list) for item in value):
        for number, item in enumerate(value, 1):
            yield from _flatten(item, (*path, str(number)))
    elif path or value != {}:
        yield ".".join(path), plain(value)


@register.filter
def separator(forloop: dict[str, int], items: Sized) -> str:
    """The comma or full stop after an item of a list that ends a sentence. A list cut short gets no stop."""
    if not forloop["last"]:
        return ","
    return "." if forloop["counter"] == len(items) else ""
