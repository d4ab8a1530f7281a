"""Markup, formulas and control characters in all that people fill, and then every page and export."""

import csv
import io
import json
import logging
import re
from collections import Counter, defaultdict
from email import message_from_bytes, policy
from urllib.parse import urljoin, urlsplit
from xml.etree import ElementTree

import openpyxl
import pytest
import yaml
from django.core import mail
from django.urls import resolve
from prometheus_client.parser import text_string_to_metric_families

from console.operations.logs import Json, Plain
from tests.console.test_who_may_do_what import ROUTES
from tests.fuzzing.markup import Page
from tests.fuzzing.story import MARKUP, Story

HIDDEN = re.compile("[\u202e\u200b\x1b]")
# Where some of it must turn up. The rest must turn up somewhere.
EXPECTED = {
    "inbox-request": "entity lookup transcript customer action rulename",
    "review": "comment sentback note changed typedrules pasted",
    "audit-request": "message phrased entity context result resultkey verdict settled reply",
    "incident-report": "incident cause incidentnote",
    "export-requests": "conversation customer rule",
    "export-changes": "user",
    "bundle": "message verdict",
    "download": "book cell content",
    "metrics": "provider",
    "api-events": "entity",
    "email": "agent action",
}


def of_page(content):
    page = Page(content.decode())
    for tag, given in page.elements:
        assert tag != "x-evil" and "evil" not in given
        assert not HIDDEN.search(given.get("title", "") + given.get("data-confirm", ""))
        assert not any(name.startswith("on") for name in given)
    assert not HIDDEN.search(page.shown)
    return page.shown + page.typed


def of_csv(content):
    rows = list(csv.reader(io.StringIO(content.decode("utf-8-sig"), newline=""), strict=True))
    assert len({len(row) for row in rows}) == 1
    assert not [cell for row in rows for cell in row if cell.startswith("=")]
    return " ".join(cell for row in rows for cell in row)


def of_workbook(content):
    cells = [cell for sheet in openpyxl.load_workbook(io.BytesIO(content)) for row in sheet for cell in row]
    assert not [cell for cell in cells if cell.data_type == "f"]
    return " ".join(str(cell.value) for cell in cells)


def of_xml(content):
    root = ElementTree.fromstring(content)
    assert not [one for one in root.iter() if "evil" in one.tag or "evil" in one.attrib]
    return " ".join(root.itertext())


def of_lines(content):
    return strings_in([json.loads(line) for line in content.splitlines()])


def of_plain(content):
    if content.startswith(b"# HELP"):
        families = text_string_to_metric_families(content.decode())
        return strings_in([sample.labels for family in families for sample in family.samples])
    assert b"zq" not in content
    return ""


def strings_in(data):
    if isinstance(data, dict | list):
        return " ".join(map(strings_in, [*data, *data.values()] if isinstance(data, dict) else data))
    return str(data)


READERS = {
    "text/html": of_page,
    "text/csv": of_csv,
    "text/plain": of_plain,
    "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet": of_workbook,
    "application/xml": of_xml,
    "application/yaml": lambda content: strings_in(yaml.safe_load(content)),
    "application/json": lambda content: strings_in(json.loads(content)),
    "application/vnd.oai.openapi+json": of_plain,
    "application/x-ndjson": of_lines,
    "application/jsonl": of_lines,
    "application/x-pem-file": of_plain,
    "image/jpeg": of_plain,
}


def walk(story):
    """Every route that can be got, whole and as a fragment, and a few of each kind of link from there."""
    waiting, followed = [], Counter()
    for route, allowed in ROUTES.items():
        if allowed and not route.startswith("+"):
            key = story.reader if "read key" in allowed else story.gate.key
            key = story.pusher if "draft key" in allowed else key
            for url in story.urls(route):
                response = story.client.get(url, headers={"Authorization": f"Bearer {key}"})
                assert response.status_code in (200, 302), url
                waiting.append((url, response))
            waiting.append((url, story.client.get(url, headers={"HX-Request": "true"})))
    known = {url for url, _ in waiting}
    for url, response in waiting:
        yield resolve(urlsplit(url).path).url_name, response
        if not response["Content-Type"].startswith("text/html"):
            continue
        for link in Page(response.text).links:
            parts = urlsplit(link := urljoin(url, link).partition("#")[0])
            if link in known or parts.scheme or parts.path.startswith("/static/"):
                continue
            known.add(link)
            kind = (resolve(parts.path).url_name, bool(parts.query))
            followed[kind] += 1
            if followed[kind] <= (30 if kind == ("audit-request", False) else 2):
                waiting.append((link, story.client.get(link)))


@pytest.mark.sweep
def test_it_stays_text_in_every_page_export_email_log_line_and_prompt(
    db, shop_server, model, settings, caplog
):
    settings.EMAIL_HOST = "127.0.0.1"  # Tests keep their mail in memory.
    caplog.set_level(logging.INFO, "interlock.access")
    story, seen = Story(shop_server, model).tell(), defaultdict(str)
    for route, response in [*walk(story), *story.answers]:
        assert "Evil" not in response and not HIDDEN.search(str(response.headers)), route
        assert re.search("default-src '(self|none)'", response["Content-Security-Policy"]), route
        if content := response.getvalue():
            try:
                seen[route] += READERS[response["Content-Type"].partition(";")[0]](content)
            except AssertionError as error:
                raise AssertionError(f"in {route}") from error
    for sent in mail.outbox:
        message = message_from_bytes(sent.message().as_bytes(), policy=policy.default)
        seen["email"] += message["Subject"] + message.get_content()
        assert (message.get_content_type(), message["Evil"]) == ("text/plain", None)
    assert not HIDDEN.search(seen["email"])

    def labels_in(text):
        return set(re.findall(rf"(?:{re.escape(MARKUP[-15:])})zq(\w+?)zq", text))

    assert story.labels - labels_in("".join(seen.values())) == set()
    assert {route: set(labels.split()) - labels_in(seen[route]) for route, labels in EXPECTED.items()} == {
        route: set() for route in EXPECTED
    }
    assert "[U+202E][U+200B][U+001B]" in seen["inbox-request"]
    log = "".join(formatter.format(record) for record in caplog.records for formatter in (Plain(), Json()))
    assert "/agents/<slug:slug>/" in log and "zq" not in log
    asked = [one for request in model.requests for one in request.body["messages"] if one["role"] == "user"]
    assert "zqmessagezq" in str(asked) and not [one for one in asked if "<x-evil" in one["content"]]
