class InterlockError(Exception):
    """The call has no answer, so nothing may run."""


class Unavailable(InterlockError):
    """The console could not be reached, or gave no answer of its own. The call may have arrived."""


class ApiError(InterlockError):
    """The console turned the call down. With `key_reused`, `request_id` is that of the key's first call."""

    def __init__(self, status: int, code: str, message: str, request_id: str | None = None) -> None:
        super().__init__(status, code, message, request_id)
        self.status, self.code, self.message, self.request_id = status, code, message, request_id

    def __str__(self) -> str:
        return f"{self.status} {self.code}: {self.message}"


class NotDone(Exception):
    """A guarded function raises this to say that it surely had no effect. The model reads its words."""
