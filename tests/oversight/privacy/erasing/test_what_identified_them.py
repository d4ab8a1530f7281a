from copy import deepcopy

import pytest

from audit_app.models import Event
from rules_app.authoring.rollout.pauses import pause
from rules_app.examples import RETAIL
from tests.agents import document_of, events, last_change, publish
from tests.oversight.privacy.erasing.nora import contents, is_erased
from tests.oversight.privacy.examples import running
from tests.oversight.privacy.traces import erase, everything, verifies

IVY = {"first_name": "Ivy", "last_name": "Okonkwo", "zip": "73301"}


@pytest.fixture
def retail(db):
    with running(RETAIL) as live:
        yield live


def find(gate, details, found, conversation, context=None):
    body = {"conversation_id": conversation, "intent": "find_user_id_by_name_zip", "entities": details}
    asked = gate.ok("decisions", body | {"context": context or {}})
    gate.report(asked, result=found)
    return asked


@pytest.mark.parametrize("found", ["ivy_4410", {"user_id": "ivy_4410"}])
def test_the_name_and_zip_code_that_identified_her_go(retail, found):
    agent, gate = retail
    mistyped = gate.ok("turns", {"conversation_id": "hers", "message": "I am Ivy Okonkwo of 73300"})
    asked = find(gate, IVY, found, "hers")
    gate.ok("turns", {"conversation_id": "again", "message": "Okonkwo, Ivy, 73301"})
    pause(agent=agent, actor="pat", reason="Ivy Okonkwo was refunded twice")
    paused = Event.objects.filter(kind="change").latest("pk")

    erase(agent, "ivy_4410")

    assert is_erased(asked) and is_erased(mistyped)
    assert [value for value in ("okonkwo", "'73301", '"73301', " 73301") if value in everything()] == []
    assert "[erased] was refunded twice" in Event.objects.get(pk=paused.pk).content
    assert last_change()["summary"].startswith("Finished")
    assert verifies()


def test_a_namesake_and_a_neighbour_keep_theirs(retail):
    agent, gate = retail
    # With `identifies`, all of a conversation would be its first customer's.
    document = deepcopy(document_of(agent.live))
    del document["actions"]["ACT_FIND_BY_NAME"]["identifies"]
    agent = publish(document, agent.slug)
    find(gate, IVY, "ivy_4410", "desk")
    others = [
        find(gate, IVY | {"zip": "10001"}, "ivy_9001", "desk"),
        find(gate, IVY | {"first_name": "Sam"}, "sam_1200", "his"),
    ]
    before = list(map(contents, others))
    assert erase(agent, "ivy_4410").report["requests"] == 1
    assert list(map(contents, others)) == before


def test_another_customer_who_looked_her_up_keeps_his_request(retail):
    agent, gate = retail
    his = find(gate, IVY, "ivy_4410", "his", {"customer_id": "theo_marsh"})
    erase(agent, "ivy_4410")
    decision = events(his["request_id"])[0].data
    assert (decision["customer"], decision["entities"]) == ("theo_marsh", dict.fromkeys(IVY, "[erased]"))
    assert "okonkwo" not in everything()
