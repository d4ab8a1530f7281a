"""A real Celery worker, killed in the middle of a run."""

import threading

from rules_app import engine
from tests.assistants.runs.library import FINISH, LIST, READ_BOTH, RULEBOOK, call, following
from tests.language.model_server import ModelServer
from tests.processes import Redis, api, wait_for


def test_a_worker_killed_mid_step_is_followed_by_one_that_repeats_no_effect(install, shop_server, tmp_path):
    shop, listing, killed = shop_server.shop, threading.Event(), threading.Event()
    answer = shop.answer

    def hang_on_the_list(request):
        if request.path == "/notes" and not listing.is_set():
            listing.set()
            killed.wait(120)
        return answer(request)

    shop.answer = hang_on_the_list
    (tmp_path / "notes.json").write_text(engine.dump_json(engine.build(RULEBOOK).document))
    script = following([call("send_mail", text="Hello"), LIST], LIST, READ_BOTH, FINISH)
    with ModelServer(script) as model, Redis() as redis:
        install.environment |= {"CELERY_BROKER_URL": redis.url, "INTERLOCK_ACTION_SECONDS": "8"}
        install.environment |= {
            "OPENAI_BASE_URL": model.url,
            "OPENAI_API_KEY": "sk-x",
            "INTERLOCK_MODEL": "m",
        }
        install.output("connection", "add", "shop", shop_server.url)
        install.output("load", tmp_path / "notes.json", "--agent", "notes", "--publish")
        gate = api(install.serve()[0], "notes", install.output("key", "create", "--agent", "notes").strip())
        worker, _ = install.start("worker", "--concurrency", "1")
        run = f"runs/{gate.post('runs', json={'goal': 'Mail, then read'}).json()['run_id']}"
        assert listing.wait(120)
        install.kill(worker)
        killed.set()
        install.start("worker", "--concurrency", "1")
        wait_for(lambda: gate.get(run).json()["ending"], 120)
        ended = gate.get(run).json()
    assert ended["ending"] == "finished"
    assert [action["status"] for action in ended["steps"][0]["actions"]] == ["succeeded", "expired"]
    assert ([effect.name for effect in shop.effects], len(model.requests)) == (["mail"], 8)
