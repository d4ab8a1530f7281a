"""Reading the audit trail's lists as their users do."""

import csv
import io
import json
from decimal import Decimal


def listed(client, **filters):
    return ids_on(client.get("/audit/", filters))


def ids_on(response):
    return [str(row.pk) for row in response.context["page"].rows]


def ids_of(*answers):
    """Newest first, of answers that are given oldest first."""
    return [answer["request_id"] for answer in reversed(answers)]


def exported(client, path, **filters):
    response = client.get(path, filters or None)
    assert response.streaming, response.status_code
    text = response.getvalue().decode("utf-8-sig")
    if ".csv" in path:
        return list(csv.DictReader(io.StringIO(text, newline="")))
    return [json.loads(line, parse_float=Decimal) for line in text.splitlines()]
