import pytest

from audit_app.models import Event
from audit_app.sealing.statements import content_digest
from rules_app import engine
from rules_app.authoring.replay.recorded import Recorded
from rules_app.authoring.replay.replayer import replay
from rules_app.authoring.rollout.pauses import pause
from rules_app.models import Original
from tests.agents import connect, database_dump, publish, refund_desk, signed_in, words
from tests.authoring.replay.cases import (
    APPROVES,
    CONFIRMS,
    address,
    draft_of,
    erase,
    guarded,
    recorded,
    replayed,
    with_a_new_lookup,
    with_limit,
)
from tests.language.model_server import understood
from tests.processes import free_port

SECRET = "ring 555-0142"


def renamed(document, old, new):
    document = engine.parse_json(engine.dump_json(document).replace(old, new))
    for section in ("fields", "actions"):
        if new in document[section]:
            document[section][new]["formerly"] = [old]
    return document


def test_every_kind_of_decision_is_reproduced_with_no_call_and_no_write(gate, desk, shop):
    answers = [gate.refund(order) for order in ("A1001", "A1002", "A1003", "A1004", "A1005", "A9999")]
    answers += [gate.decide("track", {"order_id": "A1001"}), gate.decide("track"), gate.refund(order=7)]
    answers += [
        gate.decide("no_such_tool"),
        gate.refund(dry_run=True),
        gate.say("qwertyuiop", conversation="2"),
    ]
    pause(agent=desk, actor="ada")
    answers.append(gate.refund())
    connect("shop", f"http://127.0.0.1:{free_port()}")
    answers.append(gate.refund())
    assert {answer["decision"]["reason"] for answer in answers} == {
        *("matched", "no_match", "refused", "precheck_failed", "missing_value"),
        *("low_confidence", "paused", "state_unavailable"),
    }
    before = len(shop.requests), database_dump()
    assert [replayed(answer).result for answer in answers] == ["same"] * len(answers)
    assert (len(shop.requests), database_dump()) == before


def test_a_replay_goes_by_the_state_as_it_was(gate, shop):
    answer = gate.refund("A1006")
    shop.data["orders"]["A1006"]["total"] = 1
    assert str(replayed(answer, with_limit(499.99))) == f"{CONFIRMS} → {APPROVES}"
    assert replayed(answer, with_limit(500)).result == "same"


def test_fewer_requirements_loosen_and_more_do_not(gate):
    assert replayed(gate.refund("A1002"), with_limit(5000)).loosens
    assert not replayed(gate.refund("A1001"), with_limit(5)).loosens


def test_another_question_or_other_words_are_a_change(gate):
    document = refund_desk()
    document["rules"][1]["params"]["content"] = "Not yours."
    assert str(replayed(gate.refund("A1004"), document)) == "Refuses → Refuses, in other words"
    document["rules"][2]["fallback"] = "ASK_NOTE"
    document["rules"].insert(0, document["rules"].pop(2))
    assert str(replayed(gate.decide("track"), document)) == "Asks for order_id → Asks for note"


def test_renaming_fields_actions_and_rules_changes_nothing(gate):
    document = refund_desk() | {"scenarios": []}
    for old, new in (
        ("ACT_REFUND", "ACT_PAY_BACK"),
        ("order_id", "number"),
        ("ORDER_ID", "NUMBER"),
        ("R5", "R50"),
    ):
        document = renamed(document, old, new)
    assert (
        replayed(gate.refund(), document).result == replayed(gate.decide("track"), document).result == "same"
    )


def test_a_new_field_is_worked_out_from_the_recorded_lookup(gate):
    document = refund_desk()
    document["fields"]["round_sum"] = {"type": "boolean", "from": "state", "expr": "order.total == 500"}
    document = guarded(document, round_sum=True)
    assert [str(replayed(gate.refund(one), document).after) for one in ("A1006", "A1001")] == [
        "Refuses",
        CONFIRMS,
    ]


def test_a_lookup_that_was_not_made_then_is_unknown_only_where_it_matters(gate):
    assert "It needs other" in replayed(gate.refund(), with_a_new_lookup()).doubt
    assert replayed(gate.refund("A1004"), with_a_new_lookup()).result == "same"
    moved = refund_desk()
    moved["lookups"]["order"]["get"] = "/v2/orders/{order_id}"
    assert "It needs order" in replayed(gate.refund(), moved).doubt


@pytest.mark.parametrize(("operator", "result"), [("==", "unknown"), ("!=", "same")])
def test_a_new_input_matters_only_in_the_branch_that_is_taken(gate, operator, result):
    document = refund_desk()
    document["fields"]["flagged"] = {"type": "boolean", "from": "user"}
    expr = f"intent {operator} 'refund' ? flagged : false"
    document["fields"]["banned"] = {"type": "boolean", "from": "state", "expr": expr}
    assert replayed(gate.refund(), guarded(document, banned=True)).result == result


@pytest.mark.parametrize("source", ["user", "context"])
@pytest.mark.parametrize("optional", [True, False])
def test_an_input_that_nobody_was_asked_for_is_unknown(gate, source, optional):
    document = refund_desk()
    document["fields"]["banned"] = {"type": "boolean", "from": source, "optional": optional}
    document = guarded(document, banned=True)
    assert replayed(gate.refund(), document).doubt == "It needs banned, which was not asked for then."
    assert replayed(gate.decide("track", {"order_id": "A1001"}), document).result == "same"


def test_history_is_replayed_as_it_stood_and_is_unknown_where_it_was_not_read(gate):
    document = refund_desk() | {"history_days": 30}
    document["fields"]["earlier"] = {"type": "integer", "from": "state", "expr": "size(history)"}
    document = guarded(document, earlier={"gt": 0})
    assert replayed(gate.refund(), document).result == "unknown"
    publish(document)
    first = gate.refund()
    gate.report(gate.confirm(first))
    second = gate.refund("A1006")
    assert [str(replayed(one).after) for one in (first, second)] == [CONFIRMS, "Refuses"]
    assert replayed(second, document | {"history_days": 365}).result == "unknown"
    document["fields"]["earlier"]["expr"] = "size(history.filter(h, now - h.at < duration('2160h')))"
    assert replayed(second, document).result == "unknown"


def test_a_threshold_of_confidence_is_replayed_upwards_but_not_downwards(gate, model):
    model.script(*(understood("refund", order_id="A1001", confidence=sure) for sure in (0.8, 0.2)))
    sure, unsure = (gate.say("refund A1001", conversation=name) for name in "ab")
    strict, lax = (refund_desk() | {"confidence_threshold": least} for least in (0.9, 0.1))
    assert str(replayed(sure, strict).after) == "Asks what the customer meant"
    assert (replayed(unsure, strict).result, replayed(unsure, lax).result) == ("same", "unknown")


def test_a_masked_value_replays_exactly_while_its_original_is_kept(gate, author):
    answer = gate.decide("refund", {"order_id": "A1001", "note": SECRET})
    draft = draft_of(guarded(refund_desk(), note=SECRET.upper()))
    assert replayed(answer).after.params["note"] == SECRET and SECRET not in database_dump()
    assert replayed(answer, guarded(refund_desk(), note="gift")).result == "same"
    assert replayed(answer, guarded(refund_desk(), note=SECRET)).result == "different"

    Original.objects.all().delete()
    page = words(signed_in(author).get(address(answer)))
    assert "reproduced" in page and "not exact: the record masks note" in page
    page = words(signed_in(author).get(address(answer), {"version": draft.number}))
    assert "cannot tell It depends on note, which the record masks." in page


def test_a_draft_that_unmasks_or_takes_apart_a_value_does_not_reveal_it(gate, author):
    answer, document = gate.decide("refund", {"order_id": "A1001", "note": SECRET}), refund_desk()
    document["fields"]["note"]["sensitive"] = False
    document["fields"]["tail"] = {"type": "string", "from": "state", "expr": "note.substring(5)"}
    document["actions"]["ACT_REFUND"]["params"].append("tail")
    draft = draft_of(guarded(document, tail="x"))
    page = signed_in(author).get(address(answer), {"version": draft.number})
    assert "with another value for tail" in words(page) and "555-0142" not in page.text


def test_an_erased_request_says_so_on_every_page(gate, author):
    erase(answer := gate.refund())
    for rest in ("replay/", "replay/panel/", "origin/"):
        assert "Its record has been erased." in words(signed_in(author).get(address(answer, rest)))
    assert signed_in(author).post(address(answer), {"name": "x", "choice": "reply"}).status_code == 200


@pytest.mark.parametrize("content", ["not json", "[]", "{}", '{"facts": {}, "action": null}'])
def test_a_damaged_record_is_unknown(desk, content):
    damaged = Recorded(Event(content=content, salt="s", digest=content_digest("s", content)), desk.live, {})
    assert replay(damaged, damaged.rulebook).contrast.doubt == "Its record cannot be read."


def test_an_edited_record_is_not_replayed(gate):
    edited = recorded(gate.refund())
    edited.event.content = edited.event.content.replace("20.5", "2.5")
    assert "has been edited" in replay(edited, edited.rulebook).contrast.doubt


def test_a_version_that_does_not_exist_is_not_found(gate, author):
    answer, client = gate.refund(), signed_in(author)
    for version in ("9", "x", "²", "9" * 30, "-1", "\x00"):
        assert client.get(address(answer), {"version": version}).status_code == 404
