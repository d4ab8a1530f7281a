from functools import partial
from importlib import import_module
from typing import Any

from django.apps import AppConfig
from django.utils.functional import SimpleLazyObject


def _on_first_use(module: str) -> Any:
    """Such a module loads the whole gate, which most commands do without."""
    return SimpleLazyObject(partial(import_module, module))


class RulesConfig(AppConfig):
    name = "rules_app"

    def ready(self) -> None:
        """Give lower layers the functions that they call but may not import."""
        from audit_app.display.labels import label_reader, name_reader
        from audit_app.incidents.replays import replays
        from audit_app.incidents.views import form_sharing
        from audit_app.sealing import verification

        from .gate.built_in_senders import SENDERS
        from .integrations.connections.built_in import BROWSER, LOOKUPS
        from .integrations.webhooks.notices import notify
        from .shared_forms import shared_form
        from .store.jobs.queue import enqueue
        from .store.labels import read_labels, read_names

        form_sharing[:] = [shared_form]
        replays[:] = [_on_first_use("rules_app.authoring.replay.incidents")]
        label_reader[:], name_reader[:] = [read_labels], [read_names]
        verification.on_asked[:] = [partial(enqueue, "verify-as-asked")]
        verification.on_rebuild_asked[:] = [partial(enqueue, "rebuild-index")]
        # Every agent's webhooks get this notice, so it leaves out the findings, which name others' requests.
        verification.on_failure[:] = [
            lambda result: notify(None, "audit.verification_failed", {"problems": result.problems})
        ]
        browser = _on_first_use("rules_app.assistants.browser.connection")
        LOOKUPS[BROWSER] = lambda run, path: browser.answer_lookup(run, path)
        SENDERS[BROWSER] = lambda begun: browser.send_action(begun)
