import json
from hashlib import sha256

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import load_pem_public_key

from audit_app.sealing.batches import make_checkpoint
from audit_app.sealing.bundles import Bundle
from audit_app.sealing.export import bundle_of_requests, export_bundle
from audit_app.sealing.files import Unreadable, read_checkpoint, read_keys, write_keys
from audit_app.sealing.keys import public_keys
from audit_app.sealing.walk import EventFilter
from tests.audit.sealing.trails import copying, cut_off_after, erase, named, said, sql, step, tamper


def exported(**limits):
    return [line.decode() for line in export_bundle(EventFilter(**limits))]


def checked(lines, checkpoint=None):
    return list(Bundle(lines, public_keys(), checkpoint).findings())


def ids_in(lines):
    return [line["event"]["id"] for line in map(json.loads, lines) if line["type"] == "event"]


def line_of(lines, event):
    return next(n for n, line in enumerate(lines) if ids_in([line]) == [event.pk])


def test_exporting_seals_first_and_an_erased_event_still_verifies(waiting):
    erasure = erase(waiting[0])
    bundle = Bundle(lines := exported(), public_keys())
    assert (list(bundle.findings()), bundle.is_whole, bundle.events, bundle.erased) == ([], True, 10, 1)
    assert ids_in(lines) == [event.pk for event in (*waiting, erasure)]
    assert checked(exported(requests=(waiting[0].request_id,))) == []


def test_an_empty_record_has_a_bundle(db):
    assert (checked(lines := exported(), make_checkpoint()), len(lines)) == ([], 2)


def test_the_documented_recipe_verifies_a_bundle_without_any_of_our_code(sealed):
    def statement(*values):
        return json.dumps(values, separators=(",", ":")).encode()

    def root(hashes):
        if len(hashes) == 1:
            return hashes[0]
        split = 1 << (len(hashes) - 1).bit_length() - 1
        return sha256(b"\x01" + root(hashes[:split]) + root(hashes[split:])).digest()

    key, texts = load_pem_public_key(write_keys(public_keys()).encode()), exported()
    _, *lines, end = map(json.loads, texts)
    closing = statement("interlock.bundle.1", sha256("".join(texts[:-1]).encode()).hexdigest())
    key.verify(bytes.fromhex(end["signature"]), closing)
    previous = "0" * 64
    for start in (0, 4, 8):
        batch, events = lines[start]["batch"], [line["event"] for line in lines[start + 1 : start + 4]]
        signed = statement("interlock.batch.1", *map(batch.get, ["number", "at", "size", "root", "previous"]))
        key.verify(bytes.fromhex(batch["signature"]), signed)
        columns = ["id", "at", "kind", "agent", "version", "request_id", "digest", "mac"]
        leaves = [
            sha256(b"\x00" + statement("interlock.event.1", *map(e.get, columns))).digest() for e in events
        ]
        assert (batch["root"], batch["previous"]) == (root(leaves).hex(), previous)
        assert all(sha256((e["salt"] + e["content"]).encode()).hexdigest() == e["digest"] for e in events)
        previous = sha256(signed).hexdigest()
    checkpoint = json.loads(make_checkpoint().text)
    key.verify(
        bytes.fromhex(checkpoint["signature"]),
        statement("interlock.checkpoint.1", checkpoint["at"], 3, previous),
    )


def test_a_selection_holds_its_own_events_and_nothing_of_the_others(sealed):
    desk, requests = [e for e in sealed if e.agent == "desk"], [sealed[7].request_id, sealed[1].request_id]
    for lines, wanted in [
        (exported(agents=("desk",)), desk),
        (exported(agents=()), []),
        (exported(since=sealed[3].at, until=sealed[5].at), sealed[3:5]),
        ([line.decode() for line in bundle_of_requests(requests * 2)], [sealed[1], sealed[7]]),
    ]:
        bundle, text = Bundle(lines, public_keys()), "".join(lines)
        assert (list(bundle.findings()), bundle.is_whole, ids_in(lines)) == (
            [],
            False,
            [e.pk for e in wanted],
        )
        for other in set(sealed) - set(wanted):
            assert all(
                str(value) not in text for value in (other.request_id, other.digest, other.salt, '"other"')
            )


@pytest.mark.parametrize(
    "column", ["at", "kind", "agent", "version", "request_id", "digest", "mac", "salt", "content"]
)
def test_an_event_that_is_edited_in_a_bundle_is_named(sealed, column):
    lines = exported(agents=("desk",))
    line = json.loads(lines[at := line_of(lines, sealed[4])])
    line["event"][column] *= 2
    lines[at] = json.dumps(line)
    assert named(checked(lines)) == {sealed[4].pk}


@pytest.mark.parametrize("limits", [{}, {"agents": ("desk",)}])
def test_no_line_of_a_bundle_can_be_dropped_repeated_or_blanked(sealed, limits):
    lines = exported(**limits)
    at = line_of(lines, sealed[4])
    line = json.loads(lines[at])
    line["event"] |= {"salt": "", "content": '{"erased":99}'}
    for instead in ([], [lines[at]] * 2, [json.dumps(line)]):
        assert "changed after it was exported" in said(checked([*lines[:at], *instead, *lines[at + 1 :]]))


def test_a_whole_bundle_must_have_every_batch_and_every_event(sealed):
    lines = exported()
    assert "Batch 2 was removed" in said(checked(lines[:5] + lines[9:]))
    assert "Batch 3 sealed 3 events, and the bundle has 2" in said(checked(lines[:-2] + lines[-1:]))


def test_a_selection_cannot_pass_for_the_whole(sealed):
    header, *rest = exported(agents=("desk",))
    assert checked([json.dumps(json.loads(header) | {"selection": None}), *rest])


@pytest.mark.parametrize("by", ["nothing", "agents", "requests"])
@pytest.mark.parametrize(
    "change", ["content = '{}'", "version = 9", """salt = '', content = '{"erased":1}'"""]
)
def test_a_bundle_of_a_tampered_record_does_not_verify(sealed, by, change):
    tamper(f"UPDATE audit_app_event SET {change} WHERE id = {sealed[4].pk}")
    sql(copying(sealed[3], 10**9))
    limits = {"agents": ("desk",), "requests": (sealed[3].request_id, sealed[4].request_id)}
    text = said(checked(exported(**{key: limit for key, limit in limits.items() if key == by})))
    assert f"Event {sealed[4].pk} of" in text
    assert f"Event {10**9} of" in text


def test_a_bundle_is_held_against_a_checkpoint(sealed):
    older = exported()
    step()
    checkpoint = make_checkpoint()
    assert checked(exported(), checkpoint) == []
    with pytest.raises(Unreadable, match="older than the checkpoint"):
        checked(older, checkpoint)
    with pytest.raises(Unreadable, match="whole record"):
        checked(exported(agents=("desk",)), checkpoint)
    cut_off_after(2)
    assert "Batches 3 to 4 were cut off" in said(checked(exported(), checkpoint))


def test_another_key_does_not_verify_a_bundle_or_a_checkpoint(sealed):
    other = Ed25519PrivateKey.generate().public_key()
    assert "not signed with this public key" in said(Bundle(exported(), [other]).findings())
    header, *rest = exported()
    claimed = json.dumps(json.loads(header) | {"key": other.public_bytes_raw().hex()})
    assert "Batch 1 was altered or forged" in said(Bundle([claimed, *rest], [other]).findings())
    with pytest.raises(Unreadable, match="another key"):
        read_checkpoint(make_checkpoint().text, [other])


def test_a_file_that_is_cut_short_anywhere_is_refused(sealed):
    bundle, checkpoint, keys = "".join(exported()), make_checkpoint().text, write_keys(public_keys())
    for read, text in [
        (lambda text: checked(text.splitlines()), bundle),
        (lambda text: read_checkpoint(text, public_keys()), checkpoint),
        (read_keys, keys),
    ]:
        read(text.replace("\n", " \r\n"))
        line_ends = [n + 1 for n, character in enumerate(text[:-1]) if character == "\n"]
        for length in [*range(0, len(text) - 1, 37), *line_ends]:
            with pytest.raises(Unreadable):
                read(text[:length])


def test_a_file_of_another_kind_or_version_is_refused_in_words(sealed):
    lines, checkpoint = exported(), make_checkpoint().text
    for bad, why in [
        ([lines[0].replace('"version":1', '"version":2')], "only version 1"),
        (checkpoint.splitlines(), "not a bundle"),
        (["[" * 100_000], "not a bundle"),
        (lines[1:], "does not begin with a header"),
        (lines[:1] + lines[2:], "before any batch"),
        (lines + lines, "goes on after"),
    ]:
        with pytest.raises(Unreadable, match=why):
            checked(bad)
    for bad, why in [
        (checkpoint.replace('"version": 1', '"version": 2'), "only version 1"),
        (checkpoint.replace('"batches": 3', '"batches": 2'), "was altered"),
        (lines[0], "not a checkpoint"),
    ]:
        with pytest.raises(Unreadable, match=why):
            read_checkpoint(bad, public_keys())
