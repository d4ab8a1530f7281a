import pytest
from django.utils import timezone

from rules_app.authoring.transcripts.replays import start_replays
from rules_app.authoring.transcripts.sets import transcript_of
from rules_app.models import CallVerdict, TranscriptSet, UploadedTranscript
from rules_app.oversight.privacy.retention import retain, set_retention
from tests.agents import publish, run_jobs
from tests.authoring.transcripts.chats import call, customer, document, keep, refund, verdicts
from tests.oversight.privacy.traces import days_pass, erase, everything

EMAIL = "ines@example.com"


@pytest.fixture
def desk(db):
    book = document()
    book["fields"]["ticket"] = {"type": "string", "from": "user"}
    book["fields"]["customer_id"]["optional"] = True
    find = {"level": "none", "params": ["ticket"], "tool": "sign_in", "identifies": "result.holder"}
    return publish(book | {"actions": book["actions"] | {"ACT_SIGN_IN": find}})


def replayed(desk, *conversations):
    start_replays(transcripts=keep(desk, *conversations), versions=[desk.live], actor="ada")
    run_jobs()


def left():
    return [transcript_of(row).id for row in UploadedTranscript.objects.order_by("line")]


@pytest.mark.parametrize("her", ["cust-90417", "42", "bill"])
def test_her_transcripts_go_however_she_was_identified(desk, her):
    replayed(
        desk,
        refund("by context", who=her),
        {"id": "by a search", "messages": call("find_user", {"email": EMAIL}, her)},
        {"id": "by the rulebook", "messages": call("sign_in", {"ticket": "T9"}, {"holder": her})},
        {"id": "by her address alone", "messages": [customer(f"I am {EMAIL}")]},
        refund("his", total=42, says="The bill for A1001 was 42. Refund it."),
    )
    his = UploadedTranscript.objects.get(line=5)
    assert erase(desk, her).report["mentions"] == {"uploaded transcripts": 4}
    assert list(UploadedTranscript.objects.values_list("encrypted", flat=True)) == [his.encrypted]
    assert CallVerdict.objects.count() == 2 and EMAIL not in everything()


def test_another_customers_transcript_loses_only_the_mention(desk):
    nosy = refund("nosy", who="cust-90417", says="Refund A1001 of Ines Vale") | {
        "context": {"customer_id": "c1"}
    }
    replayed(desk, nosy)
    erase(desk, "cust-90417", "Ines Vale")
    assert left() == ["nosy"] and "refund a1001 of [erased]" in everything()
    assert "90417" not in everything() and verdicts(desk.live) == [("refused", "R2")] * 2


def test_retention_deletes_a_set_by_the_age_of_its_upload(desk, monkeypatch):
    replayed(desk, refund("old"))
    set_retention(actor="root", agent=desk, days=30)
    days_pass(monkeypatch, 31)
    keep(desk, refund("new"), name="April")
    TranscriptSet.objects.filter(name="April").update(uploaded_at=timezone.now())
    retain()
    assert left() == ["new"] and not CallVerdict.objects.exists()
