"""How a service says no, and how a page shows that."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.contrib import messages
from django.forms import BaseForm
from django.http import HttpRequest


class Refused(Exception):
    """Nothing was changed. The message tells a person why, and `details` lists the particulars."""

    def __init__(self, message: str, details: tuple[str, ...] = ()) -> None:
        super().__init__(message)
        self.details = details

    @property
    def lines(self) -> list[str]:
        shown = list(self.details[:20])
        more = len(self.details) - len(shown)
        return [str(self), *shown, *[f"and {more} more"] * bool(more)]


def refuse_if_invalid(form: BaseForm) -> None:
    """For a fragment that has one line, not the form itself, in which to say what is wrong."""
    if not form.is_valid():
        raise Refused(
            "; ".join(
                f"{form[key].label}: {' '.join(map(str, errors))}" for key, errors in form.errors.items()
            )
        )


@contextmanager
def shown_on(form: BaseForm) -> Iterator[None]:
    try:
        yield
    except Refused as refusal:
        for line in refusal.lines:
            form.add_error(None, line)


@contextmanager
def flashed(request: HttpRequest) -> Iterator[None]:
    try:
        yield
    except Refused as refusal:
        messages.error(request, "\n".join(refusal.lines))
