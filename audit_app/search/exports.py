"""Streaming lists as CSV or JSON Lines. Pass the rows lazily, so that a long list is never all in memory."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from decimal import Decimal
from itertools import chain
from typing import Any

import simplejson
from django.http import Http404, StreamingHttpResponse
from django.utils import timezone
from django.utils.http import content_disposition_header
from more_itertools import chunked

Rows = Iterable[Sequence[Any]]

_ROWS_AT_ONCE = 200


def export(name: str, ending: str, columns: Sequence[str], rows: Rows) -> StreamingHttpResponse:
    """Return a download called `name.ending`. Raises `Http404` unless the ending is `csv` or `jsonl`."""
    formats = {"csv": (csv_lines, "text/csv"), "jsonl": (json_lines, "application/x-ndjson")}
    if ending not in formats:
        raise Http404
    write, content_type = formats[ending]
    batches = chunked(write(columns, rows), _ROWS_AT_ONCE)
    chunks = ("".join(lines).encode(errors="replace") for lines in batches)
    return download(f"{name}.{ending}", f"{content_type}; charset=utf-8", chunks)


def download(file_name: str, content_type: str, chunks: Iterable[bytes]) -> StreamingHttpResponse:
    headers = {"Content-Disposition": content_disposition_header(True, file_name)}
    return StreamingHttpResponse(chunks, content_type=content_type, headers=headers)


def csv_lines(columns: Sequence[str], rows: Rows) -> Iterator[str]:
    """Yield CSV. Text is always quoted, so that a spreadsheet that splits at semicolons keeps it whole."""
    yield "\ufeff"  # Without this mark, Excel does not read UTF-8.
    for row in chain([columns], rows):
        line = io.StringIO()
        csv.writer(line, quoting=csv.QUOTE_NONNUMERIC).writerow(map(_cell, row))
        yield line.getvalue()


def json_lines(columns: Sequence[str], rows: Rows) -> Iterator[str]:
    for row in rows:
        yield _json(dict(zip(columns, row, strict=True))) + "\n"


def _cell(value: Any) -> Any:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float | Decimal):
        return value
    text = (_json(value) if isinstance(value, dict | list | tuple) else _text(value)).replace("\0", "\ufffd")
    return f"'{text}" if _is_formula(text) else text


def _is_formula(text: str) -> bool:
    for character in text:
        if character in "\t\r\n" or unicodedata.normalize("NFKC", character)[0] in "=+-@":
            return True
        if unicodedata.category(character) not in ("Zs", "Zl", "Zp", "Cc", "Cf"):
            return False
    return False


def _text(value: Any) -> str:
    if isinstance(value, datetime):
        return timezone.localtime(value).isoformat()
    return "" if value is None else str(value)


def _json(value: Any) -> str:
    """Encode as JSON, escaping three characters that some readers treat as line ends."""
    text = simplejson.dumps(value, ensure_ascii=False, default=_text)
    return re.sub("[\x85\u2028\u2029]", lambda found: f"\\u{ord(found[0]):04x}", text)
