"""A simulated run takes the same course as a live one."""

import pytest

from rules_app import engine
from rules_app.assistants.runs.journal import actions_in, steps_of
from rules_app.models import Run
from tests.agents import connect, person, publish, run_jobs, signed_in
from tests.assistants.runs.library import FINISH, LIST, call, following

RULEBOOK = engine.parse_yaml("""
intents: {list_notes: {}, send_mail: {}, mail_and_list: {}, call_staff: {}, ask: {}}
fields:
  text: {type: string, from: user, evidence: none}
  user_id: {type: string, from: context, subject: true}
  stage: {type: string, from: state, expr: "conversation.stage == null ? 'new' : conversation.stage"}
  turns: {type: number, from: state, expr: conversation.turns}
  just_mailed: {type: boolean, from: state, expr: "conversation.last_intent == 'send_mail'"}
actions:
  ACT_LIST:
    level: none
    run: {connection: shop, get: /notes}
    prechecks: [{expr: "!history.exists(h, h.action == 'ACT_MAIL')", message: It was mailed.}]
  ACT_MAIL: {level: reversible, params: [text], run: {connection: shop, post: /mail}}
  ACT_BOTH: {level: reversible, steps: [ACT_MAIL, ACT_LIST]}
rules:
  - {id: list, when: {intent: list_notes}, action: ACT_LIST, stage: listed}
  - {id: again, when: {intent: send_mail, just_mailed: true}, action: ACT_REFUSE}
  - {id: mail, when: {intent: send_mail, stage: listed}, action: ACT_MAIL}
  - {id: early, when: {intent: send_mail}, action: ACT_REFUSE, stage: warned}
  - {id: both, when: {intent: mail_and_list}, action: ACT_BOTH, stage: listed}
  - {id: staff, when: {intent: call_staff, text: hello}, action: ACT_RETURN, fallback: ACT_HANDOFF}
  - {id: warned, when: {intent: ask, stage: warned}, action: ACT_RETURN}
  - {id: third, when: {intent: ask, turns: 2}, action: ACT_RETURN}
  - {id: ask, when: {intent: ask}, action: ACT_RETURN}
""")
LIMITS = {"max_steps": 9, "max_tokens": 9999, "max_seconds": 99, "max_repeats": 3}
ASK, MAIL, OTHER_MAIL = call("ask"), call("send_mail", text="A"), call("send_mail", text="B")


@pytest.fixture
def desk(db, shop_server):
    connect("shop", shop_server.url)
    return publish(RULEBOOK)


@pytest.mark.parametrize(
    ("steps", "rules"),
    [
        ([[LIST, MAIL], OTHER_MAIL], ["list", "mail", "again", None]),
        ([MAIL, ASK], ["early", "warned", None]),
        (
            [ASK, call("ask", unheard_of=1), call("no_such_tool"), LIST, ASK],
            ["ask", None, None, "list", "third", None],
        ),
        ([call("mail_and_list", text="A"), LIST, OTHER_MAIL], ["both", "list", "mail", None]),
        ([call("call_staff"), LIST], ["staff", None]),
    ],
    ids=["stage and last intent", "stage of a reply", "turns", "stopped sequence", "fallback hand-off"],
)
def test_rules_see_the_same_conversation_as_in_a_live_run(desk, model, steps, rules):
    client, courses = signed_in(person("bo", desk, "administrator")), []
    for url in (desk.live.url("simulate-run"), "/agents/desk/runs/new/"):
        model.script(following(*steps, FINISH), phrasing=[])
        client.post(url, {"goal": "Tidy up", "field:user_id": "u1"} | LIMITS)
        run_jobs()
        run = Run.objects.get(draft__isnull=bool(courses))
        actions = actions_in(steps_of(run))
        courses.append((run.ending, [(one.decision["rule"], one.status, one.reply) for one in actions]))
    simulated, live = courses
    assert [rule for rule, _, _ in live[1]] == rules
    assert simulated == live
