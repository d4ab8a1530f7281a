"""The exception that a service raises to refuse a change, and the ways a page shows it."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.contrib import messages
from django.forms import BaseForm
from django.http import HttpRequest


class Refused(Exception):
    """A service refused, and changed nothing.

    The message tells a person why, and `details` lists the particulars.
    """

    def __init__(self, message: str, details: tuple[str, ...] = ()) -> None:
        super().__init__(message)
        self.details = details

    @property
    def lines(self) -> list[str]:
        """The message, followed by at most 20 details."""
        shown = list(self.details[:20])
        more = len(self.details) - len(shown)
        return [str(self), *shown, *[f"and {more} more"] * bool(more)]


def refuse_if_invalid(form: BaseForm) -> None:
    """Raise the form's errors as one `Refused`, for pages that do not show the form again."""
    if not form.is_valid():
        raise Refused(
            "; ".join(
                f"{form[key].label}: {' '.join(map(str, errors))}" for key, errors in form.errors.items()
            )
        )


@contextmanager
def shown_on(form: BaseForm) -> Iterator[None]:
    """Catch a `Refused`, and add it to the form's errors."""
    try:
        yield
    except Refused as refusal:
        for line in refusal.lines:
            form.add_error(None, line)


@contextmanager
def flashed(request: HttpRequest) -> Iterator[None]:
    """Catch a `Refused`, and show it as a flash message on the next page."""
    try:
        yield
    except Refused as refusal:
        messages.error(request, "\n".join(refusal.lines))
