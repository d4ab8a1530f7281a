from . import incidents, seals  # noqa: F401
from .events import Event
from .index import RequestSummary, Selected, Selection

__all__ = ["Event", "RequestSummary", "Selected", "Selection"]
