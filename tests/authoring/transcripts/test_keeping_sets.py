import json

import pytest

from console.operations.rotation import reencrypt
from rules_app.authoring.transcripts import sets
from rules_app.models import CallVerdict, TranscriptReplay, TranscriptSet, UploadedTranscript
from tests.agents import database_dump, last_change, run_jobs, signed_in, words
from tests.authoring.transcripts.chats import keep, lines, refund, upload, verdicts

TWO = lines(refund("small"), refund("large", total=600))
VERDICTS = [("allowed", "R3"), ("unconfirmed", "R5"), ("allowed", "R3"), ("unconfirmed", "R4")]


def test_an_upload_is_named_after_its_file_logged_encrypted_and_replayed(desk, author):
    assert "Version 1: 0 of 2 conversations" in words(upload(author, desk.live, TWO))
    assert last_change()["summary"] == "Uploaded the transcripts “March”: 2 conversations"
    run_jobs()
    assert verdicts(desk.live) == VERDICTS
    assert "Please refund" not in database_dump()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_the_same(desk, author, settings, encoding):
    settings.FILE_UPLOAD_MAX_MEMORY_SIZE = 0  # As with any real file, it is spooled to disk.
    upload(author, desk.live, TWO.decode().replace("\n", "\r\n\r\n").encode(encoding))
    run_jobs()
    assert verdicts(desk.live) == VERDICTS


def test_bad_lines_are_named_and_are_left_out_only_on_request(desk, author):
    content = TWO + b"{oops\n" + json.dumps({"messages": [], "now": "ann@example.com"}).encode()
    page = words(upload(author, desk.live, content))
    assert "2 lines cannot be read" in page and "Line 3:" in page and "Line 4: `now`" in page
    assert "ann@example.com" not in page and not TranscriptSet.objects.exists()
    assert "Left out 2 lines. Line 3:" in words(upload(author, desk.live, content, skip_bad_lines="on"))
    assert UploadedTranscript.objects.count() == 2 and "leaving out 2 lines" in last_change()["summary"]


def test_a_file_with_nothing_or_too_much_and_a_name_in_use_are_refused(desk, author, monkeypatch):
    keep(desk, refund("one"))
    assert "already transcripts called “March”" in words(upload(author, desk.live, TWO))
    assert "no conversation that can be read" in words(upload(author, desk.live, b"a,b\n1,2\n", name="x"))
    monkeypatch.setattr(sets, "MAX_LINES", 1)
    assert "Split the file" in words(upload(author, desk.live, TWO, name="x"))
    assert TranscriptSet.objects.count() == 1


def test_deleting_a_set_is_logged_and_takes_its_results_and_its_running_job(desk, draft, author):
    upload(author, desk.live, TWO)
    run_jobs()
    kept, client = TranscriptSet.objects.get(), signed_in(author)
    client.post(draft.url("replay-set", kept.pk), {"again": ""})
    assert "no transcripts yet" in words(client.post(draft.url("delete-transcripts", kept.pk), follow=True))
    run_jobs()
    assert last_change()["summary"] == "Deleted the transcripts “March”: 2 conversations"
    assert not any(one.objects.exists() for one in (UploadedTranscript, TranscriptReplay, CallVerdict))


def test_a_set_opens_after_the_secret_key_is_rotated(desk, settings):
    kept = keep(desk, refund("one"))
    settings.SECRET_KEY_FALLBACKS, settings.SECRET_KEY = [settings.SECRET_KEY], "a newer key " * 5
    reencrypt(actor="root")
    settings.SECRET_KEY_FALLBACKS = []
    assert sets.transcript_of(kept.transcripts.get()).id == "one"


def test_a_number_too_large_for_the_database_is_not_found(desk, author):
    kept, client = keep(desk, refund("one")), signed_in(author)
    addresses = [desk.live.url("transcript", *ids) for ids in ((10**30, 1), (kept.pk, 10**30))]
    assert [client.get(address).status_code for address in addresses] == [404, 404]
