from datetime import timedelta

import pytest
from django.utils import timezone

from rules_app.models import Agent, Run
from tests.agents import at_once, publish, run_jobs
from tests.assistants.runs.library import RULEBOOK
from tests.gate.test_observing import observe


@pytest.fixture
def start(gate):
    def start_one(**limits):
        run_id = gate.ok("runs", {"goal": "Go", "drive": False, "context": {"user_id": "u1"}} | limits)[
            "run_id"
        ]

        def step(intent, more=None, **entities):
            body = {"conversation_id": "c", "run_id": run_id, "intent": intent, "entities": entities}
            return gate.send("decisions", body | (more or {})).json()

        step.run = lambda: gate.ok(f"runs/{run_id}")
        return step

    return start_one


def an_hour_passes():
    Run.objects.update(active_at=timezone.now() - timedelta(hours=1))


def test_each_call_is_a_step_and_one_too_many_is_refused(start):
    step = start(max_steps=2)
    answers = [step("read_note", note_id=name) for name in "abcd"]
    assert [answer["status"] for answer in answers] == ["granted", "granted", "replied", "replied"]
    assert answers[-1]["decision"]["reason"] == step.run()["ending"] == "step_limit"


def test_a_read_counts_from_its_grant_whether_or_not_it_is_reported(start):
    step = start()
    assert step("read_note", note_id="diary")["status"] == "granted"
    assert step("send_mail", text="Hi")["decision"]["rule"] == "private"
    assert start()("send_mail", text="Hi")["status"] == "granted"


def test_rules_read_what_the_agent_reports_and_it_finishes(start, gate):
    step = start()
    gate.report(step("list_notes"), result=[{"note_id": "plans"}])
    assert step("finish")["decision"]["rule"] == "early"
    gate.report(step("read_note", note_id="plans"))
    assert step("finish", summary="Done.")["decision"]["rule"] == "done"
    assert (step.run()["ending"], step.run()["result"]) == ("finished", {"summary": "Done."})


def test_it_has_the_same_limits_on_repeats_tokens_and_time(start):
    looping, spending, slow = start(), start(max_tokens=100), start(max_seconds=60)
    assert [looping("list_notes")["status"] for _ in range(4)] == ["granted"] * 3 + ["replied"]
    usage = {"usage": {"input_tokens": 90, "reasoning_tokens": 10}}
    assert [spending("list_notes", usage)["status"] for _ in range(2)] == ["granted", "replied"]
    an_hour_passes()
    assert slow("list_notes")["decision"]["reason"] == "step_limit"
    assert [one.run()["ending"] for one in (looping, spending, slow)] == [
        "repeat_limit",
        "token_limit",
        "time_limit",
    ]


def test_an_effect_that_was_granted_is_not_granted_again(start):
    step = start()
    assert [step("send_mail", text="Hi")["status"] for _ in range(2)] == ["granted", "replied"]


def test_time_spent_waiting_for_a_person_does_not_count(start, gate):
    step = start(max_seconds=60)
    held = step("shred", note_id="plans")
    an_hour_passes()
    assert gate.confirm(held)["status"] == step("list_notes")["status"] == "granted"


def test_a_run_that_its_agent_leaves_ends_by_itself(start):
    step = start()
    an_hour_passes()
    run_jobs()
    assert step.run()["ending"] == "time_limit"


def test_a_hold_is_decided_again_on_what_the_run_has_read_since(start, gate, desk):
    rules = [rule | {"confirm": True} if rule["id"] == "mail" else rule for rule in RULEBOOK["rules"]]
    publish(RULEBOOK | {"rules": rules})
    step = start()
    held = step("send_mail", text="Hi")
    step("read_note", note_id="diary")
    assert gate.confirm(held)["status"] == "stale"


def test_a_dry_run_or_a_wrong_call_takes_no_step(start):
    step = start()
    assert step("list_notes", {"dry_run": True})["status"] == "dry_run"
    assert step("list_notes", {"context": {"user_id": "u2"}})["code"] == "other_context"
    assert step("list_notes", {"run_id": "00000000-0000-0000-0000-000000000000"})["code"] == "not_found"
    assert step.run()["steps"] == []


def test_a_driven_run_takes_no_outside_step(start, model):
    assert start(drive=True)("list_notes")["code"] == "driven"


@pytest.mark.django_db(transaction=True)
def test_calls_at_once_do_not_overrun_the_limit(start):
    step = start(max_steps=3)
    answers = at_once(6, lambda number: step("read_note", note_id=str(number))["status"])
    assert sorted(answers) == ["granted"] * 3 + ["replied"] * 3


def test_a_finish_that_cannot_be_read_ends_nothing_even_where_no_rule_is_about_it(start, gate):
    rules = [rule for rule in RULEBOOK["rules"] if rule["when"]["intent"] != "finish"]
    intents = {name: spec for name, spec in RULEBOOK["intents"].items() if name != "finish"}
    publish(RULEBOOK | {"rules": rules, "intents": intents})
    step = start()
    broken = {"type": "function", "function": {"name": "finish", "arguments": '{"summary": "All'}}
    body = {"conversation_id": "c", "run_id": step.run()["run_id"], "tool_call": broken}
    assert gate.ok("decisions", body)["decision"]["reason"] == "refused"
    assert step.run()["status"] == "running"


def test_while_observing_a_limit_stops_no_call_and_the_rules_still_decide_a_finish(start):
    observe(Agent.objects.get())
    step = start(max_steps=1)
    answers = [step("read_note", note_id=name) for name in "ab"]
    assert [(one["status"], one["observed"]["decision"]["reason"]) for one in answers] == [
        ("granted", "matched"),
        ("granted", "step_limit"),
    ]
    finish = start()("finish")
    assert (finish["status"], finish["decision"]["rule"]) == ("replied", "early")
