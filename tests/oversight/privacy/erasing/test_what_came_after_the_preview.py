from contextlib import nullcontext

import pytest

from console.cli import main
from console.commands import erase as command
from rules_app.examples import RETAIL
from rules_app.models import Erasure
from rules_app.oversight.privacy import erasures
from tests.agents import Gate, person, publish, refund_desk, run_jobs, signed_in, words
from tests.oversight.privacy.erasing.nora import NORA, her_refund, is_erased, refunded
from tests.oversight.privacy.examples import running
from tests.oversight.privacy.traces import erase, everything, look

ADDRESS = "Flat 9, 14 Quince Road"


def give(gate, address):
    """She gives an address, and somebody else mentions it."""
    gate.decide("chitchat", {"note": address}, customer=NORA, conversation="later")
    gate.say(f"hello, my friend lives at {address}")


def confirm():
    started = erasures.confirm(actor="root", erasures=Erasure.objects.all())
    run_jobs()
    return started


def test_a_value_that_she_gave_after_the_preview_is_looked_for_before_erasing(desk, gate, admin):
    hers = refunded(gate)
    page = f"/agents/desk/privacy/{look(desk, NORA).group}/"
    give(gate, ADDRESS)
    assert "Nothing was erased yet" in words(admin.post(page, {"erase": ""}, follow=True))
    run_jobs()
    assert not is_erased(hers) and "Mentions in steps of other people's requests" in words(admin.get(page))
    give(gate, ADDRESS)
    admin.post(page, {"erase": ""})
    run_jobs()
    assert is_erased(hers) and "quince" not in everything()


@pytest.mark.parametrize("entities", [{}, {"note": ADDRESS}])
def test_no_agent_erases_until_one_that_was_new_to_her_is_searched_again(desk, gate, entities):
    hers, other = refunded(gate), Gate(publish(refund_desk(), "other"))
    root = signed_in(person("root", is_superuser=True))
    page = root.post("/agents/desk/privacy/", {"customer": NORA, "everywhere": "on"}).url
    run_jobs()
    later = other.decide("chitchat", entities, customer=NORA)
    assert "Nothing was erased yet" in words(root.post(page, {"erase": ""}, follow=True))
    run_jobs()
    assert not is_erased(hers)
    root.post(page, {"erase": ""})
    run_jobs()
    assert is_erased(hers) and is_erased(later)


def test_a_value_that_an_earlier_request_gained_after_the_preview_is_looked_for(desk, gate):
    granted = gate.confirm(her_refund(gate))
    look(desk, NORA)
    gate.report(granted, result={"sent_to": "n.quist@work.example"})
    gate.say("hello, write to n.quist@work.example")
    assert [confirm(), confirm()] == [False, True]
    assert erase(desk, "nobody", "n.quist@work.example").report["mentions"] == {}


def test_a_name_that_identified_her_after_the_preview_is_looked_for(db):
    with running(RETAIL) as (agent, gate):
        gate.say("hello", customer="ivy_4410", conversation="first")
        look(agent, "ivy_4410")
        details = {"first_name": "Ivy", "last_name": "Okonkwo", "zip": "73301"}
        body = {"conversation_id": "second", "intent": "find_user_id_by_name_zip", "entities": details}
        gate.report(gate.ok("decisions", body), result="ivy_4410")
        gate.say("hello, I am a friend of Ivy Okonkwo", customer="sam_1200", conversation="his")
        assert [confirm(), confirm()] == [False, True]
    assert "okonkwo" not in everything()


def test_the_command_searches_again_for_as_long_as_she_gives_new_values(desk, gate, monkeypatch, capsys):
    hers, addresses, real = refunded(gate), [ADDRESS, "Flat 2, 80 Medlar Street"], erasures.confirm

    def confirm_a_moment_later(**given):
        if addresses:
            give(gate, addresses.pop())
        return real(**given)

    monkeypatch.setattr(erasures, "confirm", confirm_a_moment_later)
    monkeypatch.setattr(command, "console_database", lambda: nullcontext("root"))
    assert main(["erase", NORA, "--all-agents", "--yes"]) == 0
    assert "all that was said and read: 3" in capsys.readouterr().out
    assert is_erased(hers) and "quince" not in everything() and "medlar" not in everything()


def test_a_value_that_she_gave_after_the_confirmation_goes_when_it_is_named(desk, gate):
    granted = gate.confirm(her_refund(gate))
    assert erase(desk, NORA).status == "waiting"
    give(gate, ADDRESS)
    gate.report(granted)
    run_jobs()
    assert NORA not in everything()
    assert erase(desk, NORA, ADDRESS).report["mentions"] and "quince" not in everything()
