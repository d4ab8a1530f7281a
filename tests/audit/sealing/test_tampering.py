from hashlib import sha256
from uuid import uuid4

import pytest
from django.db import connection
from django.utils import timezone

from audit_app.models import Event
from audit_app.models.seals import Leaf
from audit_app.recording.events import fill, record_change
from audit_app.sealing.batches import make_checkpoint, seal_events
from audit_app.sealing.rows import read_events
from tests.audit.sealing.trails import (
    copying,
    cut_off_after,
    emptying,
    erase,
    findings,
    guards_lifted,
    named,
    said,
    sql,
    step,
    tamper,
)

EDITS = [
    "at = '2020-01-01 00:00:00'",
    "kind = 'reply'",
    "agent = 'else'",
    "version = 2",
    "version = NULL",
    f"request_id = '{uuid4().hex}'",
    "request_id = NULL",
    "content = content || ' '",
    f"salt = '{'0' * 32}'",
    "salt = ''",
    "salt = substr(salt, 1, 31), content = substr(salt, 32) || content",
    "salt = '', content = salt || content",
    f"digest = '{'0' * 64}'",
    f"content = '{{}}', salt = '{'0' * 32}', digest = '{sha256(b'0' * 32 + b'{}').hexdigest()}'",
    "mac = ''",
    "id = id + 1000",
]
ODD_VALUES = {
    "sqlite": [
        "at = '2026-13-45 99:00:00'",
        "at = replace(at, ' ', 'T')",
        "at = 5",
        "version = 'one'",
        "version = 1.5",
        "request_id = 'nonsense'",
        "request_id = upper(request_id)",
        "request_id = ''",
        "agent = CAST(agent AS BLOB)",
        "content = CAST(x'ff00' AS TEXT)",
    ],
    "postgresql": ["at = 'infinity'", "at = '20000-01-01'", "at = CAST(at || ' BC' AS timestamptz)"],
}


def test_an_untouched_record_is_intact_before_and_after_sealing(waiting):
    record_change(actor="ada", summary="Added a user")
    assert findings() == []
    assert seal_events().events == 10
    assert findings() == []


@pytest.mark.parametrize("state", ["waiting", "sealed"])
@pytest.mark.parametrize("edit", EDITS + ODD_VALUES[connection.vendor], ids=lambda edit: edit[:14])
def test_an_edit_of_any_column_is_named_and_sealing_does_not_hide_it(request, state, edit):
    event = request.getfixturevalue(state)[4]
    tamper(f"UPDATE audit_app_event SET {edit} WHERE id = {event.pk}")
    for _ in range(2):
        found = findings()
        assert named(found) == {event.pk} | ({event.pk + 1000} if edit.startswith("id") else set())
        assert str(event.request_id) in said(found)
        seal_events()


@pytest.mark.parametrize("state", ["waiting", "sealed"])
@pytest.mark.parametrize("place", [0, 4, 8])
def test_a_removed_event_is_named_with_its_request(request, state, place):
    event = request.getfixturevalue(state)[place]
    tamper(f"DELETE FROM audit_app_event WHERE id = {event.pk}")
    seal_events()
    found = findings()
    assert named(found) == {event.pk}
    assert f"Event {event.pk} of request {event.request_id} was removed" in said(found)


@pytest.mark.parametrize("lifted", [False, True])
@pytest.mark.parametrize("new_id", [-7, 10**15])
def test_an_inserted_row_with_a_right_digest_is_named_even_after_a_seal(sealed, new_id, lifted):
    forged = fill(Event(pk=new_id, kind="execution", agent="desk"), {}, timezone.now())
    forged.mac = sealed[0].mac
    if lifted:
        with guards_lifted():
            forged.save(force_insert=True)
    else:
        forged.save(force_insert=True)
    step()
    result = seal_events()
    assert (result.events, named(result.refusals)) == (1, set() if lifted else {new_id})
    assert named(found := findings()) == {new_id}
    assert "was inserted" in said(found)


@pytest.mark.parametrize(("state", "new_id"), [("sealed", -7), ("sealed", 10**9), ("waiting", 10**9)])
def test_a_copy_of_a_real_row_is_named_even_after_a_seal(request, state, new_id):
    event = request.getfixturevalue(state)[4]
    sql(copying(event, new_id))
    assert named(seal_events().refusals) == {new_id}
    assert named(found := findings()) == {new_id}
    assert f"copy of event {event.pk}" in said(found)


def test_a_copy_that_was_sealed_while_its_original_was_hidden_is_named(sealed):
    sql(copying(sealed[4], 10**9))
    tamper(f"DELETE FROM audit_app_event WHERE id = {sealed[4].pk}")
    assert seal_events().events == 1
    tamper(copying(Event(pk=10**9), sealed[4].pk))
    assert named(findings()) == {10**9}


def test_an_edit_is_named_though_its_leaf_was_made_to_match(sealed):
    event = sealed[4]
    tamper(f"UPDATE audit_app_event SET agent = 'else' WHERE id = {event.pk}")
    leaf = read_events(Event.objects.filter(pk=event.pk))[0].entry.leaf.hex()
    tamper(f"UPDATE audit_app_leaf SET hash = '{leaf}' WHERE event_id = {event.pk}")
    assert named(found := findings()) == {event.pk}
    assert "Batch 2 lists other events" in said(found)


def test_an_event_that_went_with_its_leaf_leaves_its_batch_short(sealed):
    pk = sealed[4].pk
    tamper(
        f"DELETE FROM audit_app_event WHERE id = {pk}", f"DELETE FROM audit_app_leaf WHERE event_id = {pk}"
    )
    assert "Batch 2 sealed 3 events, and lists 2" in (text := said(findings()))
    assert str(sealed[4].request_id) in text


@pytest.mark.parametrize("number", [2, 3])
@pytest.mark.parametrize(
    "edit",
    ["at = '2020-01-01 00:00:00'", "size = 2", "root = previous", "previous = root", "signature = 'x'"],
)
def test_an_altered_batch_is_named(sealed, edit, number):
    tamper(f"UPDATE audit_app_batch SET {edit} WHERE number = {number}")
    assert f"Batch {number} was altered" in said(findings())


@pytest.mark.parametrize("edit", ["hash = 'x'", "batch = 3", "batch = 77", "request_id = NULL"])
def test_an_altered_leaf_is_found(sealed, edit):
    tamper(f"UPDATE audit_app_leaf SET {edit} WHERE event_id = {sealed[4].pk}")
    assert "atch 2" in said(findings())


@pytest.mark.parametrize("number", [1, 2, 3])
def test_a_removed_batch_is_named_even_after_more_are_sealed(sealed, number):
    tamper(f"DELETE FROM audit_app_batch WHERE number = {number}")
    assert named(findings()) == {event.pk for event in sealed[3 * number - 3 : 3 * number]}
    step()
    seal_events()
    assert f"Batch {number} was removed" in said(findings())


@pytest.mark.parametrize("tables", ["event", "batch", "leaf", "batch leaf", "event leaf", "event batch"])
def test_truncating_tables_is_found(sealed, tables):
    tamper(*map(emptying, tables.split()))
    seal_events()
    text = said(findings())
    assert all(str(event.request_id) in text for event in sealed)


def test_truncating_the_queue_is_found(waiting):
    tamper(emptying("unsealed"))
    assert named(findings()) == {event.pk for event in waiting}


def test_the_search_index_shows_that_everything_else_was_truncated(sealed):
    tamper(*map(emptying, ["event", "batch", "leaf", "unsealed", "verification"]))
    assert {finding.request_id for finding in findings()} == {str(event.request_id) for event in sealed}


def test_only_a_checkpoint_shows_a_clean_cut_and_still_does_when_the_record_has_grown_back(sealed):
    checkpoint = make_checkpoint()
    cut_off_after(1)
    assert findings() == []
    assert "Batches 2 to 3 were cut off since the checkpoint" in said(findings(checkpoint))
    for _ in range(9):
        step()
    seal_events()
    assert "Batch 3 is not the one in the checkpoint" in said(findings(checkpoint))


def test_a_checkpoint_holds_while_the_record_only_grows(db):
    checkpoints = []
    for _ in range(3):
        checkpoints.append(make_checkpoint())
        step()
    assert [(checkpoint.batches, findings(checkpoint)) for checkpoint in checkpoints] == [
        (0, []),
        (1, []),
        (2, []),
    ]


def test_the_last_verification_shows_a_cut_that_left_it_behind(sealed):
    assert findings() == []
    cut_off_after(2)
    for _ in range(2):
        assert "Batch 3 was cut off since the verification" in said(findings())


def test_a_record_sealed_under_another_secret_key_verifies_only_while_that_is_a_fallback(sealed, settings):
    step()
    old, settings.SECRET_KEY = settings.SECRET_KEY, "another" * 10
    assert "Batch 1 was altered or forged, or was signed under another secret key" in said(findings())
    settings.SECRET_KEY_FALLBACKS = [old]
    assert seal_events().events == 1
    assert findings() == []


@pytest.mark.parametrize("state", ["waiting", "sealed"])
def test_erased_content_still_verifies(request, state):
    events = request.getfixturevalue(state)
    erase(*events[:4])
    erase(events[7])
    assert findings() == []
    seal_events()
    assert (findings(), Leaf.objects.count(), Event.objects.filter(salt="").count()) == ([], 11, 5)


def test_content_that_no_genuine_erasure_lists_is_named(sealed):
    real = erase(sealed[0])
    forged = fill(Event(kind="erasure"), {"events": [sealed[3].pk]}, timezone.now())
    forged.mac = real.mac
    forged.save()
    blanked = {
        sealed[1].pk: real.pk,
        sealed[2].pk: 10**12,
        sealed[3].pk: forged.pk,
        sealed[4].pk: sealed[5].pk,
    }
    for pk, by in blanked.items():
        tamper(f"""UPDATE audit_app_event SET salt = '', content = '{{"erased":{by}}}' WHERE id = {pk}""")
    seal_events()
    assert named(found := findings()) == {*blanked, forged.pk}
    assert said(found).count("no genuine erasure lists it") == 4


def test_a_row_typed_in_by_hand_is_named_without_lifting_any_guard(sealed):
    sql(
        "INSERT INTO audit_app_event (at, kind, agent, request_id, content, salt, digest, mac) "
        f"VALUES (CURRENT_TIMESTAMP, 'approval', 'desk', '{sealed[0].request_id}', 'yes', '', '', '')"
    )
    (finding,) = findings()
    assert "was inserted" in finding.text and "?" not in finding.text
