"""Bad values in every parameter and field that a view reads, which is found by watching it read."""

import traceback
from contextlib import contextmanager
from functools import partial
from itertools import product
from random import Random
from urllib.parse import urlencode, urlsplit

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile, UploadedFile
from django.db import transaction
from django.http import QueryDict
from django.urls import resolve

from tests.console.test_who_may_do_what import ARGUMENTS, ROUTES
from tests.effort import TIMES
from tests.fuzzing.story import Story

JUNK = [
    "a\x00b",
    "",
    "-1",
    "0",
    "9" * 10,
    "9" * 30,
    "9" * 5000,
    "1e999999",
    "nan",
    "²",
    "x",
    "é" * 300,
    "[]",
    "null",
]
JUNK += ['{"a": "\\ud800"}', '"\\u0000"', "0001-01-01T00:00+14:00", "9999-12-31", "//[", "a\r\nb", "[" * 3000]
# Whatever is done to these, they still name the test's own server.
ADDRESSES = ("base_url", "url", "origin")


def files_in(values):
    flat = [one for value in values for one in (value if isinstance(value, list) else [value])]
    return [one for one in flat if isinstance(one, UploadedFile)]


class Fuzzer:
    def __init__(self, monkeypatch, address=None):
        self.monkeypatch, self.address, self.faults, self.found = monkeypatch, address, {}, set()

    @contextmanager
    def keys_read(self):
        keys = set()

        def watched(method):
            return lambda given, key, *more, **named: keys.add(key) or method(given, key, *more, **named)

        with self.monkeypatch.context() as patch:
            for name in ("__getitem__", "__contains__", "getlist"):
                patch.setattr(QueryDict, name, watched(getattr(QueryDict, name)), raising=False)
            yield keys
        keys.discard("csrfmiddlewaretoken")

    def attempt(self, what, send):
        """What is stored may break the page that shows it, so redirects are followed."""
        with transaction.atomic():
            try:
                response = send()
                assert response.status_code < 500
                response.getvalue()
            except Exception as error:
                frames = reversed(traceback.extract_tb(error.__traceback__))
                ours = next(one for one in frames if "/lib/python" not in one.filename)
                self.faults.setdefault(f"{ours.filename}:{ours.lineno} {error!r:.60}", f"{what!a:.200}")
            transaction.set_rollback(True)

    def vary(self, route, data, send):
        """Of each key with each bad value, a few. A run that is long enough tries them all."""
        with self.keys_read() as keys:
            self.attempt(route, lambda: send(data, follow=False))
        self.found |= {(route, key) for key in keys}
        pairs = list(product(sorted(keys | data.keys()), JUNK))
        for key, junk in Random(route).sample(pairs, min(2 * TIMES, len(pairs))):
            if key in ADDRESSES:
                junk = f"{self.address}/{junk}"
            elif files_in([data.get(key)]):
                junk = SimpleUploadedFile(f"{junk}.json", junk.encode())
            self.attempt((route, key, junk), partial(send, data | {key: junk}, follow=True))

    def posting(self, client, url, data):
        def send(values, follow):
            cookies = {name: morsel.value for name, morsel in client.cookies.items()}
            try:
                return client.post(url, values, follow=follow)
            finally:
                client.cookies.clear()
                client.cookies.load(cookies)
                for file in files_in(data.values()):
                    file.seek(0)

        self.vary("+" + resolve(url).url_name, data, send)

    def getting(self, client, url):
        route = resolve(urlsplit(url).path).url_name
        self.vary(route, {}, lambda values, follow: client.get(f"{url}?{urlencode(values)}"))


@pytest.mark.sweep
@pytest.mark.generated
def test_no_bad_value_in_a_form_query_or_path_is_a_server_error(db, shop_server, model, monkeypatch):
    fuzzer = Fuzzer(monkeypatch, shop_server.url)
    story = Story(shop_server, model, fuzzer.posting).tell()
    told = {f"+{route}" for route, _ in story.answers}
    story.ids |= {"section": "fields", "message_id": 1, "proposal_id": 1}
    for route, allowed in ROUTES.items():
        name = route.lstrip("+")
        if route.startswith("+") and route not in told and "key" not in allowed:
            fuzzer.posting(story.client, story.url(name), {})
        elif route == name:
            fuzzer.getting(story.client, story.urls(route)[0])
        for key in ARGUMENTS[name]:
            if isinstance(story.ids[key], int):
                send, url = (
                    story.client.get if route == name else story.client.post,
                    story.url(name, **{key: 10**30}),
                )
                fuzzer.attempt(url, partial(send, url))
    assert not fuzzer.faults, "\n".join(map(" ".join, fuzzer.faults.items()))
    assert fuzzer.found >= {
        ("audit", "since"),
        ("+entry", "name"),
        ("replay", "version"),
        ("+pause", "reason"),
    }


def test_nor_is_what_a_stranger_sends(db, client, monkeypatch):
    fuzzer = Fuzzer(monkeypatch)
    for junk in JUNK:
        data = {"username": junk, "password": "wrong", "next": junk}
        fuzzer.attempt(junk, partial(client.post, "/sign-in/", data))
        headers = {"HX-Request": "true", "HX-Current-URL": junk}
        fuzzer.attempt(junk, partial(client.get, "/", headers=headers))
    assert not fuzzer.faults
