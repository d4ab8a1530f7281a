import pytest

from audit_app.sealing.batches import seal_events
from audit_app.sealing.verification import verify_record
from console.operations.rotation import reencrypt
from rules_app.models import Conversation, Request
from rules_app.models.encryption import WrongKey, decrypt
from tests.agents import person, signed_in

NOTE = "jo.bloggs@example.com"


def rotate(settings):
    settings.SECRET_KEY, settings.SECRET_KEY_FALLBACKS = "newer" * 10, [settings.SECRET_KEY]


def test_holds_locks_search_and_seals_all_outlast_a_new_key(gate, desk, settings):
    held, rival = gate.decide("refund", {"order_id": "A1001", "note": NOTE}), gate.refund()
    assert gate.confirm(rival)["status"] == "granted"
    seal_events()
    rotate(settings)
    assert gate.confirm(gate.refund())["status"] == "ready"
    gate.report(rival, "failed")
    assert gate.confirm(held)["decision"]["params"]["note"] == NOTE
    found = signed_in(person("vi", desk, "viewer")).get("/audit/", {"q": NOTE}, follow=True)
    assert (held["request_id"] in found.text, Conversation.objects.count()) == (True, 1)
    seal_events()
    assert verify_record(actor="vi").problems == 0


def test_once_it_is_encrypted_again_the_old_key_opens_nothing(gate, settings):
    old, held = settings.SECRET_KEY, gate.refund()
    rotate(settings)
    assert [reencrypt(actor="operator") for _ in range(2)] == [2, 0]
    assert gate.get(held)["status"] == "awaiting_confirmation"
    settings.SECRET_KEY, settings.SECRET_KEY_FALLBACKS = old, []
    with pytest.raises(WrongKey):
        decrypt(Request.objects.get().encrypted)
