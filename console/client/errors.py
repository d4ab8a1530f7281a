class InterlockError(Exception):
    """The call got no answer, so no action may run."""


class Unavailable(InterlockError):
    """Interlock could not be reached, or the response was not the gate's. The call may have arrived."""


class ApiError(InterlockError):
    """Interlock rejected the call. If `code` is `key_reused`, `request_id` is the key's first request."""

    def __init__(self, status: int, code: str, message: str, request_id: str | None = None) -> None:
        super().__init__(status, code, message, request_id)
        self.status, self.code, self.message, self.request_id = status, code, message, request_id

    def __str__(self) -> str:
        return f"{self.status} {self.code}: {self.message}"


class NotDone(Exception):
    """Raised by a guarded function that certainly had no effect. The model is shown the message."""


class NotCalled(NotDone):
    """The guard did not call a function. Its words are the guard's own, and say nothing about any state."""
