"""A refund desk shop that can be made to misbehave on writes."""

import threading


class Writes:
    """Takes over a shop's writes. Each gets the next of `script`, and then the shop's own answer.

    A number is a status to answer with after applying the write. `hang` applies it and never answers.
    """

    def __init__(self, shop, *script):
        self.shop, self.script = shop, list(script)
        self.released = threading.Event()
        self._answer, shop.answer = shop.answer, self.answer

    @property
    def seen(self):
        return [request for request in self.shop.requests if request.method != "GET"]

    def answer(self, request):
        manner = self.script.pop(0) if self.script and request.method != "GET" else None
        answer = self._answer(request)
        if manner == "hang":
            self.released.wait(120)
        if manner == "reset":
            raise ConnectionResetError
        if not isinstance(manner, int):
            return answer
        return manner, answer[1] if manner < 300 else {"error": "scripted"}
