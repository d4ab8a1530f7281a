"""An agent that reads notes and may mail what it found, its shop, and a model that follows a script."""

import json

from rules_app import engine
from rules_app.examples import Shop
from tests.language.model_server import words

RULEBOOK = engine.parse_yaml("""
intents:
  list_notes: {description: List the notes.}
  read_note: {description: Read one note.}
  send_mail: {description: Mail a text.}
  shred: {description: Destroy a note.}
  call_staff: {}
  finish: {}
fields:
  note_id: {type: string, from: user, evidence: shown}
  text: {type: string, from: user, evidence: none}
  user_id: {type: string, from: context, subject: true}
  phone: {type: string, from: user, optional: true, sensitive: true, evidence: none, pattern: "07[0-9]{9}"}
  read_private:
    type: boolean
    from: state
    expr: run.read.exists(r, r.action == 'ACT_READ' && r.params.note_id == 'diary')
  all_read:
    type: boolean
    from: state
    expr: >-
      run.read.exists(l, l.action == 'ACT_LIST' && l.result.all(n,
        run.read.exists(r, r.action == 'ACT_READ' && r.params.note_id == n.note_id)))
actions:
  ACT_LIST: {level: none, tool: list_notes, run: {connection: shop, get: /notes}}
  ACT_READ: {level: none, params: [note_id], run: {connection: shop, get: "/notes/{note_id}"}}
  ACT_MAIL: {level: reversible, params: [text], tool: send_mail, run: {connection: shop, post: /mail}}
  ACT_SHRED: {name: Shred, level: irreversible, params: [note_id], run: {connection: shop, post: /shred}}
rules:
  - {id: list, when: {intent: list_notes}, action: ACT_LIST}
  - {id: read, when: {intent: read_note}, action: ACT_READ}
  - id: private
    when: {intent: send_mail, read_private: true}
    action: ACT_REFUSE
    params: {content: Nothing is sent after private data was read.}
  - {id: mail, when: {intent: send_mail}, action: ACT_MAIL}
  - {id: shred, when: {intent: shred}, action: ACT_SHRED}
  - {id: staff, when: {intent: call_staff}, action: ACT_HANDOFF}
  - {id: done, when: {intent: finish, all_read: true}, action: ACT_RETURN}
  - {id: early, when: {intent: finish}, action: ACT_REFUSE, params: {content: Read every note first.}}
""")
PLAN = dict.fromkeys(("state_analysis", "progress", "challenges", "next_steps"), "") | {"reasoning": "Go on."}


def make_shop():
    def mail(data, params):
        return {"sent": True}

    def shred(data, params):
        return {"shredded": True}

    routes = {
        "GET /notes": lambda data, params: [{"note_id": name} for name in data],
        "GET /notes/{note_id}": lambda data, params: params.record("note_id", data),
        "POST /mail": mail,
        "POST /shred": shred,
    }
    return Shop(
        routes, {"plans": {"text": "Buy milk."}, "diary": {"text": "Dear diary.", "phone": "07700900123"}}
    )


def call(name, **arguments):
    return {"name": name, "arguments": arguments}


LIST, FINISH = call("list_notes"), call("finish", summary="All read.")
READ_BOTH = [call("read_note", note_id="plans"), call("read_note", note_id="diary")]


def briefing(body):
    return json.loads(body["messages"][-1]["content"])


def following(*steps):
    """Each step is an action, a list of them, or a reply. The last repeats. It keeps no state of its own."""

    def answer(body):
        if "You are the planner" in body["messages"][0]["content"]:
            return words(json.dumps(PLAN))
        step = steps[min(len(briefing(body)["past_steps"]), len(steps) - 1)]
        step = step(body) if callable(step) else step
        if not isinstance(step, list | dict):
            return step
        actions = step if isinstance(step, list) else [step]
        return words(json.dumps({"last_step": "worked", "next_goal": "The next thing.", "actions": actions}))

    return answer
