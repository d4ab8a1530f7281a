from django.apps import AppConfig


class RulesConfig(AppConfig):
    name = "rules_app"

    def ready(self) -> None:
        from audit_app.incidents.views import form_sharing
        from audit_app.sealing import verifying

        from .browsing import connection as browser
        from .connections.built_in import BROWSER, LOOKUPS
        from .runtime.execution import SENDERS
        from .shared_forms import shared_form
        from .workers import verifications

        form_sharing[:] = [shared_form]
        verifying.on_asked[:] = [verifications.start_job]
        verifying.on_rebuild_asked[:] = [verifications.start_rebuild]
        verifying.on_failure[:] = [verifications.send_notice]
        LOOKUPS[BROWSER], SENDERS[BROWSER] = browser.answer_lookup, browser.send_action
