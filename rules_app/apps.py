from functools import partial

from django.apps import AppConfig


class RulesConfig(AppConfig):
    name = "rules_app"

    def ready(self) -> None:
        """Give lower layers the functions that they call but may not import."""
        from audit_app.display.labels import label_reader, name_reader
        from audit_app.incidents.replays import replays
        from audit_app.incidents.views import form_sharing
        from audit_app.sealing import verification

        from .assistants.browser import connection as browser
        from .authoring.replay import incidents
        from .gate.execution import SENDERS
        from .integrations.connections.built_in import BROWSER, LOOKUPS
        from .integrations.webhooks.notices import notify
        from .shared_forms import shared_form
        from .store.jobs.queue import enqueue
        from .store.labels import read_labels, read_names

        form_sharing[:] = [shared_form]
        replays[:] = [incidents]
        label_reader[:], name_reader[:] = [read_labels], [read_names]
        verification.on_asked[:] = [partial(enqueue, "verify-as-asked")]
        verification.on_rebuild_asked[:] = [partial(enqueue, "rebuild-index")]
        # Every agent's webhooks get this notice, so it leaves out the findings, which name others' requests.
        verification.on_failure[:] = [
            lambda result: notify(None, "audit.verification_failed", {"problems": result.problems})
        ]
        LOOKUPS[BROWSER], SENDERS[BROWSER] = browser.answer_lookup, browser.send_action
