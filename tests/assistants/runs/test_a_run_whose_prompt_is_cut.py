from tests.agents import run_jobs
from tests.assistants.runs.library import LIST, following
from tests.language.model_server import Reply


def test_a_run_does_nothing_on_the_answer_to_a_cut_prompt(gate, model, shop):
    def cut(body):
        return Reply(following(LIST)(body).body.replace('"prompt_tokens": 100', '"prompt_tokens": 512'))

    model.script(cut, phrasing=[])
    started = gate.ok("runs", {"goal": "Read all of my notes. " * 170, "context": {"user_id": "u1"}})
    run_jobs()
    run = gate.ok(f"runs/{started['run_id']}")
    assert (run["ending"], shop.requests) == ("failed", [])
    assert "the prompt was cut" in str(run)
