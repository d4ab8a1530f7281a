"""Reads and writes rulebook files, choosing the format by the file's extension. It needs no Django."""

from .exchange import WORKBOOK_STARTS, Exported, Imported, Question, Source, Unclear, refusal, with_mark
from .registry import FORMATS, Loaded, ending_of, read, write
from .text import encodings_for
