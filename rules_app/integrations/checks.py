"""What the Test buttons report. A result never quotes the other side's words, which may repeat a secret."""

from typing import NamedTuple

from django.contrib import messages
from django.http import HttpRequest

UNREADABLE_SECRET = "its secret was encrypted under another secret key. Enter it again"

_MEANINGS = {
    400: "it did not understand the request",
    401: "it wants a credential that it accepts",
    403: "it does not allow this request",
    404: "it has nothing at this address",
    405: "it does not take this kind of request at this address",
    410: "this address is no longer in use",
    429: "it is getting too many requests",
}


class Check(NamedTuple):
    """The result of a test. `worked` is None if nothing failed, but the test could not show everything."""

    worked: bool | None
    words: str

    def show(self, request: HttpRequest) -> None:
        level = {True: messages.SUCCESS, None: messages.WARNING, False: messages.ERROR}[self.worked]
        messages.add_message(request, level, self.words)


def answered(status: int) -> str:
    """An HTTP status and what it means, worded to follow the server's name."""
    meaning = _MEANINGS.get(status, "")
    if 300 <= status < 400:
        meaning = "it redirects to another address, and Interlock follows no redirect"
    elif status >= 500:
        meaning = "it has a fault of its own"
    return f"answered {status}" + f": {meaning}" * bool(meaning)
