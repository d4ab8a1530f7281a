"""How two background jobs grow: delivering a backlog of notices, and driving a run.

    python benchmarks/jobs.py [backlog] [run]

It makes an SQLite database of its own. The jobs run as in a server with no broker: in its threads, with its
sweep. The receiver, the model and the shop are on loopback in this process, and their time is counted too.
"""

import argparse
import gc
import os
import tempfile
import time
from collections.abc import Callable

from django.conf import settings
from django.db import transaction
from growth import Caller, prose

from console.startup import collect_garbage_less_often
from console.startup.database import prepare
from rules_app import engine
from rules_app.examples import start_shop
from tests.assistants.runs import library
from tests.language.model_server import ModelServer, Reply


def until_the_jobs_end(kind: str) -> float:
    """The processor time from now until no job of this kind is left."""
    from rules_app.models import Job
    from rules_app.worker.sweep import SWEEP_SECONDS, sweep

    started = time.process_time()
    while Job.objects.filter(kind=kind).exists():
        sweep()
        time.sleep(SWEEP_SECONDS)
    return time.process_time() - started


def backlog(notices: int) -> float:
    from rules_app.integrations.webhooks.notices import notify
    from rules_app.integrations.webhooks.services import save_webhook
    from rules_app.models.webhooks import Webhook

    event, webhook = "audit.verification_failed", Webhook()
    with ModelServer(Reply()) as receiver:
        save_webhook(actor="benchmark", webhook=webhook, name="Receiver", url=receiver.url, events=[event])
        with transaction.atomic():
            for number in range(notices):
                notify(None, event, {"problems": number})
        seconds = until_the_jobs_end("webhook")
    assert len(receiver.requests) == webhook.deliveries.filter(delivered=True).count() == notices
    webhook.delete()
    return seconds


def run(steps: int) -> float:
    """Each step reads another note, of three sentences."""
    from rules_app.integrations.connections.services import point_connection
    from rules_app.models import Run

    shop = library.make_shop()
    shop.data = {f"note-{number}": {"text": prose(3)} for number in range(steps)}
    script = library.following(*(library.call("read_note", note_id=note) for note in shop.data))
    with start_shop(shop) as served, ModelServer(script) as model:
        settings.INTERLOCK_MODEL = {"base_url": model.url, "api_key": "sk-loopback", "model": "scripted"}
        point_connection(actor="benchmark", name="shop", base_url=served.url)
        caller = Caller(f"reader-{Run.objects.count()}", engine.build(library.RULEBOOK))
        asked = {"goal": f"Read {', '.join(shop.data)}", "context": {"user_id": "u1"}, "max_steps": steps}
        started = caller.post("runs", asked)
        seconds = until_the_jobs_end("run")
    assert Run.objects.get(pk=started["run_id"]).requests.filter(status="succeeded").count() == steps
    return seconds


# For each: what times it, and the smaller size.
WORK: dict[str, tuple[Callable[[int], float], int]] = {"backlog": (backlog, 1000), "run": (run, 20)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("work", nargs="*", help=", ".join(WORK))
    parser.add_argument("--rounds", type=int, default=2)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        os.environ |= {"INTERLOCK_HOME": home, "DATABASE_URL": "", "CELERY_BROKER_URL": ""}
        collect_garbage_less_often()
        prepare()
        from rules_app.worker.dispatch import start_dispatching

        start_dispatching()
        print("| Work | Sizes | Seconds | Ratio |\n|---|--:|--:|--:|")
        for work in options.work or WORK:
            timed, size = WORK[work]
            timed(2)  # To load what it needs.
            gc.freeze()
            rounds = [(timed(size), timed(10 * size)) for _ in range(options.rounds)]
            small, large = map(min, zip(*rounds, strict=True))
            print(f"| {work} | {size:,} / {10 * size:,} | {small:.2f} / {large:.2f} | {large / small:.1f}× |")


if __name__ == "__main__":
    main()
