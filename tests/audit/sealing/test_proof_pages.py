import re
from uuid import uuid4

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from audit_app.models.seals import Verification
from audit_app.sealing import verification
from audit_app.sealing.batches import seal_events
from audit_app.sealing.bundles import Bundle
from audit_app.sealing.files import read_keys
from tests.agents import person, signed_in, words
from tests.audit.sealing.trails import cut_off_after, step, tamper


@pytest.fixture
def root(db):
    return signed_in(person("root", is_superuser=True))


@pytest.fixture
def viewer(desk):
    return signed_in(person("vi", desk, "viewer"))


@pytest.fixture
def asked(monkeypatch):
    ids = []
    monkeypatch.setattr(verification, "on_asked", [ids.append])
    return ids


def download(client, route, **query):
    response = client.get(reverse(route), query)
    assert response["Content-Disposition"].startswith("attachment")
    return response.getvalue().decode()


def test_verifying_is_left_to_a_job_whose_result_the_page_shows(sealed, root, asked):
    assert "has not been verified yet" in (page := words(root.get(reverse("proof"))))
    assert "9 events in 3 batches" in page
    assert "is under way" in words(root.post(reverse("verify"), follow=True))
    for _ in range(2):
        verification.verify_as_asked(str(*asked))
    assert "was intact" in (page := words(root.get(reverse("proof"))))
    assert ("under way" in page, Verification.objects.count()) == (False, 1)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_uploaded_checkpoint_shows_a_cut(sealed, root, asked, encoding):
    file = SimpleUploadedFile("kept.json", download(root, "checkpoint").encode(encoding))
    cut_off_after(2)
    root.post(reverse("verify"), {"checkpoint": file})
    verification.verify_as_asked(str(*asked))
    assert "Batch 3 was cut off since the checkpoint" in words(root.get(reverse("proof")))


@pytest.mark.parametrize(
    "content", [b"", b"\xff\x00\xfe", b"{}", b'{"\\ud800": "\\u0000"}', b"[" * 200_000], ids=len
)
def test_an_upload_that_is_no_checkpoint_verifies_nothing(root, content):
    response = root.post(reverse("verify"), {"checkpoint": SimpleUploadedFile("kept.json", content)})
    assert (response.status_code, Verification.objects.count()) == (400, 0)
    assert ("is not a checkpoint" if content else "is empty") in words(response)


def test_only_site_administrators_verify_or_see_what_was_found(sealed, viewer, root):
    tamper(f"UPDATE audit_app_event SET content = '{{}}' WHERE id = {sealed[2].pk}")
    assert viewer.post(reverse("verify")).status_code == 403
    verification.verify_on_schedule("")
    theirs, ours = (words(client.get(reverse("proof"))) for client in (root, viewer))
    assert "tampered with" in ours
    assert (str(sealed[2].request_id) in theirs, str(sealed[2].request_id) in ours) == (True, False)


def test_a_bundle_has_only_the_agents_that_its_reader_may_view(sealed, viewer, root):
    keys, mine, other = read_keys(download(viewer, "public-key")), sealed[0].request_id, sealed[2].request_id
    for client, query, whole in [(viewer, {}, False), (viewer, {"request": [mine]}, False), (root, {}, True)]:
        bundle = Bundle((text := download(client, "bundle", **query)).splitlines(), keys)
        assert (list(bundle.findings()), bundle.is_whole) == ([], whole)
        assert (str(mine) in text, str(other) in text) == (True, whole)
    assert '"type":"event"' not in download(signed_in(person("outsider")), "bundle")
    assert viewer.get(reverse("bundle"), {"agent": "other"}).status_code == 400
    for hidden in (other, uuid4()):
        assert viewer.get(reverse("bundle"), {"request": [mine, hidden]}).status_code == 404
        assert viewer.get(reverse("request-seal", args=[hidden])).status_code == 404


@pytest.mark.parametrize(
    "query",
    [
        "request=7",
        "request=",
        "agent=%00",
        "since=soon",
        "until=0001-01-01T00:00%2B09:00",
        "since=2026-02-01&until=2026-01-01",
    ],
)
def test_a_bad_query_for_a_bundle_gets_an_error(root, query):
    response = root.get(f"{reverse('bundle')}?{query}")
    assert (response.status_code, bool(re.search(b"errorlist|notice error", response.content))) == (400, True)


@pytest.mark.parametrize(
    "change",
    [
        "DELETE FROM audit_app_event",
        "UPDATE audit_app_event SET request_id = NULL",
        "UPDATE audit_app_event SET content = '{}'",
    ],
)
def test_a_request_says_whether_it_is_sealed_and_intact(viewer, change):
    request_id = step().request_id
    seal_events()
    last, url = step("execution", request_id=request_id), reverse("request-seal", args=[request_id])
    assert "1 of its 2 events will be sealed" in words(viewer.get(url))
    seal_events()
    assert "2 events are sealed and intact" in words(viewer.get(url))
    tamper(f"{change} WHERE id = {last.pk}")
    assert f"Not intact Event {last.pk} of" in words(viewer.get(url))
