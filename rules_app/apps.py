from django.apps import AppConfig


class RulesConfig(AppConfig):
    name = "rules_app"

    def ready(self) -> None:
        """Give lower layers the functions that they call but may not import."""
        from audit_app.incidents.views import form_sharing
        from audit_app.sealing import verification

        from .assistants.browser import connection as browser
        from .gate.execution import SENDERS
        from .integrations.connections.built_in import BROWSER, LOOKUPS
        from .shared_forms import shared_form
        from .worker import verifications

        form_sharing[:] = [shared_form]
        verification.on_asked[:] = [verifications.start_job]
        verification.on_rebuild_asked[:] = [verifications.start_rebuild]
        verification.on_failure[:] = [verifications.send_notice]
        LOOKUPS[BROWSER], SENDERS[BROWSER] = browser.answer_lookup, browser.send_action
