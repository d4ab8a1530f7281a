"""The shipped example, with its browser in a real Celery worker and its confirmations in the web process."""

import pytest

from rules_app.assistants.browser.chromium import what_is_missing
from rules_app.examples import web_shop
from tests.assistants.browser.sites import on
from tests.assistants.runs.library import briefing, call, following
from tests.language.model_server import ModelServer
from tests.processes import Redis, api, wait_for


def open_the_kettle(body):
    return call("open", url=f"{briefing(body)['allowed_origins'][0]}/products/kettle")


@pytest.mark.browser
@pytest.mark.skipif(bool(what_is_missing()), reason=what_is_missing())
def test_each_confirmed_order_is_placed_once_even_if_its_worker_was_killed(install):
    script = following(open_the_kettle, on(("click", "Place order")), call("finish", summary="Ordered."))
    with ModelServer(script) as model, Redis() as redis:
        install.environment |= {"CELERY_BROKER_URL": redis.url, "INTERLOCK_ACTION_SECONDS": "60"}
        install.environment |= {
            "OPENAI_BASE_URL": model.url,
            "OPENAI_API_KEY": "sk-x",
            "INTERLOCK_MODEL": "m",
        }
        url, _ = install.serve("--examples")
        gate = api(url, web_shop.SLUG, install.output("key", "create", "--agent", web_shop.SLUG).strip())
        worker, _ = install.start("worker", "--concurrency", "1")

        def hold():
            run = f"runs/{gate.post('runs', json={'goal': 'Order a kettle'}).json()['run_id']}"
            return run, wait_for(lambda: gate.get(run).json()["waiting"], 120)["request_id"]

        def confirm(request_id):
            return gate.post(f"requests/{request_id}/confirm", json={"answer": "yes"}).json()["reply"]

        first, held = hold()
        assert confirm(held).endswith("Order 1 is placed.")
        assert wait_for(lambda: gate.get(first).json()["ending"], 120) == "finished"
        _, held = hold()
        install.kill(worker)
        assert confirm(held).endswith("Order 2 is placed.")
