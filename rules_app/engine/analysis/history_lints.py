"""Expressions that read `history` with no limit in time of their own."""

from collections.abc import Iterator

from ..compile.catalog import Catalog
from ..compile.lookback import days_read
from ..problems import quote
from .findings import Finding

_LIMIT = 'add a test such as `now - h.at < duration("720h")`'


def history_findings(catalog: Catalog) -> Iterator[Finding]:
    days = catalog.settings.history_days
    for source, one in {one.source: one for one in catalog.history_readers if days_read(one) is None}.items():
        subject = next((name for name, own in catalog.expressions.items() if own is one), None)
        who = f"The field {subject}" if subject else f"The expression {quote(source)}"
        if not catalog.leaves_time_to_setting(one):
            message = f"{who} has no fixed limit in time, so it reads all of a customer's past actions."
            advice = f"They are then kept whatever the retention. If only recent ones count, {_LIMIT}."
            yield Finding("history_window", "note", message, advice, subject=subject)
        elif catalog.history_days > days:
            message = f"{who} counts on {days} days of history, but another expression reads further back."
            advice = f"Raise the days of history, or {_LIMIT}."
            yield Finding("history_window", "error", message, advice, subject=subject)
        else:
            message = f"{who} does not see actions that are more than {days} days old."
            advice = (
                "If they count too, as for “once per order”, set the days of history back to 31, the default."
            )
            yield Finding("history_window", "note", message, advice, subject=subject)
