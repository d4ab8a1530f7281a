"""Selecting and filtering an inbox's referrals, which are the requests that were held for staff."""

from datetime import datetime
from typing import Any

from django import forms
from django.db.models import Expression, Q, QuerySet
from django.utils import timezone

from rules_app.models.approvals import Referral

from .people import requester_keys

Referrals = QuerySet[Referral]
# The time, or an expression that stands for it.
Now = datetime | Expression

VIEWS = {"": "For you", "waiting": "All waiting", "ignored": "Ignored", "closed": "Closed"}
_ORDERS = {"": "since", "newest": "-since", "expiring": "request__expires_at"}


def referrals_for(user: Any) -> Referrals:
    return Referral.objects.filter(agent__slug__in=user.agents_with("agent.approve"))


def waiting(referrals: Referrals, now: Now | None = None) -> Referrals:
    """The referrals that still wait. Overdue ones are left out, even if no job has expired them yet."""
    return referrals.filter(waiting=True, request__expires_at__gt=now or timezone.now())


def for_person(referrals: Referrals, user: Any, now: Now | None = None) -> Referrals:
    """The referrals that this user could decide now, and has not ignored."""
    referrals = waiting(referrals, now).exclude(ignored__user=user).exclude(verdicts__user=user)
    for key in requester_keys(user):
        referrals = referrals.exclude(requesters__contains=key)
    return referrals


class Filters(forms.Form):
    """The inbox's filters. The menus list what waiting requests have; any other value just finds nothing."""

    show = forms.ChoiceField(choices=VIEWS, required=False, widget=forms.HiddenInput)
    action = forms.CharField(max_length=100, required=False, widget=forms.Select)
    rule = forms.CharField(max_length=100, required=False, widget=forms.Select)
    order = forms.ChoiceField(
        choices={"": "Oldest first", "newest": "Newest first", "expiring": "Expiring first"}, required=False
    )

    def value(self, name: str) -> str:
        """A filter's value, or "" if it is not valid."""
        self.is_valid()
        return str(self.cleaned_data.get(name, ""))

    def apply(self, referrals: Referrals, user: Any) -> Referrals:
        show, order = self.value("show"), _ORDERS[self.value("order")]
        if show == "closed":
            referrals, order = referrals.filter(waiting=False), "-since"
        elif show == "ignored":
            referrals = waiting(referrals).filter(ignored__user=user)
        else:
            referrals = waiting(referrals) if show else for_person(referrals, user)
        chosen = {name: value for name in ("action", "rule") if (value := self.value(name))}
        return referrals.filter(**chosen).order_by(order, "pk")

    def around(self, referral: Referral, among: Referrals, user: Any) -> tuple[Referrals, Referrals]:
        """The waiting referrals before and after this one, nearest first. If it is not listed, all follow."""
        listed = among.none() if self.value("show") == "closed" else self.apply(among, user)
        order = _ORDERS[self.value("order")]
        column, beyond = (order[1:], "lt") if order.startswith("-") else (order, "gt")
        here = listed.filter(pk=referral.pk).values_list(column, flat=True).first()
        if here is None:
            return among.none(), listed
        later = Q(**{f"{column}__{beyond}": here}) | Q(**{column: here}, pk__gt=referral.pk)
        return listed.exclude(later).exclude(pk=referral.pk).reverse(), listed.filter(later)

    def offer(self, name: str, labels: dict[str, str]) -> None:
        current = {value: value} if (value := self.value(name)) else {}
        self.fields[name].widget.choices = [("", "Any"), *sorted((current | labels).items())]
