"""Each person's saved searches of the list of requests."""

import json

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import QuerySet
from django.http import QueryDict

from audit_app.models.index import SavedSearch
from audit_app.recording.masks import without_personal_values

MOST_SAVED, LONGEST_NAME = 50, 80


def searches_of(owner: str) -> QuerySet[SavedSearch]:
    return SavedSearch.objects.filter(owner=owner).order_by("name")


@transaction.atomic
def save_search(*, owner: str, name: str, query: str) -> None:
    """Save a query that is safe for a URL, in place of any other of that name."""
    name = " ".join(name.split())
    if not 0 < len(name) <= LONGEST_NAME or "\0" in name:
        raise ValidationError(f"Give the search a name of at most {LONGEST_NAME} characters.")
    name, filters = without_personal_values(name), QueryDict(query)
    if searches_of(owner).exclude(name=name).count() >= MOST_SAVED:
        raise ValidationError(f"You have {MOST_SAVED} saved searches, which is the most. Forget one first.")
    values = {"agent": filters.get("agent", ""), "filters": json.dumps(dict(filters.lists()))}
    SavedSearch.objects.update_or_create(owner=owner, name=name, defaults=values)


def forget_search(*, owner: str, name: str) -> None:
    searches_of(owner).filter(name=name.replace("\0", "")).delete()
