from . import incidents, seals
from .events import Event
from .index import RequestSummary, Selected, Selection
