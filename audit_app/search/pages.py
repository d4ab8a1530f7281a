"""Paging through lists without counting them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.db.models import Q, QuerySet

PAGE_SIZE = 50
PAGE_NUMBER = forms.IntegerField(min_value=1, max_value=10**6, required=False)


@dataclass(frozen=True)
class CursorPage:
    """A page that continues from a row, so that a late page costs no more than the first.

    `newer` and `older` are the keys of the rows that the neighbouring pages continue from. `lost` means that
    the row named in the query was not found.
    """

    rows: list[Any]
    newer: Any = None
    older: Any = None
    lost: bool = False


@dataclass(frozen=True)
class NumberedPage:
    """A page chosen by `?page=`. Unlike Django's `Paginator`, it never counts the whole list."""

    rows: list[Any]
    number: int
    has_next: bool

    @classmethod
    def of(cls, rows: QuerySet[Any], query: Mapping[str, Any]) -> "NumberedPage":
        try:
            number = PAGE_NUMBER.clean(query.get("page")) or 1
        except ValidationError:
            number = 1
        start = (number - 1) * PAGE_SIZE
        found = list(rows[start : start + PAGE_SIZE + 1])
        return cls(found[:PAGE_SIZE], number, len(found) > PAGE_SIZE)


def page_of(
    rows: QuerySet[Any],
    query: Mapping[str, Any],
    *,
    among: QuerySet[Any],
    by: str,
    keep: Callable[[Any], bool] | None = None,
) -> CursorPage:
    """Return the page that `?newer=` or `?older=` names, ordered by the column `by`, newest first.

    The row to continue from may no longer match `rows`, so it is looked up in `among`. `keep` is a
    further filter, for what the database cannot test.
    """
    back = bool(query.get("newer"))
    key = query.get("newer") or query.get("older")
    start = _find(among, key, by) if key else None
    back = back and start is not None
    if start:
        beyond = "gt" if back else "lt"
        rows = rows.filter(**{f"{by}__{beyond}e": start[0]})
        rows = rows.filter(Q(**{f"{by}__{beyond}": start[0]}) | Q(**{f"pk__{beyond}": start[1]}))
    rows = rows.order_by(*((by, "pk") if back else (f"-{by}", "-pk")))
    found = list(islice(filter(keep, rows.iterator(200)), PAGE_SIZE + 1) if keep else rows[: PAGE_SIZE + 1])
    more, found = len(found) > PAGE_SIZE, found[:PAGE_SIZE]
    first, last = (found[0].pk, found[-1].pk) if found else (key, key)
    if back:
        return CursorPage(found[::-1], last if more else None, first)
    return CursorPage(found, first if start else None, last if more else None, lost=bool(key) and not start)


def _find(rows: QuerySet[Any], key: str, by: str) -> tuple[Any, Any] | None:
    try:
        row = rows.filter(pk=key).first()
    except (ValueError, ValidationError):
        return None
    return (getattr(row, by), row.pk) if row else None
