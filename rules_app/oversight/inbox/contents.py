"""What one person's inbox holds: counts from a single query, and the first few items of each kind."""

from collections.abc import Hashable, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cached_property, lru_cache, reduce
from typing import Any

from django.core.paginator import Page, Paginator
from django.db import connection
from django.db.models import Count, DateTimeField, Expression, Value
from django.utils import timezone

from rules_app.errors import Refused
from rules_app.models import Agent

from .items import KINDS, Item, Kind, Rows
from .queue import Now

FIRST_FEW = 3


@dataclass(frozen=True)
class Section:
    """The items of one kind. `listed` has those of one page, each with its row's id and its agent."""

    kind: Kind
    page: Page[Any]

    @property
    def count(self) -> int:
        return self.page.paginator.count

    @cached_property
    def listed(self) -> list[tuple[Any, Agent, Item]]:
        steps = self.kind.agent.split("__")
        return [(row.pk, reduce(getattr, steps, row), self.kind.item(row)) for row in self.page]


class Contents:
    """What waits for `user`. A method that takes an `agent` covers all of their agents if it is None."""

    def __init__(self, user: Any) -> None:
        self._user = user

    @classmethod
    def of(cls, request: Any) -> "Contents":
        """The contents for a page, which are counted once however many parts of it ask."""
        if not hasattr(request, "inbox"):
            request.inbox = cls(request.user)
        return request.inbox  # type: ignore[no-any-return]

    @cached_property
    def kinds(self) -> list[Kind]:
        """The kinds that this person's roles can bring them."""
        user = self._user
        return [kind for kind in KINDS if user.is_superuser or user.agents_with(kind.permission)]

    def count(self, agent: Agent | None = None, kind: Kind | None = None) -> int:
        return sum(
            count
            for key, agent_id, count in self._counts
            if (agent is None or agent.pk == agent_id) and (kind is None or kind.key == key)
        )

    def sections(self, agent: Agent | None = None, *, but: Kind | None = None) -> list[Section]:
        waiting = (kind for kind in self.kinds if kind != but and self.count(agent, kind))
        return [self.section(kind, agent, FIRST_FEW) for kind in waiting]

    def section(self, kind: Kind, agent: Agent | None, size: int, number: str | None = None) -> Section:
        rows = _rows(kind, self._user, timezone.now()).select_related(kind.agent)
        pages = Paginator(rows.filter(**{kind.agent: agent}) if agent else rows, size)
        pages.count = self.count(agent, kind)
        return Section(kind, pages.get_page(number))

    def kind_named(self, key: str | None, *, but: Kind | None = None) -> Kind | None:
        return next((kind for kind in self.kinds if kind.key == key and kind != but), None)

    def dismiss(self, key: str, row_id: str) -> None:
        """Take an item out of this person's inbox. Everyone else still sees it."""
        kind = self.kind_named(key)
        if kind is None or not kind.dismissible:
            raise Refused("That cannot be dismissed. It leaves your inbox once it has been dealt with.")
        for row in _rows(kind, self._user, timezone.now()):
            if str(row.pk) == row_id:
                row.dismissed_by.add(self._user)

    @cached_property
    def _counts(self) -> list[tuple[str, int, int]]:
        if not self.kinds:
            return []
        user = copy(self._user)  # The cache keeps it, and a request's lazy user would keep the request.
        columns = [getattr(user, field.attname) for field in user._meta.concrete_fields]
        scopes = [
            (kind, user.is_superuser or tuple(user.agents_with(kind.permission))) for kind in self.kinds
        ]
        sql, params = _counting(user, tuple(self.kinds), (*columns, *scopes))
        now = connection.ops.adapt_datetimefield_value(timezone.now())
        with connection.cursor() as cursor:
            cursor.execute(sql, [now if isinstance(param, _Now) else param for param in params])
            return list(cursor.fetchall())


def _rows(kind: Kind, user: Any, now: Now) -> Rows:
    rows = kind.rows(user, now)
    if not user.is_superuser:
        rows = rows.filter(**{f"{kind.agent}__slug__in": user.agents_with(kind.permission)})
    return rows.exclude(dismissed_by=user) if kind.dismissible else rows


class _Now(Expression):
    """Stays among a query's parameters, to be replaced by the time whenever the query runs."""

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, Any]:
        return "%s", [self]


@lru_cache(maxsize=256)
def _counting(user: Any, kinds: tuple[Kind, ...], state: Hashable) -> tuple[str, Sequence[Any]]:
    """The SQL of the counts, which every page runs. Building it takes several times as long as running it.

    `state` is all that the SQL may depend on: the user's columns and roles.
    """
    now = _Now(DateTimeField())
    first, *others = (
        _rows(kind, user, now).order_by().values_list(Value(kind.key), kind.agent).annotate(Count("pk"))
        for kind in kinds
    )
    sql, params = first.union(*others, all=True).query.sql_with_params()
    return sql, params
